// The flags of `run` and `enqueue` whose values are JSON in a file.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../events/errors.js';
import { isJsonTooDeep, isObject, TOO_DEEP } from '../../events/json.js';
import { normalizeLineEndings, readOptionalTextFile } from '../../platform/files/text-file.js';

const MAX_FILE_MIB = 16;

/** Adds `--messages` and `--output-schema`. */
export function addInputFileFlags(command: Command): Command {
  const schemaOption = new Option('--output-schema <file>', 'a JSON Schema that the answer must match, or "none"')
    .argParser((file) => (file === 'none' ? file : readSchema(file)))
    .implies({ nativeOutput: true });

  command
    .option('--messages <file>', 'the conversation so far, as JSON: [{"role", "content"}]', readMessages)
    .addOption(schemaOption);
  // A parser cannot give the null that puts a setting back, because Commander turns that into the empty text.
  return command.on('option:output-schema', (file) => {
    if (file === 'none') command.setOptionValue('outputSchema', null);
  });
}

function readSchema(file: string): unknown {
  const schema = parseJson(readText(file));
  if (!isObject(schema)) throw new InvalidArgumentError('A JSON Schema is an object, such as {"type": "object"}.');
  return schema;
}

/** Takes a list, an object with the list under `messages`, as in a request's body, or one message a line. */
function readMessages(file: string): unknown {
  const text = readText(file).trim();
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  const isJsonLines = lines.length > 1 && lines.every((line) => /^\s*\{.*\}\s*$/s.test(line));
  if (isJsonLines) return lines.map(parseJson);

  const value = parseJson(text);
  return isObject(value) ? (value.messages ?? [value]) : value;
}

function readText(file: string): string {
  const text = readOptionalTextFile(file, MAX_FILE_MIB);
  if (text === undefined) throw new InvalidArgumentError('There is no such file.');
  return normalizeLineEndings(text);
}

function parseJson(text: string): unknown {
  if (isJsonTooDeep(text)) throw new InvalidArgumentError(`The file is ${TOO_DEEP}.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`The file is not JSON: ${messageOf(error)}.`);
  }
}
