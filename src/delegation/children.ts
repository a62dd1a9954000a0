import { filter, firstValueFrom, merge, type Observable, type ObservableInput, of, Subject } from 'rxjs';
import type { EventFrom } from 'xstate';
import type { ChildHost, OpenChild } from '../actors/subagent.js';
import type { Supervisor } from '../actors/supervisor.js';
import { type IndexedSession, indexedSession } from '../core/log/catalog.js';
import { frameAgentText } from '../events/agent-frame.js';
import { textParts } from '../events/content.js';
import { messageOf } from '../events/errors.js';
import type { Tree } from './tree.js';

/** What the children need of the session that runs them. */
export interface ParentSession {
  tree: Tree;
  supervisor: Supervisor;
  collectMail(): Promise<void>;
  reopenChild(id: string): Promise<OpenChild>;
}

/** One session's children. Which of them should be at work is read from the store, so that holds across a kill. */
export class Children {
  readonly #parent: ParentSession;
  readonly #changes = new Subject<void>();
  /** The children that could not be run. Only a new message has them tried again. */
  readonly #failed = new Set<string>();

  constructor(parent: ParentSession) {
    this.#parent = parent;
    parent.supervisor.subscribe(() => this.#changes.next());
  }

  /** The ids of the children that are at work. */
  get working(): string[] {
    return this.#parent.supervisor.getSnapshot().context.working;
  }

  /** Emits whenever a child starts or ends. */
  get changes(): Observable<void> {
    return this.#changes;
  }

  get areIdle(): boolean {
    return this.working.length === 0;
  }

  /** Waits for a condition. It looks again when a child starts or ends, an event is logged, or one of `others` emits. */
  async until(holds: () => boolean, ...others: ObservableInput<unknown>[]): Promise<void> {
    const atOnce = of(undefined);
    const occasions = merge(this.#changes, this.#parent.tree.log.committed, ...others, atOnce);
    await firstValueFrom(occasions.pipe(filter(holds)));
  }

  /** Supervises a child that has just been created. */
  async adopt(child: OpenChild): Promise<void> {
    // A call that outlived its session's close has nobody to hand its child to.
    if (!this.#isSupervised) return child.close();

    let isFirstOpen = true;
    const open = async () => {
      if (!isFirstOpen) return this.#parent.reopenChild(child.id);
      isFirstOpen = false;
      return child;
    };
    this.#send({ type: 'adopt', child: { id: child.id, host: this.#hostFor(child.id, open) } });
  }

  /** Wakes each child that has mail or unfinished work, or has a descendant with some. */
  async wakeThoseWithWork(): Promise<void> {
    const { tree } = this.#parent;
    const members = await tree.members();
    const byId = new Map(members.map((member) => [member.id, member]));

    // The set grows while it is walked: work below a session makes that session due too.
    const due = new Set(members.filter(hasWork));
    for (const member of due) {
      const parent = byId.get(member.parent ?? '');
      if (member.parent === tree.log.lease.session) this.#wake(member);
      else if (parent) due.add(parent);
    }
  }

  /** Lets a child that could not be run be woken again. */
  allowRetry(id: string): void {
    this.#failed.delete(id);
  }

  /** Cancels one child, and waits until it has stopped. */
  async stop(id: string): Promise<void> {
    this.#send({ type: 'stop', id });
    await this.until(() => !this.working.includes(id));
  }

  /** Cancels all children, and waits until they have stopped. None is woken again before `resume`. */
  async stopAll(): Promise<void> {
    this.#send({ type: 'stopAll' });
    await this.until(() => this.areIdle);
  }

  resume(): void {
    this.#send({ type: 'resume' });
  }

  get #isSupervised(): boolean {
    return this.#parent.supervisor.getSnapshot().status === 'active';
  }

  #send(event: EventFrom<Supervisor>): void {
    if (this.#isSupervised) this.#parent.supervisor.send(event);
  }

  #wake({ id, isOpen }: IndexedSession): void {
    const isRunByAnother = isOpen && !this.working.includes(id);
    if (isRunByAnother || this.#failed.has(id)) return;
    const host = this.#hostFor(id, () => this.#parent.reopenChild(id));
    this.#send({ type: 'wake', child: { id, host } });
  }

  #hostFor(id: string, open: ChildHost['open']): ChildHost {
    return {
      open,
      collectReports: () => this.#collectReports(id),
      reportFailure: (error) => this.#reportFailure(id, error),
    };
  }

  async #collectReports(id: string): Promise<boolean> {
    await this.#parent.collectMail();
    const child = await indexedSession(this.#parent.tree.services.store, id);
    return child !== undefined && (child.hasMail || child.isBusy);
  }

  async #reportFailure(id: string, error: unknown): Promise<void> {
    const { log, services } = this.#parent.tree;
    this.#failed.add(id);
    const head = await services.store.head(id);
    const from = { session: id, seq: head?.seq || 1, status: 'failed' } as const;
    const content = textParts(frameAgentText(from, `It could not be run: ${messageOf(error)}`));
    log.append({ type: 'inbox/added', source: 'core', data: { kind: 'steer', content, from } });
    await this.#parent.collectMail();
  }
}

/** A session that is busy and not open was left so by a process that died. */
function hasWork({ hasMail, isBusy, isOpen }: IndexedSession): boolean {
  return hasMail || (isBusy && !isOpen);
}
