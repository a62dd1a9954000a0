import {
  type ContextReport,
  type ContextSources,
  profileRequest,
  profileSessions,
  readSeries,
} from '../../archive/context.js';
import { Pictures } from '../../archive/pictures/pictures.js';
import { type SharedPage, writeSharedPage } from '../../archive/pictures/shared-page.js';
import type { RequestNumber } from '../../archive/request-number.js';
import { findSession, listFamily } from '../../core/log/catalog.js';
import { VerbatimError } from '../../events/errors.js';
import { GROUPINGS, type Grouping } from '../../projections/context/profile.js';
import { type PeriodOptions, resolveTimeZone } from './spending-methods.js';

/** The options of `context`. */
export interface ContextOptions extends PeriodOptions {
  /** What the rows are. The default is `source`. */
  by?: Grouping;
  /** Profiles only this request of the session. */
  request?: RequestNumber;
  /** Adds the context of each of the session's requests, stacked by source. */
  series?: boolean;
}

/** The options of `contextHtml`. */
export interface ContextHtmlOptions extends PeriodOptions {
  /** The rows that the page shows first. The default is `source`. */
  by?: Grouping;
  /** The zone in which days begin, such as `Europe/Berlin`, or `local` for the machine's. The default is UTC. */
  timeZone?: string;
}

/** Says what the input of a request, of a session and its descendants, or of the whole store was spent on. */
export async function profileContext(
  sources: ContextSources,
  session: string | undefined,
  options: ContextOptions,
): Promise<ContextReport> {
  const problem = findProblem(session, options);
  if (problem) throw new VerbatimError('usage', problem);

  const { by = 'source', request, since, series } = options;
  const id = session === undefined ? undefined : await findSession(sources.store, session);
  const sessions = id === undefined ? undefined : await listFamily(sources.store, id);
  const report =
    id && request
      ? await profileRequest(sources, id, request, by)
      : await profileSessions(sources, { sessions, since: since?.toISOString() }, by);
  return id && series ? { ...report, series: await readSeries(sources, id) } : report;
}

/** Draws a session's context, or else the usage of the whole store, as one page that needs no other file. */
export async function drawContext(
  sources: ContextSources,
  session: string | undefined,
  options: ContextHtmlOptions,
): Promise<{ html: string; problems: string[] }> {
  const problem = findProblem(session, options);
  if (problem) throw new VerbatimError('usage', problem);

  const page = await readPage(new Pictures(sources), session, options);
  return { html: await writeSharedPage(page), problems: page.profile.problems };
}

async function readPage(
  pictures: Pictures,
  session: string | undefined,
  options: ContextHtmlOptions,
): Promise<SharedPage> {
  const { by, timeZone } = options;
  const since = options.since?.toISOString();
  if (session !== undefined) return { kind: 'session', by, since, ...(await pictures.session(session, since)) };

  const usage = await pictures.usage(since, timeZone && resolveTimeZone(timeZone));
  return {
    kind: 'store',
    by,
    since,
    usage,
    causes: await pictures.causes(since),
    profile: await pictures.profile(since),
  };
}

function findProblem(session: string | undefined, { by, request, since, series }: ContextOptions): string | undefined {
  if (by !== undefined && !GROUPINGS.includes(by)) return `"by" must be one of ${GROUPINGS.join(', ')}.`;
  if (since && Number.isNaN(since.getTime())) return '"since" is not a valid date.';
  if (series && session === undefined) return 'A series is of one session. Name the session, or give "last".';
  return request === undefined ? undefined : findProblemWithRequest(session, request, since);
}

function findProblemWithRequest(session: string | undefined, request: unknown, since?: Date): string | undefined {
  const isNumber = Number.isSafeInteger(request) && Number(request) > 0;
  if (!isNumber && request !== 'last') return '"request" must be a whole number above 0, or "last".';
  if (session === undefined) return 'A request is of one session. Name the session, or give "last".';
  return since ? 'Give either a request or a period, and not both.' : undefined;
}
