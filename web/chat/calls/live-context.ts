import { createContext } from 'react';
import type { LiveState } from '../../../src/frontends/views/chat/live.js';

/** What an unfinished call needs to know. Only such calls read it, so that the finished ones never render again. */
export interface Live extends Pick<LiveState, 'outputs' | 'work'> {
  /** Whether some process is at work on the session. If none is, what has not finished was cut off. */
  isAlive: boolean;
}

export const LiveContext = createContext<Live>({ isAlive: false });
