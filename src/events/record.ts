import type { Event } from './vocabulary.js';

/** An event as it is stored: its data is JSON text, and a hash chains it to the one before. */
export interface EventRecord {
  session: string;
  seq: number;
  time: string;
  type: string;
  source: string;
  data: string;
  hash: string;
}

type UnhashedRecord = Omit<EventRecord, 'hash'>;

/** The place and the hash of a log's last event. */
export interface Head {
  seq: number;
  hash: string;
}

/** The head of a log that has no events. */
export const EMPTY_HEAD: Head = { seq: 0, hash: '' };

/** The text whose SHA-256 is a record's hash. */
export function chainText(previousHash: string, { session, seq, time, type, source, data }: UnhashedRecord): string {
  const envelope = JSON.stringify([previousHash, session, seq, time, type, source]);
  return `${envelope}\n${data}`;
}

/** Turns a record back into an event. The type is only asserted here: the invariants check it before any fold runs. */
export function parseRecord(record: UnhashedRecord): Event {
  return toEvent(record, JSON.parse(record.data));
}

/** The same, for a record whose data is at hand. */
export function toEvent({ session, seq, time, type, source }: UnhashedRecord, data: unknown): Event {
  return { session, seq, time, type, source, data } as Event;
}
