import { BUILT_IN_CODECS } from '../../codecs/known-codecs.js';
import { asObject } from '../../events/fields.js';
import { PluginError, type Registered } from '../../kernel/plugin.js';
import { configErrorAt } from '../../platform/files/yaml-file.js';
import { PROTOCOL_NAMES } from '../../providers/model/protocols/built-in.js';
import type { ModelProtocol } from '../../seams/protocol.js';
import { mergedConfig, type Row } from '../layers/merge.js';
import { findOrigin } from '../layers/values.js';

/** Throws if a plugin's protocol is malformed or clashes with another, or if a provider names one that nobody supplies. */
export function checkProtocols(rows: Row[], supplied: Registered<ModelProtocol>[]): void {
  for (const protocol of supplied) {
    const fault = findFault(protocol.item, supplied);
    if (!fault) continue;
    const message = `The protocol "${protocol.item.name}" of plugin ${protocol.plugin} ${fault}.`;
    throw new PluginError(message, { plugins: [protocol.plugin] });
  }

  const modelsRow = rows.find(({ id, code, disabledAt }) => id === 'models' && !code && !disabledAt);
  if (modelsRow) checkNamedProtocols(modelsRow, [...PROTOCOL_NAMES, ...supplied.map(({ item }) => item.name)]);
}

/** A log names a codec by its id and version alone, so those must never stand for two. */
function findFault({ name, codec }: ModelProtocol, all: Registered<ModelProtocol>[]): string | undefined {
  if (name !== name.toLowerCase()) return 'needs a name in lower case';
  if (PROTOCOL_NAMES.some((builtIn) => builtIn === name)) return 'has the name of a built-in one';

  const hasIdentity = typeof codec?.id === 'string' && Number.isInteger(codec.version) && codec.version > 0;
  if (!hasIdentity) return 'needs a codec with an id, and a version from 1 up';
  const canEncode = typeof codec.head === 'function' && typeof codec.encode === 'function';
  if (!canEncode || typeof codec.messagesField !== 'string') return 'needs a codec with head, encode and messagesField';

  if (BUILT_IN_CODECS.some(({ id }) => id === codec.id)) return `has a codec with the built-in id "${codec.id}"`;
  const others = all.map(({ item }) => item.codec).filter((other) => other !== codec);
  const isTaken = others.some((other) => other?.id === codec.id && other.version === codec.version);
  return isTaken ? `has a codec with the id and version of another: ${codec.id} ${codec.version}` : undefined;
}

function checkNamedProtocols(modelsRow: Row, known: string[]): void {
  const providers = asObject(asObject(mergedConfig(modelsRow)).providers);
  for (const [name, provider] of Object.entries(providers)) {
    const { protocol } = asObject(provider);
    if (typeof protocol !== 'string' || known.includes(protocol.trim().toLowerCase())) continue;

    const origin = findOrigin(modelsRow.configs, ['providers', name, 'protocol']) ?? modelsRow.origin;
    const fault = `providers.${name}.protocol: there is no protocol "${protocol}". Choose from: ${known.join(', ')}.`;
    throw configErrorAt(origin, fault);
  }
}
