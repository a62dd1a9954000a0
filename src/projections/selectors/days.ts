import { VerbatimError } from '../../events/errors.js';
import { utcDay } from './cost-report.js';

/** Every time zone is a whole number of quarter hours away from UTC, so no day begins within one. */
const QUARTER_HOUR_MS = 15 * 60_000;
const MAX_OFFSET_MS = 15 * 3_600_000;

/** Gives the day, as `YYYY-MM-DD`, on which an ISO time falls. */
export type DayOf = (time: string) => string;

/** Tells days in a time zone such as `Europe/Berlin`, or else in UTC. */
export function daysIn(timeZone: string | undefined): DayOf {
  if (timeZone === undefined) return utcDay;

  const format = dayFormat(timeZone);
  const dayByQuarter = new Map<number, string>();
  return (time) => {
    const quarter = Math.floor(Date.parse(time) / QUARTER_HOUR_MS);
    const day = dayByQuarter.get(quarter) ?? formatDay(format, quarter * QUARTER_HOUR_MS);
    dayByQuarter.set(quarter, day);
    return day;
  };
}

/** The first moment of a day. That need not be midnight, which some zones skip when their clocks go forward. */
export function startOfDay(day: string, dayOf: DayOf): Date {
  const moment = new Date(Date.parse(day) - MAX_OFFSET_MS);
  while (dayOf(moment.toISOString()) < day) moment.setTime(moment.getTime() + QUARTER_HOUR_MS);
  return moment;
}

function dayFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' });
  } catch {
    throw new VerbatimError('usage', `There is no time zone "${timeZone}". Give a name such as Europe/Berlin.`);
  }
}

function formatDay(format: Intl.DateTimeFormat, time: number): string {
  const parts = Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, value]));
  return `${parts.year?.padStart(4, '0')}-${parts.month}-${parts.day}`;
}
