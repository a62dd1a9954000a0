const LAST_TIME = Date.parse('9999-01-01');

/** Whether a time from another program's log can be the time of an event. */
export const isValidTime = (time: number): boolean => time > 0 && time < LAST_TIME;

/** The clock of an imported session, which follows the times in the log. It never goes back. */
export class ImportClock {
  now = 0;

  /** A time that is missing, invalid or in the past leaves the clock as it is. */
  advanceTo(time = NaN): void {
    if (time > this.now && isValidTime(time)) this.now = time;
  }
}
