import { resolve } from 'node:path';
import type {
  AgentContext,
  AvailableCommand,
  FileSystemCapabilities,
  PermissionOption,
  ReadTextFileResponse,
  RequestPermissionRequest,
  SessionUpdate,
  ToolCallContent,
} from '@agentclientprotocol/sdk';
import type { LiveDelta } from '../../core/turn/step-context.js';
import type { ApprovalAnswer, ProposedChange } from '../../events/approval-answer.js';
import type { Event } from '../../events/vocabulary.js';
import type { ApprovalRequest } from '../../seams/user.js';
import { type AnswerChoice, answerChoices } from '../views/chat/answers.js';
import type { EditorFiles } from './buffers.js';
import { UpdateReader } from './updates.js';

function permissionOption({ answer, label }: AnswerChoice, rule: string): PermissionOption {
  if (answer === 'always') return { optionId: answer, kind: 'allow_always', name: `${label} ${rule}` };
  if (answer === 'refuse') return { optionId: answer, kind: 'reject_once', name: label };
  return { optionId: answer, kind: answer === 'once' ? 'allow_once' : 'allow_always', name: label };
}

/** The client, as one session sees it: the session shows it what happens, and asks it for approvals. */
export class Editor {
  readonly #client: AgentContext;
  readonly #cwd: string;
  readonly #reader: UpdateReader;
  /** Undefined while a new session is opening, since the client does not know its id yet. */
  #sessionId: string | undefined;
  /** The updates that wait until the client knows the session's id. */
  readonly #unsent: SessionUpdate[] = [];

  /** The commands that the client was last sent, as JSON. */
  #shownCommands = '';

  constructor(client: AgentContext, cwd: string, sessionId: string | undefined) {
    this.#client = client;
    this.#cwd = cwd;
    this.#reader = new UpdateReader(cwd, 'live');
    this.#sessionId = sessionId;
  }

  /** Notes that the session is open. Any updates that have waited go out with the next event. */
  opened(sessionId: string): void {
    this.#sessionId = sessionId;
  }

  showEvent(event: Event): void {
    this.#unsent.push(...this.#reader.fromEvent(event));
    if (this.#sessionId !== undefined) this.#send(event.session, this.#unsent.splice(0));
  }

  showDelta(delta: LiveDelta): void {
    this.#send(delta.session, this.#reader.fromDelta(delta));
  }

  /** Shows what a command has to say, as the answer to its prompt. */
  showText(sessionId: string, text: string): void {
    this.#send(sessionId, [{ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }]);
  }

  /** Sends the commands that the user can type, unless the client has that very list. */
  showCommands(sessionId: string, availableCommands: AvailableCommand[]): void {
    const json = JSON.stringify(availableCommands);
    if (json === this.#shownCommands) return;
    this.#shownCommands = json;
    this.#send(sessionId, [{ sessionUpdate: 'available_commands_update', availableCommands }]);
  }

  /** The editor's files, as far as it has said that it gives access to them. */
  files({ readTextFile, writeTextFile }: FileSystemCapabilities = {}): EditorFiles | undefined {
    if (!readTextFile) return undefined;
    const about = (path: string) => ({ sessionId: this.#sessionId ?? '', path });
    const read = async (path: string) =>
      (await this.#client.request<ReadTextFileResponse>('fs/read_text_file', about(path))).content;
    const write = (path: string, content: string) =>
      this.#client.request('fs/write_text_file', { ...about(path), content });
    return { read, write: writeTextFile ? write : undefined };
  }

  /** Shows the past events of a session that the client has loaded. */
  showHistory(sessionId: string, events: Event[]): void {
    const reader = new UpdateReader(this.#cwd, 'history');
    for (const event of events) this.#send(sessionId, reader.fromEvent(event));
  }

  /** Asks the user to approve a call of this session or of a descendant. Anything but a known answer is a refusal. */
  async askApproval(approval: ApprovalRequest): Promise<ApprovalAnswer> {
    const { session, seq, call, title, rule, justification, host, change } = approval;
    const choices = answerChoices(approval.answers);

    // The client is not shown the calls of a descendant, so the approval of one needs an id of its own.
    // So does a host, whose call is running already or has ended.
    const shownCallId = session === this.#sessionId && !host ? this.#reader.findToolCallId(call) : undefined;
    const request: RequestPermissionRequest = {
      sessionId: this.#sessionId ?? '',
      options: choices.map((choice) => permissionOption(choice, rule)),
      _meta: { verbatim: { rule } },
      toolCall: {
        toolCallId: shownCallId ?? `approval-${session}-${seq}`,
        title: justification ? `${title} (${justification})` : title,
        ...(change && { content: [this.#asDiff(change)] }),
      },
    };

    const { outcome } = await this.#client.request('session/request_permission', request);
    if (outcome.outcome !== 'selected') return 'refuse';
    return choices.find(({ answer }) => answer === outcome.optionId)?.answer ?? 'refuse';
  }

  #asDiff({ path, before, after }: ProposedChange): ToolCallContent {
    return { type: 'diff', path: resolve(this.#cwd, path), oldText: before, newText: after };
  }

  #send(sessionId: string, updates: SessionUpdate[]): void {
    for (const update of updates) {
      // A failure means that the client has gone, which the connection notices by itself.
      this.#client.notify('session/update', { sessionId, update }).catch(() => {});
    }
  }
}
