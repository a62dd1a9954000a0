import { createReadStream } from 'node:fs';
import * as z from 'zod';
import { describeIssues, messageOf, toProblem, VerbatimError } from '../events/errors.js';
import { isJsonTooDeep, TOO_DEEP } from '../events/json.js';
import { normalizeLineEndings } from '../platform/files/text-file.js';
import { lenient } from '../platform/lenient.js';
import type { SessionServices } from '../session/services.js';
import { type PreparedTask, prepareTask, type Task, TaskBatch } from './tasks.js';

const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Any other key of a line is a setting, and is checked with the settings. */
const lineSchema = z.looseObject({
  prompt: z.string(),
  attach: z.array(z.string()).optional(),
  resume: z.string().optional(),
  continue: z.boolean().optional(),
});

/** Checks every task of a JSON Lines file, and writes nothing. A line's own settings win over the flags. */
export async function prepareTaskFile(
  services: SessionServices,
  file: string,
  flags: Omit<Task, 'prompt'>,
): Promise<PreparedTask[]> {
  const lines = await readLines(file);
  const batch = new TaskBatch();
  const prepared: PreparedTask[] = [];
  for (const [index, line] of lines.entries()) {
    if (!line.trim()) continue;
    try {
      prepared.push(await prepareTask(services, { ...flags, ...parseLine(line) }, batch));
    } catch (error) {
      throw blameLine(`${file}, line ${index + 1}`, error);
    }
  }
  return prepared;
}

/** Reads a file, or the standard input if the name is `-`. */
async function readLines(file: string): Promise<string[]> {
  try {
    // The end is inclusive, so one byte more than the limit is read from a file that is too large.
    const end = MAX_FILE_BYTES;
    const stream = file === '-' ? createReadStream('', { fd: 0, end }) : createReadStream(file, { end });
    const bytes = Buffer.concat(await stream.toArray());
    if (bytes.length > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`);

    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (!text.trim()) throw new Error('it has no task.');
    return normalizeLineEndings(text).split('\n');
  } catch (error) {
    throw new VerbatimError('usage', `Cannot read the tasks in ${file}: ${messageOf(error)}`);
  }
}

function parseLine(line: string): z.infer<typeof lineSchema> {
  if (isJsonTooDeep(line)) throw new Error(`it is ${TOO_DEEP}.`);
  const { data, error } = lenient(lineSchema).safeParse(JSON.parse(line));
  if (error) throw new Error(`${describeIssues(error.issues)}. A task is such as {"prompt": "Fix the build"}.`);
  return data;
}

/** Words an error as the fault of one line. A failure of the store is no line's fault, and is returned as it is. */
function blameLine(place: string, error: unknown): unknown {
  const { code, message } = toProblem(error);
  if (code === 'store_unavailable' || code === 'store_failed') return error;
  const sentence = message.endsWith('.') ? message : `${message}.`;
  return new VerbatimError('usage', `${place}: ${sentence} Nothing was enqueued.`);
}
