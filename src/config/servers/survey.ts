import { asObject } from '../../events/fields.js';
import type { Environment } from '../../platform/files/home.js';
import { lenient } from '../../platform/lenient.js';
import { describeSchemaFault } from '../../platform/schema-fault.js';
import { isMcpRow, MCP_ROW_PREFIX } from '../../plugins/mcp/names.js';
import { completeServer, type McpServer } from '../../plugins/mcp/servers.js';
import type { Layer } from '../layers/layer.js';
import { mergedConfig, mergeLayers, type Row } from '../layers/merge.js';
import { findOrigin } from '../layers/values.js';
import { fingerprintOf, readAnswers } from './answers.js';
import { type ListedServer, listOrigin, type ServerList } from './server-list.js';

/** The id of the row without which no MCP server runs. */
const MCP_SWITCH = 'mcp';

/** Whether a server starts with a session, and if not, why. `unapproved` waits for the user's answer. */
export type McpServerState = 'enabled' | 'disabled' | 'unapproved' | 'declined' | 'invalid';

/** One MCP server of a config, after all the layers have had their say. */
export interface SurveyedServer {
  name: string;
  row: Row;
  state: McpServerState;
  /** Absent if the merged entry is wrong. */
  entry?: McpServer;
  /** What is wrong with the entry, after the place where it was written. */
  problem?: string;
  /** The list of another program that the entry is from. */
  list?: ServerList;
  /** Present if the server needs the user's yes. */
  fingerprint?: string;
}

/** Decides for each MCP server of these layers whether it starts. Some of the layers were made from the lists. */
export function surveyServers(layers: Layer[], lists: ServerList[], env: Environment): SurveyedServer[] {
  const { rows } = mergeLayers(layers.map(keepServerChanges), () => true);
  const hasMcp = rows.some(({ id, disabledAt }) => id === MCP_SWITCH && !disabledAt);
  const servers = rows.filter(({ id, code }) => isMcpRow(id) && !code).map((row) => describeRow(row, lists));

  const answers = servers.some(({ fingerprint }) => fingerprint) ? readAnswers(env) : {};
  return servers.map((server) => ({ ...server, state: hasMcp ? decideState(server, answers) : 'disabled' }));
}

type DescribedServer = Omit<SurveyedServer, 'state'>;

function keepServerChanges(layer: Layer): Layer {
  return { ...layer, changes: layer.changes.filter(({ id }) => id === MCP_SWITCH || isMcpRow(id)) };
}

function describeRow(row: Row, lists: ServerList[]): DescribedServer {
  const name = row.server ?? row.id.slice(MCP_ROW_PREFIX.length);
  const list = lists.find((candidate) => listOrigin(candidate) === row.origin);
  const listed = list?.servers.find((server) => server.name === name);
  const fingerprint = listed && list?.access === 'ask' ? fingerprintOf(list, listed) : undefined;
  return { name, row, list, fingerprint, ...checkEntry(row, listed) };
}

function checkEntry(row: Row, listed: ListedServer | undefined): Pick<SurveyedServer, 'entry' | 'problem'> {
  const { data: entry, error } = lenient(completeServer).safeParse(mergedConfig(row) ?? {}, { jitless: true });
  const issue = error?.issues[0];
  if (!issue) return { entry, problem: listed?.problem && `${row.origin}: ${listed.problem}` };

  const { path, text } = describeSchemaFault(issue);
  return { problem: `${findOrigin(row.configs, path) ?? row.origin}: ${text}` };
}

function decideState(
  { row, entry, fingerprint, problem }: DescribedServer,
  answers: Record<string, unknown>,
): McpServerState {
  if (row.disabledAt || entry?.disabled || asObject(mergedConfig(row)).disabled === true) return 'disabled';
  if (fingerprint && answers[fingerprint] === 'declined') return 'declined';
  if (problem) return 'invalid';
  return fingerprint && answers[fingerprint] !== 'approved' ? 'unapproved' : 'enabled';
}
