import type { FormattingOptions, Node } from 'jsonc-parser';
import { asObject } from '../../events/fields.js';
import { isObject } from '../../events/json.js';
import { parseSavedJson } from '../../other-setups/json.js';
import { readOptionalTextFile } from '../../platform/files/text-file.js';
import { configErrorAt } from '../../platform/files/yaml-file.js';

type Jsonc = typeof import('jsonc-parser');

const EMPTY_FILE = '{}\n';

/** Gives the text of an `mcp.json` with one more server. The comments, the indentation and the line endings stay. */
export async function textWithServer(file: string, name: string, entry: object): Promise<string> {
  const saved = readOptionalTextFile(file) ?? '';
  const text = saved.trim() ? saved : EMPTY_FILE;
  const { mcpServers = {} } = await parseSavedJson(text, file);
  if (!isObject(mcpServers)) throw configErrorAt(file, 'mcpServers must be an object.');
  if (Object.hasOwn(mcpServers, name)) throw configErrorAt(file, `there is a server ${name} already. Remove it first.`);

  const { modify, applyEdits } = await import('jsonc-parser');
  // At the end, the new entry would come between the last one and a comment on that one's line.
  const options = { formattingOptions: formattingOf(text), getInsertionIndex: () => 0 };
  return applyEdits(text, modify(text, ['mcpServers', name], entry, options));
}

/** Whether an `mcp.json` has an entry with this name. */
export async function hasServer(file: string, name: string): Promise<boolean> {
  const { mcpServers } = await parseSavedJson(readOptionalTextFile(file) ?? '', file);
  return Object.hasOwn(asObject(mcpServers), name);
}

/** Gives the text of an `mcp.json` without a server. The library's own removal would take its neighbours' comments. */
export async function textWithoutServer(file: string, name: string): Promise<string> {
  const jsonc = await import('jsonc-parser');
  let text = readOptionalTextFile(file) ?? '';
  // A name may have been written twice.
  for (let member = findMember(jsonc, text, name); member; member = findMember(jsonc, text, name)) {
    text = withoutMember(jsonc, text, member);
  }
  return text;
}

function formattingOf(text: string): FormattingOptions {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const usesTabs = indent.startsWith('\t');
  return { insertSpaces: !usesTabs, tabSize: usesTabs ? 4 : indent.length };
}

function findMember({ parseTree, findNodeAtLocation }: Jsonc, text: string, name: string): Node | undefined {
  const tree = parseTree(text);
  return tree && findNodeAtLocation(tree, ['mcpServers', name])?.parent;
}

/** One comma goes with the member: the one after it, or for the last member the one before it. */
function withoutMember(jsonc: Jsonc, text: string, member: Node): string {
  const end = endOf(member);
  const commaAfter = findCommaAt(jsonc, text, end);
  if (commaAfter !== undefined) return cutLine(cutCharacter(text, commaAfter), member.offset, end);

  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const commaBefore = previous && findCommaAt(jsonc, text, endOf(previous));
  const rest = cutLine(text, member.offset, end);
  return commaBefore === undefined ? rest : cutCharacter(rest, commaBefore);
}

const endOf = ({ offset, length }: Node) => offset + length;

/** Gives the offset of the first token from here on, if that token is a comma. */
function findCommaAt({ createScanner }: Jsonc, text: string, from: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(from);
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === ',' ? offset : undefined;
}

function cutCharacter(text: string, offset: number): string {
  return text.slice(0, offset) + text.slice(offset + 1);
}

/** Cuts a stretch out of a text, with its line if nothing else is on that line. */
function cutLine(text: string, start: number, end: number): string {
  const before = text.slice(0, start);
  const after = text.slice(end);
  const lineStart = before.lastIndexOf('\n') + 1;
  const lineEnd = after.indexOf('\n') + 1;
  const isAlone = (before.slice(lineStart) + after.slice(0, lineEnd)).trim() === '' && lineEnd > 0;
  return isAlone ? before.slice(0, lineStart) + after.slice(lineEnd) : before + after;
}
