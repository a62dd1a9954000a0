// The types that a plugin needs to implement a seam. Each name here is promised for ever.

export type { Renamed } from '../archive/rename.js';
export type {
  AssistantMessage,
  CodecImage,
  CodecResult,
  EncodedHead,
  HistoryMessage,
  OfferedTool,
  ProtocolCodec,
  RequestHead,
  ResultsMessage,
  UserMessage,
} from '../codecs/plugin-codec.js';
export type { LiveOutput } from '../core/pipeline/live-output.js';
export type { ApprovalAnswer, ExplainedRefusal, ProposedChange } from '../events/approval-answer.js';
export type { Block, Call, Part } from '../events/content.js';
export type { Price } from '../events/price.js';
export type { EventRecord, Head } from '../events/record.js';
export type { Rights } from '../events/rights.js';
export type { Limits, Settings } from '../events/settings.js';
export type { Usage } from '../events/usage.js';
export type { Header, Problem, Route, Tokens, View } from '../events/vocabulary.js';
export type { PluginContext, Registry, ReplayPolicy, Service } from '../kernel/plugin.js';
export type { Summary } from '../projections/session/summary.js';
export type { Command, CommandResult, CommandSource, Expansion } from '../seams/commands.js';
export type { Compaction, CompactionReason, Compactor, Outline } from '../seams/compaction.js';
export type { ToolDefinition } from '../seams/define-tool.js';
export type { FigureEntry, FigureFilter, FigureTable, TotalsRow } from '../seams/figure-table.js';
export type { HookSession } from '../seams/hook-session.js';
export type {
  ForeignAnchor,
  ForeignFailure,
  ForeignFile,
  ForeignInput,
  ForeignItem,
  ForeignReply,
  ForeignResult,
  ForeignRewind,
  ForeignSession,
  ForeignSetup,
  ForeignSummary,
  ForeignTool,
  ForeignTurnEnd,
  ForeignUsage,
  ImportContext,
  Importer,
} from '../seams/importer.js';
export type { Admitted, Attempt, Compacted, Ending, Gate, Loop, Pipeline, Step, Turn } from '../seams/loop.js';
export type {
  Delta,
  Failure,
  ModelAccess,
  ModelDescription,
  ModelEvent,
  ModelProvider,
  ModelReply,
  RequestSettings,
  ServerAccess,
  UsageReport,
  WireRequest,
  WireResponse,
} from '../seams/model.js';
export type {
  AdmittedConnection,
  ConnectionRequest,
  HostAddress,
  HostGate,
  RefusedConnection,
} from '../seams/network.js';
export type { Observer, SessionFacts } from '../seams/observer.js';
export type { PluginEvent, Projection, ReadProjection } from '../seams/projection.js';
export type { CallOutcome, ContextSource, Moment, Note, PromptVerdict, Section, TurnHook } from '../seams/prompt.js';
export type { ModelProtocol } from '../seams/protocol.js';
export type {
  AddressedMail,
  Batch,
  Beginning,
  BlobRecord,
  ForkPoint,
  Lease,
  ListFilter,
  Listing,
  Mail,
  Store,
  TreeGuard,
  Trim,
  TrimChooser,
  WatchTopic,
} from '../seams/store.js';
export type {
  Agents,
  Capability,
  CapabilityContext,
  Delegation,
  ExternalAnswer,
  ExternalJob,
  Member,
  Report,
  SubagentProvider,
  WaitOptions,
} from '../seams/subagent.js';
export type {
  AfterHookContext,
  CallResult,
  CallVerdict,
  HookContext,
  OutputTail,
  SeenFile,
  Tool,
  ToolAccess,
  ToolApproval,
  ToolBody,
  ToolContext,
  ToolHook,
  ToolOutput,
  ToolResultFormat,
  ToolTraits,
  Wakeup,
  Wakeups,
  WakeupTime,
} from '../seams/tools.js';
export type { ApprovalRequest, Question } from '../seams/user.js';
export type {
  CommandExited,
  CommandStopped,
  Execution,
  Exit,
  Program,
  World,
  WorldPlace,
  Worlds,
} from '../seams/world.js';
export type { ShellResult } from '../session/user-shell.js';
export type { CliCommand, CliContext } from './cli-commands.js';
