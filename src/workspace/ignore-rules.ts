import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Ignore } from 'ignore';
import { readBelow, statFileOrLink } from './disk.js';
import type { GitView } from './git-files.js';
import { TOP } from './path-map.js';

/** These hold where nothing else has a say, so that an install is left out even before there is a `.gitignore`. */
const DEFAULT_RULES = 'node_modules/\n.venv/\n__pycache__/';

type GitRules = Pick<GitView, 'top' | 'excludeFiles'>;

/** The rules of one file. */
interface RuleFile {
  text: string;
  matcher: Ignore;
  /** Turns a path relative to the workspace into one relative to the folder that the rules are for. */
  locate(path: string): string;
}

/** Git's ignore rules for a workspace, which need neither git nor a repository. */
export class IgnoreRules {
  readonly #root: string;
  readonly #compile: (text: string) => Ignore;
  /** The rules from outside the workspace, the strongest first. They are read once. */
  readonly #outer: RuleFile[];
  readonly #compiled = new Map<string, RuleFile>();
  /** The rules that hold in each folder, the strongest first. */
  readonly #inForce = new Map<string, RuleFile[]>();

  static async load(root: string, git: GitRules | undefined): Promise<IgnoreRules> {
    const { default: ignore } = await import('ignore');
    return new IgnoreRules(root, git, (text) => ignore({ ignoreCase: false, allowRelativePaths: true }).add(text));
  }

  private constructor(root: string, git: GitRules | undefined, compile: (text: string) => Ignore) {
    this.#root = root;
    this.#compile = compile;

    const rulesFor = (folder: string, text: string): RuleFile => {
      const prefix = join(root, '/').slice(join(folder, '/').length);
      return { text, matcher: compile(text), locate: (path) => prefix + path };
    };
    const top = resolve(root, git?.top ?? '');
    const above = foldersUpTo(root, top).map((folder) => rulesFor(folder, readRules(join(folder, '.gitignore'))));
    const general = (git?.excludeFiles ?? []).map((file) => rulesFor(top, readLinkedRules(resolve(root, file))));
    // A workspace that is itself in an ignored folder would have nothing recorded.
    const applicable = [...above, ...general.reverse()].filter((rules) => rules.text && !ignoresWorkspace(rules));
    this.#outer = [...applicable, rulesFor(root, DEFAULT_RULES)];
  }

  /** Has each `.gitignore` in the workspace read again when it is next needed. */
  refresh(): void {
    this.#inForce.clear();
  }

  /** Whether the rules leave out a path, which is relative to the workspace. */
  ignores(path: string, isFolder: boolean): boolean {
    for (const { matcher, locate } of this.#rulesIn(dirname(path))) {
      const { ignored, unignored } = matcher.test(locate(isFolder ? `${path}/` : path));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  #rulesIn(folder: string): RuleFile[] {
    let rules = this.#inForce.get(folder);
    if (!rules) {
      const inherited = folder === TOP ? this.#outer : this.#rulesIn(dirname(folder));
      const own = this.#readFolder(folder);
      rules = own ? [own, ...inherited] : inherited;
      this.#inForce.set(folder, rules);
    }
    return rules;
  }

  #readFolder(folder: string): RuleFile | undefined {
    const path = join(folder, '.gitignore');
    // Most folders have none, which one look shows.
    if (!statFileOrLink(join(this.#root, path))) return undefined;
    const file = readBelow(this.#root, path);
    if (file.type !== 'file') return undefined;

    const text = file.content.toString();
    const known = this.#compiled.get(folder);
    if (known?.text === text) return known;

    const prefixLength = folder === TOP ? 0 : folder.length + 1;
    const rules = { text, matcher: this.#compile(text), locate: (below: string) => below.slice(prefixLength) };
    this.#compiled.set(folder, rules);
    return rules;
  }
}

function ignoresWorkspace({ matcher, locate }: RuleFile): boolean {
  const workspace = locate('');
  return workspace !== '' && matcher.ignores(workspace);
}

/** The folders above one, the nearest first, up to and including `top`. */
function foldersUpTo(folder: string, top: string): string[] {
  return folder.length <= top.length ? [] : [dirname(folder), ...foldersUpTo(dirname(folder), top)];
}

/** Git follows no link to a `.gitignore` either. */
function readRules(file: string): string {
  const found = readBelow(dirname(file), basename(file));
  return found.type === 'file' ? found.content.toString() : '';
}

/** The user's own rules are often a link into a folder of dotfiles, which git follows. */
function readLinkedRules(file: string): string {
  try {
    return readRules(realpathSync(file));
  } catch {
    return '';
  }
}
