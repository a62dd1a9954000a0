import { callsOf } from '../../events/content.js';
import type { Event } from '../../events/vocabulary.js';

/** Folds a log into what its model has had to do with files. */
export class FileExposureReader {
  /** The files of instructions that were shown or reported, by absolute path. */
  readonly instructions = new Set<string>();
  /** What the user was told of those files, such as that one was skipped. */
  readonly warnings: string[] = [];
  readonly #calls: { seq: number; arguments: string }[] = [];
  /** Whether Verbatim ran the session with other programs' files in use. */
  usesOtherSetups: boolean | undefined;
  /** The host that the files are on, if that is not this machine. */
  ssh: string | undefined;
  lastRequestTime: string | undefined;

  visit(event: Event): void {
    switch (event.type) {
      case 'session/configured':
        this.usesOtherSetups = Boolean(event.data.settings.otherSetups);
        this.ssh = event.data.settings.ssh;
        break;
      case 'context/added':
        if (event.data.key.startsWith('/')) this.instructions.add(event.data.key);
        if (event.data.warning) this.warnings.push(event.data.warning);
        break;
      case 'assistant/message':
        for (const call of callsOf(event.data.content)) this.#calls.push({ seq: event.seq, arguments: call.arguments });
        break;
      case 'request/sent':
        this.lastRequestTime = event.time;
        break;
    }
  }

  /** The `seq` of the last reply with a call whose arguments hold this path, a command's included. */
  lastCallNaming(path: string): number | undefined {
    const isName = (word: string) => word === path || word.endsWith(`/${path}`);
    const names = (text: string) => text.includes(path) && (/\s/.test(path) || text.split(NOT_IN_PATH).some(isName));
    return this.#calls.findLast((call) => names(call.arguments))?.seq;
  }
}

/** What stands around a path in JSON or in a command. */
const NOT_IN_PATH = /\\[nt]|[\s"'\\;|&<>=]+/;
