import { type AnyActorLogic, assign, fromPromise, setup } from 'xstate';
import type { OpenTurn } from '../core/turn/open-turn.js';
import { MAX_SECONDS } from '../events/declare-setting.js';
import { toProblem } from '../events/errors.js';
import type { Ending } from '../seams/loop.js';
import { currentLoop } from './current-loop.js';
import { endingFor } from './ending.js';
import { resumption } from './resumption.js';

/** How long a cancelled turn may take to wind down. After that, what is still running is logged as interrupted. */
const DRAIN_MS = 5000;

/** An ordinary turn, one that only compacts the history, or the rest of one that was waiting for the user. */
export type TurnKind = 'turn' | 'compaction' | 'resumption';

/** What the agent needs of its session. */
export interface AgentHost {
  /** The kind of turn that is due, if any is. */
  nextTurn(): TurnKind | undefined;
  /** Starts the turn that is due. */
  beginTurn(): OpenTurn;
  chooseLoop(): Promise<AnyActorLogic>;
  timeoutSeconds(): number | undefined;
  endTurn(turn: OpenTurn, ending: Ending): Promise<void>;
}

export interface AgentContext {
  host: AgentHost;
  turn?: OpenTurn;
  /** A turn keeps the time limit that it began with. */
  timeoutSeconds?: number;
  ending: Ending;
  /** Whether the agent closes once this turn has ended. */
  isLastTurn: boolean;
}

const CANCELLED: Ending = { status: 'cancelled' };

/** Goes to the state for the turn that is due, if any is. */
const START_NEXT_TURN = [
  { guard: { type: 'isDue', params: 'resumption' }, target: 'resumption' },
  { guard: { type: 'isDue', params: 'compaction' }, target: 'compaction' },
  { guard: { type: 'isDue', params: 'turn' }, target: 'turn' },
] as const;

/** What every kind of turn goes through. */
const WORKING_THEN_DRAINING = {
  entry: 'beginTurn',
  initial: 'working',
  states: {
    working: {
      on: { cancel: 'draining', close: { target: 'draining', actions: 'markLastTurn' } },
      after: { timeout: { target: 'draining', actions: 'noteTimeout' } },
    },
    // The loop is still running here, so that requests and tools can stop and log what they have.
    draining: { entry: 'abortTurn', after: { drain: '#agent.ending' } },
  },
} as const;

/** Where every kind of turn goes when its work is done or has failed. */
const END_TURN = {
  onDone: {
    target: 'ending',
    actions: { type: 'noteEnding', params: ({ event }: { event: { output: Ending } }) => event.output },
  },
  onError: {
    target: 'ending',
    actions: {
      type: 'noteEnding',
      params: ({ event }: { event: { error: unknown } }) => endingFor(toProblem(event.error)),
    },
  },
} as const;

/** An agent's life: it sleeps, takes a turn with whichever loop is plugged in, and logs how the turn ended. */
export const agent = setup({
  types: {
    input: {} as AgentHost,
    context: {} as AgentContext,
    // A wake-up carries nothing. It is a hint to look at the inbox, and one that is lost does no harm.
    events: {} as { type: 'wake' } | { type: 'cancel' } | { type: 'close' },
  },
  actors: {
    currentLoop,
    resumption,
    compaction: fromPromise<Ending, OpenTurn>(({ input }) => compact(input)),
    endTurn: fromPromise<void, AgentContext>(({ input }) => input.host.endTurn(openTurn(input), input.ending)),
  },
  guards: {
    isLastTurn: ({ context }) => context.isLastTurn,
    isDue: ({ context }, kind: TurnKind) => context.host.nextTurn() === kind,
  },
  actions: {
    beginTurn: assign(({ context }) => ({
      turn: context.host.beginTurn(),
      timeoutSeconds: context.host.timeoutSeconds(),
      ending: CANCELLED,
    })),
    abortTurn: ({ context }) => openTurn(context).abort(),
    markLastTurn: assign({ isLastTurn: true }),
    noteTimeout: assign({ ending: ({ context }) => timedOut(context.timeoutSeconds) }),
    noteEnding: assign(({ context }, ending: Ending) => {
      // Once a turn is stopped, that is its ending, whatever the loop goes on to say.
      const wasStopped = openTurn(context).forLoop.signal.aborted;
      return wasStopped ? {} : { ending };
    }),
  },
  delays: {
    timeout: ({ context }) => (context.timeoutSeconds ?? MAX_SECONDS) * 1000,
    drain: DRAIN_MS,
  },
}).createMachine({
  id: 'agent',
  context: ({ input }) => ({ host: input, ending: CANCELLED, isLastTurn: false }),
  initial: 'idle',
  on: { close: { actions: 'markLastTurn' } },
  states: {
    idle: {
      on: { wake: START_NEXT_TURN, close: 'closed' },
    },
    turn: {
      ...WORKING_THEN_DRAINING,
      invoke: { src: 'currentLoop', input: loopInput, ...END_TURN },
    },
    compaction: {
      ...WORKING_THEN_DRAINING,
      invoke: { src: 'compaction', input: ({ context }: WithContext) => openTurn(context), ...END_TURN },
    },
    resumption: {
      ...WORKING_THEN_DRAINING,
      invoke: { src: 'resumption', input: ({ context }: WithContext) => resumptionInput(context), ...END_TURN },
    },
    ending: {
      invoke: {
        src: 'endTurn',
        input: ({ context }) => context,
        onDone: [{ guard: 'isLastTurn', target: 'closed' }, ...START_NEXT_TURN, { target: 'idle' }],
      },
    },
    closed: { type: 'final' },
  },
});

interface WithContext {
  context: AgentContext;
}

function openTurn({ turn }: AgentContext): OpenTurn {
  if (!turn) throw new Error('The agent has not begun a turn.');
  return turn;
}

function loopInput({ context }: WithContext) {
  return { turn: openTurn(context).forLoop, chooseLoop: () => context.host.chooseLoop() };
}

function resumptionInput(context: AgentContext) {
  return { turn: openTurn(context), chooseLoop: () => context.host.chooseLoop() };
}

async function compact(turn: OpenTurn): Promise<Ending> {
  const { error } = await turn.compact();
  return error ? endingFor(error) : { status: 'completed' };
}

function timedOut(seconds: number | undefined): Ending {
  return endingFor({ code: 'timeout', message: `The turn reached its time limit of ${seconds} s.` });
}
