import type { ProposedChange } from '../events/approval-answer.js';
import type { Call } from '../events/content.js';
import { messageOf } from '../events/errors.js';
import type { Rights, Widening } from '../events/rights.js';
import { callTitle } from '../events/texts.js';
import { sha256 } from '../platform/hash.js';
import type { Tool, ToolAccess } from '../seams/tools.js';
import { type ApprovalContext, type ApprovalQuestion, approve, earlierRefusal } from './approval.js';
import { CommandLine, exactCommandPattern } from './commands/command-line.js';
import { type Escalation, escalationDenial } from './escalation.js';
import type { HostRules } from './hosts/host-rules.js';
import { type Action, judge, wouldBeAllowed } from './judge.js';
import type { PathResolver } from './path-rules.js';
import { patternsForTools } from './rules.js';

/** What it takes to decide whether a call may run. */
export interface PermitContext extends ApprovalContext {
  world: PathResolver;
  rights: Rights;
  hostRules: HostRules;
}

/** A call whose arguments are valid. */
export interface CallToPermit {
  call: Call;
  tool: Tool;
  input: Record<string, unknown>;
  escalation?: Escalation;
  /** Why hooks want the user asked. */
  hookQuestions?: string[];
  /** Works out what the call would do to a file. */
  preview?(): Promise<ProposedChange | undefined>;
}

interface Question extends Omit<ApprovalQuestion, 'call'> {
  /** Whether the question's rule, as an allow rule, would answer it in advance. */
  ruleHelps: boolean;
}

/** Why a call must not run, or what the user must be asked first, or neither. */
type Verdict = { refusal?: string; question?: Question };

const WIDENING_TITLES: Record<Widening, string> = {
  network: 'with the network',
  'workspace-write': 'with a writable workspace',
  'full-access': 'with the network, and the right to write anywhere',
};

const NOT_A_RETRY =
  'sandbox_permissions is only for one retry of a command that has just failed on a denial. Run it without them first, and so that it exits non-zero: no pipe or later command may hide that.';

/**
 * Holds a call to the user's mode and rules, and asks the user where they say so. No plugin can lift this check.
 * Gives the reason for a refusal, or nothing if the call may run.
 */
export async function permitCall(context: PermitContext, toPermit: CallToPermit): Promise<string | undefined> {
  const { call, tool, input, escalation } = toPermit;
  const access = accessOf(tool, input);
  const ruled = await judgeByRules(context, call, { name: tool.name, access, input });
  const toolQuestion = questionFromTool(tool, input, context.rights);
  if (ruled.refusal) return ruled.refusal;

  const escalated = escalation && (await judgeEscalation(context, escalation, String(input.command)));
  if (escalated?.refusal) return escalated.refusal;

  // The user is asked one question at most, the one that says most about the call.
  const specific = escalated?.question ?? toolQuestion ?? questionFromHooks(toPermit);
  const question = specific ?? (await questionIfNeeded(toPermit, context.rights)) ?? ruled.question;

  // A refusal may come by mail at any moment, so nothing is awaited between this and the question.
  const refusedByUser = earlierRefusal(context.log, call.id);
  if (refusedByUser || !question) return refusedByUser;

  const { ruleHelps, ...asked } = question;
  const isSavable = ruleHelps && !hasWildcard(asked.rule) && !hasOuterBlanks(asked.rule);
  return approve(context, { call: call.id, ...asked }, { ruleHelps, isSavable, preview: toPermit.preview });
}

/** A name that the model has chosen may hold a `*`, with which the rule would allow more than the call that is asked about. */
const hasWildcard = (rule: string) => rule.replace(/\\./gs, '').includes('*');

/** A rule's pattern is trimmed when it is read, so the rule for a file named " " would be about its whole folder. */
const hasOuterBlanks = (rule: string) => /^[^(]*\(\s|\s\)$/.test(rule);

/** What a call of a tool does, with these arguments. */
export function accessOf(tool: Tool, input: Record<string, unknown>): ToolAccess | undefined {
  return typeof tool.access === 'function' ? tool.access(input) : tool.access;
}

async function judgeByRules({ world, rights }: PermitContext, call: Call, action: Action): Promise<Verdict> {
  try {
    const judgement = await judge(world, rights, action);
    if (judgement.verdict === 'allow') return {};
    if (judgement.verdict === 'refuse') return { refusal: judgement.reason };

    const { rule } = judgement;
    const ruleHelps = await wouldBeAllowed(world, rights, action, rule);
    return { question: { rule, title: callTitle(call), ruleHelps } };
  } catch (error) {
    return { refusal: `the rules could not be checked: ${messageOf(error)}` };
  }
}

/** The question that a tool wants asked before each of its calls, unless an allow rule has answered it. */
function questionFromTool(tool: Tool, input: Record<string, unknown>, { allow = [] }: Rights): Question | undefined {
  const approval = tool.approval?.(input);
  if (!approval) return undefined;

  const rule = `${tool.name}(${approval.subject})`;
  if (allow.includes(tool.name) || allow.includes(rule)) return undefined;
  return { title: approval.title, rule, ruleHelps: true };
}

/** The question of a tool with `needsApproval`. Its rule is the tool's name, and its title has all the arguments. */
async function questionIfNeeded({ tool, input }: CallToPermit, { allow = [] }: Rights): Promise<Question | undefined> {
  if (!tool.needsApproval || allow.includes(tool.name)) return undefined;
  // A test that fails must not let the call through.
  const isNeeded = await tool.needsApproval(input).catch(() => true);
  return isNeeded ? { title: `${tool.name} ${JSON.stringify(input)}`, rule: tool.name, ruleHelps: true } : undefined;
}

/** No rule answers a hook's question in advance, and an answer for the session covers only this very call. */
function questionFromHooks({ call, hookQuestions = [] }: CallToPermit): Question | undefined {
  if (hookQuestions.length === 0) return undefined;
  const rule = `hook(${call.name} ${sha256(call.arguments)})`;
  return { title: [callTitle(call), ...hookQuestions].join('\n'), rule, ruleHelps: false };
}

/** Gives what an escalation must ask the user, or why it may not even ask, or neither if a rule allows it. */
async function judgeEscalation(
  { log, rights, hostRules }: PermitContext,
  { widening, justification }: Escalation,
  command: string,
): Promise<Verdict> {
  const denial = await escalationDenial(rights, widening, command);
  if (denial) return { refusal: `the user's rule ${denial} denies it.` };
  if (rights.readOnly) return { refusal: 'a read-only agent gets no wider rights.' };
  if (rights.plan) return { refusal: 'there are no wider rights in plan mode.' };

  const [deniedHost] = hostRules.deny;
  const opensNetwork = widening !== 'workspace-write' && !rights.network;
  if (deniedHost && opensNetwork) {
    return {
      refusal: `it would open the whole network, and the user's rule ${deniedHost.text} denies a part of that.`,
    };
  }

  const { allow = [] } = rights;
  const line = await CommandLine.parse(command);
  if (allow.includes(widening) || line.isAdmittedInFull(patternsForTools(allow, widening))) return {};
  if (!log.state.approvals.denied.has(command)) return { refusal: NOT_A_RETRY };

  const pattern = exactCommandPattern(command);
  const rule = `${widening}(${pattern})`;
  const title = `Run ${WIDENING_TITLES[widening]}: ${command}`;
  return { question: { rule, title, justification, ruleHelps: line.isAdmittedBy(pattern) } };
}
