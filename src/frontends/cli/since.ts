import { InvalidArgumentError } from 'commander';
import * as z from 'zod';
import { daysIn, startOfDay } from '../../projections/selectors/days.js';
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

const HOUR_MS = 3_600_000;
const HOURS_OR_DAYS = /^(\d{1,5})([hd])$/;

/** Reads a day, a time with its zone, or so many hours or days ago. */
export function parseSince(text: string): Date | string {
  const [, count, unit] = text.match(HOURS_OR_DAYS) ?? [];
  if (count) {
    const hours = Number(count) * (unit === 'h' ? 1 : 24);
    return new Date(Date.now() - hours * HOUR_MS);
  }
  if (z.iso.date().safeParse(text).success) return text;

  const withSeconds = z.iso.datetime({ offset: true });
  const withoutSeconds = z.iso.datetime({ offset: true, precision: -1 });
  if (z.union([withSeconds, withoutSeconds]).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError('Expected a day such as 2026-12-01, a time such as 2026-12-01T09:00Z, or 7d or 12h.');
}

/** Gives the start of the period and the name of the time zone. A zone that does not exist is an error. */
export function readPeriod(flags: PeriodFlags): { since?: Date; timeZone?: string } {
  const timeZone = flags.timeZone && resolveTimeZone(flags.timeZone);
  const dayOf = daysIn(timeZone);
  const since = typeof flags.since === 'string' ? startOfDay(flags.since, dayOf) : flags.since;
  return { since, timeZone };
}
