import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DECLARED_SETTINGS } from '../../src/events/settings.js';
import { ROOT, rig } from '../support/rig.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const python = (...modules) => modules.map((name) => read(`python/src/verbatim_agent/${name}.py`)).join('\n');
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

/** Gives the library's names that Python's source lacks. A keyword such as `import` has a `_` after it there. */
function missingFrom(source, pattern, names) {
  const inPython = matches(source, pattern).map((name) => name.replace(/_(.?)/g, (_, next) => next.toUpperCase()));
  expect(names.length).toBeGreaterThan(5);
  return names.filter((name) => !inPython.includes(name)).sort();
}

const METHOD = /^ {4}def ([a-z]\w*)/gm;
const OPTION = /^ {4}([a-z]\w*): /gm;

test('Python has every method of the runtime', async () => {
  const runtime = await (await rig()).boot();
  expect(missingFrom(python('_client', '_running'), METHOD, Object.keys(runtime))).toEqual([
    // Python calls it `close`.
    'dispose',
    // These are internal to the front ends.
    'pictures',
    'prompts',
    'rewind',
  ]);
});

test('Python has every method of an open session', () => {
  const methods = matches(read('src/session/session.ts'), /^ {2}(\w+)\(/gm);
  expect(missingFrom(python('_session'), METHOD, methods)).toEqual([]);
});

test('Python has every option of a session', () => {
  const settings = DECLARED_SETTINGS.map(([name]) => name);
  const others = matches(read('src/session/options.ts'), /^ {2}(\w+): true,$/gm);
  const missing = missingFrom(python('_declared', '_options'), OPTION, [...settings, ...others]);

  const internal = ['baseUrlVariable', 'copyOf', 'nesting', 'projectFolder', 'worldForTools'];
  // `output` is a parameter of its own, a plugin comes from the config, and `cancel` takes the place of a signal.
  const givenOtherwise = ['output', 'plugins', 'signal'];
  expect(others).toContain('onApproval');
  expect(missing).toEqual([...internal, ...givenOtherwise].sort());
});
