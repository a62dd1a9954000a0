/** A run of whole days, each as `YYYY-MM-DD`. Such a day has no time zone, so all the arithmetic here is in UTC. */
export interface DaySpan {
  from: string;
  to: string;
}

const DAY_MS = 86_400_000;
const DAYS_IN_WEEK = 7;
/** With more days than this a bar is a week, and with more weeks a month. */
const MAX_BARS = 62;

const SHORT = new Intl.DateTimeFormat('en', { timeZone: 'UTC', month: 'short', day: 'numeric' });
const MONTH = new Intl.DateTimeFormat('en', { timeZone: 'UTC', month: 'short', year: 'numeric' });
const LONG = new Intl.DateTimeFormat('en', { timeZone: 'UTC', dateStyle: 'medium' });

/** The day so many days later. */
export const addDays = (day: string, count: number): string =>
  new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 'YYYY-MM-DD'.length);

/** Says whether a text is a day of the calendar. */
export const isDay = (text: string): boolean =>
  /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;

/** The first moment of a day in the browser's time zone, as an ISO time. */
export const localStartOf = (day: string): string => new Date(`${day}T00:00`).toISOString();

/** Says whether a day lies in a span. */
export const isWithin = (day: string, { from, to }: DaySpan): boolean => from <= day && day <= to;

/** Names a span, such as `Dec 1 – 7, 2026`. */
export const describeSpan = ({ from, to }: DaySpan): string => LONG.formatRange(new Date(from), new Date(to));

/** What one bar of a chart covers. */
export type Unit = 'day' | 'week' | 'month';

/** Names the start of a bar, for an axis. */
export const axisDay = (day: string, unit: Unit): string => (unit === 'month' ? MONTH : SHORT).format(new Date(day));

/** Splits a span into days, weeks or months, whichever gives a number of bars that can be read. */
export function splitSpan({ from, to }: DaySpan): { unit: Unit; parts: DaySpan[] } {
  const dayCount = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  const unit = chooseUnit(dayCount);

  const parts: DaySpan[] = [];
  for (let offset = 0; offset < dayCount; offset++) {
    const day = addDays(from, offset);
    const last = parts.at(-1);
    if (last && !begins(unit, day)) last.to = day;
    else parts.push({ from: day, to: day });
  }
  return { unit, parts };
}

function chooseUnit(dayCount: number): Unit {
  if (dayCount <= MAX_BARS) return 'day';
  return dayCount <= MAX_BARS * DAYS_IN_WEEK ? 'week' : 'month';
}

/** A week begins on a Monday. */
function begins(unit: Unit, day: string): boolean {
  if (unit === 'week') return new Date(day).getUTCDay() === 1;
  return unit === 'day' || day.endsWith('-01');
}
