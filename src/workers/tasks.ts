import { isDeepStrictEqual } from 'node:util';
import type { SessionSources } from '../config/layers/load-layers.js';
import {
  choiceOf,
  type Fallbacks,
  resolveSettings,
  type SettingsChange,
  withDefaults,
  withFallbacks,
  workspace,
} from '../config/resolve-settings.js';
import {
  type BroughtMessage,
  checkMessages,
  historyExists,
  logMessages,
  type PastMessage,
} from '../core/log/brought-history.js';
import { findSession, indexedSession, latestSession } from '../core/log/catalog.js';
import { imageParts } from '../core/log/images.js';
import { checkAttachments, checkInput, fitAttachments, type Prompting } from '../core/log/input.js';
import { LogWriter } from '../core/log/log-writer.js';
import { postMail, TASK_ID_PREFIX } from '../core/log/mailbox.js';
import { foldLog } from '../core/log/read-log.js';
import { textParts } from '../events/content.js';
import { VerbatimError } from '../events/errors.js';
import type { Settings } from '../events/settings.js';
import { compileOutputSchema } from '../platform/json-schema.js';
import { models } from '../seams/model.js';
import type { Store } from '../seams/store.js';
import { type Adoption, changeForAdoption, logAdoption, pendingAdoption, withOwnAddress } from '../session/adoption.js';
import type { SessionServices } from '../session/services.js';

/** A prompt for the workers, with its settings. With `resume` or `continue`, it follows up an existing session. */
export interface Task extends SettingsChange, Pick<Prompting, 'attach'> {
  prompt: string;
  messages?: readonly PastMessage[];
  resume?: string;
  continue?: boolean;
}

/** Identifies an enqueued prompt, by its session and by the mail id that it has in the log or the mailbox. */
export interface Ticket {
  session: string;
  mail: string;
}

/** A task that has been checked but not yet written. */
export interface PreparedTask extends Ticket {
  /** Writes the prompt to the session's log or mailbox. */
  write(): Promise<void>;
}

/** What the tasks that are enqueued together share. */
export class TaskBatch {
  /** The sessions that earlier tasks of the batch go to. */
  readonly sessions = new Set<string>();
  readonly #checkedSchemas = new Set<string>();
  readonly #fallbacksByChoice = new Map<string, Fallbacks>();

