import { ownText } from '../../../events/image-notes.js';
import type { Event } from '../../../events/vocabulary.js';
import type { LiveSession } from '../../../session/live-session.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { styled } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import type { Option } from '../input/completions.js';
import { SessionFollower } from '../output/follow.js';
import type { Display } from '../screen/display.js';

/** A slash command, as the help and the completions show it. */
export interface CommandInfo {
  name: string;
  /** What follows the name, such as `<text>`. */
  usage?: string;
  description: string;
  /** Whether a plugin's command of the same name takes the place of this built-in one. */
  givesWay?: boolean;
}

/** How far back in a log the earlier prompts are looked for. */
const HISTORY_EVENTS = 2000;

const includesName = (commands: { name: string }[], name: string) => commands.some((command) => command.name === name);

/** The one session that the terminal shows. There is none while the UI starts, or after it has closed. */
export class CurrentSession {
  readonly #sessions: OpenSessions;
  readonly #display: Display;
  readonly #builtInCommands: CommandInfo[];
  #shown: { session: LiveSession; follower: SessionFollower } | undefined;
  #runningCommands = new AbortController();

  constructor(sessions: OpenSessions, display: Display, builtInCommands: CommandInfo[]) {
    this.#sessions = sessions;
    this.#display = display;
    this.#builtInCommands = builtInCommands;
  }

  /** The session's id, which is empty while there is no session. */
  get id(): string {
    return this.#shown?.session.id ?? '';
  }

  /** The signal for a command that starts now. It aborts when the user stops the session or leaves it. */
  get commandSignal(): AbortSignal {
    return this.#runningCommands.signal;
  }

  /** Closes the current session, and shows this one. */
  async switchTo(session: LiveSession): Promise<void> {
    if (session.id === this.id) return;
    await this.close();

    const follower = new SessionFollower(this.#sessions, this.#display, session.id);
    this.#shown = { session, follower };
    const details = ` · session ${session.id} · ${oneLine(session.state.summary.cwd)} · /help`;
    this.#display.print([[styled('bold', 'Verbatim'), styled('dim', details)]]);
    await follower.start();

    const { input } = this.#display;
    const prompts = await this.#readEarlierPrompts(session);
    const history = [...new Set([...prompts, ...input.getSnapshot().context.history])];
    input.trigger.set({ change: { history, commands: await this.commandOptions() } });
  }

  /** Closes the session, and returns its id. A session in which nothing was said is removed, and has no id to return. */
  async close(): Promise<string | undefined> {
    if (!this.#shown) return undefined;

    const { session, follower } = this.#shown;
    this.#shown = undefined;
    follower.stop();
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
  async commandOptions(): Promise<Required<Option>[]> {
    const fromPlugins = (await this.#shown?.session.commands()) ?? [];
    const builtIn = this.#builtInCommands.filter(
      ({ name, givesWay }) => !(givesWay && includesName(fromPlugins, name)),
    );
    const added = fromPlugins
      .filter(({ name }) => !includesName(builtIn, name))
      .map(({ name, usage, description }): CommandInfo => ({ name, usage, description }));

    return [...builtIn, ...added].map(({ name, usage = '', description }) => ({
      value: `/${name}`,
      label: `/${name} ${usage}`,
      hint: description,
    }));
  }

  #abortCommands(): void {
    this.#runningCommands.abort();
    this.#runningCommands = new AbortController();
  }

  /** A resumed session has its own prompts. A new one takes those of the last session in the same folder. */
  async #readEarlierPrompts(session: LiveSession): Promise<string[]> {
    const { runtime, feed } = this.#sessions;
    const roots = (await runtime.sessions()).filter(({ title, parent }) => title && !parent);
    const { summary } = session.state;
    const source = roots.find(({ id, cwd }) => (summary.title ? id === session.id : cwd === summary.cwd));
    if (!source) return [];

    const events = await feed.events(source.id, HISTORY_EVENTS).catch((): Event[] => []);
    return events
      .filter((event) => event.type === 'inbox/added')
      .filter((event) => event.source === 'user')
      .map((event) => ownText(event.data.content))
      .filter(Boolean);
  }
}
