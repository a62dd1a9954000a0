import { InvalidArgumentError } from 'commander';
import { daysIn, startOfDay } from '../../projections/selectors/days.js';
import { MOMENT_FORMS, parseMoment } from '../../projections/selectors/moments.js';
import { resolveTimeZone } from '../../runtime/methods/spending-methods.js';

/** The help of a flag `--since <when>`. */
export const SINCE_HELP = 'a day, a time with its zone, or such as 7d or 12h';

export const TIME_ZONE_FLAG = [
  '--time-zone <name>',
  'where days begin, such as Europe/Berlin, or "local" (default: UTC)',
] as const;

/** The flags that name a period. A day stays text, because its start depends on the time zone. */
export interface PeriodFlags {
  since?: Date | string;
  timeZone?: string;
}

/** Reads the value of a flag `--since`. */
export function parseSince(text: string): Date | string {
  const moment = parseMoment(text, Date.now());
  if (!moment) throw new InvalidArgumentError(`Expected ${MOMENT_FORMS}.`);
  return moment;
}

/** Gives the start of the period and the name of the time zone. A zone that does not exist is an error. */
export function readPeriod(flags: PeriodFlags): { since?: Date; timeZone?: string } {
  const timeZone = flags.timeZone && resolveTimeZone(flags.timeZone);
  const dayOf = daysIn(timeZone);
  const since = typeof flags.since === 'string' ? startOfDay(flags.since, dayOf) : flags.since;
  return { since, timeZone };
}