  /** Throws if an output schema cannot be used. Compiling is slow, so a schema that tasks share is checked once. */
  checkSchema(schema: Record<string, unknown>): void {
    const key = JSON.stringify(schema);
    if (!this.#checkedSchemas.has(key)) compileOutputSchema(schema);
    this.#checkedSchemas.add(key);
  }

  /** Loads the defaults for a task's settings. The config is read only once for each choice of preset and folder. */
  async fallbacks(services: SessionServices, choice: SessionSources): Promise<Fallbacks> {
    const key = JSON.stringify(choice);
    const fallbacks = this.#fallbacksByChoice.get(key) ?? (await loadFallbacks(services, choice));
    this.#fallbacksByChoice.set(key, fallbacks);
    return fallbacks;
  }
}

/** The session that a task follows up. */
interface ExistingSession {
  id: string;
  settings: Settings | undefined;
  /** Present if the session was imported, and has not gone on since. */
  adoption: Adoption | undefined;
  /** Whether the session is running, or has input that it has not dealt with. */
  hasWork: boolean;
}

/** Checks a task and resolves its settings, but writes nothing. */
export async function prepareTask(
  services: SessionServices,
  task: Task,
  batch = new TaskBatch(),
): Promise<PreparedTask> {
  const { prompt, attach = [], messages = [], resume: _resume, continue: _continue, ...change } = task;
  checkInput(prompt);
  await checkAttachments(attach);
  const brought = checkMessages(messages);
  if (change.outputSchema) batch.checkSchema(change.outputSchema);

  const existing = await findExistingSession(services.store, task);
  if (existing && brought.length > 0) throw historyExists();
  const settings = await decideSettings(services, batch, existing, change);
  const adoption = existing?.adoption;

  const session = existing?.id ?? services.ambient.id();
  const mail = `${TASK_ID_PREFIX}${services.ambient.id()}`;
  const hasEarlierWork = existing?.hasWork || batch.sessions.has(session);
  batch.sessions.add(session);

  // Mail carries only text, but it needs no lease, so it reaches a session that is running.
  if (attach.length === 0 && !adoption && isSameAsLogged(settings, existing?.settings)) {
    return { session, mail, write: () => postMail(services, session, mail, 'followup', prompt) };
  }
  // New settings hold from the next step on, so they would apply to the earlier work too.
  if (hasEarlierWork) throw earlierWorkError(session);
  const entry = { session, mail, isNewSession: !existing, settings, adoption, brought };
  return { session, mail, write: () => appendToLog(services, task, entry) };
}

async function decideSettings(
  services: SessionServices,
  batch: TaskBatch,
  existing: ExistingSession | undefined,
  given: SettingsChange,
): Promise<Settings> {
  const adoption = existing?.adoption;
  const current = adoption ? adoption.kept : existing?.settings;
  const change = adoption ? changeForAdoption(given) : given;

  const fallbacks = await batch.fallbacks(services, choiceOf(current, change));
  const settings = resolveSettings(current, withFallbacks(current, change, fallbacks));
  return adoption ? withOwnAddress(settings, adoption, given, fallbacks) : settings;
}

async function findExistingSession(store: Store, task: Task): Promise<ExistingSession | undefined> {
  const id = await findSessionId(store, task);
  if (!id) return undefined;

  const indexed = await indexedSession(store, id);
  if (indexed && (indexed.foreign || indexed.root !== id)) {
    throw new VerbatimError(
      'usage',
      `Session ${id} is a child or another program's. Enqueue its root, or a fork of it.`,
    );
  }
  const { state } = await foldLog(store, id);
  return {
    id,
    settings: state.headers.configured?.data.settings,
    adoption: await pendingAdoption(store, state),
    hasWork: Boolean(indexed?.isBusy || indexed?.isOpen || indexed?.hasMail),
  };
}

async function findSessionId(store: Store, task: Task): Promise<string | undefined> {
  if (task.resume !== undefined) return findSession(store, task.resume);
  if (task.continue) return latestSession(store, workspace(task.cwd ?? '.'));
  return undefined;
}

/**
 * Reads the config and the model providers. It needs no key and starts no tool, because those are the worker's.
 * Any keys that this machine does have become known here, and so are masked in what is enqueued.
 */
async function loadFallbacks(
  { configLoader, credentialsIn }: SessionServices,
  choice: SessionSources,
): Promise<Fallbacks> {
  const resolved = await configLoader.resolve(choice);
  return configLoader.withModels(resolved, (scope) => ({
    env: configLoader.sources.env,
    defaults: resolved.defaults,
    keys: credentialsIn(scope),
    providers: scope.list(models).map(({ item }) => item),
  }));
}

/** A setting that the log lacks counts as its default, which the session takes anyway when it is next opened. */
function isSameAsLogged(settings: Settings, logged: Settings | undefined): boolean {
  return logged !== undefined && isDeepStrictEqual(asJson(settings), asJson(withDefaults(logged)));
}

/** Logged settings have been through JSON, which drops undefined values. */
function asJson(settings: object): unknown {
  return JSON.parse(JSON.stringify(settings));
}

interface LogEntry extends Ticket {
  isNewSession: boolean;
  settings: Settings;
  adoption: Adoption | undefined;
  brought: BroughtMessage[];
}

/** Takes the session's lease, and logs the settings and the prompt together. */
async function appendToLog(
  services: SessionServices,
  { prompt, attach = [] }: Task,
  { session, mail, isNewSession, settings, adoption, brought }: LogEntry,
): Promise<void> {
  // The images are read again here, so that a large batch does not hold them all in memory.
  const images = await fitAttachments(attach);
  const log = isNewSession
    ? await LogWriter.create(services, session, { parent: null, depth: 0 })
    : await LogWriter.open(services, session);
  try {
    // Work may have arrived since the task was checked.
    if (!isNewSession && (log.state.summary.isBusy || (await services.store.mailbox(session)).length > 0)) {
      throw earlierWorkError(session);
    }
    log.append({ type: 'session/configured', source: 'user', data: { settings, plugins: [] } });
    if (adoption) logAdoption(log, adoption, settings);
    logMessages(log, brought);
    const content = [...textParts(prompt), ...imageParts(log, images)];
    log.append({ type: 'inbox/added', source: 'user', data: { kind: 'followup', content, mail } });
  } finally {
    await log.close();
  }
}

function earlierWorkError(session: string): VerbatimError {
  return new VerbatimError(
    'usage',
    `Session ${session} has earlier work, so a follow-up cannot bring other settings or images. Wait for that work, or cancel it.`,
  );
}
