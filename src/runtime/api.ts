import type { AnyActorLogic } from 'xstate';
import { modelCall } from '../actors/model-call.js';
import { toolCall } from '../actors/tool-call.js';
import { commandSources, commands } from '../seams/commands.js';
import { compactor } from '../seams/compaction.js';
import { importers } from '../seams/importer.js';
import { loop } from '../seams/loop.js';
import { models } from '../seams/model.js';
import { observers } from '../seams/observer.js';
import { projections } from '../seams/projection.js';
import { context, sections, turnHooks } from '../seams/prompt.js';
import { protocols } from '../seams/protocol.js';
import { store } from '../seams/store.js';
import { subagents } from '../seams/subagent.js';
import { toolHooks, tools } from '../seams/tools.js';
import { worlds } from '../seams/world.js';
import { cliCommands } from './cli-commands.js';

export type { PastMessage } from '../core/log/brought-history.js';
export type { TurnResult, WaitingResult } from '../core/turn/open-turn.js';
export { VerbatimError } from '../events/errors.js';
export type { Event } from '../events/vocabulary.js';
export { definePlugin, type Plugin } from '../kernel/plugin.js';
export type { Approval } from '../projections/session/waiting.js';
export { defineTool } from '../seams/define-tool.js';
export type { SessionOptions } from '../session/options.js';
export type { Session } from '../session/session.js';
export type { OutputResult, Runtime } from './interface.js';
export type { StreamPart, TurnStream } from './methods/stream.js';
export type { RuntimeOptions } from './options.js';
export { createRuntime } from './runtime.js';
export type * from './seam-types.js';

/** Where plugins attach. `provide` or `inject` one of the first four, and `add` to the others. */
export const seams = Object.freeze({
  store,
  worlds,
  loop,
  compactor,
  models,
  tools,
  toolHooks,
  turnHooks,
  sections,
  context,
  subagents,
  commands,
  commandSources,
  observers,
  protocols,
  importers,
  projections,
  cliCommands,
});

/**
 * What a loop is built from. `modelCall` takes `{ gate, view, purpose, signal }`, retries, and gives `{ attempt }`.
 * `toolCall` takes `{ pipeline, call }`, and takes a call of the model's to its result.
 */
export const actors: Readonly<Record<'modelCall' | 'toolCall', AnyActorLogic>> = Object.freeze({ modelCall, toolCall });
