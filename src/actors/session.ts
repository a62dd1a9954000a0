import {
  type ActorRefFrom,
  assign,
  createActor,
  type DoneActorEvent,
  type ErrorActorEvent,
  type EventObject,
  fromCallback,
  fromPromise,
  sendTo,
  setup,
  spawnChild,
  waitFor,
} from 'xstate';
import { type AgentHost, agent } from './agent.js';
import { type Supervisor, supervisor } from './supervisor.js';

/** What the parts of a session may do with its statechart. */
export interface SessionControls {
  supervisor: Supervisor;
  /** Has the agent look at its inbox. */
  wake(): void;
  /** Stops the running turn, every child, and the user's own commands. */
  cancel(): void;
  close(): void;
  isOpen(): boolean;
}

/** What the statechart needs of a session that has been opened. */
export interface RunningSession {
  agentHost: AgentHost;
  /** Runs the user's own commands. */
  shell: { stop(): void };
  /** Starts to renew the lease and to watch the mailbox. Gives the function that stops both. */
  startUpkeep(): () => void;
  /** Leaves a turn that waits for the user open in the log, so that the next owner asks again. */
  suspendWaitingTurn(): void;
}

/** The work behind the states. It lives in `src/session/`. */
export interface SessionHost<Session extends RunningSession = RunningSession> {
  open(controls: SessionControls): Promise<Session>;
  /** Gives back whatever `open` took, also if it failed half-way. */
  release(): Promise<void>;
}

interface Context {
  host: SessionHost;
  supervisor: Supervisor;
  running?: RunningSession;
  /** The first thing that went wrong. */
  failure?: { error: unknown };
}

type Command = { type: 'wake' } | { type: 'cancel' } | { type: 'close' };

/**
 * A session's life. It has two children: the agent, which takes its turns, and the supervisor of its subagents.
 * A session that fails to open goes through `closing` too, so there is one way to clean up.
 */
const session = setup({
  types: {
    input: {} as SessionHost,
    context: {} as Context,
    events: {} as Command | DoneActorEvent<unknown, 'agent' | 'supervisor'> | ErrorActorEvent<unknown, 'agent'>,
  },
  actors: {
    agent,
    supervisor,
    open: fromPromise<RunningSession, { host: SessionHost; controls: SessionControls }>(({ input }) =>
      input.host.open(input.controls),
    ),
    upkeep: fromCallback<EventObject, RunningSession>(({ input }) => input.startUpkeep()),
    release: fromPromise<void, SessionHost>(({ input }) => input.release()),
  },
  actions: {
    suspendWaitingTurn: ({ context }) => runningSession(context).suspendWaitingTurn(),
    stopShell: ({ context }) => runningSession(context).shell.stop(),
    keepFailure: assign(({ context }, failure: { error: unknown }) => ({ failure: context.failure ?? failure })),
  },
}).createMachine({
  id: 'session',
  context: ({ input, spawn }) => ({ host: input, supervisor: spawn('supervisor', { id: 'supervisor' }) }),
  initial: 'opening',
  on: {
    'xstate.error.actor.agent': {
      target: '.closing.stoppingChildren',
      actions: { type: 'keepFailure', params: ({ event }) => ({ error: event.error }) },
    },
  },
  states: {
    opening: {
      invoke: {
        src: 'open',
        input: ({ context, self }) => ({ host: context.host, controls: controlsFor(self, context.supervisor) }),
        onDone: { target: 'open', actions: assign({ running: ({ event }) => event.output }) },
        onError: {
          target: 'closing.releasing',
          actions: { type: 'keepFailure', params: ({ event }) => ({ error: event.error }) },
        },
      },
    },
    open: {
      entry: [
        // The agent is spawned, and not invoked, because it must outlive this state to end its turn.
        spawnChild('agent', { id: 'agent', input: ({ context }) => runningSession(context).agentHost }),
        // Mail may have come while the session was closed.
        sendTo('agent', { type: 'wake' }),
      ],
      invoke: { src: 'upkeep', input: ({ context }) => runningSession(context) },
      on: {
        wake: { actions: sendTo('agent', { type: 'wake' }) },
        cancel: {
          actions: [sendTo('agent', { type: 'cancel' }), sendTo('supervisor', { type: 'stopAll' }), 'stopShell'],
        },
        close: 'closing',
      },
    },
    closing: {
      initial: 'stoppingAgent',
      states: {
        stoppingAgent: {
          entry: ['suspendWaitingTurn', sendTo('agent', { type: 'close' })],
          on: { 'xstate.done.actor.agent': 'stoppingChildren' },
        },
        stoppingChildren: {
          entry: sendTo('supervisor', { type: 'close' }),
          on: { 'xstate.done.actor.supervisor': 'releasing' },
        },
        releasing: {
          invoke: {
            src: 'release',
            input: ({ context }) => context.host,
            onDone: '#session.closed',
            onError: {
              target: '#session.closed',
              actions: { type: 'keepFailure', params: ({ event }) => ({ error: event.error }) },
            },
          },
        },
      },
    },
    closed: { type: 'final' },
  },
});

function runningSession({ running }: Context): RunningSession {
  if (!running) throw new Error('The session has not been opened.');
  return running;
}

interface Self {
  send(command: Command): void;
  getSnapshot(): { value: unknown };
}

function controlsFor(self: Self, supervisor: Supervisor): SessionControls {
  const isOpen = () => self.getSnapshot().value === 'open';
  function sendIfOpen(command: Command): void {
    // XState prints a warning for an event that is sent to an actor which has ended.
    if (isOpen()) self.send(command);
  }
  return {
    supervisor,
    isOpen,
    wake: () => sendIfOpen({ type: 'wake' }),
    cancel: () => sendIfOpen({ type: 'cancel' }),
    close: () => sendIfOpen({ type: 'close' }),
  };
}

/**
 * Starts a session's statechart and waits until it is open. Fails, after cleaning up, if it cannot be opened.
 * `untilClosed` fails with the first thing that went wrong on the way to `closed`.
 */
export async function startSession<Session extends RunningSession>(
  host: SessionHost<Session>,
): Promise<{ running: Session; untilClosed(): Promise<void> }> {
  const actor = createActor(session, { input: host }).start();
  const { context } = await waitFor(actor, (state) => state.matches('open') || state.matches('closed'));
  if (context.failure) throw context.failure.error;
  return { running: context.running as Session, untilClosed: () => untilClosed(actor) };
}

async function untilClosed(actor: ActorRefFrom<typeof session>): Promise<void> {
  const { context } = await waitFor(actor, (state) => state.matches('closed'));
  if (context.failure) throw context.failure.error;
}
