import { isAbsolute, resolve } from 'node:path';
import { workspace } from '../../config/resolve-settings.js';
import { type BroughtMessage, checkMessages, historyExists, logMessages } from '../../core/log/brought-history.js';
import { findSession, latestSession } from '../../core/log/catalog.js';
import { LogWriter } from '../../core/log/log-writer.js';
import { repairEvents } from '../../core/turn/closing.js';
import { collectFirstMail } from '../../delegation/cancel.js';
import { textParts } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import type { Store } from '../../seams/store.js';
import { GO_ON } from '../go-on.js';
import { startObservers } from '../observers.js';
import type { SessionOptions } from '../options.js';
import type { CheckedSetup } from './check-setup.js';
import { finishCutOffUndo } from './finish-undo.js';
import type { Identity } from './identity.js';
import type { Opening } from './opening.js';
import { logWarnings } from './warnings.js';

/** Checks the history that the options bring. */
export function broughtHistory({ options: { messages, resume, continue: continues } }: Opening): BroughtMessage[] {
  const brought = messages === undefined ? [] : checkMessages(messages);
  if (brought.length > 0 && (resume !== undefined || continues)) throw historyExists();
  return brought;
}

/** Takes the lease of the session to go on with, and folds its log. Gives nothing if the session is new. */
export async function openExistingLog({ services, options, cleanup }: Opening): Promise<LogWriter | undefined> {
  const { store } = services;
  if (options.resume !== undefined && options.continue) {
    throw new VerbatimError('usage', 'Give either --resume or --continue.');
  }
  if (store.readOnly) throw new VerbatimError('store_unavailable', store.readOnly);

  const id = await sessionToResume(store, options);
  if (id === undefined) return undefined;

  const log = await LogWriter.open(services, id);
  cleanup.add('log', () => log.close());
  if (log.state.seq === 0) throw new VerbatimError('not_found', `Session ${id} has just been removed.`);
  if (log.state.summary.foreign) {
    const advice = `Go on in a fork of it: verbatim fork ${id}`;
    throw new VerbatimError('usage', `Session ${id} is a record of another program. ${advice}`);
  }
  if (log.state.summary.isExperiment) {
    const advice = `Go on with its origin, session ${log.state.summary.origin}.`;
    throw new VerbatimError('usage', `Session ${id} is an experiment, and takes no turns. ${advice}`);
  }
  return log;
}

async function sessionToResume(store: Store, options: SessionOptions): Promise<string | undefined> {
  if (options.continue) return latestSession(store, workspaceToContinue(options));
  if (options.resume !== undefined) return findSession(store, options.resume);
  return undefined;
}

function workspaceToContinue({ ssh, cwd }: SessionOptions): string {
  // A folder on another machine cannot be looked up here.
  if (ssh && cwd && isAbsolute(cwd)) return resolve(cwd);
  return workspace(cwd ?? '.');
}

/** Takes the lease of a new session, and stages its first event. */
export async function createLog({ services, placement, cleanup }: Opening, identity: Identity): Promise<LogWriter> {
  const log = await LogWriter.create(services, identity.id, identity.lineage, placement.newChild?.forkedFrom);
  cleanup.add('log', () => log.close());
  return log;
}

interface Beginning {
  setup: CheckedSetup;
  warnings: string[];
  isNew: boolean;
  /** What an isolated child is told of its copy. */
  notice?: string;
  brought: BroughtMessage[];
}

/** Attaches the listeners, and logs what comes before the first turn: repairs, warnings, history, mail and a task. */
export async function prepareLog(
  { services, placement, options, cleanup }: Opening,
  log: LogWriter,
  { setup, warnings, isNew, notice, brought }: Beginning,
): Promise<void> {
  const { composition, access } = setup.plugins;
  log.committed.subscribe(options.onEvent);
  const settleObservers = startObservers(log, composition.scope);

  // If the last owner was killed, its turn, requests and calls are still open.
  for (const repair of repairEvents(log.state)) log.append(repair);
  if (!isNew) await finishCutOffUndo(services, log);

  // A child shares its parent's plugins, so the parent alone speaks for them.
  if (!placement.parent) {
    cleanup.add('observers', settleObservers);
    logWarnings(log, composition, setup.rights, [...warnings, ...access.addressWarnings(setup.settings)]);
  }

  logMessages(log, brought);
  if (!isNew) await collectFirstMail(services, log);

  const wasCutOff = !log.state.turn && log.state.summary.ending === 'interrupted';
  if (placement.isWorker && wasCutOff) log.append(GO_ON);

  if (notice)
    log.append({ type: 'inbox/added', source: 'core', data: { kind: 'context', content: textParts(notice) } });
  for (const input of placement.newChild?.inputs ?? []) log.append(input);
  log.guard(placement.newChild?.guard);
}
