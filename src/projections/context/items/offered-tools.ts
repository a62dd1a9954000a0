import type { Plan } from '../../../codecs/codec.js';
import { splitStoredBody } from '../../../codecs/stored/body-parts.js';
import { weighText } from '../../../codecs/weights.js';
import type { Event, Header, Source } from '../../../events/vocabulary.js';
import { StoredBodyReader } from '../../questions/stored-body.js';
import { withoutServer } from './source-key.js';

/** A tool whose schema a request shows. */
export interface OfferedTool {
  name: string;
  source: Source;
  /** The JSON of the tool's definition. */
  text: string;
  weight: number;
}

/**
 * Says which tools a request offers. A header of the first release's tap, which has no `endpoint`, may lack some, hold
 * a group of them as one, or hold some that the server keeps from the model. There the body is asked. To build a body
 * takes all the bodies before it, so that is put off until the tools change.
 */
export class OfferedTools {
  readonly #bodies = new StoredBodyReader();
  #unreadEvents: Event[] = [];
  #needsBodies = false;
  #latest: { header: Header; key: string; tools: OfferedTool[] } | undefined;
  /** A call of a tool in a group may be logged without the group's name. */
  readonly #fullNames = new Map<string, Set<string>>();

  visit(event: Event): void {
    if (event.type === 'session/created') this.#needsBodies = event.data.foreign?.tool === 'tap';
    if (event.type === 'request/header' && event.data.endpoint) this.#needsBodies = false;
    if (this.#needsBodies) this.#unreadEvents.push(event);
  }

  /** The tools of the request that was visited last. */
  of({ header }: Plan): OfferedTool[] {
    if (this.#latest?.header === header.data) return this.#latest.tools;

    const key = JSON.stringify(header.data.tools);
    const tools = key === this.#latest?.key ? this.#latest.tools : this.#read(header);
    this.#latest = { header: header.data, key, tools };
    return tools;
  }

  /** The tools that a call of this name may be for. There is at least one. */
  namesFor(calledName: string): string[] {
    return [...(this.#fullNames.get(calledName) ?? [calledName])];
  }

  #read(header: Plan['header']): OfferedTool[] {
    if (!this.#needsBodies) return header.data.tools.map(fromHeader);

    for (const event of this.#unreadEvents) this.#bodies.visit(event);
    this.#unreadEvents = [];

    const schemas = splitStoredBody(this.#bodies.body, { header, entries: [] }).filter(({ kind }) => kind === 'tool');
    for (const { tool = '' } of schemas) {
      const name = withoutServer(tool);
      this.#fullNames.set(name, (this.#fullNames.get(name) ?? new Set<string>()).add(tool));
    }
    return schemas
      .filter(({ tokens }) => tokens > 0)
      .map(({ tool = '', source, text, tokens }) => ({ name: tool, source, text, weight: tokens }));
  }
}

function fromHeader({ source, ...tool }: Header['tools'][number]): OfferedTool {
  const text = JSON.stringify(tool);
  return { name: tool.name, source, text, weight: weighText(text) };
}
