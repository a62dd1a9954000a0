import type { Data, Event, EventOf, Header } from '../../events/vocabulary.js';
import type { Headers } from '../session/header.js';
import type { OutcomeEvent } from '../session/requests.js';
import type { State } from '../session/state.js';

/** A request, and all that came of it. */
export interface RecordedRequest {
  sent: EventOf<'request/sent'>;
  /** Missing if the log ends first. */
  outcome?: OutcomeEvent;
  /** What had streamed of the reply when the turn was stopped. */
  stoppedText?: string;
  /** What the route refused in this request. */
  withheld?: Data<'history/withheld'>['what'];
  /** The results of the reply's calls, by call id. */
  results: Map<string, EventOf<'tool/result'>>;
  /** The calls that the reply's calls made in their turn. */
  nestedCalls: MadeCall[];
}

/** A call by code or by the loop, with its result. */
export interface MadeCall {
  made: EventOf<'call/made'>;
  result?: EventOf<'tool/result'>;
}

/** What came in from outside before one request, with that request. The last step of a turn has no request. */
export interface RecordedStep {
  time: string;
  /** The inbox items, in the order in which they were claimed. */
  inputs: EventOf<'inbox/added'>[];
  /** The plugins' context messages. */
  notes: EventOf<'context/added'>[];
  /** The notes that told the model of its faults. */
  repairs: EventOf<'repair/noted'>[];
  /** What tools logged for their plugins since the step before. A plugin that is rerun may read these back. */
  pluginEvents: Event[];
  /** The loop's own calls. */
  calls: MadeCall[];
  configured?: EventOf<'session/configured'>;
  described?: Data<'model/described'>;
  header?: Header;
  request?: RecordedRequest;
}

/** A turn as a replay feeds it in. */
export interface RecordedTurn {
  kind: 'turn' | 'compaction';
  /** The history that the user brought before the turn. */
  brought: (EventOf<'inbox/added'> | EventOf<'assistant/recalled'>)[];
  steps: RecordedStep[];
  /** The number of compactions, failed ones included. */
  compactions: number;
  /** A turn that did not complete may have been cut short from outside, so that its log simply stops. */
  isCompleted: boolean;
}

/** Folds a log into what a replay must feed in, sorted by the request that each input came before. */
export class RecordingReader {
  readonly #turns: RecordedTurn[] = [];
  readonly #inputBySeq = new Map<number, EventOf<'inbox/added'>>();
  readonly #settingsBySeq = new Map<number, EventOf<'session/configured'>>();
  readonly #requestByNumber = new Map<number, RecordedRequest>();
  readonly #openMadeCalls = new Map<string, MadeCall>();
  /** The request whose reply has the calls that are now running. */
  #answeredRequest: RecordedRequest | undefined;
  /** The plugins' events that no step has followed yet. They may wait for the next turn. */
  readonly #pluginEvents: Event[] = [];

  /** The messages that the user has brought, and that no turn has followed yet. */
  readonly #brought: RecordedTurn['brought'] = [];

  visit(event: Event, state: State): void {
    if (event.type === 'inbox/added') this.#inputBySeq.set(event.seq, event);
    else if (event.type === 'session/configured') this.#settingsBySeq.set(event.seq, event);
    else if (event.type === 'turn/started') this.#startTurn(event, state.headers);
    else if (event.type.startsWith('plugin:')) this.#pluginEvents.push(event);
    else if (!state.turn) this.#recordBrought(event);

    const turn = this.#turns.at(-1);
    const step = turn?.steps.at(-1);
    if (!turn || !step) return;
    this.#recordInputs(event, turn, step, state.headers);
    this.#recordOutcomes(event, step, state);
  }

  /** The recorded turns, or none if the session made no request. */
  get turns(): RecordedTurn[] {
    const steps = this.#turns.flatMap((turn) => turn.steps);
    const firstHeader = steps.find(({ header }) => header)?.header;
    if (!firstHeader) return [];

    fillInHeaders(steps, firstHeader);
    return this.#turns;
  }

