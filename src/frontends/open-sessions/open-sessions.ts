import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Subject } from 'rxjs';
import type { Removal } from '../../archive/remove.js';
import { choiceOf, type SettingsChange } from '../../config/resolve-settings.js';
import { type McpManager, ServerManager } from '../../config/servers/manager.js';
import {
  findSession,
  type IndexedSession,
  indexedSession,
  latestSession,
  listDescendants,
} from '../../core/log/catalog.js';
import { type Attachments, checkInput, fitAttachments } from '../../core/log/input.js';
import type { LiveOutput } from '../../core/pipeline/live-output.js';
import type { LiveDelta } from '../../core/turn/step-context.js';
import { providerName } from '../../core/turn/step-setup.js';
import { cancelSession } from '../../delegation/cancel.js';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import type { Event } from '../../events/vocabulary.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import { sessionStatus } from '../../projections/session/summary.js';
import type { LateAnswer } from '../../runtime/answer.js';
import type { Runtime } from '../../runtime/interface.js';
import type { RuntimeOptions } from '../../runtime/options.js';
import { type RuntimeInternals, startRuntime } from '../../runtime/runtime.js';
import type { Command } from '../../seams/commands.js';
import { parseCommandLine } from '../../session/command-line.js';
import type { LiveSession } from '../../session/live-session.js';
import type { SessionOptions } from '../../session/options.js';
import { checkShellCommand } from '../../session/user-shell.js';
import { listFiles } from '../../tools/search/glob.js';
import { type PluginTree, readPluginTree } from '../preferences/plugin-tree.js';
import { Preferences } from '../preferences/preferences.js';
import type { Draft, Presence } from '../views/live.js';
import { ExperimentRuns } from './experiments/runs.js';
import { Feed } from './feed.js';
import { Overviews } from './overview.js';
import { PendingQuestions, type QuestionOwner, RecentCalls } from './questions.js';
import { Rewinds } from './rewinds.js';
import { RunningOutputs } from './running-outputs.js';
import { SessionChanges } from './session-changes.js';
import { SessionWork } from './session-work.js';
import { type Workspace, WorkspacePreview } from './workspace-preview.js';

/** A slash command, as a list shows it. */
export type CommandSummary = Pick<Command, 'name' | 'usage' | 'description'>;

/** What this process knows of an open session beyond its log. */
interface Progress {
  draft?: Draft;
  lastActiveAt: number;
}

