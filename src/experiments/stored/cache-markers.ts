import { asObjects, asString, type JsonObject } from '../../events/fields.js';
import type { BodyDraft } from './body-draft.js';

/**
 * Moves the cache marker of each removed block to the nearest block before it that can carry one. So the further
 * samples of a probe still find their input in the cache, and there are never more markers than before.
 */
export function keepCacheMarkers({ body, removed, inserted }: BodyDraft): void {
  let carrier: JsonObject | undefined;

  function visit(block: JsonObject, isShown: boolean): void {
    const shown = isShown && !removed.has(block) ? block : undefined;
    if (shown && canCarryMarker(shown)) carrier = shown;
    else if (!shown && block.cache_control && carrier) carrier.cache_control ??= block.cache_control;
  }

  function visitList(list: unknown, isShown: boolean): void {
    for (const block of asObjects(list)) {
      carrier = inserted.get(block) ?? carrier;
      visit(block, isShown);
    }
  }

  visitList(body.tools, true);
  // Not every server that speaks Messages takes a marker on a tool.
  carrier = undefined;
  visitList(body.system, true);
  for (const message of asObjects(body.messages)) {
    carrier = asObjects(inserted.get(message)?.content)[0] ?? carrier;
    visitList(message.content, !removed.has(message));
  }
}

const canCarryMarker = ({ type, defer_loading }: JsonObject) => !asString(type).endsWith('thinking') && !defer_loading;
