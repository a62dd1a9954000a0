import type { Removal } from '../../archive/remove.js';
import type { SettingsChange } from '../../config/resolve-settings.js';
import {
  findSession,
  type IndexedSession,
  indexedSession,
  latestSession,
  listDescendants,
} from '../../core/log/catalog.js';
import { type Attachments, checkInput, fitAttachments } from '../../core/log/input.js';
import { cancelSession } from '../../delegation/cancel.js';
import { systemCode, VerbatimError } from '../../events/errors.js';
import { providerName } from '../../events/model-name.js';
import type { Runtime } from '../../runtime/interface.js';
import type { LateAnswer } from '../../runtime/methods/answer.js';
import type { RuntimeOptions } from '../../runtime/options.js';
import { type RuntimeInternals, startRuntime } from '../../runtime/runtime.js';
import type { Command } from '../../seams/commands.js';
import { parseCommandLine } from '../../session/command-line.js';
import type { LiveSession } from '../../session/live-session.js';
import type { SessionOptions } from '../../session/options.js';
import { checkShellCommand } from '../../session/user-shell.js';
import { listFiles } from '../../tools/search/glob.js';
import { Preferences } from '../preferences/preferences.js';
import { ExperimentRuns } from './experiments/runs.js';
import { Feed } from './feed.js';
import { HeldSessions } from './held-sessions.js';
import { Overviews } from './overview.js';
import type { PendingQuestions } from './questions.js';
import { Rewinds } from './rewinds.js';
import { SessionChanges } from './session-changes.js';
import { SessionDefaults } from './session-defaults.js';
import { SessionWork } from './session-work.js';
import type { Workspace } from './workspace-preview.js';

/** A slash command, as a list shows it. */
export type CommandSummary = Pick<Command, 'name' | 'usage' | 'description'>;

/**
 * All that a front end can do to any session in the store. A session is opened when an action needs it.
 * The terminal UI and the web server share this class, so that neither holds agent logic.
 */
export class OpenSessions {
  readonly runtime: Runtime;
  readonly questions: PendingQuestions;
  readonly feed: Feed;
  readonly overviews: Overviews;
  readonly preferences: Preferences;
  readonly fileChanges: SessionChanges;
  readonly rewinds: Rewinds;
  readonly work: SessionWork;
  readonly experiments: ExperimentRuns;
  readonly defaults: SessionDefaults;
  readonly #internals: RuntimeInternals;
  readonly #held: HeldSessions;

  private constructor(internals: RuntimeInternals, defaults: SessionOptions) {
    const held = new HeldSessions(internals);
    this.#internals = internals;
    this.#held = held;
    this.runtime = internals.runtime;
    this.questions = held.questions;
    this.overviews = new Overviews(internals.services);
    this.preferences = new Preferences(internals.services, defaults);
    this.defaults = new SessionDefaults(internals, defaults, {
      held,
      overviews: this.overviews,
      preferences: this.preferences,
    });
    this.feed = new Feed(internals.services.store, {
      changes: held.changes,
      readPresence: (id) => held.readPresence(id),
      readDraft: (id) => held.readDraft(id),
      readOutputs: (id) => held.outputs.read(id),
      readWork: (id) => this.work.read(id),
    });
    this.work = new SessionWork(internals.services.store, {
      calls: held.calls,
      findOpen: (id) => held.find(id),
      mask: (text) => this.mask(text),
    });
    this.fileChanges = new SessionChanges(this.runtime, internals.services.store, this.feed);
    this.experiments = new ExperimentRuns(this.runtime, internals.services, defaults);
    this.rewinds = new Rewinds(this.runtime, {
      readPresence: (id) => held.readPresence(id),
      runExclusive: (id, work) => held.runExclusive(id, work),
      mask: (text) => this.mask(text),
    });
  }

  /** Starts a runtime, with no session open yet. */
  static async open(options: RuntimeOptions, defaults: SessionOptions): Promise<OpenSessions> {
    return new OpenSessions(await startRuntime(options), defaults);
  }

