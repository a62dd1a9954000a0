import { asString } from '../../events/fields.js';
import { parseObject, tryParse } from '../../events/json.js';

const PATH_FIELDS = ['file_path', 'path', 'filePath', 'notebook_path', 'absolute_path'];

const PATCHED_FILE = /\*\*\* (?:Add|Update|Delete) File: (.+?)(?=\\n|$)/gm;
/** Matches a command within the JavaScript that Codex's `exec` tool runs. */
const COMMAND_IN_CODE = /\bcmd"?:\s*("(?:[^"\\]|\\.)*")/g;
/** Matches a command that only shows one file, such as `cat a.txt` or `sed -n '1,80p' a.txt`. */
const SHOWS_FILE =
  /^(?:cat|nl|head|tail|sed -n \S+)(?: -\w+(?: \d+)?)* (?:'([^']+)'|"([^"$`]+)"|([^\s'"$`|&;<>*?-][^\s'"$`|&;<>*?]*))(?: \| (?:sed -n \S+|head(?: -\w+)?(?: \d+)?))?$/;

/** The file that a call names, as the call spells it. A call that names none or several gives undefined. */
export function fileOfCall(rawArguments: string): string | undefined {
  const input = parseObject(rawArguments) ?? {};
  const path = PATH_FIELDS.map((field) => asString(input[field])).find(Boolean);
  if (path) return path;

  const patched = [...rawArguments.matchAll(PATCHED_FILE)].map(([, file]) => file);
  const command = input.cmd ?? input.command;
  const commands = command
    ? [command]
    : [...rawArguments.matchAll(COMMAND_IN_CODE)].map(([, json = '']) => tryParse(json));
  const files = new Set(patched.length > 0 ? patched : commands.map(fileShownBy));
  return files.size === 1 ? [...files][0] : undefined;
}

/** A command is a line for the shell, or a list such as `["bash", "-lc", line]`. */
function fileShownBy(command: unknown): string | undefined {
  const line = asString(Array.isArray(command) ? command.at(-1) : command);
  return line.trim().match(SHOWS_FILE)?.slice(1).find(Boolean);
}
