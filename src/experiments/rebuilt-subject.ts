import { listParts } from '../codecs/request-parts.js';
import { readBlob } from '../core/log/read-log.js';
import { BodyBuilder } from '../core/request/body-builder.js';
import type { Header } from '../events/vocabulary.js';
import type { LogSource } from '../seams/store.js';
import type { OriginalRequest } from './original.js';
import type { Subject } from './subject.js';

/** A request of Verbatim's own. Its probes are built from events, as it was. */
export function rebuiltSubject(store: LogSource, { sent, plan }: OriginalRequest): Subject {
  const builder = new BodyBuilder((ref) => readBlob(store, sent.session, ref));
  return {
    parts: listParts(plan),
    serverTools: [],
    setUp(chooser, choice) {
      const setup = chooser.setUp(choice);
      return { ...setup, header: probeHeader(plan.header.data, setup.header, chooser.isOwnLog) };
    },
    encode: async (edited) => ({ body: await builder.build(edited) }),
  };
}

/**
 * The same model gets the same bytes as before. Another gets the same prompt and tools, in its own protocol. The options
 * of an imported log could put any field into the body, such as a dearer model than is priced, so today's are taken.
 */
function probeHeader(original: Header, { route, codec, options }: Header, isOwnLog: boolean): Header {
  const isSameModel = route.provider === original.route.provider && route.model === original.route.model;
  if (isOwnLog && isSameModel && codec.id === original.codec.id) return { ...original, route };
  return { ...original, route, codec, options };
}
