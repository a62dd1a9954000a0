import type { RunningSession, SessionControls } from '../../actors/session.js';
import type { OpenChild } from '../../actors/subagent.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import { deliverDueWakeups } from '../../core/log/wakeups.js';
import type { IsolatedCopy } from '../../delegation/isolation/isolated-copy.js';
import { Tree } from '../../delegation/tree.js';
import { TreeMember } from '../../delegation/tree-member.js';
import { awaitsUser } from '../../projections/session/waiting.js';
import { type Adoption, logAdoption } from '../adoption.js';
import { createAgentHost, type TurnParts } from '../agent-host.js';
import { openHosts } from '../hosts.js';
import { mergeTargetOf, settleCopy } from '../isolation.js';
import { collectSessionMail } from '../mail.js';
import { openRecorder } from '../recording.js';
import { SessionSettings } from '../session-settings.js';
import { Standstill } from '../standstill.js';
import { TurnQueue } from '../turn-queue.js';
import { startUpkeep } from '../upkeep.js';
import { openUserShell } from '../user-shell.js';
import type { SessionWorlds } from '../worlds.js';
import type { CheckedSetup } from './check-setup.js';
import type { Opening, Parent, Placement } from './opening.js';

/** All that an open session consists of. */
export type SessionParts = TurnParts & RunningSession;

interface Opened {
  setup: CheckedSetup;
  log: LogWriter;
  worlds: SessionWorlds;
  isNew: boolean;
  /** Present if the session is an isolated child. */
  copy: IsolatedCopy | undefined;
  adoption: Adoption | undefined;
}

/** The last phase of opening: it makes the parts that run the session, and connects them to its statechart. */
export function connectParts(opening: Opening, controls: SessionControls, opened: Opened): SessionParts {
  const { services, placement, options, cleanup } = opening;
  const { setup, log, worlds, isNew, copy } = opened;
  const { composition } = setup.plugins;

  const turns = new TurnQueue(log, options.onlyPrompted ?? false);
  cleanup.add('callers', () => turns.withdrawAll());
  const collectMail = () => collectSessionMail(services, { log, turns, controls });

  const asParent = (): Parent => ({
    member,
    composition,
    hosts: hosts.tree,
    recorder: recorder.workspace,
    mergeTarget: () => mergeTargetOf(opening, parts),
  });
  const member: TreeMember = new TreeMember({
    tree: new Tree(services, log),
    scope: composition.scope,
    supervisor: controls.supervisor,
    parent: placement.parent?.member,
    isNew,
    output: options.output,
    asksAboutAgents: Boolean(options.onApproval && options.askAbout?.includes('agents')),
    isUnattended: Boolean(options.onlyPrompted || placement.isWorker || placement.parent),
    collectMail,
    createChild: (newChild) => openChild(opening, { parent: asParent(), newChild }),
    reopenChild: (id) => openChild(opening, { parent: asParent() }, id),
    settleCopy: copy && ((ending) => settleCopy(opening, parts, copy, ending)),
  });

  const settings = logSettings(opened);
  const hosts = openHosts(opening, log, settings);
  const recorder = openRecorder(opening, { ...opened, settings });
  const activeRecorder = () => (settings.current.settings.recordFiles ? recorder : undefined);
  worlds.connect(log, hosts, activeRecorder);

  const parts: TurnParts = {
    log,
    composition,
    settings,
    worlds,
    hosts,
    activeRecorder,
    turns,
    standstill: new Standstill({ log, turns, children: member.children }),
    member,
    controls,
    shell: openUserShell(opening, log),
    externalAgent: setup.identity.externalAgent,
  };

  log.broken.addEventListener('abort', controls.cancel);
  deliverDueWakeups(log, services.ambient.now());
  return {
    ...parts,
    agentHost: createAgentHost(opening, parts),
    startUpkeep: () => startUpkeep(services, log, collectMail),
    suspendWaitingTurn: () => suspendWaitingTurn(placement, parts),
  };
}

/** Logs `session/configured`, unless the log already has these settings. */
function logSettings({ log, setup, adoption }: Opened): SessionSettings {
  const settings = new SessionSettings(log, setup);
  if (adoption) logAdoption(log, adoption, setup.settings);
  return settings;
}

/** A child has its parent's keys and user, and its events go to the parent's `onChildEvent`. */
async function openChild(opening: Opening, placement: Placement, resume?: string): Promise<OpenChild> {
  const { keys, onChildEvent, onOutput, onApproval, onQuestion, worldForTools } = opening.options;
  const listeners = { onEvent: onChildEvent, onChildEvent, onOutput };
  const options = { resume, keys, ...listeners, onApproval, onQuestion, worldForTools };
  const child = await opening.openSession(opening.services, placement, options);
  try {
    await child.commit();
  } catch (error) {
    await child.close();
    throw error;
  }
  return child;
}

/** A child's question is cancelled with its turn, and so is that of a turn which is already being stopped. */
function suspendWaitingTurn({ parent }: Placement, { log, turns }: TurnParts): void {
  const turn = turns.running;
  if (turn && !parent && !turn.forLoop.signal.aborted && awaitsUser(log.state)) turn.suspend();
}
