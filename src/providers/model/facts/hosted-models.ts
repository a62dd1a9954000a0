import type { Price } from '../../../events/price.js';
import { totalInputTokens } from '../../../events/usage.js';
import type { Route, Tokens } from '../../../events/vocabulary.js';
import type { Environment } from '../../../platform/files/home.js';
import type { ListedModel, ModelAccess, ModelDescription, ServerAccess } from '../../../seams/model.js';
import type { Send } from '../access/send.js';
import type { Vendor } from '../vendor.js';
import { VENDORS } from '../vendors.js';
import { hasModelList } from './ask-for-list.js';
import { type ModelEntry, mergeEntries, priceAt, priceRisesAt } from './entry.js';
import { KeptList } from './kept-list.js';
import { PriceList } from './price-list.js';

/** What it takes to find out about a vendor's models. */
export interface FactSources {
  name: string;
  vendor: Vendor;
  send: Send;
  env: Environment;
  keepsFiles: boolean;
}

/** A cloud lists its models at another service, with other rights. So the price list says which ones it may offer. */
const CLOUD_MODELS = new Map([
  ['bedrock', { vendorId: 'aws', pattern: /^global\.anthropic\./ }],
  ['vertex', { vendorId: 'google', pattern: /^gemini-/ }],
  ['vertex-anthropic', { vendorId: 'anthropic', pattern: /^claude-[a-z]+-\d/ }],
]);

/** What is known of the models of a vendor, a cloud or a gateway. The server's own list comes before the price list. */
export class HostedModels {
  readonly #sources: FactSources;
  readonly #priceList: PriceList;
  readonly #listsByUrl = new Map<string, KeptList>();

  constructor(sources: FactSources) {
    this.#sources = sources;
    this.#priceList = new PriceList(sources.env);
  }

  /** Only a model whose window is unknown makes a turn wait for the server's list. */
  async describe(access: ModelAccess, configuredWindow: number | undefined): Promise<ModelDescription> {
    // The user's window is what the history is compacted to fit, whatever that costs.
    if (configuredWindow !== undefined) return { contextWindow: configuredWindow };

    const { route } = access;
    let entry = await this.#find(route);
    if (this.#asksInTurns) {
      const list = this.#listAt(route.baseUrl);
      if (!entry.contextWindow) {
        await list.fetchBriefly(access);
        entry = await this.#find(route);
      } else if (list.find(route.model)) {
        list.renewIfOld(access.key);
      }
    }
    return { contextWindow: entry.contextWindow, priceRisesAt: priceRisesAt(entry) };
  }

  async price(route: Route, tokens: Tokens, time: Date): Promise<Price | undefined> {
    return priceAt(await this.#find(route, time), totalInputTokens(tokens));
  }

  async list({ baseUrl, ...access }: ServerAccess & { baseUrl: string }): Promise<ListedModel[]> {
    const ids = this.#hasList ? await this.#listedIds(baseUrl, access) : await this.#cloudIds();
    const describe = async (id: string): Promise<ListedModel> => {
      const entry = await this.#find({ model: id, baseUrl });
      return { id, contextWindow: entry.contextWindow, price: entry.price, priceRisesAt: priceRisesAt(entry) };
    };
    return Promise.all(ids.map(describe));
  }

  get #hasList(): boolean {
    const { cloud, protocol } = this.#sources.vendor;
    return !cloud && hasModelList(protocol);
  }

  /** `compatible` stands for any server at all, which is sent nothing but what the user asks for. */
  get #asksInTurns(): boolean {
    return this.#hasList && this.#sources.name !== 'compatible';
  }

  async #find(route: Omit<Route, 'provider'>, time?: Date): Promise<ModelEntry> {
    const listed = this.#listAt(route.baseUrl).find(route.model);
    if (listed?.contextWindow && listed.price) return listed;
    return mergeEntries(listed, await this.#priceList.find(this.#sources.vendor.priceListId, route, time));
  }

  async #listedIds(baseUrl: string, access: ServerAccess): Promise<string[]> {
    const models = await this.#listAt(baseUrl).fetch(access);
    return models.map(({ id }) => id);
  }

  async #cloudIds(): Promise<string[]> {
    const offer = CLOUD_MODELS.get(this.#sources.name);
    if (!offer) return [];
    const ids = await this.#priceList.ids(offer.vendorId);
    return ids.filter((id) => offer.pattern.test(id));
  }

  #listAt(baseUrl: string): KeptList {
    const known = this.#listsByUrl.get(baseUrl);
    if (known) return known;

    const { name, vendor, send } = this.#sources;
    const server = { send, protocol: vendor.protocol, baseUrl, mayBeGateway: baseUrl !== VENDORS[name]?.baseUrl };
    const list = new KeptList(name, server, this.#sources);
    this.#listsByUrl.set(baseUrl, list);
    return list;
  }
}
