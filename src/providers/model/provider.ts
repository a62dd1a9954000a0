import type { ModelProvider } from '../../seams/model.js';
import { type Additions, readAdditions } from './access/additions.js';
import { explainRefusal, type SentResponse } from './access/refusal.js';
import { createSender } from './access/sender.js';
import { bodyFieldsFor } from './body-fields.js';
import type { ConfiguredVendor } from './configured-vendor.js';
import type { ProviderContext } from './context.js';
import { createModelFacts } from './facts/model-facts.js';
import { foreignBodySender } from './foreign-body.js';
import type { Protocol } from './protocols/protocol.js';

/** Joins a vendor's row and the protocol that the vendor speaks into a model provider. */
export function createProvider(
  name: string,
  vendor: ConfiguredVendor,
  plainProtocol: Protocol,
  context: ProviderContext,
): ModelProvider {
  const { baseUrl, defaultModel, cloud } = vendor;
  const protocol = cloud?.adapt(plainProtocol) ?? plainProtocol;
  const additions = readAdditions(name, vendor.row, context.env);
  for (const secret of additions.secrets) context.secrets.add(secret);
  const send = createSender({ name, vendor, protocol, additions }, context);

  return {
    name,
    baseUrl,
    defaultModel,
    ...describeCredentials(vendor, additions),
    get codec() {
      return protocol.codec;
    },
    options: (settings) => ({
      ...vendor.options,
      ...protocol.codecOptions?.(settings),
      body: bodyFieldsFor(settings, vendor, protocol),
    }),
    warning: (settings) => protocol.warning?.(settings, vendor),
    missingSetup: (given) => additions.fault ?? cloud?.missingSetup(given),
    transport: ({ route, body, ...access }) =>
      send(protocol.url(route), body, access, vendor.headersFor?.(route.model)),
    decode(response: SentResponse) {
      const events = protocol.decode(response, vendor);
      return response.refusal ? explainRefusal(events, response.refusal) : events;
    },
    forForeignBody: foreignBodySender({ name, vendor, additions }, context),
    ...createModelFacts({ name, vendor, send, env: context.env, keepsFiles: context.keepsFiles }),
  };
}

/** The members of a provider that say where its credentials and its address come from. */
function describeCredentials(vendor: ConfiguredVendor, additions: Additions) {
  const { keyVariable, usualKeyVariable, tokenVariable, baseUrlVariable, isSecondChoice, cloud, row } = vendor;
  const fetchesKey = row?.keyCommand !== undefined;
  const hasCredentialsInConfig = Object.keys({ ...row?.headers, ...row?.query }).some(isCredentialName);
  // A second choice at another address may be a server of the user's own.
  const mayBeOwnServer = isSecondChoice && row?.baseUrl !== undefined;
  const needsNoKey = cloud !== undefined || fetchesKey || hasCredentialsInConfig || mayBeOwnServer;

  return {
    keyVariable,
    usualKeyVariable,
    tokenVariable,
    baseUrlVariable,
    secretVariables: [...(cloud?.secretVariables ?? []), ...additions.secretVariables],
    keyRequired: vendor.defaultModel !== undefined && !needsNoKey,
    fetchesKey,
    isSecondChoice,
    isCloud: cloud !== undefined,
    isConfigured: row !== undefined,
  } satisfies Partial<ModelProvider>;
}

/** Such as `Authorization`, `x-api-key` or `Helicone-Auth`. */
const isCredentialName = (name: string) => /auth|key|token/i.test(name);
