import type { ModelProvider } from '../../seams/model.js';
import { type Additions, withQuery } from './access/additions.js';
import { explainRefusal, type SentResponse } from './access/refusal.js';
import { createSender } from './access/sender.js';
import type { ConfiguredVendor } from './configured-vendor.js';
import type { ProviderContext } from './context.js';
import { PROTOCOL_NAMES, PROTOCOLS } from './protocols/built-in.js';

/** Lets a vendor be sent a body that another program wrote. A cloud takes only bodies in its own form. */
export function foreignBodySender(
  parts: { name: string; vendor: ConfiguredVendor; additions: Additions },
  context: ProviderContext,
): ModelProvider['forForeignBody'] {
  return ({ protocol: protocolName, path, query, headers }) => {
    const builtInName = PROTOCOL_NAMES.find((name) => name === protocolName);
    if (!builtInName || parts.vendor.cloud) return undefined;

    const protocol = PROTOCOLS[builtInName];
    const send = createSender({ ...parts, protocol }, context);
    return {
      transport({ route, body, ...access }) {
        const url = path === undefined ? protocol.url(route) : route.baseUrl + path;
        return send(withQuery(url, query), body, access, headers);
      },
      decode(response: SentResponse) {
        const events = protocol.decode(response, parts.vendor);
        return response.refusal ? explainRefusal(events, response.refusal) : events;
      },
    };
  };
}
