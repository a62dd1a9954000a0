import * as z from 'zod';
import { VerbatimError } from '../../events/errors.js';

const HOUR_MS = 3_600_000;
const HOURS_PER_UNIT: Record<string, number> = { h: 1, d: 24, w: 7 * 24, y: 365 * 24 };
const COUNT_AND_UNIT = /^(\d+)([a-z])$/;

const DAY_OR_TIME = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

/** Gives the ISO time that an age such as `90d` reaches back to. A day or a time stands for itself. */
export function cutoffOf(age: string | Date, now: number): string {
  const time = age instanceof Date ? age.getTime() : parseAge(String(age).trim(), now);
  if (Number.isNaN(time)) {
    const forms = 'Give an age such as 12h, 90d, 8w or 2y, a day such as 2026-01-31, or a time with its zone.';
    throw new VerbatimError('usage', `"${age}" is not an age. ${forms}`);
  }
  if (time > now) throw new VerbatimError('usage', `${new Date(time).toISOString()} is in the future.`);
  return new Date(Math.max(time, 0)).toISOString();
}

function parseAge(text: string, now: number): number {
  if (DAY_OR_TIME.safeParse(text).success) return Date.parse(text);

  const [, count, unit = ''] = text.match(COUNT_AND_UNIT) ?? [];
  const hours = HOURS_PER_UNIT[unit];
  return hours ? now - Number(count) * hours * HOUR_MS : Number.NaN;
}
