// The types that a plugin needs to name, to implement a seam. Each name here is promised for ever, so add one only if
// an author would write it. A part of such a type needs no name of its own.

export type { CodecImage, HistoryMessage, ProtocolCodec, RequestHead } from '../codecs/plugin-codec.js';
export type { ApprovalAnswer } from '../events/approval-answer.js';
export type { Block, Call, Part } from '../events/content.js';
export type { Price } from '../events/price.js';
export type { EventRecord, Head } from '../events/record.js';
export type { Rights } from '../events/rights.js';
export type { Settings } from '../events/settings.js';
export type { Usage } from '../events/usage.js';
export type { Problem, Route, Tokens } from '../events/vocabulary.js';
export type { PluginContext, Registry, Service } from '../kernel/plugin.js';
export type { Summary } from '../projections/session/summary.js';
export type { Command, CommandSource } from '../seams/commands.js';
export type { Compaction, Compactor } from '../seams/compaction.js';
export type { ToolDefinition } from '../seams/define-tool.js';
export type { ForeignFile, ForeignItem, ForeignSession, ImportContext, Importer } from '../seams/importer.js';
export type { Ending, Step, Turn } from '../seams/loop.js';
export type { ModelEvent, ModelProvider, RequestSettings, WireRequest, WireResponse } from '../seams/model.js';
export type { HostGate } from '../seams/network.js';
export type { Observer, SessionFacts } from '../seams/observer.js';
export type { PluginEvent, Projection } from '../seams/projection.js';
export type { ContextSource, Moment, Note, Section, TurnHook } from '../seams/prompt.js';
export type { ModelProtocol } from '../seams/protocol.js';
export type { Batch, Beginning, Lease, ListFilter, Listing, Mail, Store, Trim } from '../seams/store.js';
export type { Agents, Delegation, ExternalAnswer, ExternalJob, SubagentProvider } from '../seams/subagent.js';
export type { CallResult, HookContext, Tool, ToolContext, ToolHook, ToolOutput } from '../seams/tools.js';
export type { ApprovalRequest, Question } from '../seams/user.js';
export type { Execution, Exit, Program, World, WorldPlace, Worlds } from '../seams/world.js';
export type { CliCommand, CliContext } from './cli-commands.js';
