import { type Block, callsOf, textOf } from '../../events/content.js';
import { addUsage, billedUsage, NO_USAGE, type Usage } from '../../events/usage.js';
import {
  type Answer,
  type Data,
  type Edit,
  type Event,
  type EventOf,
  isOutcome,
  qualifiedModel,
} from '../../events/vocabulary.js';
import type { OutcomeEvent } from '../session/requests.js';

/** One answer in an experiment. */
export interface Sample extends Answer {
  /** The number of its request in the experiment's session. */
  request: number;
  /** Why the reply ended: `stop`, `calls`, `length`, or the provider's own word. */
  stop: string;
}

/** The answers to one set of edits, in the order in which they came. */
export interface Probe {
  /** The `seq` of its `probe/defined`. */
  seq: number;
  edits: Edit[];
  samples: Sample[];
}

/** The answers to a text that was sent alone, such as a question to a judging model. */
export interface SideQuestion {
  /** The `seq` of its `aside/added`. */
  seq: number;
  text: string;
  samples: Sample[];
}

/** All that the log of an experiment says. */
export interface ExperimentRecord extends Omit<Data<'experiment/opened'>, 'route'> {
  session: string;
  createdAt: string;
  /** The model that the probes ask, and its address. */
  model: string;
  baseUrl: string;
  probes: Probe[];
  sideQuestions: SideQuestion[];
  /** How many requests were sent, answered or not. */
  sent: number;
  usage: Usage;
  /** Missing until the experiment is concluded. */
  result?: Record<string, unknown>;
}

/** A reply without its reasoning. */
export function toAnswer(content: readonly Block[]): Answer {
  const calls = callsOf(content).map((call) => ({ name: call.name, arguments: call.arguments }));
  return { text: textOf(content), calls };
}

/** Folds the events of an experiment's session into its record. The events that it inherits may be left out. */
export class ExperimentReader {
  /** Missing until the experiment has been opened. */
  record: ExperimentRecord | undefined;
  /** The weights of the requests that a server may have billed without saying so, by number. */
  readonly unbilled = new Map<number, number>();
  /** The most output tokens that a reply has had. */
  longestOutput = 0;

  readonly #session: string;
  readonly #samplesBySeq = new Map<number, Sample[]>();
  readonly #samplesByRequest = new Map<number, Sample[] | undefined>();

  constructor(session: string) {
    this.#session = session;
  }

  visit(event: Event): void {
    if (event.session !== this.#session) return;

    if (event.type === 'experiment/opened') this.#open(event);
    else if (this.record) this.#add(this.record, event);
  }

  #open({ time, data }: EventOf<'experiment/opened'>): void {
    const { route, maxRequests, maxCost, ...opened } = data;
    this.record ??= {
      session: this.#session,
      createdAt: time,
      ...opened,
      model: qualifiedModel(route),
      baseUrl: route.baseUrl,
      probes: [],
      sideQuestions: [],
      sent: 0,
      usage: NO_USAGE,
    };
    this.record.maxRequests = maxRequests;
    this.record.maxCost = maxCost;
  }

  #add(record: ExperimentRecord, event: Event): void {
    const { seq } = event;
    if (event.type === 'probe/defined') {
      record.probes.push({ seq, edits: event.data.edits, samples: this.#newSamples(seq) });
    } else if (event.type === 'aside/added') {
      record.sideQuestions.push({ seq, text: textOf(event.data.content), samples: this.#newSamples(seq) });
    } else if (event.type === 'request/sent') {
      const { n, probe, view, weight } = event.data;
      record.sent++;
      this.unbilled.set(n, weight);
      this.#samplesByRequest.set(n, this.#samplesBySeq.get(probe ?? view.extra?.[0] ?? 0));
    } else if (isOutcome(event)) {
      this.#settle(record, event);
    } else if (event.type === 'experiment/concluded') {
      record.result = event.data.result;
    }
  }

  #newSamples(seq: number): Sample[] {
    const samples: Sample[] = [];
    this.#samplesBySeq.set(seq, samples);
    return samples;
  }

  #settle(record: ExperimentRecord, outcome: OutcomeEvent): void {
    const { request, usage } = outcome.data;
    record.usage = addUsage(record.usage, billedUsage(outcome));
    this.longestOutput = Math.max(this.longestOutput, usage?.output ?? 0);
    if (usage || wasRefused(outcome)) this.unbilled.delete(request);
    if (outcome.type === 'request/failed') return;

    const { content, stop } = outcome.data;
    this.#samplesByRequest.get(request)?.push({ ...toAnswer(content), request, stop });
  }
}

/** A request that a server turned away, or that never reached one, costs nothing. */
function wasRefused(outcome: OutcomeEvent): boolean {
  if (outcome.type !== 'request/failed') return false;
  const { status = 0, error } = outcome.data;
  return status >= 300 || error.code === 'unreachable' || error.code === 'auth';
}