/**
 * The sessions that a front end has open, and all that the front end can do to any session in the store.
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
  /** The options of a new session, unless the user picks others. */
  readonly #defaults: SessionOptions;
  readonly #internals: RuntimeInternals;
  readonly #open = new Map<string, { session: LiveSession; progress: Progress }>();
  /** Why each session that broke had to be closed. */
  readonly #faults = new Map<string, string>();
  readonly #calls = new RecentCalls();
  readonly #outputs = new RunningOutputs();
  readonly #mutexes = new KeyedMutex();
  readonly #changes = new Subject<void>();

  private constructor(internals: RuntimeInternals, defaults: SessionOptions) {
    this.#internals = internals;
    this.#defaults = defaults;
    this.runtime = internals.runtime;
    this.questions = new PendingQuestions(() => this.#changes.next());
    this.overviews = new Overviews(internals.services);
    this.preferences = new Preferences(internals.services, defaults);
    this.feed = new Feed(internals.services.store, {
      changes: this.#changes,
      readPresence: (id) => this.#readPresence(id),
      readDraft: (id) => this.#open.get(id)?.progress.draft,
      readOutputs: (id) => this.#outputs.read(id),
      readWork: (id) => this.work.read(id),
    });
    this.work = new SessionWork(internals.services.store, {
      calls: this.#calls,
      findOpen: (id) => this.#open.get(id)?.session,
      mask: (text) => this.mask(text),
    });
    this.fileChanges = new SessionChanges(this.runtime, internals.services.store, this.feed);
    this.experiments = new ExperimentRuns(this.runtime, internals.services, defaults);
    this.rewinds = new Rewinds(this.runtime, {
      readPresence: (id) => this.#readPresence(id),
      runExclusive: (id, work) => this.#mutexes.runExclusive(id, work),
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
    return this.#openSession(await this.#optionsToOpen(chosen));
  }

  /** Reports the plugins that a new session with these options would run. */
  plugins(chosen: SessionOptions): Promise<PluginTree> {
    return readPluginTree(this.#internals, this.#withDefaults(chosen));
  }

  /** Gives the MCP servers that a new session with these options would have. */
  mcpServers(chosen: SessionOptions = {}): McpManager {
    const { configLoader } = this.#internals.services;
    const options = this.#withDefaults(chosen);
    const choice = choiceOf(undefined, options);
    const trusted = configLoader.filesTrustedForRun(choice, options.trustProject);
    return new ServerManager(configLoader, { ...choice, trusted });
  }

  /** Returns the session. If this process does not have it open, it is resumed with its own settings. */
  acquire(id: string): Promise<LiveSession> {
    return this.#mutexes.runExclusive(id, async () => this.#open.get(id)?.session ?? this.#resume(id));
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
    this.#changes.next();
    // A session that needs another program's tools is left for that program.
    if (needsResume)
      await this.acquire(session).catch((error) => this.#faults.set(session, this.mask(messageOf(error))));
    this.#changes.next();
  }

  /** Starts a command of the user's own. Its output and its end come with the feed. */
  async runShell(id: string, command: string): Promise<void> {
    checkShellCommand(command);
    const session = await this.acquire(id);
    // It fails only with the session's log, which the presence reports.
    session
      .shell(command)
      .catch(() => {})
      .finally(() => this.#changes.next());
    await session.commit();
  }

  /** Stops one of the model's background jobs. The model is told at its next step. */
  async stopJob(id: string, jobId: string): Promise<void> {
    const job = this.#open.get(id)?.session.jobs.find((one) => one.id === jobId);
    if (!job) throw new VerbatimError('not_found', `This session has no job ${jobId} in this process.`);
    await job.stop('user');
  }

  /** Gives the commands and the files of a session. One that this process does not have open is not opened for that. */
  async workspaceOf(id: string): Promise<Workspace> {
    const session = this.#open.get(id)?.session;
    if (session) return { commands: () => session.commands(), files: (signal) => this.listFiles(id, signal) };

    const { settings } = await this.overviews.read(id);
    if (settings) return new WorkspacePreview(this.#internals.services, { otherSetups: false, ...settings });
    return this.previewWorkspace({ cwd: (await this.#readPresence(id)).cwd });
  }

  /** Gives the commands and the files that a new session with these options would have. */
  previewWorkspace(chosen: SessionOptions): Workspace {
    return new WorkspacePreview(this.#internals.services, this.#withDefaults(chosen));
  }

  /** Changes a session's settings. A closed session is opened with the change, since it may not open without it. */
  configure(id: string, change: SettingsChange): Promise<void> {
    return this.#mutexes.runExclusive(id, async () => {
      const session = this.#open.get(id)?.session;
      const addressed = await this.#withGivenAddress(id, change);
      if (session) await session.configure(addressed);
      else await this.#resume(id, addressed);
    });
  }

  /** Removes a session with its children. One that is open here is closed first. */
  async remove(id: string): Promise<Removal> {
    await this.release(id);
    const removal = await this.runtime.rm(id);
    this.#changes.next();
    return removal;
  }

  /** Removes a provider, and closes the sessions that use it. Left open, they would go on sending to its address. */
  async removeProvider(name: string): Promise<void> {
    await this.preferences.removeProvider(name);
    for (const [id, { session }] of this.#open) {
      const model = session.state.headers.configured?.data.settings.model ?? '';
      if (providerName(model) === name) await this.release(id);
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
    const session = this.#open.get(id)?.session;
    if (session) return session.cancel();

    const { foreign } = await this.#readPresence(id);
    if (foreign) {
      throw new VerbatimError('usage', 'This is a record of another program, which cannot be stopped from here.');
    }
    await cancelSession(this.#internals.services, id);
  }

  /** Closes a session, so that another process can take it. */
  release(id: string): Promise<void> {
    return this.#mutexes.runExclusive(id, async () => {
      try {
        await this.#open.get(id)?.session.close();
      } finally {
        this.#open.delete(id);
      }
      this.#changes.next();
    });
  }

  /** Closes the sessions that have done nothing for `idleMs`, and have no wake-up set and no port published. */
  async releaseIdle(idleMs: number): Promise<void> {
    for (const [id, { session, progress }] of this.#open) {
      const isIdle = Date.now() - progress.lastActiveAt >= idleMs && !session.isBusy;
      const isNeeded = session.state.inbox.wakeups.size > 0 || session.publishedPorts.length > 0;
      if (isIdle && !isNeeded) await this.release(id);
    }
  }

  /** Ends every feed, and shuts the runtime down. */
  async dispose(): Promise<void> {
    this.#changes.complete();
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
    const { foreign } = await this.#readPresence(id);
    if (foreign) throw new VerbatimError('usage', 'This is a record of another program. Go on in a fork.');
    await this.runtime.send(id, text, { kind: 'steer' });
  }

  async #resume(id: string, change: SettingsChange = {}): Promise<LiveSession> {
    const { cwd, status } = await this.#readPresence(id);
    const lacksSettings = status === 'idle' && !(await this.overviews.totals(id)).settings;
    if (!lacksSettings) return this.#openSession({ ...change, resume: id });

    // A fork of another program's session has no settings yet, and takes those of a new session.
    const keepsFolder = existsSync(cwd) && !this.#defaults.ssh;
    const options = await this.#optionsToOpen(keepsFolder ? { ...change, cwd } : change);
    return this.#openSession({ ...options, resume: id });
  }

  /** A session that changes to the provider which `--base-url` was given for gets that address. */
  async #withGivenAddress(id: string, change: SettingsChange): Promise<SettingsChange> {
    const { model } = change;
    const baseUrl = model ? await this.preferences.addressFor({ model }) : undefined;
    if (!model || !baseUrl) return change;

    const { settings } = await this.overviews.totals(id);
    return providerName(settings?.model ?? '') === providerName(model) ? change : { baseUrl, ...change };
  }

  /** A base URL belongs to its provider. A session that is resumed with its own model takes the flag as it is. */
  async #optionsToOpen(chosen: SessionOptions): Promise<SessionOptions> {
    const options = this.#withDefaults(chosen);
    const keepsModel = (options.resume || options.continue) && !chosen.model;
    if (keepsModel || !options.baseUrl || chosen.baseUrl) return options;
    return { ...options, baseUrl: await this.preferences.addressFor(chosen) };
  }

  #withDefaults(chosen: SessionOptions): SessionOptions {
    const { cwd, trustProject, publish } = this.#defaults;
    // Trust belongs to its folder.
    const isSameFolder = !chosen.cwd || resolve(chosen.cwd) === resolve(cwd ?? '.');
    // A port can lead to one sandbox only.
    const taken = [...this.#open.values()].flatMap(({ session }) => session.publishedPorts);

    return {
      ...this.#defaults,
      trustProject: trustProject && isSameFolder,
      publish: publish?.filter((port) => !taken.includes(port)),
      ...chosen,
    };
  }

  async #openSession(options: SessionOptions): Promise<LiveSession> {
    const progress: Progress = { lastActiveAt: Date.now() };
    const owner: QuestionOwner = { id: '' };
    const session = await this.#internals.open({ ...options, ...this.#createListeners(progress, owner) });

    const { id } = session;
    owner.id = id;
    owner.findOpenCall = (callId) => session.state.turn?.calls.get(callId)?.call;
    this.#open.set(id, { session, progress });
    this.#faults.delete(id);

    session.broken.addEventListener('abort', () => {
      this.#faults.set(id, this.mask(messageOf(session.broken.reason)));
      this.release(id).catch(() => {});
    });
    await session.commit();
    return session;
  }

  /** Makes the callbacks through which a session reports its progress and asks its user. */
  #createListeners(progress: Progress, owner: QuestionOwner) {
    const calls = this.#calls;
    const outputs = this.#outputs;
    const markActive = () => {
      progress.lastActiveAt = Date.now();
      this.#changes.next();
    };

    function onEvent(event: Event): void {
      calls.track(event);
      outputs.track(event);
      markActive();
    }

    function onDelta({ type, text, request }: LiveDelta): void {
      if (progress.draft?.request !== request) progress.draft = { request, text: '', reasoning: '' };
      if (type !== 'call') progress.draft[type] += text;
      markActive();
    }

    function onOutput(output: LiveOutput): void {
      outputs.add(output);
      markActive();
    }

    return { ...this.questions.createUser(owner, calls), onEvent, onChildEvent: onEvent, onDelta, onOutput };
  }

  async #readPresence(id: string): Promise<Presence> {
    const indexed = await indexedSession(this.#internals.services.store, id);
    if (!indexed) throw new VerbatimError('not_found', `Session ${id} has been removed.`);

    const { title, cwd, parent, foreign, isOpen } = indexed;
    const status = sessionStatus(indexed, isOpen);
    const asks = this.questions.forSession(id);
    const presence = { id, title, cwd, parent, foreign, status, asks, fault: this.#faults.get(id) };

    const session = this.#open.get(id)?.session;
    if (session) return { ...presence, holder: 'this', canStop: session.isBusy, published: session.publishedPorts };
    const canStop = status === 'waiting' || (status === 'running' && !foreign);
    return { ...presence, holder: isOpen ? 'other' : 'none', canStop };
  }
}
