import type { Environment } from '../../../../platform/files/home.js';
import type { ProviderContext } from '../../context.js';
import { bearerHeaders } from '../../protocols/bearer.js';
import type { Protocol } from '../../protocols/protocol.js';
import type { Vendor } from '../../vendor.js';
import { addressInRegion, addressInVariables, pathSegment } from '../address.js';
import { CLAUDE_VERSION_FIELD } from '../claude.js';
import type { CloudSettings } from '../cloud.js';
import { type Account, createAuthorizer } from '../credentials/account.js';
import { findRegion, regionInUrl } from './region.js';
import { decodeBedrockResponse } from './response.js';
import { signatureHeaders } from './signature.js';

const NO_REGION = 'Provider bedrock needs a region. Set AWS_REGION, such as to us-east-1.';

/** Claude on Amazon Bedrock. */
export function bedrock(context: ProviderContext, settings: CloudSettings): Vendor {
  const { env } = context;
  const region = findRegion(env, settings);
  const account = awsAccount(env, settings.profile, region);
  const address =
    addressInVariables(env, 'ANTHROPIC_BEDROCK_BASE_URL', 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME') ??
    (region ? addressInRegion(region, runtimeUrl) : { fault: NO_REGION });

  return {
    protocol: 'messages',
    baseUrl: address.baseUrl,
    keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
    isSecondChoice: true,
    priceListId: 'aws',
    options: { omit: ['model', 'stream'] },
    body: CLAUDE_VERSION_FIELD,
    cloud: {
      adapt,
      authorize: createAuthorizer(account, context),
      secretVariables: account.secretVariables,
      missingSetup({ key, baseUrl }) {
        if (!baseUrl) return address.fault;
        // A signature names the region.
        return key || region || regionInUrl(baseUrl) ? undefined : NO_REGION;
      },
    },
  };
}

const runtimeUrl = (region: string) => `https://bedrock-runtime.${region}.amazonaws.com`;

function adapt(protocol: Protocol): Protocol {
  return {
    ...protocol,
    url: ({ baseUrl, model }) => `${baseUrl}/model/${pathSegment(model)}/invoke-with-response-stream`,
    headers: bearerHeaders,
    decode: (response, quirks) => decodeBedrockResponse(response, (plain) => protocol.decode(plain, quirks)),
  };
}

function awsAccount(env: Environment, configuredProfile: string | undefined, region: string | undefined): Account {
  // Keys in the environment win over AWS_PROFILE, as they do for the `aws` command and Anthropic's SDK.
  const hasKeys = env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY;
  const profile = configuredProfile ?? (hasKeys ? undefined : env.AWS_PROFILE);

  return {
    name: 'AWS',
    program: 'aws',
    variables: { AWS_PROFILE: profile, AWS_REGION: region },
    // A tool that had only the key's id would fail, where one that has neither part can use a profile.
    secretVariables: [
      'AWS_ACCESS_KEY_ID',
      'AWS_SECRET_ACCESS_KEY',
      'AWS_SESSION_TOKEN',
      'AWS_CONTAINER_AUTHORIZATION_TOKEN',
    ],
    remedy: 'Run `aws sso login` or `aws configure`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK',
    prove: (credentials, request) => signatureHeaders(credentials, request, regionInUrl(request.url) ?? region),
  };
}
