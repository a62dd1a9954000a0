import { findSession, listFamily } from '../../core/log/catalog.js';
import { toChart } from '../../projections/context/chart.js';
import { addPaid, NOTHING_PAID, type Paid } from '../../projections/context/paid.js';
import {
  type ContextProfile,
  type ContextRow,
  GROUPINGS,
  type Grouping,
  ProfileBuilder,
} from '../../projections/context/profile.js';
import type { ContextSeries } from '../../projections/context/series.js';
import type { CostReport, SessionLabel } from '../../projections/selectors/cost-report.js';
import { daysIn } from '../../projections/selectors/days.js';
import { type ContextSources, readSeries, visitContexts } from '../context.js';
import { describeSessions } from '../session-labels.js';
import { type CacheCauses, readCacheCauses, readCosts } from '../spending.js';

/** What the store was billed in a period. A page filters and sums the rows itself. */
export interface UsagePicture {
  timeZone: string;
  /** The first day of the period, if it has a start. */
  firstDay?: string;
  rows: CostReport['rows'];
  sessions: Record<string, SessionLabel>;
  problems: string[];
}

/** A profile with its rows in every grouping. */
export interface ProfilePicture extends Omit<ContextProfile, 'by' | 'rows'> {
  rowsBy: Partial<Record<Grouping, ContextRow[]>>;
  problems: string[];
}

/** A session's own context over time, and the profile of the session with its descendants. */
export interface SessionPicture extends SessionLabel {
  session: string;
  descendants: number;
  chart: ContextSeries;
  profile: ProfilePicture;
}

const MAX_ROWS = 60;

/** Reads what the web app and the page to share draw. A `since` is an ISO time. */
export class Pictures {
  readonly #sources: ContextSources;

  constructor(sources: ContextSources) {
    this.#sources = sources;
  }

  /** Tags may name a program's users, so a page that is to be shared does without them. */
  async usage(
    since: string | undefined,
    timeZone: string | undefined,
    { withTags = false } = {},
  ): Promise<UsagePicture> {
    const { store, logs, prices } = this.#sources;
    const { rows, sessions, problems } = await readCosts(store, logs, prices, { since, timeZone });
    return {
      timeZone: timeZone ?? 'UTC',
      firstDay: since && daysIn(timeZone)(since),
      rows,
      sessions: Object.fromEntries(
        sessions.map(({ id, title, project, tags }) => [id, { title, project, tags: withTags ? tags : undefined }]),
      ),
      problems,
    };
  }

  async causes(since: string | undefined): Promise<CacheCauses['causes']> {
    const { store, logs, prices } = this.#sources;
    return (await readCacheCauses(store, logs, prices, { since })).causes;
  }

  /** Profiles some sessions, or else the whole store. Each log is read once, for all groupings. */
  async profile(since: string | undefined, sessions?: string[]): Promise<ProfilePicture> {
    const bySource = new ProfileBuilder('source');
    const others = GROUPINGS.filter((by) => by !== 'source' && !(sessions && by === 'project'));
    const builders = [bySource, ...others.map((by) => new ProfileBuilder(by))];
    const problems = await visitContexts(this.#sources, { since, sessions }, (context, project) => {
      for (const builder of builders) builder.add(context, project);
    });

    const { by: _by, rows: _rows, ...shared } = bySource.profile;
    const rowsBy = Object.fromEntries(builders.map(({ profile }) => [profile.by, dearestRows(profile.rows)]));
    return { ...shared, rowsBy, problems };
  }

  async session(reference: string, since?: string): Promise<SessionPicture> {
    const { store } = this.#sources;
    const session = await findSession(store, reference);
    const family = await listFamily(store, session);
    const { title = '', project = '' } = (await describeSessions(store, [session])).get(session) ?? {};
    return {
      session,
      title,
      project,
      descendants: family.length - 1,
      chart: toChart(await readSeries(this.#sources, session), since),
      profile: await this.profile(since, family),
    };
  }
}

/** The cheapest of very many rows become one, so that the rows still add up to the total. */
function dearestRows(rows: ContextRow[]): ContextRow[] {
  const shown = rows.slice(0, MAX_ROWS).map((row) => ({ ...row, events: row.events.slice(0, 1) }));
  const rest = rows.slice(MAX_ROWS);
  if (rest.length === 0) return shown;
  return [...shown, { key: `(${rest.length} more)`, ...rest.reduce<Paid>(addPaid, NOTHING_PAID), events: [] }];
}
