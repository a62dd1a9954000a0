import * as z from 'zod';
import { describeIssues, messageOf, VerbatimError } from '../events/errors.js';
import type { Registered } from '../kernel/plugin.js';
import type { Environment } from '../platform/files/home.js';
import type { ForeignItem, ForeignSession, Importer } from '../seams/importer.js';

const paths = z.array(z.string().min(1));

const sessions = z.array(
  z.object({ id: z.string().min(1), parent: z.string().optional(), cwd: z.string(), items: z.function() }),
);

/** The fields without which an item cannot be logged. A wrong time or count is taken as unknown. */
const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal(['prompt', 'context', 'summary']), text: z.string(), title: z.string().optional() }),
  z.object({ type: z.literal('reply'), blocks: z.array(z.object({ type: z.enum(['text', 'reasoning', 'call']) })) }),
  z.object({ type: z.literal('result'), callId: z.string(), text: z.string() }),
  z.object({ type: z.literal('failure'), message: z.string() }),
  z.object({ type: z.literal('end'), status: z.enum(['completed', 'cancelled', 'failed']) }),
  z.object({ type: z.literal('anchor'), id: z.string() }),
  z.object({ type: z.literal('rewind'), to: z.string().nullable() }),
  z.object({ type: z.literal('setup') }),
]);

/**
 * A plugin's importer that fails by name if it throws or gives junk. Junk must stop the import, because the next one
 * goes on by the count of items, and would never come back to one that was passed over.
 */
export function checkedImporter({ plugin, item: importer }: Registered<Importer>): Importer {
  const { name, title, order } = importer;

  function fail(fault: string, cause?: unknown): never {
    throw new VerbatimError('plugin', `The importer "${name}" of plugin ${plugin} ${fault}`, { cause });
  }

  function check(schema: z.ZodType, value: unknown, what: string): void {
    const { error } = schema.safeParse(value);
    if (error) fail(`gave ${what}: ${describeIssues(error.issues)}.`);
  }

  function checkedHomes(env: Environment): string[] {
    let homes: string[] | undefined;
    try {
      homes = importer.homes?.(env);
    } catch (error) {
      fail(`failed: ${messageOf(error)}`, error);
    }
    check(paths, homes, 'malformed homes');
    return homes ?? [];
  }

  function checkedSession(session: ForeignSession): ForeignSession {
    const { id, parent, cwd, time, relatedFolder } = session;
    return {
      id,
      parent,
      cwd,
      time,
      relatedFolder,
      inheritedItems: (context) => checkedItems(session.inheritedItems?.(context) ?? []),
      items: (context) => checkedItems(session.items(context)),
    };
  }

  async function* checkedItems(items: AsyncIterable<ForeignItem> | ForeignItem[]): AsyncGenerator<ForeignItem> {
    for await (const next of items) {
      check(item, next, 'a malformed item');
      yield next;
    }
  }

  return {
    name,
    title,
    order,
    homes: importer.homes && checkedHomes,
    async findSessions(file) {
      let found: ForeignSession[] | undefined;
      try {
        found = await importer.findSessions(file);
      } catch (error) {
        fail(`failed: ${messageOf(error)}`, error);
      }
      if (!found) return undefined;

      check(sessions, found, 'malformed sessions');
      return found.map(checkedSession);
    },
  };
}
