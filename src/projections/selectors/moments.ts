import * as z from 'zod';

const HOUR_MS = 3_600_000;
/** There is no `m`, which could be a minute or a month. */
const HOURS_PER_UNIT: Record<string, number> = { h: 1, d: 24, w: 7 * 24, y: 365 * 24 };
const COUNT_AND_UNIT = /^(\d+)([a-z])$/;

/** The forms that `parseMoment` takes, for an error. */
export const MOMENT_FORMS =
  'an age such as 12h, 90d, 8w or 2y, a day such as 2026-01-31, or a time such as 2026-01-31T09:00Z';

/** Reads an age, a day, or a time with its zone. A day stays text, because its start depends on the time zone. */
export function parseMoment(text: string, now: number): Date | string | undefined {
  if (z.iso.date().safeParse(text).success) return text;

  const withSeconds = z.iso.datetime({ offset: true });
  const withoutSeconds = z.iso.datetime({ offset: true, precision: -1 });
  if (z.union([withSeconds, withoutSeconds]).safeParse(text).success) return new Date(text);

  const [, count, unit = ''] = text.match(COUNT_AND_UNIT) ?? [];
  const hours = HOURS_PER_UNIT[unit];
  return hours ? new Date(Math.max(now - Number(count) * hours * HOUR_MS, 0)) : undefined;
}
