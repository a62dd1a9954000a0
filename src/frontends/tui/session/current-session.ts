import { Mutex } from 'async-mutex';
import { firstValueFrom, Subject } from 'rxjs';
import type { LiveSession } from '../../../session/live-session.js';
import { EarlierPrompts } from '../../open-sessions/earlier-prompts.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { type Line, styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import type { CommandOption } from '../input/completions.js';
import { PathList } from '../input/path-list.js';
import { localPath } from '../input/typed-path.js';
import { SessionFollower } from '../output/follow.js';
import type { Display } from '../screen/display.js';
import type { ScreenState } from '../screen/screen-state.js';

/** A slash command, as the help and the completions show it. */
export interface CommandInfo {
  name: string;
  /** What follows the name, such as `<text>`. */
  usage?: string;
  description: string;
  /** Whether a plugin's command of the same name takes the place of this built-in one. */
  givesWay?: boolean;
}

/** The prompts of so many sessions can be recalled. They are looked for among the store's most recent. */
const RECALLED_SESSIONS = 5;
const RECENT_SESSIONS = 500;

const FIRST_STEPS = '/ lists commands, @ finds a path, and ! runs a command of your own.';

/** What a closed session had under way must not stay on the screen, where a key could still act on it. */
const NO_WORK: Partial<ScreenState> = {
  activity: undefined,
  running: [],
  waitingInput: [],
  question: undefined,
  endsWithPlan: false,
  work: undefined,
};

/** What the first line says of a session. */
interface Greeted {
  id: string;
  cwd: string;
  title: string;
}

const includesName = (commands: { name: string }[], name: string) => commands.some((command) => command.name === name);

/** The one session that the terminal shows. There is none while the UI starts, or after it has closed. */
export class CurrentSession {
  readonly earlierPrompts: EarlierPrompts;
  /** Is held by a command that may go on in another session. */
  readonly switching = new Mutex();
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #builtInCommands: CommandInfo[];
  #shown: { session: LiveSession; follower: SessionFollower; paths: PathList } | undefined;
  #previewed: { id: string; follower: SessionFollower } | undefined;
  readonly #opened = new Subject<void>();
  #runningCommands = new AbortController();

  constructor(sessions: OpenSessions, display: Display, builtInCommands: CommandInfo[]) {
    this.earlierPrompts = new EarlierPrompts(sessions);
    this.#sessions = sessions;
    this.#display = display;
    this.#builtInCommands = builtInCommands;
  }

  /** The session's id, which is empty while there is no session. */
  get id(): string {
    return this.#shown?.session.id ?? '';
  }

  /** The session's folder, which is empty while there is no session. */
  get workspace(): string {
    return this.#shown?.session.state.summary.cwd ?? '';
  }

