import { fromEvent } from 'rxjs';
import type { OpenChild } from '../actors/subagent.js';
import type { SettingsChange } from '../config/resolve-settings.js';
import type { SessionRecorder } from '../core/files/session-recorder.js';
import { imageParts } from '../core/log/images.js';
import { checkInput, fitAttachments, type Prompting } from '../core/log/input.js';
import type { TurnOutcome, WaitingResult } from '../core/turn/open-turn.js';
import { textParts } from '../events/content.js';
import { VerbatimError } from '../events/errors.js';
import type { Rights } from '../events/rights.js';
import type { Data } from '../events/vocabulary.js';
import type { FittedImage } from '../platform/images/fit.js';
import type { State } from '../projections/session/state.js';
import type { Command } from '../seams/commands.js';
import { tools } from '../seams/tools.js';
import type { World } from '../seams/world.js';
import { type Job, listJobs } from '../tools/shell/jobs.js';
import { parseCommandLine } from './command-line.js';
import { type CommandOutcome, listCommands, type Message, runCommand } from './commands.js';
import type { SessionParts } from './opening/connect-parts.js';
import type { Session } from './session.js';
import { checkShellCommand, type ShellResult } from './user-shell.js';

/**
 * The handle on an open session. It logs input and sends commands to the session's statechart.
 * What it has beyond `Session` is for Verbatim's own front ends, workers and parents.
 */
export class LiveSession implements Session<WaitingResult>, OpenChild {
  readonly id: string;
  /** Waits for the statechart to reach `closed`, and fails if anything went wrong on the way. */
  readonly untilClosed: () => Promise<void>;
  readonly #parts: SessionParts;
  /** Stops what is no part of a turn: the user's shell commands, and prompts whose images or command are not ready. */
  #preparing = new AbortController();

  constructor(parts: SessionParts, untilClosed: () => Promise<void>) {
    this.id = parts.log.lease.session;
    this.untilClosed = untilClosed;
    this.#parts = parts;
  }

  async run(prompt: string, { signal, attach, commands }: Prompting = {}): Promise<TurnOutcome> {
    checkInput(prompt);
    if (!attach?.length) return this.prompt(prompt, { signal, commands });

    const scaling = this.#whilePreparing(signal);
    const images = await fitAttachments(attach, scaling);
    return this.prompt(prompt, { signal: scaling.aborted ? scaling : signal, commands }, images);
  }

