import { Subject } from 'rxjs';
import { type AnyActorLogic, fromPromise } from 'xstate';
import type { AgentHost } from '../actors/agent.js';
import { runCall } from '../actors/call-scheduler.js';
import type { SessionControls } from '../actors/session.js';
import type { Composition } from '../config/composition/composition.js';
import { ruleSaver } from '../config/edit-config.js';
import type { SessionRecorder } from '../core/files/session-recorder.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { BodyBuilder } from '../core/request/body-builder.js';
import { OpenTurn, type TurnHost } from '../core/turn/open-turn.js';
import type { LiveDelta } from '../core/turn/step-context.js';
import type { TreeMember } from '../delegation/tree-member.js';
import type { SessionHosts } from '../permissions/hosts/session-hosts.js';
import { loop } from '../seams/loop.js';
import type { SubagentProvider } from '../seams/subagent.js';
import { GO_ON } from './go-on.js';
import type { Opening } from './opening/opening.js';
import type { SessionSettings } from './session-settings.js';
import type { Standstill } from './standstill.js';
import type { TurnQueue } from './turn-queue.js';
import type { UserShell } from './user-shell.js';
import type { SessionWorlds } from './worlds.js';

/** The parts of a session that its turns work with. */
export interface TurnParts {
  log: LogWriter;
  composition: Composition;
  settings: SessionSettings;
  worlds: SessionWorlds;
  hosts: SessionHosts;
  /** Gives nothing while changes to files are not recorded. */
  activeRecorder(): SessionRecorder | undefined;
  turns: TurnQueue;
  standstill: Standstill;
  member: TreeMember;
  controls: SessionControls;
  /** Runs a command of the user's own. */
  shell: UserShell;
  /** Present if another program takes the session's turns. */
  externalAgent: SubagentProvider | undefined;
}

/** What the agent's statechart calls to begin, run and end the turns of a live session. */
export function createAgentHost(opening: Opening, parts: TurnParts): AgentHost {
  const { log, turns, member, settings } = parts;
  const turnHost = createTurnHost(opening, parts);
  return {
    nextTurn: () => turns.next()?.kind,
    timeoutSeconds: () => settings.current.settings.timeout,
    chooseLoop: () => chooseLoop(parts),
    beginTurn() {
      const turn = new OpenTurn(turnHost, turns.next()?.answers ?? []);
      turns.markRunning(turn);
      return turn;
    },
    async endTurn(turn, ending) {
      await parts.activeRecorder()?.endTurn();
      const result = await member.endTurn(turn, ending);
      if (turn.isResumed && mustGoOn(opening, parts)) log.append(GO_ON);
      turns.markEnded(turn, result);
    },
  };
}

function createTurnHost({ services, options }: Opening, parts: TurnParts): TurnHost {
  const { log, composition, settings, worlds, hosts, member } = parts;
  const deltas = new Subject<LiveDelta>();
  deltas.subscribe(options.onDelta);
  return {
    log,
    deltas,
    runCall,
    hosts,
    secrets: services.secrets,
    ambient: services.ambient,
    user: { onApproval: options.onApproval, onQuestion: options.onQuestion },
    callTracker: parts.standstill,
    saveRule: ruleSaver(services.configLoader.sources),
    onOutput: options.onOutput,
    builder: new BodyBuilder((ref) => log.readBlob(ref)),
    tree: member,
    isClosing: () => !parts.controls.isOpen(),
    get world() {
      return worlds.under(settings.current.rights);
    },
    get recorder() {
      return parts.activeRecorder();
    },
    worldForTools: options.worldForTools,
    withWiderWorld: (widening, use) => worlds.withWiderWorld(settings.current.rights, widening, use),
    setupForStep: () => settings.forNextStep(member.parent?.topSettings),
    refresh: () => composition.refresh(),
    async prepare(signal) {
      await member.beginTurn(signal);
      await parts.activeRecorder()?.beginTurn();
    },
    collectInput: (signal) => member.collectInput(signal),
  };
}

/** An external agent has a loop of its own, so its whole turn is handed over. */
async function chooseLoop({ composition, turns, member, externalAgent }: TurnParts): Promise<AnyActorLogic> {
  const turn = turns.running;
  if (externalAgent && turn) return fromPromise(() => member.handOver(turn, externalAgent));
  await composition.refresh();
  return composition.scope.get(loop);
}

/** A resumed turn ends once its calls have their results. The model then needs a new turn, unless one is due anyway. */
function mustGoOn({ options, placement }: Opening, { log, turns, controls }: TurnParts): boolean {
  const takesOwnTurns = !options.onlyPrompted && !placement.parent;
  const canWork = controls.isOpen() && !log.broken.aborted;
  return takesOwnTurns && canWork && log.state.summary.ending === 'interrupted' && !turns.next();
}
