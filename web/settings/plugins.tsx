import { useSearchParams } from 'wouter';
import { isObject } from '../../src/events/json.js';
import type { PluginTree } from '../../src/frontends/preferences/plugin-tree.js';
import { Loaded } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { query } from '../data/api.js';
import { useResource } from '../data/use-resource.js';
import { PresetPicker, WorkspacePicker } from './pickers.js';
import { useChoices } from './use-choices.js';

/** A path in the config, with the layer that set it. */
type Source = PluginTree['sources'][number];

/** The path of a row is `plugins.<id>`. The paths of its values are longer. */
const ROW_DEPTH = 2;

/** The page that shows what a session would run with, as `verbatim config` does. */
export function Plugins() {
  const [params, setParams] = useSearchParams();
  const picked = Object.fromEntries(params);
  const choices = useChoices({ cwd: picked.cwd }).value;
  const resource = useResource<PluginTree>(`/plugins${query(picked)}`);
  useTitle('Plugins');

  return (
    <div className="page narrow">
      <h1>Plugins</h1>
      <p className="quiet">What a session would run with, by the layer that added each row and set each value.</p>
      {choices && (
        <div className="pickers">
          <WorkspacePicker
            recent={[]}
            value={picked.cwd ?? choices.cwd}
            onChange={(cwd) => setParams({ ...picked, cwd })}
          />
          <PresetPicker
            choices={choices}
            value={picked.preset ?? choices.preset}
            onChange={(preset) => setParams({ ...picked, preset })}
          />
        </div>
      )}
      <Loaded from={resource}>{(tree) => <Composition tree={tree} />}</Loaded>
    </div>
  );
}

function Composition({ tree }: { tree: PluginTree }) {
  const rows = tree.sources.filter(({ path }) => path[0] === 'plugins' && path.length === ROW_DEPTH);
  const layers = [...new Set(rows.map(({ layer }) => layer))];
  const defaults = tree.sources.filter(({ path }) => path[0] !== 'plugins');

  return (
    <>
      {tree.notices.map((text) => (
        <p key={text} className="note">
          {text}
        </p>
      ))}
      {layers.map((layer) => (
        <section key={layer}>
          <h2>{layer}</h2>
          <ul className="outline">
            {rows
              .filter((row) => row.layer === layer)
              .map(({ path: [, id = ''] }) => (
                <PluginRow key={id} tree={tree} id={id} />
              ))}
          </ul>
        </section>
      ))}
      {defaults.length > 0 && (
        <section>
          <h2>Defaults</h2>
          <ul className="outline">
            <Values tree={tree} sources={defaults} depth={0} />
          </ul>
        </section>
      )}
    </>
  );
}

function PluginRow({ tree, id }: { tree: PluginTree; id: string }) {
  const from = valueAt(tree.config, ['plugins', id, 'from']);
  const isDisabled = valueAt(tree.config, ['plugins', id, 'disabled']);
  const values = tree.sources.filter(({ path }) => path.length > ROW_DEPTH && path[1] === id);

  return (
    <li>
      <b className={isDisabled ? 'off' : ''}>{id}</b>{' '}
      <small>{[from, ...joinByKind(tree.adds[id] ?? [])].filter(Boolean).join(' · ')}</small>
      <ul>
        <Values tree={tree} sources={values} depth={ROW_DEPTH} />
      </ul>
    </li>
  );
}

/** Turns `tools: a` and `tools: b` into `tools: a, b`. */
function joinByKind(additions: string[]): string[] {
  const byKind = Map.groupBy(additions, (text) => text.slice(0, text.indexOf(' ') + 1));
  return [...byKind].map(([kind, texts]) => kind + texts.map((text) => text.slice(kind.length)).join(', '));
}

/** Lists values with the layer that set each. A name leaves out the first `depth` keys of its path. */
function Values({ tree, sources, depth }: { tree: PluginTree; sources: Source[]; depth: number }) {
  return sources.map(({ path, layer }) => (
    <li key={path.join()}>
      <code>
        {valueName(path.slice(depth))}: {JSON.stringify(valueAt(tree.config, path))}
      </code>{' '}
      <small>{layer}</small>
    </li>
  ));
}

/** Nearly all of a row's values are under `config`, so that key is left out. */
const valueName = (keys: string[]) => (keys[0] === 'config' ? keys.slice(1) : keys).join('.');

function valueAt(config: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) ? value[key] : undefined), config);
}
