import { exhaustMap, filter, interval, type Observable, share } from 'rxjs';
import type { LogWriter } from '../core/log/log-writer.js';
import { LEASE_MS, type Store } from '../seams/store.js';

const TICK_MS = 250;
const RENEW_MS = LEASE_MS / 6;

/** The sessions for which mail is waiting, if the store has said which they are. */
export type UpkeepTick = ReadonlySet<string> | undefined;

/** One timer and one query serve all the sessions of a runtime. They run only while a session is open. */
export function upkeepTicks(store: Store): Observable<UpkeepTick> {
  async function findMail(): Promise<UpkeepTick> {
    // After a failure each session looks for itself, and so meets the failure too.
    const sessions = await store.sessionsWithMail?.().catch(() => undefined);
    return sessions && new Set(sessions);
  }
  return interval(TICK_MS).pipe(exhaustMap(findMail), share());
}

/**
 * Renews a session's lease and looks into its mailbox. A failure of either breaks the log's writer.
 * Gives the function that stops both.
 */
export function startUpkeep(
  { store, ticks }: { store: Store; ticks: Observable<UpkeepTick> },
  log: LogWriter,
  collectMail: () => Promise<void>,
): () => void {
  const { session } = log.lease;
  let renewedAt = Date.now();
  let mayHaveMail = true;

  function expectMail(): void {
    mayHaveMail = true;
  }

  const mustRenew = () => Date.now() - renewedAt > RENEW_MS;

  /** A store that tells of new mail need not be asked at every tick, unless a wake-up may be due. */
  function isDue(withMail: UpkeepTick): boolean {
    const hasMail = withMail ? withMail.has(session) : !store.watch || mayHaveMail;
    return hasMail || log.state.inbox.wakeups.size > 0 || mustRenew();
  }

  async function tick(): Promise<void> {
    if (mustRenew()) {
      renewedAt = Date.now();
      await store.renew(log.lease);
    }
    mayHaveMail = false;
    await collectMail();
  }

  const upkeep = ticks.pipe(filter(isDue), exhaustMap(tick)).subscribe({ error: (error) => log.break(error) });
  upkeep.add(store.watch?.('mail', session, expectMail));
  upkeep.add(
    log.committed.subscribe(({ type }) => {
      // A cancel waits in the mailbox for the end of its turn.
      if (type === 'turn/ended') expectMail();
    }),
  );
  return () => upkeep.unsubscribe();
}
