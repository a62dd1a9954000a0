import { REASONING } from '../codecs/edit-text.js';
import type { RequestPart } from '../codecs/request-parts.js';
import { VerbatimError } from '../events/errors.js';
import type { Edit } from '../events/vocabulary.js';

/** Such as `14:3` or `system:coding:3-5`. */
const WITH_LINES = /^(?<id>.+):(?<first>\d+)(?:-(?<last>\d+))?$/;

/** Finds what the user means by a part's id, by an id with lines, by an event's `seq` or by a source. */
export function selectParts(parts: readonly RequestPart[], selector: string): Omit<Edit, 'text'>[] {
  const name = selector.trim();
  const isId = (id: string) => parts.some((part) => part.id === id);
  if (name === REASONING || isId(name)) return [{ part: name }];

  const { id = '', first, last = first } = WITH_LINES.exec(name)?.groups ?? {};
  if (isId(id)) return [{ part: id, lines: [Number(first), Number(last)] }];

  // The sections and the tools share the `seq` of their header.
  const named = parts.filter(({ seq, source }) => [String(seq), source, source.replace(/^plugin:/, '')].includes(name));
  if (named.length > 0) return named.map((part) => ({ part: part.id }));

  const embedded = selectEmbedded(parts, name);
  if (embedded.length > 0) return embedded;

  const advice = '"verbatim whatif <session> <n> --parts" lists the parts and their sources.';
  throw new VerbatimError('usage', `The request has no part or source "${name}". ${advice}`);
}

/** In a tapped request, finds a passage by its label, a file by the end of its path, or all of `mcp:<server>`. */
function selectEmbedded(parts: readonly RequestPart[], name: string): Omit<Edit, 'text'>[] {
  return parts.flatMap(({ id, passages = [] }) => {
    if (name.startsWith('mcp:') && id.startsWith(`tool:mcp__${name.slice('mcp:'.length)}__`)) return [{ part: id }];
    return passages
      .filter(
        ({ label, file, server }) => label === name || `/${file}`.endsWith(`/${name}`) || `mcp:${server}` === name,
      )
      .map(({ lines }) => ({ part: id, lines }));
  });
}

/** Finds the one part, or its lines, that the user means. */
export function selectPart(parts: readonly RequestPart[], selector: string): Omit<Edit, 'text'> {
  const selected = selectParts(parts, selector);
  const [only] = selected;
  if (only && selected.length === 1) return only;

  const ids = selected.map(({ part, lines }) => (lines ? `${part}:${lines.join('-')}` : part)).join(', ');
  throw new VerbatimError('usage', `"${selector}" names several parts. Choose one of: ${ids}.`);
}