  #recordBrought(event: Event): void {
    const message = event.type === 'inbox/claimed' ? this.#inputBySeq.get(event.data.item) : event;
    if (message?.type === 'inbox/added' || message?.type === 'assistant/recalled') this.#brought.push(message);
  }

  #startTurn(started: EventOf<'turn/started'>, headers: Headers): void {
    const isCompaction = started.data.answers.some((item) => this.#inputBySeq.get(item)?.data.kind === 'compact');
    this.#turns.push({
      kind: isCompaction ? 'compaction' : 'turn',
      brought: this.#brought.splice(0),
      steps: [newStep(started.time, headers)],
      compactions: 0,
      isCompleted: false,
    });
  }

  /** Records what leads up to a request, and how the turn ends. */
  #recordInputs(event: Event, turn: RecordedTurn, step: RecordedStep, headers: Headers): void {
    switch (event.type) {
      case 'model/described':
        takeLatestSettings(step, headers);
        break;
      case 'inbox/claimed': {
        takeLatestSettings(step, headers);
        const input = this.#inputBySeq.get(event.data.item);
        // What a command stood for is an input of its own, so a replay must not expand the command again.
        if (input) step.inputs.push({ ...input, data: { ...input.data, expansion: undefined } });
        break;
      }
      case 'context/added':
        takeLatestSettings(step, headers);
        step.pluginEvents.push(...this.#pluginEvents.splice(0));
        step.notes.push(event);
        step.time = event.time;
        break;
      case 'repair/noted':
        takeLatestSettings(step, headers);
        step.repairs.push(event);
        break;
      case 'history/compacted':
        turn.compactions++;
        break;
      case 'compaction/failed':
        turn.compactions++;
        step.configured = this.#settingsBySeq.get(event.data.settings);
        break;
      case 'request/sent':
        this.#addRequest(event, step, headers);
        turn.steps.push(newStep(event.time, headers));
        break;
      case 'turn/ended':
        turn.isCompleted = event.data.status === 'completed';
        break;
    }
  }

  #addRequest(sent: EventOf<'request/sent'>, step: RecordedStep, headers: Headers): void {
    step.pluginEvents.push(...this.#pluginEvents.splice(0));
    step.request = { sent, results: new Map(), nestedCalls: [] };
    step.configured = this.#settingsBySeq.get(sent.data.settings ?? 0);
    step.header = headers.bySeq.get(sent.data.header)?.data;
    // A context message may hold the date, so its time is the one that a replay needs.
    if (step.notes.length === 0) step.time = sent.time;
    this.#requestByNumber.set(sent.data.n, step.request);
  }

  /** Records what came back from the model and from the tools. */
  #recordOutcomes(event: Event, step: RecordedStep, { turn }: State): void {
    switch (event.type) {
      case 'assistant/message':
      case 'request/failed': {
        const request = this.#requestByNumber.get(event.data.request);
        if (request) request.outcome = event;
        this.#answeredRequest = turn?.reply && this.#requestByNumber.get(turn.reply.data.request);
        break;
      }
      case 'assistant/stopped':
        this.#addToRequest(event.data.request, { stoppedText: event.data.text });
        break;
      case 'history/withheld':
        this.#addToRequest(event.data.request, { withheld: event.data.what });
        break;
      case 'call/made':
        this.#addMadeCall(event, step);
        break;
      case 'tool/result':
        this.#addResult(event);
        break;
    }
  }

  #addToRequest(n: number, facts: Partial<RecordedRequest>): void {
    const request = this.#requestByNumber.get(n);
    if (request) Object.assign(request, facts);
  }

  #addMadeCall(made: EventOf<'call/made'>, step: RecordedStep): void {
    const call = { made };
    this.#openMadeCalls.set(made.data.id, call);
    if (made.data.parent) this.#answeredRequest?.nestedCalls.push(call);
    else step.calls.push(call);
  }

  #addResult(result: EventOf<'tool/result'>): void {
    const id = result.data.call;
    const madeCall = this.#openMadeCalls.get(id);
    if (madeCall) madeCall.result = result;
    else this.#answeredRequest?.results.set(id, result);
    this.#openMadeCalls.delete(id);
  }
}

function newStep(time: string, { configured, described }: Headers): RecordedStep {
  return { time, inputs: [], notes: [], repairs: [], pluginEvents: [], calls: [], configured, described };
}

/** A step that makes no request does not log which settings it had, so the latest ones are taken. */
function takeLatestSettings(step: RecordedStep, { configured, described }: Headers): void {
  step.configured = configured;
  step.described = described;
}

/**
 * A header is logged only with a request. A step that made none gets the header of another step with its settings, or
 * else that of the step before it.
 */
function fillInHeaders(steps: RecordedStep[], firstHeader: Header): void {
  const headerBySettings = new Map<RecordedStep['configured'], Header>();
  for (const { configured, header } of steps) {
    if (header) headerBySettings.set(configured, header);
  }

  let previousHeader = firstHeader;
  for (const step of steps) {
    step.header ??= headerBySettings.get(step.configured) ?? previousHeader;
    previousHeader = step.header;
  }
}
