import type { Secrets } from '../../platform/secrets.js';

/** A piece of what a running command has written. It is not logged, and the call's result takes its place. */
export interface LiveOutput {
  session: string;
  /** The id of the call, or of the user's own command. */
  call: string;
  text: string;
}

interface Watched {
  secrets: Secrets;
  onOutput?(output: LiveOutput): void;
}

/** Makes the function that passes a command's bytes on as masked text. There is none if nobody listens. */
export function streamOutput(
  { secrets, onOutput }: Watched,
  session: string,
  call: string,
): ((chunk: Uint8Array) => void) | undefined {
  if (!onOutput) return undefined;

  const decoder = new TextDecoder();
  // A key may come in two chunks, so what could be its start waits for the next one.
  let heldBack = '';
  return (chunk) => {
    const text = heldBack + decoder.decode(chunk, { stream: true });
    const cut = secrets.safeCut(text);
    heldBack = text.slice(cut);
    try {
      if (cut > 0) onOutput({ session, call, text: secrets.mask(text.slice(0, cut)) });
    } catch {
      // A listener's fault must not end the command.
    }
  };
}