  /** Reads a typed path as one on this machine. It starts from the workspace, unless that is on another machine. */
  resolvePath(typed: string): string {
    return localPath(typed, this.#shown?.session.rights.ssh ? '.' : this.workspace);
  }

  /** Lists the workspace's paths anew, in the background. */
  refreshPaths(): void {
    this.#shown?.paths.refresh();
  }

  /** Reads the commands anew. If they cannot be read, the last ones stay. */
  async refreshCommands(): Promise<void> {
    const commands = await this.commandOptions().catch(() => undefined);
    if (commands) this.#display.input.trigger.set({ change: { commands } });
  }

  /** The signal for a command that starts now. It aborts when the user stops the session or leaves it. */
  get commandSignal(): AbortSignal {
    return this.#runningCommands.signal;
  }

  /** Shows the end of a session and its totals before it is opened, for which all of its log has to be read. */
  async preview(session: Greeted): Promise<void> {
    const follower = new SessionFollower(this.#sessions, this.#display, session.id);
    this.#previewed = { id: session.id, follower };
    this.#display.screen.trigger.set({ change: { isOpening: true } });
    this.#display.print(greeting(session));
    await follower.start();
    await follower.untilTotalsShown();
  }

  /** Resolves when the next session has been opened. */
  untilOpen(): Promise<void> {
    return firstValueFrom(this.#opened);
  }

  /** Closes the current session, and shows this one. */
  async switchTo(session: LiveSession): Promise<void> {
    if (session.id === this.id) return;
    const previewing = this.#previewed?.id === session.id ? this.#previewed.follower : undefined;
    if (previewing) this.#previewed = undefined;
    await this.close();

    const follower = previewing ?? new SessionFollower(this.#sessions, this.#display, session.id);
    const paths = new PathList(this.#display.input, (signal) => this.#sessions.listFiles(session.id, signal));
    this.#shown = { session, follower, paths };
    this.#display.screen.trigger.set({ change: { isOpening: false } });
    this.#opened.next();

    if (!previewing) this.#display.print(greeting({ ...session.state.summary, id: session.id }));
    await Promise.all([this.#recallEarlierPrompts(), this.refreshCommands(), previewing ?? follower.start()]);
    this.refreshPaths();
  }

  /** Closes the session, and returns its id. A session in which nothing was said is removed, and has no id to return. */
  async close(): Promise<string | undefined> {
    this.#previewed?.follower.stop();
    this.#previewed = undefined;
    if (!this.#shown) return undefined;

    const { session, follower, paths } = this.#shown;
    this.#shown = undefined;
    follower.stop();
    paths.close();
    this.#display.screen.trigger.set({ change: NO_WORK });
    this.#abortCommands();
    await this.#sessions.release(session.id);

    const { summary, requests } = session.state;
    const wasUsed = summary.title || summary.parent || requests.count > 0;
    if (wasUsed) return session.id;

    await this.#sessions.runtime.rm(session.id).catch(() => {});
    return undefined;
  }

  /** Stops the running commands and the session's work, and says whether the session had any work. */
  stop(): boolean {
    this.#abortCommands();

    const session = this.#shown?.session;
    if (!session?.isBusy) return false;
    session.cancel();
    return true;
  }

  /** Whether one of the session's plugins has a command of this name. */
  async hasPluginCommand(name: string): Promise<boolean> {
    return includesName((await this.#shown?.session.commands()) ?? [], name);
  }

  /** Lists the built-in commands, and then the plugins'. A built-in one hides its namesake, unless it gives way. */
  async commandOptions(): Promise<CommandOption[]> {
    const fromPlugins = (await this.#shown?.session.commands()) ?? [];
    const builtIn = this.#builtInCommands.filter(
      ({ name, givesWay }) => !(givesWay && includesName(fromPlugins, name)),
    );
    const added = fromPlugins
      .filter(({ name }) => !includesName(builtIn, name))
      .map(({ name, usage, description }): CommandInfo => ({ name, usage, description }));

    return [...builtIn, ...added].map(({ name, usage = '', description }) => ({
      value: `/${name}`,
      label: `/${name} ${usage}`.trim(),
      hint: description,
    }));
  }

  #abortCommands(): void {
    this.#runningCommands.abort();
    this.#runningCommands = new AbortController();
  }

  /** The up key reaches the prompts of this session, and then those of the latest ones in its workspace. */
  async #recallEarlierPrompts(): Promise<void> {
    const { input } = this.#display;
    const sessions = await this.earlierPrompts.sessionsNear(this.id, this.workspace, RECENT_SESSIONS);
    const here = sessions.filter(({ cwd }) => cwd === this.workspace).slice(0, RECALLED_SESSIONS);
    const prompts = await Promise.all(here.map((session) => this.earlierPrompts.of(session)));

    const texts = prompts.flat().map(({ text }) => text);
    input.trigger.set({ change: { history: [...new Set([...input.getSnapshot().context.history, ...texts])] } });
  }
}

function greeting({ id, cwd, title }: Greeted): Line[] {
  const heading = [styled('bold', 'Verbatim'), styled('dim', ` · session ${id} · ${oneLine(cwd)} · /help`)];
  return title ? [heading] : [heading, styled('dim', FIRST_STEPS)];
}
