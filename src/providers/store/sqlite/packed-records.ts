import { type RawBuilder, sql } from 'kysely';
import type { EventRecord } from '../../../events/record.js';

/**
 * Gives a query for any number of records, with only three parameters. The driver takes three times as long to pass
 * each field by itself. All the data goes in one blob, and the other fields in JSON, with the data's place in the blob.
 */
export function packedRecords(session: string, records: EventRecord[]): RawBuilder<unknown> {
  const blob = Buffer.allocUnsafe(records.reduce((sum, { data }) => sum + Buffer.byteLength(data), 0));
  const rows = [];
  let offset = 0;
  for (const { seq, time, type, source, hash, data } of records) {
    const length = blob.write(data, offset);
    rows.push([seq, time, type, source, hash, offset, length]);
    offset += length;
  }

  return sql`select ${session}, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4,
    cast(substr(${blob}, (value ->> 5) + 1, value ->> 6) as text)
    from json_each(${JSON.stringify(rows)})`;
}
