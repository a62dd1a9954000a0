import { InvalidArgumentError } from 'commander';
import * as z from 'zod';
import { daysIn, startOfDay } from '../../projections/selectors/days.js';

/** The help of a flag `--since <when>`. */
export const SINCE_HELP = 'a day in UTC, a time with its zone, or such as 7d or 12h';

const HOUR_MS = 3_600_000;
const HOURS_OR_DAYS = /^(\d{1,5})([hd])$/;

/** Reads a day in UTC, a time with its zone, or so many hours or days ago. */
export function parseSince(text: string): Date {
  const [, count, unit] = text.match(HOURS_OR_DAYS) ?? [];
  if (count) {
    const hours = Number(count) * (unit === 'h' ? 1 : 24);
    return new Date(Date.now() - hours * HOUR_MS);
  }

  const withSeconds = z.iso.datetime({ offset: true });
  const withoutSeconds = z.iso.datetime({ offset: true, precision: -1 });
  if (z.union([z.iso.date(), withSeconds, withoutSeconds]).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError('Expected a day such as 2026-12-01, a time such as 2026-12-01T09:00Z, or 7d or 12h.');
}

/** Like `parseSince`, for a command that learns the time zone only from another flag. */
export function parseSinceInZone(text: string): (timeZone: string | undefined) => Date {
  const inUtc = parseSince(text);
  const isDay = z.iso.date().safeParse(text).success;
  return (timeZone) => (isDay && timeZone ? startOfDay(text, daysIn(timeZone)) : inUtc);
}
