import { messageOf } from '../../../../events/errors.js';
import { asString } from '../../../../events/fields.js';
import type { Environment } from '../../../../platform/files/home.js';
import type { ProviderContext } from '../../context.js';
import { bearerHeaders } from '../../protocols/bearer.js';
import { pathSegment } from '../address.js';
import type { Cloud } from '../cloud.js';
import { type Account, createAuthorizer } from '../credentials/account.js';
import { readCredentialsFile } from './credentials-file.js';

// What Claude and Gemini have in common on Vertex AI.

/** The variables in which Google's own libraries look for a project. */
export const PROJECT_VARIABLES = ['GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT'];

/** These stand for several regions, and have hosts of another form. */
const MULTI_REGIONS = ['us', 'eu'];

const ACCOUNT: Account = {
  name: 'Google Cloud',
  program: 'google',
  secretVariables: [],
  remedy: 'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS',
  prove: ({ secret, quotaProject }) => ({
    ...bearerHeaders(secret),
    ...(quotaProject && { 'x-goog-user-project': quotaProject }),
  }),
};

/** The members of a cloud that give a request the application default credentials. */
export function googleCredentials(context: ProviderContext): Pick<Cloud, 'authorize' | 'secretVariables'> {
  return { authorize: createAuthorizer(ACCOUNT, context), secretVariables: ACCOUNT.secretVariables };
}

/** Returns the address of Vertex AI in a region, without the version of its API. */
export function vertexUrl(region: string): string {
  if (region === 'global') return 'https://aiplatform.googleapis.com';
  if (MULTI_REGIONS.includes(region)) return `https://aiplatform.${region}.rep.googleapis.com`;
  return `https://${region}-aiplatform.googleapis.com`;
}

/** Returns the part of a URL that says whose request it is, and where it is served. */
export function projectPath(project: string, region: string): string {
  return `projects/${pathSegment(project)}/locations/${pathSegment(region)}`;
}

/** The user's project, or why the credentials file gives none. */
export interface FoundProject {
  project?: string;
  fault?: string;
}

/** Makes the function that gives the named project, or else the credentials file's. The file is read only on use. */
export function projectFinder(env: Environment, named: string | undefined): () => FoundProject {
  let project = named;
  return () => {
    try {
      project ||= projectOfCredentials(env);
      return { project };
    } catch (error) {
      return { fault: `Cannot read the credentials for Google Cloud: ${messageOf(error)}.` };
    }
  };
}

function projectOfCredentials(env: Environment): string | undefined {
  const file = readCredentialsFile(env);
  return asString(file?.project_id ?? file?.quota_project_id) || undefined;
}
