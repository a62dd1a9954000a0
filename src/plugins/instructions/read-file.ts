import { basename, dirname, extname, resolve } from 'node:path';
import { messageOf, systemCode } from '../../events/errors.js';
import { userHome } from '../../other-setups/locations.js';
import { compilePathRules } from '../../permissions/path-rules.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { isMissing } from '../../seams/local-files.js';
import { reading } from '../shared/actions.js';
import { readText, skippedWarning } from '../shared/read-text.js';
import { listImports, splitFrontMatter, withoutComments } from './markdown.js';
import { compilePatterns, readPatterns } from './rule-paths.js';
import { filesOf, type Owner, type Site } from './site.js';

export const AGENTS_MD = 'AGENTS.md';
export const OVERRIDE_MD = 'AGENTS.override.md';

/** An imported file of another kind, such as `package.json`, is shown as it is and imports nothing. */
const MARKDOWN_EXTENSIONS = ['.md', '.mdx', '.markdown', '.txt', ''];

/** A place where instructions may be. */
export interface Candidate {
  path: string;
  owner: Owner;
  /** For an import, the file that its chain of imports starts from. The user's trust in that one counts. */
  importedFrom?: string;
  /** For a rule, the folder that its `paths` start from. */
  ruleFolder?: string;
}

/** A file that holds instructions, or that should have and could not be used. */
export interface InstructionFile extends Candidate {
  realPath: string;
  /** Empty if the file was skipped. */
  text: string;
  isCut?: boolean;
  /** The YAML at the start of the file, which the model is not shown. */
  frontMatter?: string;
  /** Sentences for the user, such as why the file was skipped. */
  warnings: string[];
  imports: Candidate[];
  /** Present for a rule that applies only to some paths. */
  scope?: { patterns: string[]; matches(path: string): boolean };
}

/** Reads those of these files that exist and are not empty. */
export async function readAll(site: Site, candidates: Candidate[]): Promise<InstructionFile[]> {
  const files = await Promise.all(candidates.map((candidate) => readInstructionFile(site, candidate)));
  return files.filter((file) => file !== undefined);
}

/** Stands for a file that could not be used. */
export function skippedFile(found: Candidate, cause: unknown): InstructionFile {
  return { ...found, realPath: found.path, text: '', warnings: [skippedWarning(found.path, cause)], imports: [] };
}

async function readInstructionFile(site: Site, found: Candidate): Promise<InstructionFile | undefined> {
  // An AGENTS.md is used wherever its link leads, with or without other programs' set-ups.
  const isOurs = basename(found.path) === AGENTS_MD && !found.importedFrom && !found.ruleFolder;
  try {
    const file = isOurs ? await readOurs(site, found) : await readOthers(site, found);
    return file?.text ? file : undefined;
  } catch (error) {
    const code = systemCode(error);
    const isMention = found.importedFrom && code === 'EISDIR';
    if (isMissing(error) || isMention || (isOurs && code === 'denied')) return undefined;
    return skippedFile(found, error);
  }
}

/** Throws unless the user's trust lets a project's file lead to this real path. */
export function checkConfined(site: Site, trustedFile: string, realPath: string): void {
  if (isWithin(realPath, site.root) || site.isTrusted(trustedFile, reading(realPath))) return;
  throw new Error(
    `it leads outside the repository, and ${trustedFile} is not trusted with that (see "verbatim trust")`,
  );
}

async function readOurs(site: Site, found: Candidate): Promise<InstructionFile> {
  const files = filesOf(site, found.owner);
  const { text, isCut } = await readText(files, found.path);
  const written = site.otherSetups ? listImports(text) : [];
  const realPath = written.length > 0 ? await files.realpath(found.path) : found.path;
  const imports = written.map((path) => toImport(site, found, dirname(realPath), path));
  return { ...found, realPath, text, isCut, warnings: [], imports };
}

async function readOthers(site: Site, candidate: Candidate): Promise<InstructionFile | undefined> {
  const found = await withRealOwner(site, candidate);
  const files = filesOf(site, found.owner);
  const realPath = await files.realpath(found.path);
  try {
    await checkPermitted(site, found, realPath);
  } catch (error) {
    // Not every `@/word` is meant as an import.
    if (found.owner === 'project' && !(await site.world.exists(found.path))) return undefined;
    throw error;
  }

  const { text, isCut } = await readText(files, realPath);
  const file = { ...found, realPath, text, isCut, warnings: [], imports: [] };
  if (!MARKDOWN_EXTENSIONS.includes(extname(found.path).toLowerCase())) return file;

  const { frontMatter, body } = splitFrontMatter(text);
  const imports = listImports(body).map((path) => toImport(site, found, dirname(realPath), path));
  if (basename(found.path) === OVERRIDE_MD) return { ...file, imports };
  return withScope(site, { ...file, text: withoutComments(body), frontMatter, imports });
}

/** A file in the repository stays the project's when the user's file imports it, because a command can rewrite it. */
async function withRealOwner(site: Site, found: Candidate): Promise<Candidate> {
  if (found.owner === 'project' || !found.importedFrom || site.rights.ssh) return found;
  const names = [found.path, await filesOf(site, 'user').realpath(found.path)];
  const isInProject = names.some((name) => isWithin(name, site.root));
  return isInProject ? { path: found.path, owner: 'project', importedFrom: found.path } : found;
}

async function checkPermitted(site: Site, { path, owner, importedFrom }: Candidate, realPath: string): Promise<void> {
  if (owner === 'user' && !importedFrom) return;
  const covers = async (rules: string[] | undefined) => {
    const compiled = await compilePathRules(site.world, rules, 'read');
    return compiled.some((rule) => rule.covers(path) || rule.covers(realPath));
  };

  if (await covers(site.rights.deny)) throw new Error('a rule denies it');
  if (owner === 'user') return;

  const trustedFile = importedFrom ?? path;
  checkConfined(site, trustedFile, realPath);
  const isRedirected = importedFrom !== undefined || realPath !== path;
  if (isRedirected && (await covers(site.rights.ask)) && !site.isTrusted(trustedFile, reading(realPath))) {
    throw new Error(
      `a rule asks before it is read, and ${trustedFile} is not trusted with that (see "verbatim trust")`,
    );
  }
}

/** A relative path starts from the folder in which the importing file really is. */
function toImport(site: Site, importer: Candidate, folder: string, written: string): Candidate {
  const { owner, importedFrom = importer.path } = importer;
  if (!written.startsWith('~/')) return { path: resolve(folder, written), owner, importedFrom };

  const path = owner === 'user' ? resolve(userHome(site.env), `.${written.slice(1)}`) : site.world.resolve(written);
  return { path, owner, importedFrom };
}

/** A rule whose `paths` cannot be read always applies, because to lose it would do more harm. */
async function withScope(site: Site, file: InstructionFile): Promise<InstructionFile> {
  if (!file.ruleFolder) return file;
  try {
    const patterns = await readPatterns(file.frontMatter ?? '');
    if (!patterns) return file;
    const matches = await compilePatterns(patterns, file.ruleFolder, site.world.platform);
    return { ...file, scope: { patterns, matches } };
  } catch (error) {
    const warning = `${file.path} applies to all files, because its paths cannot be read: ${messageOf(error)}.`;
    return { ...file, warnings: [warning] };
  }
}
