import { expect, test } from 'vitest';
import { seq } from '../../src/events/vocabulary/values.js';
import { vocabulary } from '../../src/events/vocabulary.js';
import { renumber } from '../../src/replay/update/renumber.js';

/** The fields that have the schema of a `seq`, and that `renumber` must leave alone. */
const LEFT_ALONE = [
  // These are numbers of requests, which an update keeps.
  'assistant/message continues',
  'assistant/message request',
  'assistant/stopped request',
  'files/changed cause.authors.request',
  'history/compacted request',
  'history/withheld request',
  'request/failed request',
  'request/sent n',
  // The view comes from the replay, and is renumbered as a whole.
  'request/sent view.extra',
  'request/sent view.omit',
  'request/sent view.ranges',
  // Only experiments and tapped sessions have these, and neither can be updated.
  'experiment/opened maxRequests',
  'experiment/opened request',
  'probe/defined edits.lines',
  'request/sent probe',
  'request/sent stored.seq',
];

const MARK = 1000;

/** Gives, for each `seq` in a schema, its path and a value that has `MARK` there. */
function marked(schema) {
  if (schema === seq) return [{ path: [], value: MARK }];

  const { type, shape, innerType, element, items, options, valueType } = schema.def;
  const inList = ({ path, value }) => ({ path, value: [value] });
  const inObject = (key) => (inner) => ({
    path: [key, ...inner.path],
    value: { ...plain(schema), [key]: inner.value },
  });

  if (type === 'object') return Object.entries(shape).flatMap(([key, field]) => marked(field).map(inObject(key)));
  if (type === 'record') return marked(valueType).map(inObject('*'));
  if (type === 'array') return marked(element).map(inList);
  if (type === 'tuple') return items.flatMap(marked).map(inList);
  if (type === 'union') return options.flatMap(marked);
  return innerType ? marked(innerType) : [];
}

/** A value of a schema with nothing optional in it, and no mark. */
function plain({ def }) {
  if (def.type === 'object')
    return Object.fromEntries(Object.entries(def.shape).map(([key, field]) => [key, plain(field)]));
  if (def.type === 'literal') return def.values[0];
  return { number: 1, string: 'text', array: [] }[def.type];
}

test('an update renumbers every field that holds a seq. List a new one in renumber.ts, or above', () => {
  const move = (number) => (number === MARK ? MARK + 1 : number);
  const unchanged = Object.entries(vocabulary).flatMap(([type, { data }]) =>
    marked(data).flatMap(({ path, value }) => {
      const event = renumber({ session: 'own', type, data: value }, move, (_session, number) => move(number));
      return JSON.stringify(event.data).includes(String(MARK)) ? `${type} ${path.join('.')}` : [];
    }),
  );
  expect([...new Set(unchanged)].sort()).toEqual(LEFT_ALONE.toSorted());
});
