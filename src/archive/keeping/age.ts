import { VerbatimError } from '../../events/errors.js';
import { MOMENT_FORMS, parseMoment } from '../../projections/selectors/moments.js';

/** Gives the ISO time that an age such as `90d` reaches back to. A day in UTC or a time stands for itself. */
export function cutoffOf(age: string | Date, now: number): string {
  const moment = age instanceof Date ? age : parseMoment(String(age).trim(), now);
  const time = new Date(moment ?? Number.NaN);
  if (Number.isNaN(time.getTime())) throw new VerbatimError('usage', `"${age}" is not an age. Give ${MOMENT_FORMS}.`);
  if (time.getTime() > now) throw new VerbatimError('usage', `${time.toISOString()} is in the future.`);
  return time.toISOString();
}
