import type * as z from 'zod';
import type { Call } from './content.js';
import { DEFAULT_PRESENTATION, type EventDefinition, type EventText } from './vocabulary/define-event.js';
import { delegationEvents } from './vocabulary/delegation.js';
import { experimentEvents } from './vocabulary/experiments.js';
import { fileEvents } from './vocabulary/files.js';
import { historyEvents } from './vocabulary/history.js';
import { hostEvents } from './vocabulary/hosts.js';
import { inboxEvents } from './vocabulary/inbox.js';
import { repairEvents } from './vocabulary/repairs.js';
import { requestEvents } from './vocabulary/requests.js';
import { sessionEvents } from './vocabulary/session.js';
import { shellEvents } from './vocabulary/shell.js';
import { toolEvents } from './vocabulary/tools.js';
import type { Source } from './vocabulary/values.js';

export type { EventText } from './vocabulary/define-event.js';
export type { Answer, Edit } from './vocabulary/experiments.js';
export type { Stored, View } from './vocabulary/requests.js';
export type { Problem, Route, Source, Spent, Tokens } from './vocabulary/values.js';
export { qualifiedModel, routeKey, source, spent, tokens, usage } from './vocabulary/values.js';

/** Every core event type, by name. To add one, call `defineEvent` in the file of its subject. */
export const vocabulary = {
  ...sessionEvents,
  ...inboxEvents,
  ...historyEvents,
  ...requestEvents,
  ...toolEvents,
  ...shellEvents,
  ...hostEvents,
  ...fileEvents,
  ...repairEvents,
  ...delegationEvents,
  ...experimentEvents,
};

/** The name of an event type that Verbatim itself defines. */
export type CoreType = keyof typeof vocabulary;

/** A plugin's own event type, `plugin:<id>/<name>`. No request depends on one. */
export type PluginType = `plugin:${string}/${string}`;

/** The data of one core event type. */
export type Data<Type extends CoreType> = z.infer<(typeof vocabulary)[Type]['data']>;

/** Everything in a request but the history. */
export type Header = Data<'request/header'>;

/** An event before the log has given it a place. */
export type Draft =
  | { [Type in CoreType]: { type: Type; source: Source; data: Data<Type> } }[CoreType]
  | { type: PluginType; source: Source; data: unknown };

/** One fact in a session's log. */
export type Event = { session: string; seq: number; time: string } & Draft;

/** An event of the given core type or types. */
export type EventOf<Type extends CoreType> = Extract<Event, { type: Type }>;

/** Whether an event settles a request, as its reply or its failure. */
export const isOutcome = (event: Event): event is EventOf<'assistant/message' | 'request/failed'> =>
  event.type === 'assistant/message' || event.type === 'request/failed';

/** Looks up a core type. A plugin's type, or one that this release does not know, has no definition. */
export function findDefinition(type: string): EventDefinition | undefined {
  return Object.hasOwn(vocabulary, type) ? vocabulary[type as CoreType] : undefined;
}

/** What an event says, for people. */
export function describeEvent({ type, data, session }: Event): string {
  const presentation = findDefinition(type) ?? DEFAULT_PRESENTATION;
  return presentation.describe(data, session);
}

/** The texts of an event in which a search looks. */
export function searchableTexts({ type, data, source }: Event): EventText[] {
  const presentation = findDefinition(type) ?? DEFAULT_PRESENTATION;
  return presentation.texts(data, source);
}

/** A call that code or the loop made, in the form of a call by the model. */
export function callFromEvent({ data }: EventOf<'call/made'>): Call {
  return { type: 'call', id: data.id, name: data.name, arguments: data.arguments };
}

/** The core's types of event apart from these, which is how a store is asked for only these. */
export const typesOtherThan = (types: string[]): string[] =>
  Object.keys(vocabulary).filter((type) => !types.includes(type));
