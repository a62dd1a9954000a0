import type { Secrets } from '../../../platform/secrets.js';
import type { Protocol } from '../exchange.js';
import { type Candidate, chooseRecorded } from './choose.js';
import type { Difference } from './differences.js';
import type { Recording } from './find-recording.js';
import { JSON_TYPE, type PlayedAnswer, recordedAnswer } from './recorded-answer.js';
import { type ReadBody, readBody } from './recorded-conversation.js';

export interface TapReplayOptions {
  /** Refuses the first request that differs, and every request after it. */
  strict?: boolean;
  /** Text that matches one of these is left out of the comparison. */
  mask?: RegExp[];
}

/** How a program's requests compare with its recording. */
export interface TapReplay {
  /** Whether the program made the recorded requests and no others, with no difference. */
  ok: boolean;
  /** How many requests were answered from the recording. */
  answered: number;
  /** The requests that differ, in the order in which they came. A difference is listed only where it first shows. */
  differences: { session: string; request: number; changes: Difference[] }[];
  /** How many requests were like none of the recording. */
  unknown: number;
  /** For each conversation that the program did not finish, the first request that it did not make. */
  missing: { session: string; request: number }[];
}

const MASKED = '<masked>';

/** Answers a program's requests from a recording, and notes where they differ. It writes nothing to the store. */
export class TapPlayer {
  readonly #recording: Recording;
  readonly #secrets: Secrets;
  readonly #isStrict: boolean;
  readonly #masks: RegExp[];
  readonly #differences: TapReplay['differences'] = [];
  readonly #knownChanges = new Set<string>();
  /** It needs a library that takes long to load, which a program that replays nothing should not wait for. */
  readonly #differ = import('./differences.js');
  #answered = 0;
  #unknown = 0;

  /** The stored bodies have their keys masked, so a new request is masked with `secrets` before it is compared. */
  constructor(recording: Recording, secrets: Secrets, { strict = false, mask = [] }: TapReplayOptions = {}) {
    this.#recording = recording;
    this.#secrets = secrets;
    this.#isStrict = strict;
    this.#masks = mask.map(({ source, flags }) => new RegExp(source, `${flags.replace('g', '')}g`));
  }

  async answer(protocol: Protocol, body: string): Promise<PlayedAnswer> {
    const differ = await this.#differ;
    const { named, others } = this.#recording;
    const asked = readBody(protocol, this.#secrets.mask(body));
    const chosen = chooseRecorded([...named, ...others], asked);
    if (chosen) this.#compare(chosen, asked, differ);
    else this.#unknown++;

    if (!chosen) return refusal('the recording has no request like this one.');
    if (this.#isStrict && this.#hasDiverged()) return refusal('a request differs from the recording.');

    const { conversation, recorded } = chosen;
    const { following } = conversation;
    conversation.advance();
    this.#answered++;
    return recordedAnswer(conversation.logs, { recorded, following, request: asked.json });
  }

  /** How the requests so far compare. */
  report(): TapReplay {
    const { named, others } = this.#recording;
    const expected = [...named, ...others.filter(({ isBegun }) => isBegun)];
    const missing = expected.flatMap(({ session, next }) => (next ? { session, request: next.n } : []));
    return {
      ok: !this.#hasDiverged() && missing.length === 0,
      answered: this.#answered,
      differences: [...this.#differences],
      unknown: this.#unknown,
      missing,
    };
  }

  #hasDiverged(): boolean {
    return this.#differences.length > 0 || this.#unknown > 0;
  }

  /** A changed date is in every request from then on, so only a change that is new is noted. */
  #compare({ recorded }: Candidate, asked: ReadBody, { findDifferences }: typeof import('./differences.js')): void {
    if (recorded.text === asked.text) return;
    const mask = (text: string) => this.#masks.reduce((masked, pattern) => masked.replace(pattern, MASKED), text);

    const changes: Difference[] = [];
    for (const change of findDifferences(recorded.json, asked.json, mask)) {
      const key = JSON.stringify([change.recorded, change.sent]);
      if (!this.#knownChanges.has(key)) changes.push(change);
      this.#knownChanges.add(key);
    }
    if (changes.length > 0) this.#differences.push({ session: recorded.session, request: recorded.n, changes });
  }
}

/** An error of the tap's own. No client tries a request again after status 400. */
export function refusal(message: string, status = 400): PlayedAnswer {
  const error = { type: 'invalid_request_error', message: `verbatim tap: ${message}` };
  return { status, contentType: JSON_TYPE, body: JSON.stringify({ type: 'error', error }) };
}

/** The answer to any other request, such as one for a list of models. */
export const NOT_FOR_A_MODEL = refusal('a recording holds only requests to a model.', 404);
