import type {
  AgentContext,
  AvailableCommand,
  ClientCapabilities,
  ContentBlock,
  PromptResponse,
  SessionModeState,
} from '@agentclientprotocol/sdk';
import type { TurnOutcome } from '../../core/turn/open-turn.js';
import { VerbatimError } from '../../events/errors.js';
import type { Runtime } from '../../runtime/interface.js';
import type { RuntimeInternals } from '../../runtime/runtime.js';
import { parseCommandLine } from '../../session/command-line.js';
import type { LiveSession } from '../../session/live-session.js';
import type { SessionOptions } from '../../session/options.js';
import { Buffers } from './buffers.js';
import { Editor } from './editor.js';
import { modesOf, setMode } from './modes.js';
import { type OpenRequest, resolveSessionOptions } from './session-options.js';

/** How a prompt's turn ended. */
interface PromptOutcome {
  /** Undefined if the turn has failed. */
  stopReason: PromptResponse['stopReason'] | undefined;
  error: TurnOutcome['error'];
  /** What the turn has cost, for a delegating Verbatim to count against its tree's limits. */
  _meta: { verbatim: object };
}

/** What all the conversations of one connection share. */
export interface Connection {
  internals: RuntimeInternals;
  /** The options that the server was started with. */
  serverOptions: SessionOptions;
  /** What the client has said in `initialize` that it can do. */
  clientCapabilities?: ClientCapabilities;
}

interface ConversationParts {
  runtime: Runtime;
  session: LiveSession;
  editor: Editor;
  buffers: Buffers | undefined;
  /** Whether the session is a child in the tree of another Verbatim process. */
  isNested: boolean;
}

/** An editor has no other way to ask for a compaction. A command of the same name takes this one's place. */
const COMPACT: AvailableCommand = {
  name: 'compact',
  description: 'Replace the older history by a summary',
  input: { hint: '[focus]' },
};

/** One session that a client has open. */
export class Conversation {
  readonly session: LiveSession;
  readonly #runtime: Runtime;
  readonly #editor: Editor;
  readonly #buffers: Buffers | undefined;
  /** A nested session's prompts are a model's, and its rights are its root's. So it has no commands and no modes. */
  readonly #isNested: boolean;
  #cancellation = new AbortController();

  private constructor({ runtime, session, editor, buffers, isNested }: ConversationParts) {
    this.#runtime = runtime;
    this.session = session;
    this.#editor = editor;
    this.#buffers = buffers;
    this.#isNested = isNested;
  }

  /** Opens the session that a client asks for, and sends its events and approvals to that client. */
  static async open(connection: Connection, request: OpenRequest, client: AgentContext): Promise<Conversation> {
    const { internals, serverOptions, clientCapabilities } = connection;
    const editor = new Editor(client, request.cwd, request.sessionId);
    const options = resolveSessionOptions(serverOptions, request);
    let buffers: Buffers | undefined;

    const session = await internals.open({
      onApproval: (approval) => editor.askApproval(approval),
      askAbout: ['hosts', 'agents'],
      ...options,
      onEvent: (event) => editor.showEvent(event),
      onDelta: (delta) => editor.showDelta(delta),
      worldForTools: (world) => buffers?.over(world) ?? world,
    });
    await session.commit();
    editor.opened(session.id);

    // Over SSH, the same paths name other files than the editor's.
    const files = session.rights.ssh ? undefined : editor.files(clientCapabilities?.fs);
    if (files) buffers = new Buffers(files, { asNamed: request.cwd, real: session.world.cwd });
    const isNested = options.nesting !== undefined;
    return new Conversation({ runtime: internals.runtime, session, editor, buffers, isNested });
  }

  get modes(): SessionModeState | undefined {
    return this.#isNested ? undefined : modesOf(this.session);
  }

  async setMode(modeId: string): Promise<void> {
    if (this.#isNested) throw new VerbatimError('usage', "A child has its root's rights, and no modes.");
    await setMode(this.session, modeId);
  }

  /** Sends the client everything that has happened in the session so far. */
  async showHistory(): Promise<void> {
    this.#editor.showHistory(this.session.id, await this.#runtime.log(this.session.id));
  }

  /** Sends the client the commands, if they have changed. If they cannot be listed, it keeps those that it has. */
  async showCommands(): Promise<void> {
    const commands = this.#isNested ? undefined : await this.#listCommands().catch(() => undefined);
    if (commands) this.#editor.showCommands(this.session.id, commands);
  }

  /** Runs one turn, or a command. */
  async prompt(blocks: ContentBlock[]): Promise<PromptOutcome> {
    const attach = blocks.flatMap((block) => imageIn(block) ?? []).map((data) => Buffer.from(data, 'base64'));
    const texts = blocks.filter((block) => imageIn(block) === undefined).map(blockToText);
    this.#buffers?.beginPrompt();
    const result = await this.#run(texts.join('\n'), attach);
    await this.showCommands();

    const account = { usage: result.usage, ...(await this.#treeAccount()) };
    return { stopReason: toStopReason(result), error: result.error, _meta: { verbatim: account } };
  }

  /** Stops the running prompt, and those that wait behind it. */
  cancel(): void {
    this.#cancellation.abort();
    this.#cancellation = new AbortController();
  }

  async #run(text: string, attach: Uint8Array[]): Promise<TurnOutcome> {
    const { signal } = this.#cancellation;
    const typed = this.#isNested ? undefined : parseCommandLine(text);
    if (typed?.name === COMPACT.name && (await this.#listCommands()).includes(COMPACT)) {
      return this.session.compact({ focus: typed.text, signal });
    }

    const result = await this.session.run(text, { attach, signal, commands: typed !== undefined });
    const isCommandsOwnText = typed && result.text && result.usage.requests === 0;
    if (isCommandsOwnText) this.#editor.showText(this.session.id, result.text);
    return result;
  }

  async #listCommands(): Promise<AvailableCommand[]> {
    const commands = (await this.session.commands()).map(({ name, description, usage }) => {
      return { name, description, input: { hint: usage ?? '' } };
    });
    return commands.some(({ name }) => name === COMPACT.name) ? commands : [COMPACT, ...commands];
  }

  /** Says what a nested session's tree has spent, and whether its parent's store has already counted that. */
  async #treeAccount(): Promise<object> {
    if (!this.#isNested) return {};
    const tree = await this.#runtime.tree(this.session.id);
    return { spent: tree.spent, isLogged: tree.parent !== null };
  }
}

/** Returns the base64 of an image, which an editor may also send as an embedded file. */
function imageIn(block: ContentBlock): string | undefined {
  if (block.type === 'image') return block.data;
  if (block.type !== 'resource' || !('blob' in block.resource)) return undefined;
  return block.resource.mimeType?.startsWith('image/') ? block.resource.blob : undefined;
}

function blockToText(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[${block.name}](${block.uri})`;
  if (block.type === 'resource' && 'text' in block.resource) {
    return `<file uri=${JSON.stringify(block.resource.uri)}>\n${block.resource.text}\n</file>`;
  }
  throw new VerbatimError('usage', 'A prompt can hold text, images and text files, and no audio or binary file.');
}

function toStopReason({ status, truncated, error }: TurnOutcome): PromptOutcome['stopReason'] {
  if (status === 'completed') return truncated ? 'max_tokens' : 'end_turn';
  if (status === 'cancelled') return 'cancelled';
  return error?.code === 'max_steps' ? 'max_turn_requests' : undefined;
}
