import type { Route } from '../../../../events/vocabulary.js';
import type { Environment } from '../../../../platform/files/home.js';
import type { Failure } from '../../../../seams/model.js';
import type { ProviderContext } from '../../context.js';
import { bearerHeaders } from '../../protocols/bearer.js';
import type { Protocol } from '../../protocols/protocol.js';
import type { Vendor } from '../../vendor.js';
import { type Address, parseAddress, pathSegment } from '../address.js';
import { amendFailure } from '../amend-failure.js';
import type { CloudSettings } from '../cloud.js';
import { type Account, createAuthorizer } from '../credentials/account.js';
import { firstValue } from '../variables.js';

const ENDPOINT_VARIABLE = 'AZURE_OPENAI_ENDPOINT';
const NO_ENDPOINT = `Provider azure needs an endpoint. Set ${ENDPOINT_VARIABLE}, such as to https://<resource>.openai.azure.com.`;

/** The end of the URL of one operation, which is what Azure's portal shows as a deployment's address. */
const OPERATION = /(?<=\/openai)(\/deployments\/|\/responses).*$/;

/** The older API has a date for a version. The `v1` API needs none. */
const DATED_VERSION = /^\d{4}-/;

/** A token of Entra ID is a JWT, and an API key is not. */
const JWT = /^eyJ[\w-]*\./;

const FILTERED = /content management policy/;

const ACCOUNT: Account = {
  name: 'Azure',
  program: 'azure',
  secretVariables: ['AZURE_CLIENT_SECRET', 'AZURE_CLIENT_CERTIFICATE_PASSWORD', 'AZURE_PASSWORD', 'IDENTITY_HEADER'],
  remedy: 'Set AZURE_OPENAI_API_KEY, or run `az login`',
  prove: ({ secret }) => bearerHeaders(secret),
};

/** OpenAI's models on Microsoft Azure. A model's id is the name of its deployment. */
export function azureOpenAi(context: ProviderContext, settings: CloudSettings): Vendor {
  const { env } = context;
  const address = findAddress(env);
  const version = firstValue(env, 'AZURE_OPENAI_API_VERSION', 'OPENAI_API_VERSION');

  return {
    protocol: 'responses',
    baseUrl: address.baseUrl,
    keyVariable: 'AZURE_OPENAI_API_KEY',
    isSecondChoice: true,
    priceListId: 'azure',
    // People choose Chat Completions for other makers' models, which may refuse the field.
    cacheKeyField: settings.protocol === 'chat' ? undefined : 'prompt_cache_key',
    cloud: {
      adapt: (protocol) => ({
        ...protocol,
        url: (route) => requestUrl(protocol, route, version),
        headers: keyHeaders,
        decode: (response, quirks) => amendFailure(protocol.decode(response, quirks), recognizeFilter),
      }),
      authorize: createAuthorizer(ACCOUNT, context),
      missingSetup: ({ baseUrl }) => (baseUrl ? undefined : address.fault),
      secretVariables: ACCOUNT.secretVariables,
    },
  };
}

function findAddress(env: Environment): Address {
  const endpoint = firstValue(env, ENDPOINT_VARIABLE);
  return endpoint ? parseAddress(ENDPOINT_VARIABLE, endpoint.replace(OPERATION, '')) : { fault: NO_ENDPOINT };
}

/** The base URL is the resource's endpoint, which people write with or without `/openai` and `/openai/v1`. */
function requestUrl(protocol: Protocol, route: Route, version: string | undefined): string {
  const urlBelow = (baseUrl: string) => protocol.url({ ...route, baseUrl });
  if (route.baseUrl.endsWith('/v1')) return urlBelow(route.baseUrl);

  const root = `${route.baseUrl.replace(/\/openai$/, '')}/openai`;
  if (!version || !DATED_VERSION.test(version)) return urlBelow(`${root}/v1`);

  // In the older API, Chat Completions has a URL for each deployment.
  const deployment = protocol.codec.id === 'chat' ? `/deployments/${pathSegment(route.model)}` : '';
  return `${urlBelow(root + deployment)}?api-version=${encodeURIComponent(version)}`;
}

function keyHeaders(key: string | undefined): Record<string, string> {
  return key && !JWT.test(key) ? { 'api-key': key } : bearerHeaders(key);
}

/** Azure's content filter refuses a prompt with the status of a malformed request. */
function recognizeFilter(failure: Failure): Failure {
  const { message } = failure;
  return FILTERED.test(message) ? { type: 'failure', code: 'refusal', message, retry: 'no' } : failure;
}
