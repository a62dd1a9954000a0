import { ownText } from '../../events/image-notes.js';
import { limitsIn } from '../../events/limits.js';
import type { Limits } from '../../events/settings.js';
import type { Tags } from '../../events/tags.js';
import { billedUsage, roundUsd } from '../../events/usage.js';
import type { Data, Event, EventOf, Spent } from '../../events/vocabulary.js';
import { type PathFilter, withPaths } from './path-filter.js';
import { titleFrom } from './title.js';

/** A session's row in the list of sessions. */
export interface Summary extends Pick<Data<'session/created'>, 'parent' | 'depth' | 'provider' | 'name'> {
  /** The session that this one is a fork of. */
  origin: string | null;
  /** The program that ran the session, or `tap`, if that was not Verbatim. */
  foreign?: string;
  /** Set if the session holds probes. Lists leave it out. */
  isExperiment?: true;
  createdAt: string;
  cwd: string;
  title: string;
  /** Missing if the session has none. */
  tags?: Tags;
  /** The session whose limits this one shares, which may be itself. */
  root: string;
  /** Whether a turn is open, or input waits to start one. */
  isBusy: boolean;
  /** Set while an approval waits for an answer that any process may give. */
  isWaiting?: true;
  /** How the last turn ended. */
  ending?: Data<'turn/ended'>['status'];
  limits: Limits;
  /** The session's own cost as far as that is known. For an external agent, all that it has used or may be using. */
  spent: Spent;
  /** Whether `spent` holds a grant of which an external agent has given no account. */
  hasGrant?: boolean;
  /** @internal The paths that the log has changes to, so that `blame` can tell which logs to read. */
  changedPaths?: PathFilter;
}

/** The summary before any event. */
export const EMPTY_SUMMARY: Summary = {
  parent: null,
  depth: 0,
  origin: null,
  createdAt: '',
  cwd: '',
  title: '',
  root: '',
  isBusy: false,
  limits: {},
  spent: { agents: 0, usd: 0 },
};

/**
 * Folds one event in, and gives the same object back if nothing changed, so that the row need not be written again.
 * `isBusy` says how things stand after the event.
 */
export function evolveSummary(summary: Summary, event: Event, isBusy: () => boolean): Summary {
  switch (event.type) {
    case 'session/created':
      return startSummary(summary, event);
    case 'session/configured':
      return withSettings(summary, event.data);
    case 'session/renamed':
      return { ...summary, title: event.data.title };
    case 'inbox/added':
      return withBusy(withTitle(summary, event.data), isBusy());
    case 'inbox/dropped':
    case 'turn/started':
      return withBusy(summary, isBusy());
    case 'turn/ended':
      return { ...summary, isBusy: isBusy(), ending: hadNothingToDo(event.data) ? summary.ending : event.data.status };
    case 'external/started':
      return { ...addSpent(summary, event.data.grant), hasGrant: true };
    case 'external/ended':
      return { ...summary, spent: event.data.spent ?? summary.spent, hasGrant: !event.data.spent };
    case 'files/changed':
      return withChanges(summary, event.data);
    default: {
      const usd = billedUsage(event)?.usd;
      return usd ? addSpent(summary, { usd }) : summary;
    }
  }
}

/** A request to compact a short history changes nothing, so the session keeps its status. */
export const hadNothingToDo = ({ error }: Data<'turn/ended'>): boolean => error?.code === 'nothing_to_compact';

/** A fork keeps its origin's workspace. Unless it is somebody's child, it keeps the title, limits and changes too. */
function startSummary(inherited: Summary, { session, time, data }: EventOf<'session/created'>): Summary {
  const { parent, depth, provider, name, foreign, root = session, tags = inherited.tags } = data;
  const isChild = parent !== null;
  const childTitle = isSharedLog({ id: session, root, provider }) ? `Shared log: ${name}` : '';
  return {
    ...EMPTY_SUMMARY,
    origin: data.origin?.session ?? null,
    createdAt: time,
    cwd: foreign?.cwd ?? inherited.cwd,
    ...(foreign && { foreign: foreign.tool }),
    ...(data.experiment && { isExperiment: true }),
    title: isChild ? childTitle : inherited.title,
    ...(tags && { tags }),
    limits: isChild ? {} : inherited.limits,
    ...(!isChild && !data.experiment && inherited.changedPaths && { changedPaths: inherited.changedPaths }),
    parent,
    depth,
    provider,
    name,
    root,
  };
}

function withSettings({ tags: _replaced, ...summary }: Summary, { settings }: Data<'session/configured'>): Summary {
  const { cwd, tags = {} } = settings;
  const configured = { ...summary, cwd, limits: limitsIn(settings) };
  return Object.keys(tags).length > 0 ? { ...configured, tags } : configured;
}

/** A session is titled after its first prompt. */
function withTitle(summary: Summary, { kind, content }: Data<'inbox/added'>): Summary {
  const isPrompt = kind === 'followup' || kind === 'steer';
  return summary.title || !isPrompt ? summary : { ...summary, title: titleFrom(ownText(content)) };
}

function withChanges(summary: Summary, { changes }: Data<'files/changed'>): Summary {
  const paths = changes.map(({ path }) => path);
  const changedPaths = withPaths(summary.changedPaths, paths);
  return changedPaths === summary.changedPaths ? summary : { ...summary, changedPaths };
}

function withBusy(summary: Summary, isBusy: boolean): Summary {
  return isBusy === summary.isBusy ? summary : { ...summary, isBusy };
}

/** Whether a session was read from another program's log. One that the tap has recorded was not. */
export const isImported = ({ foreign }: Pick<Summary, 'foreign'>): boolean =>
  foreign !== undefined && foreign !== 'tap';

/** Like `evolveSummary`, this gives the same object back if nothing changed. */
export function withWaiting(summary: Summary, isWaiting: boolean): Summary {
  if (isWaiting === Boolean(summary.isWaiting)) return summary;
  const { isWaiting: _before, ...others } = summary;
  return isWaiting ? { ...others, isWaiting } : others;
}

function addSpent(summary: Summary, { agents = 0, usd = 0 }: Partial<Spent>): Summary {
  const spent = { agents: summary.spent.agents + agents, usd: roundUsd(summary.spent.usd + usd) };
  return { ...summary, spent };
}

/** What a session is doing, or how its last turn ended. */
export type Status = NonNullable<Summary['ending']> | 'running' | 'waiting' | 'idle';

/** A session's status. One that has work to do, and that no process has open, was cut off by a kill. */
export function sessionStatus({ isBusy, isWaiting, ending }: Summary, isOpen: boolean): Status {
  if (isWaiting) return 'waiting';
  if (!isBusy) return ending ?? 'idle';
  return isOpen ? 'running' : 'interrupted';
}

/** Whether a session is no agent, but a log that the agents of a tree share. */
export function isSharedLog({ id, root, provider }: Pick<Summary, 'root' | 'provider'> & { id: string }): boolean {
  return root !== id && !provider;
}

/** What the members of a tree have used of its limits. Each member that a provider runs counts as one agent. */
export const sumSpent = (members: Summary[]): Spent => ({
  agents: members.reduce((sum, { provider, spent }) => sum + (provider ? 1 : 0) + spent.agents, 0),
  usd: roundUsd(members.reduce((sum, { spent }) => sum + spent.usd, 0)),
});

/** The words that follow such a total in a message, where a member has a grant. */
export const WITH_GRANTS = ', counting what is set aside for external agents';
