import { join } from 'node:path';
import type { Finding } from '../other-setups/finding.js';
import { resolveHome } from '../platform/files/home.js';
import { describeReadError } from '../platform/files/text-file.js';
import type { AgentFile } from '../plugins/delegation/named/agent-file.js';
import { readAgents } from '../plugins/delegation/named/find.js';
import { mapModel, mapTool } from '../plugins/delegation/named/resolve.js';
import type { SetupAccess } from '../plugins/shared/setup-folders.js';
import { RESTRICTING_KEYS } from '../plugins/shared/unused-keys.js';
import { mayRunShell } from '../plugins/skills/expand.js';
import { userSkillFolders } from '../plugins/skills/locate.js';
import { readSkills, type Skill } from '../plugins/skills/read.js';
import { type SetupSearch, toAccess } from './setup-search.js';

/** The keys that only describe a file, so that nothing is lost without them. */
const DESCRIPTIVE_KEYS = ['license', 'metadata', 'compatibility', 'version', 'author', 'color', 'nickname_candidates'];
const GRANTING_KEYS = ['allowed-tools', 'permissionMode', 'sandbox_mode'];

/** Says what Verbatim makes of each skill and Markdown command. */
export async function skillFindings(search: SetupSearch): Promise<Finding[]> {
  const access = toAccess(search);
  const userFolders = userSkillFolders(search.env);
  const { skills, replaced, broken } = await readSkills(search.world, { ...access, userFolders });
  return [
    ...skills.map((skill) => skillFinding(skill, access)),
    ...replaced.map(({ file, name }) => replacedFinding(file.path, `the ${file.kind} /${name}`)),
    ...broken.map(({ file, error }) => brokenFinding(file.path, error)),
  ];
}

/** Says what Verbatim makes of each named agent. */
export async function agentFindings(search: SetupSearch): Promise<Finding[]> {
  const userFolder = join(resolveHome(search.env), 'agents');
  const { agents, replaced, broken } = await readAgents(search.world, { ...toAccess(search), userFolder });
  return [
    ...agents.map(agentFinding),
    ...replaced.map(({ path, name }) => replacedFinding(path, `the agent ${name}`)),
    ...broken.map(({ path, error }) => brokenFinding(path, error)),
  ];
}

function skillFinding(skill: Skill, access: SetupAccess): Finding {
  const { file, name, isForModel, isForUser, otherKeys } = skill;
  const users = [isForUser && 'you', isForModel && 'the model'].filter(Boolean).join(' and ') || 'nobody';
  const { unused, notUnderstood } = judgeKeys(otherKeys);
  if (!mayRunShell(skill, access)) unused.push('its shell commands: they need verbatim trust');
  return { file: file.path, taken: [`the ${file.kind} /${name}, for ${users}`], unused, notUnderstood };
}

function agentFinding({ path, program, name, model, provider, tools = [], otherKeys }: AgentFile): Finding {
  const taken = [`the agent ${name}`];
  const { unused, notUnderstood } = judgeKeys(otherKeys);

  if (model && model !== 'inherit' && !provider && !model.includes('/')) {
    const mapped = mapModel(model);
    if (mapped) taken.push(`the model ${mapped}, in a session with that provider`);
    else notUnderstood.push(`the model ${model}: it is unknown, so the agent gets its parent's`);
  }
  if (program === 'claude') unused.push(...tools.flatMap(judgeTool));
  return { file: path, taken, unused, notUnderstood };
}

function judgeTool(tool: string): string[] {
  if (!mapTool(tool)?.length) return [`the tool ${tool}: Verbatim has none of that name`];
  return tool.endsWith(')') ? [`the pattern of ${tool}: the agent gets the whole tool, under your rules`] : [];
}

function judgeKeys(keys: string[]): { unused: string[]; notUnderstood: string[] } {
  const restricting = keys.filter((key) => RESTRICTING_KEYS.includes(key));
  const others = keys.filter((key) => !restricting.includes(key) && !DESCRIPTIVE_KEYS.includes(key));
  const reason = (key: string) =>
    GRANTING_KEYS.includes(key) ? 'such a file cannot grant rights' : 'it has no effect here';
  return {
    unused: others.map((key) => `${key}: ${reason(key)}`),
    notUnderstood: restricting.map((key) => `${key}: Verbatim does not apply it`),
  };
}

function replacedFinding(file: string, what: string): Finding {
  return { file, taken: [], unused: [`${what}: another file has that name`] };
}

function brokenFinding(file: string, error: unknown): Finding {
  const [reason = ''] = describeReadError(error).split('\n');
  return { file, taken: [], notUnderstood: [reason.replace(/[.:]$/, '')] };
}