  /** Runs a prompt that has been checked. A command that has nothing for the model takes no turn. */
  async prompt(text: string, { signal, commands }: Prompting, images: FittedImage[] = []): Promise<TurnOutcome> {
    if (!commands || !parseCommandLine(text)) return this.ask('followup', text, signal, images);

    const preparing = this.#whilePreparing(signal);
    const outcome = await this.runCommand(text, preparing).catch((error) => {
      if (!preparing.aborted) throw error;
    });
    if (preparing.aborted) return this.#parts.turns.emptyResult('cancelled');
    if (outcome && 'output' in outcome) return { ...this.#parts.turns.emptyResult('completed'), text: outcome.output };
    return this.ask('followup', outcome ?? text, signal, images);
  }

  async compact({ focus = '', signal }: { focus?: string; signal?: AbortSignal } = {}): Promise<TurnOutcome> {
    if (focus !== '') checkInput(focus);
    if (this.#parts.externalAgent) throw new VerbatimError('usage', 'An external agent keeps its own history.');
    return this.ask('compact', focus, signal);
  }

  /** Logs input that has been checked, and waits for the turn that answers it. */
  ask(
    kind: 'followup' | 'compact',
    message: string | Message,
    signal?: AbortSignal,
    images: FittedImage[] = [],
  ): Promise<TurnOutcome> {
    const prompt = this.#addToInbox(kind, message, images);
    const result = this.#parts.turns.resultFor(prompt);

    const stop = () => this.#stopPrompt(prompt);
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    else this.#parts.controls.wake();
    return result.finally(() => signal?.removeEventListener('abort', stop));
  }

  async steer(text: string): Promise<void> {
    checkInput(text);
    await this.#steer(text);
  }

  /** Logs a checked message as a prompt, or as steering while a turn runs. It does not wait for the turn. */
  async deliver(message: Message, images: FittedImage[] = []): Promise<void> {
    if (this.state.turn) return this.#steer(message, images);
    void this.ask('followup', message, undefined, images);
    await this.commit();
  }

  async #steer(message: string | Message, images: FittedImage[] = []): Promise<void> {
    this.#addToInbox('steer', message, images);
    this.#parts.controls.wake();
    await this.commit();
  }

  async inject(text: string): Promise<void> {
    checkInput(text);
    this.#addToInbox('context', text);
    await this.commit();
  }

  async withdraw(seq: number): Promise<{ text: string }> {
    this.#assertOpen();
    const text = this.#parts.turns.takeBack(seq);
    await this.commit();
    return { text };
  }

  async shell(command: string, { signal }: { signal?: AbortSignal } = {}): Promise<ShellResult> {
    checkShellCommand(command);
    this.#assertOpen();
    return this.#parts.shell.run(this.world, command, this.#whilePreparing(signal));
  }

  async configure(change: SettingsChange): Promise<void> {
    const { settings, worlds } = this.#parts;
    this.#assertOpen();
    const next = await settings.prepare(change);
    // A port that is taken must fail the change before it is logged.
    if (change.publish !== undefined) await worlds.publish(this.rights, next.settings.publish ?? []);
    this.#assertOpen();
    settings.apply(change);
    await this.commit();
  }

  cancel(): void {
    this.#preparing.abort();
    this.#preparing = new AbortController();
    this.#parts.controls.cancel();
  }

  close(): Promise<void> {
    this.#preparing.abort();
    this.#parts.controls.close();
    return this.untilClosed();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Where the session's tools run. */
  get world(): World {
    return this.#parts.worlds.under(this.rights);
  }

  /** Records what changes in the workspace, unless that is turned off. */
  get recorder(): SessionRecorder | undefined {
    return this.#parts.activeRecorder();
  }

  get rights(): Rights {
    return this.#parts.settings.current.rights;
  }

  /** The ports of the sandbox that answer on this machine now. */
  get publishedPorts(): number[] {
    return this.#parts.worlds.publishedPorts;
  }

  get state(): State {
    return this.#parts.log.state;
  }

  /** The commands that the model has started in the background. */
  get jobs(): Job[] {
    const world = this.#parts.worlds.latest;
    return world ? listJobs(world) : [];
  }

  /** Whether a turn is running or due, or a child or a command of the user's is at work. */
  get isBusy(): boolean {
    return this.state.summary.isBusy || this.#parts.shell.isRunning || !this.#parts.member.children.areIdle;
  }

  /** Aborts when the session's log can no longer be written. */
  get broken(): AbortSignal {
    return this.#parts.log.broken;
  }

  /** The slash commands that the plugins offer now. */
  async commands(): Promise<Command[]> {
    const { composition } = this.#parts;
    await composition.refresh();
    const listed = await listCommands(composition.scope, this.world);
    return listed.map(({ item }) => item);
  }

  /** Counts the tools that a plugin gives the model now. */
  countTools(plugin: string): number {
    return this.#parts.composition.scope.list(tools).filter((tool) => tool.plugin === plugin).length;
  }

  /** Runs the command that a line names, if there is one. An external agent has commands of its own. */
  async runCommand(line: string, signal?: AbortSignal): Promise<CommandOutcome | undefined> {
    const { composition, externalAgent } = this.#parts;
    if (externalAgent || !parseCommandLine(line)) return undefined;
    const context = { session: this.id, world: this.world, signal: this.#whilePreparing(signal) };
    await composition.refresh();
    return runCommand(composition.scope, line, context);
  }

  /** Logs a text for the user alone. */
  async note(text: string): Promise<void> {
    this.#assertOpen();
    this.#parts.log.append({ type: 'session/noted', source: 'core', data: { text } });
    await this.commit();
  }

  commit(): Promise<void> {
    return this.#parts.log.commit();
  }

  /** Waits until nothing is left to do or to be woken for, and gives the result of the last turn. */
  async finish(signal?: AbortSignal): Promise<TurnOutcome> {
    const cancel = () => this.cancel();
    const needsNoWakeup = () => this.state.inbox.wakeups.size === 0 || signal?.aborted === true;
    signal?.addEventListener('abort', cancel);
    try {
      await this.untilIdle(needsNoWakeup, signal);
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
    const { lastResult } = this.#parts.turns;
    return signal?.aborted ? { ...lastResult, status: 'cancelled' } : lastResult;
  }

  /**
   * Waits until no turn is running or due, no child works, and `alsoHolds`, or else until the turn only waits for
   * approvals. An abort makes it look again.
   */
  async untilIdle(alsoHolds = () => true, signal?: AbortSignal): Promise<void> {
    const { turns, member, standstill } = this.#parts;
    const { broken } = this;
    await member.wakeChildren();

    const isIdle = () => !turns.running && !turns.next() && member.children.areIdle && alsoHolds();
    const aborts = [broken, signal].filter((one) => one !== undefined).map((one) => fromEvent(one, 'abort'));
    await member.children.until(() => broken.aborted || standstill.isReached || isIdle(), turns.ended, ...aborts);
    broken.throwIfAborted();
  }

  checkMail(): void {
    const { member, controls, log } = this.#parts;
    member.checkMail().catch((error) => {
      if (controls.isOpen()) log.break(error);
    });
  }

  #whilePreparing(signal: AbortSignal | undefined): AbortSignal {
    return AbortSignal.any([this.#preparing.signal, signal].filter((one) => one !== undefined));
  }

  #stopPrompt(prompt: number): void {
    const { turns } = this.#parts;
    if (turns.running?.answers.includes(prompt)) this.cancel();
    else turns.withdraw(prompt);
  }

  #assertOpen(): void {
    if (!this.#parts.controls.isOpen()) throw new VerbatimError('closed', `Session ${this.id} is closed.`);
  }

  /** Gives the `seq` of the new item. */
  #addToInbox(kind: Data<'inbox/added'>['kind'], message: string | Message, images: FittedImage[] = []): number {
    this.#assertOpen();
    const { log } = this.#parts;
    const { text, expansion }: Message = typeof message === 'string' ? { text: message } : message;
    const content = [...textParts(text), ...imageParts(log, images)];
    return log.append({ type: 'inbox/added', source: 'user', data: { kind, content, expansion } }).seq;
  }
}