  /** Resolves an id, the start of an id, or `last` to a session's id. */
  resolveId(reference: string): Promise<string> {
    return findSession(this.#internals.services.store, reference);
  }

  /** Gives the ids of a session's children, and of theirs. */
  async listDescendants(id: string): Promise<string[]> {
    const descendants = await listDescendants(this.#internals.services.store, id);
    return descendants.map((descendant) => descendant.id);
  }

  /** Looks a session up in the index, without opening it. With no reference, that is the workspace's latest. */
  async findToResume(reference: string | undefined, workspace: string): Promise<IndexedSession | undefined> {
    const { store } = this.#internals.services;
    return indexedSession(
      store,
      reference ? await findSession(store, reference) : await latestSession(store, workspace),
    );
  }

  /** Masks every key in a text. */
  mask(text: string): string {
    return this.#internals.services.secrets.mask(text);
  }

  /** Opens a session with these options over the defaults. */
  async start(chosen: SessionOptions = {}): Promise<LiveSession> {
    return this.#held.open(await this.defaults.optionsToOpen(chosen));
  }

  /** Returns the session. If this process does not have it open, it is resumed with its own settings. */
  acquire(id: string): Promise<LiveSession> {
    return this.#held.runExclusive(id, async () => this.#held.find(id) ?? this.#resume(id));
  }

  /** Sends a prompt, or steering while a turn runs. A session that is open elsewhere gets the text in its mailbox. */
  async sendMessage(id: string, text: string, attach: Attachments = []): Promise<void> {
    checkInput(text);
    const images = await fitAttachments(attach);

    const session = await this.#acquireUnlessInUse(id);
    if (session) return session.deliver({ text }, images);
    if (images.length > 0)
      throw new VerbatimError('usage', 'Another process has this session, and can be sent only text.');
    return this.#sendToMailbox(id, text);
  }

  /** Sends a line that may name a slash command. What a command has for the user alone becomes a note in the log. */
  async sendLine(id: string, line: string, attach: Attachments = []): Promise<void> {
    checkInput(line);
    const session = parseCommandLine(line) && (await this.#acquireUnlessInUse(id));
    const outcome = await session?.runCommand(line);
    if (!session || !outcome) return this.sendMessage(id, line, attach);
    if (!('output' in outcome)) return session.deliver(outcome, await fitAttachments(attach));
    if (outcome.output) await session.note(outcome.output);
  }

  /** Takes back a message that waits, by the `seq` of its event, and gives its text. */
  async withdrawMessage(id: string, seq: number): Promise<{ text: string }> {
    const session = await this.acquire(id);
    return session.withdraw(seq);
  }

  /** Answers an approval that waits in the store. If no worker or other process will go on, the session opens here. */
  async answerWaiting(approval: string, answer: LateAnswer): Promise<void> {
    const { session, needsResume } = await this.runtime.answer(approval, answer);
    this.#held.changes.next();
    // A session that needs another program's tools is left for that program.
    if (needsResume) await this.acquire(session).catch((error) => this.#held.noteFault(session, error));
    this.#held.changes.next();
  }

  /** Starts a command of the user's own. Its output and its end come with the feed. */
  async runShell(id: string, command: string): Promise<void> {
    checkShellCommand(command);
    const session = await this.acquire(id);
    // It fails only with the session's log, which the presence reports.
    session
      .shell(command)
      .catch(() => {})
      .finally(() => this.#held.changes.next());
    await session.commit();
  }

  /** Stops one of the model's background jobs. The model is told at its next step. */
  async stopJob(id: string, jobId: string): Promise<void> {
    const job = this.#held.find(id)?.jobs.find((one) => one.id === jobId);
    if (!job) throw new VerbatimError('not_found', `This session has no job ${jobId} in this process.`);
    await job.stop('user');
  }

  /** Gives the commands and the files of a session. One that this process does not have open is not opened for that. */
  async workspaceOf(id: string): Promise<Workspace> {
    const session = this.#held.find(id);
    if (session) return { commands: () => session.commands(), files: (signal) => this.listFiles(id, signal) };
    return this.defaults.previewWorkspaceOf(id);
  }

  /** Changes a session's settings. A closed session is opened with the change, since it may not open without it. */
  configure(id: string, change: SettingsChange): Promise<void> {
    return this.#held.runExclusive(id, async () => {
      const session = this.#held.find(id);
      const addressed = await this.defaults.withGivenAddress(id, change);
      if (session) await session.configure(addressed);
      else await this.#resume(id, addressed);
    });
  }

  /** Removes a session with its children. One that is open here is closed first. */
  async remove(id: string): Promise<Removal> {
    await this.release(id);
    const removal = await this.runtime.rm(id);
    this.#held.changes.next();
    return removal;
  }

  /** Removes a provider, and closes the sessions that use it. Left open, they would go on sending to its address. */
  async removeProvider(name: string): Promise<void> {
    await this.preferences.removeProvider(name);
    for (const session of this.#held.all) {
      const model = session.state.headers.configured?.data.settings.model ?? '';
      if (providerName(model) === name) await this.release(session.id);
    }
  }

  /** Replaces the older history of a session by a summary. */
  async compact(id: string, focus = ''): Promise<void> {
    const session = await this.acquire(id);
    await session.compact({ focus });
  }

  /** Lists the files in a session's workspace. */
  async listFiles(id: string, signal: AbortSignal): Promise<string[]> {
    const { world, rights } = await this.acquire(id);
    return listFiles({ world, rights, signal });
  }

  /** Stops a session's work. A session that runs elsewhere is stopped as by `verbatim cancel`. */
  async stop(id: string): Promise<void> {
    const session = this.#held.find(id);
    if (session) return session.cancel();

    const { foreign } = await this.#held.readPresence(id);
    if (foreign) {
      throw new VerbatimError('usage', 'This is a record of another program, which cannot be stopped from here.');
    }
    await cancelSession(this.#internals.services, id);
  }

  /** Closes a session, so that another process can take it. */
  release(id: string): Promise<void> {
    return this.#held.release(id);
  }

  /** Closes the sessions that nothing has needed for `idleMs`. */
  releaseIdle(idleMs: number): Promise<void> {
    return this.#held.releaseIdle(idleMs);
  }

  /** Ends every feed, and shuts the runtime down. */
  async dispose(): Promise<void> {
    this.#held.changes.complete();
    await this.experiments.stopAll();
    await this.runtime.dispose();
  }

  async #acquireUnlessInUse(id: string): Promise<LiveSession | undefined> {
    try {
      return await this.acquire(id);
    } catch (error) {
      if (systemCode(error) === 'session_in_use') return undefined;
      throw error;
    }
  }

  async #sendToMailbox(id: string, text: string): Promise<void> {
    const { foreign } = await this.#held.readPresence(id);
    if (foreign) throw new VerbatimError('usage', 'This is a record of another program. Go on in a fork.');
    await this.runtime.send(id, text, { kind: 'steer' });
  }

  async #resume(id: string, change?: SettingsChange): Promise<LiveSession> {
    return this.#held.open(await this.defaults.optionsToResume(id, change));
  }
}
