// Writes a Claude Code home and a Codex home of any size, and knows what their responses really cost.
import { join } from 'node:path';
import { ClaudeCodeLog } from './claude-code-log.js';
import { CodexLog } from './codex-log.js';
import { Conversation } from './conversation.js';
import { Dice } from './dice.js';
import type { BilledResponse, Model, Program } from './ledger.js';
import type { Log } from './log.js';

export { type BilledResponse, type Totals, totalsOf } from './ledger.js';

const DAY_MS = 86_400_000;
const PROJECTS = 24;
const MODELS: Record<Program, Model[]> = {
  'claude-code': ['claude-opus-4-5-20251101', 'claude-sonnet-4-5-20250929'],
  codex: ['gpt-5.2', 'gpt-5.1-codex'],
};

export interface HomeOptions {
  /** The size of all logs together. The last session may go past it. */
  megabytes: number;
  /** How much of that is the last week, which depends only on this, `seed` and `end`. The default is 20, or half. */
  lastWeekMegabytes?: number;
  seed?: number;
  /** The midnight in UTC at which the logs end. */
  end?: Date;
  days?: number;
  /** The most turns that a session has. With fewer, a small home has more sessions. */
  maxTurns?: number;
}

/** Writes `.claude` and `.codex` into a folder, which can then serve as HOME. */
export function generateHomes(folder: string, options: HomeOptions): Homes {
  return new Homes(folder, options);
}

class Homes {
  readonly claude: string;
  readonly codex: string;
  /** No session runs across this time. */
  readonly lastWeekStart: Date;
  /** Each billed response, once. `totalsOf` adds them up. */
  readonly billed: BilledResponse[] = [];
  readonly files = new Set<string>();
  bytes = 0;
  readonly #maxTurns: number;
  /** The latest session of each program. */
  readonly #latest = new Map<Program, Log>();

  constructor(folder: string, options: HomeOptions) {
    const { megabytes, seed = 1, end = new Date('2026-12-28'), days = 365, maxTurns = 24 } = options;
    const { lastWeekMegabytes = Math.min(20, megabytes / 2) } = options;
    this.claude = join(folder, '.claude');
    this.codex = join(folder, '.codex');
    this.lastWeekStart = new Date(end.getTime() - 7 * DAY_MS);
    this.#maxTurns = maxTurns;

    const weekStart = this.lastWeekStart.getTime();
    this.#fill(`${seed} week`, lastWeekMegabytes, weekStart, end.getTime());
    this.#fill(`${seed} before`, megabytes, end.getTime() - days * DAY_MS, weekStart);
  }

  get lastWeek(): BilledResponse[] {
    return this.billed.filter(({ time }) => time >= this.lastWeekStart.getTime());
  }

  /** Adds a turn to the latest session of each program, as if work had gone on since an import. */
  grow(): void {
    for (const log of this.#latest.values()) {
      this.#addTurn(log);
      this.#save(log);
    }
  }

  /** Adds sessions until the homes have this size. None starts on the last day, so all end in time. */
  #fill(name: string, megabytes: number, from: number, to: number): void {
    for (let index = 0; this.bytes < megabytes * 1e6; index++) {
      const dice = new Dice(`${name} ${index}`);
      const program = index % 3 === 1 ? 'codex' : 'claude-code';
      const project = `/home/user/code/project-${dice.skewed(1, PROJECTS)}`;
      const setting = { program, project, model: dice.pick(MODELS[program]), billed: this.billed } as const;
      const conversation = new Conversation(setting, dice, dice.between(from, to - DAY_MS));
      const log =
        program === 'codex'
          ? new CodexLog(this.codex, conversation, { hasUsageRecords: index % 2 === 0 })
          : new ClaudeCodeLog(this.claude, conversation);

      this.#writeSession(log, 0);
      const latestTime = this.#latest.get(program)?.conversation.time ?? 0;
      if (conversation.time > latestTime) this.#latest.set(program, log);
    }
  }

  /** A session may be branched after any turn, and so may a branch. */
  #writeSession(log: Log, depth: number): void {
    const { dice } = log.conversation;
    const turns = dice.skewed(1, this.#maxTurns);
    const branchAfter = depth < 2 && dice.chance(0.3) ? dice.between(1, turns) : undefined;
    for (let turn = 1; turn <= turns; turn++) {
      this.#addTurn(log);
      if (turn === branchAfter) this.#writeSession(log.branch(), depth + 1);
    }
    this.#save(log);
  }

  #addTurn(log: Log): void {
    const turn = log.conversation.nextTurn({ mayDelegate: true });
    log.addTurn(turn);
    for (const { time, calls } of turn.steps) {
      for (const { kind, subject } of calls) if (kind === 'delegate') this.#writeSubagent(log, subject, time);
    }
  }

  #writeSubagent(parent: Log, prompt: string, time: number): void {
    const { setting, dice } = parent.conversation;
    const model = setting.program === 'codex' ? setting.model : 'claude-haiku-4-5-20251001';
    const conversation = new Conversation({ ...setting, model }, new Dice(dice.hex(16)), time);
    const log = parent.delegate(conversation);
    log.addTurn({ ...conversation.nextTurn({ mayDelegate: false }), prompt });
    this.#save(log);
  }

  #save(log: Log): void {
    this.bytes += log.save();
    this.files.add(log.path);
  }
}
