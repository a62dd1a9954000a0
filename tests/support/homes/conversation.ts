import type { Tokens } from '../../../src/events/vocabulary.js';
import { Dice } from './dice.js';
import type { BilledResponse, Model, Program } from './ledger.js';

const SYSTEM_TOKENS = 12_000;
const COMPACTION_TOKENS = 150_000;
const CACHE_LIFE_MS = 5 * 60_000;
const FILES_IN_A_PROJECT = 60;

export interface Call {
  id: string;
  kind: 'read' | 'shell' | 'edit' | 'delegate';
  /** The path, the command or the task. */
  subject: string;
  /** The new text of an edit. */
  text: string;
  result: string;
}

/** One reply, and the results of its calls. */
export interface Step {
  id: string;
  time: number;
  thinking: string;
  text: string;
  calls: Call[];
  usage: Tokens;
}

export interface Turn {
  time: number;
  /** The summary that replaces the history before this turn. */
  summary?: string;
  prompt: string;
  steps: Step[];
}

export interface Setting {
  program: Program;
  project: string;
  model: Model;
  /** Every response is added to this list once, as it is made. */
  billed: BilledResponse[];
}

const tokensOf = (text: string) => Math.ceil(text.length / 4);

/** Makes up the turns of a coding session, with token counts that follow from its texts and its pauses. */
export class Conversation {
  readonly setting: Setting;
  readonly dice: Dice;
  time: number;
  #context = SYSTEM_TOKENS;
  #cached = 0;

  constructor(setting: Setting, dice: Dice, time: number) {
    this.setting = setting;
    this.dice = dice;
    this.time = time;
  }

  /** A conversation that goes on from here by itself. */
  branch(): Conversation {
    const branch = new Conversation(this.setting, new Dice(this.dice.hex(16)), this.time + 60_000);
    branch.#context = this.#context;
    branch.#cached = this.#cached;
    return branch;
  }

  nextTurn({ mayDelegate }: { mayDelegate: boolean }): Turn {
    const { dice } = this;
    const pause = dice.skewed(5_000, 900_000);
    this.time += pause;
    if (pause > CACHE_LIFE_MS) this.#cached = 0;

    const summary = this.#context > COMPACTION_TOKENS ? this.#compact() : undefined;
    const turn: Turn = { time: this.time, summary, prompt: dice.sentence(dice.skewed(4, 80)), steps: [] };
    this.#context += tokensOf(turn.prompt);
    for (let left = dice.skewed(1, 24) - 1; left > 0; left--) {
      const calls = Array.from({ length: dice.chance(0.2) ? 2 : 1 }, () => this.#call(mayDelegate));
      turn.steps.push(this.#step(calls));
    }
    turn.steps.push(this.#step([]));
    return turn;
  }

  #compact(): string {
    const summary = this.dice.sentence(600);
    this.#context = SYSTEM_TOKENS + tokensOf(summary);
    this.#cached = Math.min(this.#cached, SYSTEM_TOKENS);
    return summary;
  }

  #step(calls: Call[]): Step {
    const { dice } = this;
    const thinking = dice.chance(0.5) ? dice.sentence(dice.skewed(8, 200)) : '';
    const text = calls.length === 0 || dice.chance(0.5) ? dice.sentence(dice.skewed(5, 150)) : '';
    const output = tokensOf(thinking + text + calls.map((call) => call.subject + call.text).join('')) + 10;
    const usage = this.#bill(output);
    this.#context += output + calls.reduce((sum, { result }) => sum + tokensOf(result), 0);
    return { id: dice.hex(24), time: this.time, thinking, text, calls, usage };
  }

  /** Anthropic bills new input as a write to the cache. OpenAI bills it as plain input, and caches whole blocks. */
  #bill(output: number): Tokens {
    const { billed, ...setting } = this.setting;
    const isClaude = setting.program === 'claude-code';
    const cacheRead = isClaude ? this.#cached : this.#cached - (this.#cached % 128);
    const cacheWrite = isClaude ? this.#context - cacheRead - 3 : 0;
    const usage = { uncachedInput: this.#context - cacheRead - cacheWrite, cacheRead, cacheWrite, output };
    this.#cached = this.#context - 3;
    this.time += this.dice.between(2_000, 20_000);
    billed.push({ ...setting, ...usage, time: this.time });
    return usage;
  }

  #call(mayDelegate: boolean): Call {
    const { dice } = this;
    const call = { id: dice.hex(24), text: '' };
    const file = new Dice(`${this.setting.project} ${dice.skewed(1, FILES_IN_A_PROJECT)}`);
    const path = `${this.setting.project}/src/${file.word()}-${file.word()}.ts`;
    const roll = dice.next();
    if (roll < 0.4) return { ...call, kind: 'read', subject: path, result: file.code(file.skewed(600, 24_000)) };
    if (roll < 0.6) {
      return { ...call, kind: 'edit', subject: path, text: dice.code(dice.skewed(80, 2_500)), result: 'Edited.' };
    }
    if (roll < 0.63 && mayDelegate) {
      return { ...call, kind: 'delegate', subject: dice.sentence(30), result: dice.sentence(120) };
    }
    return {
      ...call,
      kind: 'shell',
      subject: `grep -rn ${dice.word()} src`,
      result: dice.code(dice.skewed(40, 12_000)),
    };
  }
}
