import type { Node } from 'jsonc-parser';
import type { Plan } from '../../codecs/codec.js';
import type { RequestPart } from '../../codecs/request-parts.js';
import type { StepSetup } from '../../core/turn/step-setup.js';
import { VerbatimError } from '../../events/errors.js';
import type { JsonObject } from '../../events/fields.js';
import { parseObject } from '../../events/json.js';
import { type Edit, type Header, qualifiedModel } from '../../events/vocabulary.js';
import type { Protocol } from '../../foreign/tap/exchange.js';
import { parseRequest } from '../../foreign/tap/request.js';
import { sha256 } from '../../platform/hash.js';
import type { LogSource } from '../../seams/store.js';
import type { ModelChoice, ModelChooser } from '../model-choice.js';
import type { OriginalRequest } from '../original.js';
import { rebuiltSubject } from '../rebuilt-subject.js';
import type { ProbeBody, Subject } from '../subject.js';
import { BodyDraft } from './body-draft.js';
import { pathBelow, readEndpoint } from './destination.js';
import { editBody } from './edit-body.js';
import { checkHasNoEffects, listServerTools, removeServerTools } from './no-effects.js';
import { addressToModel } from './other-model.js';
import { rewriteJson } from './rewrite-json.js';
import { layOutStoredBody, type StoredLayout } from './stored-parts.js';
import { tidyBody } from './tidy-body.js';

const TAPPED_PROTOCOLS: Protocol[] = ['chat', 'messages', 'responses'];

/**
 * A request that the tap recorded. Its probes are the stored body with some changes. Only a provider that speaks
 * another protocol gets a body that is built from the events.
 */
export class StoredSubject implements Subject {
  readonly parts: RequestPart[];
  readonly serverTools: string[];
  readonly #json: string;
  readonly #body: JsonObject;
  readonly #protocol: Protocol;
  readonly #header: Header;
  readonly #layout: StoredLayout;
  readonly #rebuilt: Subject;
  #tree: Node | undefined;
  /** Whether the probes go to the server that got the original request. */
  #isSameServer = false;

  constructor(store: LogSource, original: OriginalRequest, json: string) {
    const { plan, sent } = original;
    const body = sha256(json) === sent.data.sha256 ? parseObject(json) : undefined;
    const protocol = TAPPED_PROTOCOLS.find((name) => plan.codec.id === `tapped-${name}`);
    if (!body || !protocol) {
      throw new VerbatimError('unavailable', `The stored body of request ${sent.data.n} is damaged.`);
    }

    this.#json = json;
    this.#body = body;
    this.#protocol = protocol;
    this.#header = plan.header.data;
    this.#layout = layOutStoredBody(json, plan);
    this.#rebuilt = rebuiltSubject(store, original);
    this.parts = this.#layout.parts.map(({ part }) => part);
    this.serverTools = listServerTools(body);
  }

  setUp(chooser: ModelChooser, choice: ModelChoice): StepSetup {
    const logged = this.#header.route;
    const setup = chooser.setUp({ ...choice, model: choice.model ?? qualifiedModel(logged) });
    const { provider, header } = setup;
    const { route } = header;

    const endpoint = readEndpoint(this.#header, this.#protocol, this.#body);
    const path = pathBelow(route.baseUrl, logged.baseUrl, endpoint);
    this.#isSameServer = path !== undefined;
    // This refuses to go elsewhere unless the user has named an address or a model.
    if (!this.#isSameServer) chooser.setUp(choice);

    const takesProtocol = this.#isSameServer || provider.name === logged.provider || header.codec.id === this.#protocol;
    const sender = takesProtocol && provider.forForeignBody?.({ ...endpoint, protocol: this.#protocol, path });
    if (!sender) return { ...setup, header: this.#rebuiltHeader(header) };

    checkHasNoEffects(this.#body);
    return { ...setup, provider: { ...provider, ...sender }, header: { ...this.#header, route } };
  }

  async encode(plan: Plan, edits: Edit[]): Promise<ProbeBody> {
    if (!plan.codec.isSketch) return this.#rebuilt.encode(plan, edits);

    const { model } = plan.header.data.route;
    const isSameModel = model === this.#header.route.model;
    // The tools come before all of Claude's reasoning, so to leave one out voids every signature.
    const losesTools = this.#protocol === 'messages' && this.serverTools.length > 0;
    const keepsSignatures = isSameModel && this.#isSameServer && !losesTools && plan.withheld.reasoning === 0;
    const stored = rewriteJson(this.#json, await this.#parseTree(), (body) => {
      const draft = new BodyDraft(body, this.#protocol);
      editBody(draft, this.#layout, edits, keepsSignatures);
      removeServerTools(draft);
      tidyBody(draft);
      if (!isSameModel) addressToModel(draft, model);
    });

    const texts = stored.map((segment) => (typeof segment === 'string' ? segment : this.#json.slice(...segment)));
    const bytes = Buffer.from(texts.join(''));
    return { body: { chunks: [bytes], bytes: bytes.length, sha256: sha256(bytes) }, stored };
  }

  /** Only a tool that has a JSON Schema can be offered in another protocol. */
  #rebuiltHeader({ route, codec, options }: Header): Header {
    const { tools } = parseRequest(this.#protocol, this.#body);
    const withSchemas = tools.filter(({ parameters }) => parameters.type === 'object');
    return { route, codec, options, system: this.#header.system, tools: withSchemas };
  }

  async #parseTree(): Promise<Node> {
    const { parseTree } = await import('jsonc-parser');
    this.#tree ??= parseTree(this.#json);
    if (!this.#tree) throw new VerbatimError('invariant', 'The stored body has no syntax tree.');
    return this.#tree;
  }
}
