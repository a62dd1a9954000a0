import fc from 'fast-check';
import { change, interjection, misbehaviour, model, often, text, turn } from '../property-tests/arbitraries.js';
import { FAULTS } from '../property-tests/play.js';
import { FILE_CALLS } from './file-calls.js';
import { SPOILERS } from './spoilers.js';

/** A number from 0 up to 1, for a choice that can only be made once the run is under way. */
const chance = fc.nat(999).map((n) => n / 1000);

const delegation = fc.constantFrom('spawn', 'fork', 'background');

const call = fc.record({
  name: fc.oneof(
    often(12, fc.constantFrom('look', 'look', 'change', 'fail')),
    often(3, fc.constantFrom('flood', 'picture', 'bash')),
    often(1, delegation),
  ),
  text,
});

const fileCall = fc.record({
  name: fc.oneof(often(7, fc.constantFrom(...Object.keys(FILE_CALLS))), fc.constant('change the shared file')),
  text,
  chance,
});

const replyWith = (calls) => fc.record({ reasoning: fc.option(text, { nil: undefined, freq: 2 }), text, calls });

/** A reply with calls, which reaches Verbatim in a bad state. */
const spoiltReply = (anyCall) =>
  fc.record({
    text,
    calls: fc.array(anyCall, { minLength: 2, maxLength: 3 }),
    spoiler: fc.constantFrom(...Object.keys(SPOILERS)),
    chance,
  });

const trouble = (anyCall) =>
  fc.oneof(often(3, spoiltReply(anyCall)), often(2, fc.constantFrom(...Object.keys(FAULTS))), often(2, misbehaviour));

const common = {
  model,
  change,
  /** What the user does on seeing the session's nth event. */
  interjections: fc.array(fc.record({ at: fc.integer({ min: 5, max: 30 }), it: interjection }), { maxLength: 2 }),
};

const turnsOf = (anyTurn, maxLength) =>
  fc.array(anyTurn, { minLength: 1, maxLength }).filter(([first]) => 'prompt' in first);

/** A session that changes no file. */
const talk = fc.record({
  ...common,
  turns: turnsOf(turn, 2),
  /** The model's answers, to whichever agent of the tree asks next. */
  moves: fc
    .array(fc.oneof(often(4, replyWith(fc.array(call, { maxLength: 3 }))), often(3, trouble(call))), {
      minLength: 1,
      maxLength: 5,
    })
    .map((moves) => moves.flat()),
});

/** What the user does to the files between turns. `victim/user.mjs` describes each kind. */
const act = (...kinds) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    isClosed: fc.boolean(),
    chance,
    /** How the user goes on if a kill cuts an undo off. */
    afterKill: fc.record({ resumes: fc.boolean(), overwrites: fc.boolean() }),
  });

const editingCall = fc.oneof(often(20, fileCall), often(3, call), fc.record({ name: delegation, text }));
const editingReply = replyWith(fc.array(editingCall, { minLength: 1, maxLength: 4 }));

const editingTurn = fc
  .tuple(
    turn,
    fc.array(fc.oneof(often(3, editingReply), trouble(fileCall)), { minLength: 1, maxLength: 2 }),
    fc.array(act('saveOwn', 'saveShared', 'saveShared', 'undoLast', 'undoTo', 'undoAndRedo'), { maxLength: 2 }),
  )
  .map(([it, moves, acts]) => ({ ...it, acts, moves: it.prompt ? [...moves.flat(), { text: 'Changed.' }] : [] }));

/** A session with a workspace of its own, whose files both the agent and the user change. */
const editing = fc
  .record({
    ...common,
    workspace: fc.constantFrom('git', 'plain'),
    turns: turnsOf(editingTurn, 3),
    lastAct: act('undoLast', 'undoTo', 'clash'),
  })
  .map(({ turns, ...plan }) => ({
    ...plan,
    turns: turns.map(({ moves, ...it }) => it),
    moves: turns.flatMap(({ moves }) => moves),
  }));

const session = fc.oneof(talk, editing);

/** The sessions of a seed. A longer run begins with those of a shorter one. */
export const planSessions = (numRuns, seed) =>
  fc
    .sample(fc.noBias(session), { seed, numRuns })
    .map((plan, n) => ({ ...plan, id: `s${String(n).padStart(11, '0')}` }));

const FOLLOW_UPS = ['start-up', 'repair'];

/**
 * The kills of a seed, in series. A series is due once so many sessions have begun. Its first kill hits a process at
 * work, and the others hit those that take over. `chance` picks the instant.
 */
export function planKills(numRuns, sessions, seed) {
  const kill = fc.record({
    due: fc.nat(sessions - 1),
    moment: fc.constantFrom('work', 'work', 'commit', 'commit', 'call', 'undo', 'undo', ...FOLLOW_UPS),
    chance,
  });
  const series = [];
  for (const it of fc.sample(fc.noBias(kill), { seed, numRuns })) {
    const last = series.at(-1);
    if (!FOLLOW_UPS.includes(it.moment)) series.push([it]);
    else if (!last) series.push([{ ...it, moment: 'work' }]);
    // What there is to repair after a killed undo is that undo.
    else if (it.moment === 'repair' && last[0].moment === 'undo')
      last.push({ ...it, moment: 'undo', isFinishing: true });
    else last.push(it);
  }
  return series.sort(([a], [b]) => a.due - b.due);
}
