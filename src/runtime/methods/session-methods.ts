import { checkInput, fitAttachments, type Prompting } from '../../core/log/input.js';
import type { TurnOutcome } from '../../core/turn/open-turn.js';
import type { LiveSession } from '../../session/live-session.js';
import type { SessionOptions } from '../../session/options.js';
import type { Runtime } from '../interface.js';
import { streamTurn } from './stream.js';

/** The runtime's methods that open a session. All but `open` also close it. */
export type SessionMethods = Pick<Runtime, 'open' | 'run' | 'stream' | 'compact' | 'resume'>;

export function sessionMethods(open: (options: SessionOptions) => Promise<LiveSession>): SessionMethods {
  async function withSession(options: SessionOptions, use: (session: LiveSession) => Promise<TurnOutcome>) {
    const session = await open(options);
    try {
      return await use(session);
    } finally {
      await session.close();
    }
  }

  async function run(prompt: string, { attach = [], commands, ...options }: SessionOptions & Prompting = {}) {
    // The input is checked first, so that a wrong one leaves no session behind.
    checkInput(prompt);
    const images = await fitAttachments(attach, options.signal);
    const ask = (session: LiveSession) => session.prompt(prompt, { signal: options.signal, commands }, images);
    return withSession({ ...options, onlyPrompted: true }, ask);
  }

  async function openForUser(options: SessionOptions = {}) {
    const session = await open(options);
    // Its id is about to be known, so the session must be there for others to find.
    await session.commit();
    return session;
  }

  const stream = (prompt: string, options = {}) => streamTurn((withListeners) => run(prompt, withListeners), options);

  function resume(id: string, options: SessionOptions = {}) {
    return withSession({ ...options, resume: id, onlyPrompted: false }, (session) => session.finish(options.signal));
  }

  function compact(id: string, { focus, ...options }: SessionOptions & { focus?: string } = {}) {
    const summarize = (session: LiveSession) => session.compact({ focus, signal: options.signal });
    return withSession({ ...options, resume: id, onlyPrompted: true }, summarize);
  }

  // The overloads say what only the options know: the type of `output`, and whether a turn can wait.
  return { open: openForUser, run, stream, resume, compact } as SessionMethods;
}
