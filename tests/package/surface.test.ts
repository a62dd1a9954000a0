import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILT_INS } from '../../src/config/composition/built-ins.js';
import { declarations } from '../support/declarations.js';
import { ROOT, rig, startNode } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { served } from '../support/web.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, it]) => it);

const entries = Object.entries(JSON.parse(read('package.json')).exports).flatMap(([path, { types }]) =>
  types ? [[join('verbatim-agent', path), types]] : [],
);

/** The types are written apart from the code, so what JavaScript sees is read too. */
async function values([name]) {
  const script = `for (const [key, it] of Object.entries(await import('${name}')))
    console.log(key + (Object.isFrozen(it) ? ': ' + Object.keys(it).sort().join(' ') : ''))`;
  const { stdout } = await startNode(['--input-type=module', '-e', script], { cwd: ROOT, env: {} }).done;
  return [name, ...matches(stdout, /^(.+)$/gm).map((line) => `  ${line}`)];
}

const commandNames = (help) => matches(help, /^ {2}(?!help)([a-z][a-z-]*)/gm).sort();

/** Reads the usage and the flags of a command, and of each command below it. */
async function commandTree(cli, words) {
  const { stdout } = await cli([...words, '--help']);
  const flags = matches(stdout, /^ {2}(?!-h,)(-\S+(?: \S+)*)/gm).sort();
  const found = [{ usage: stdout.match(/^Usage: (.*)/)[1].replaceAll(' [options]', ''), flags }];
  const [, list = ''] = stdout.split('\nCommands:');
  for (const name of commandNames(list.split('\n\n')[0])) found.push(...(await commandTree(cli, [...words, name])));
  return found;
}

async function commands({ cli }) {
  const found = [];
  for (const name of commandNames((await cli(['--help'])).stdout)) found.push(...(await commandTree(cli, [name])));
  const flagsOf = (name) => found.find(({ usage }) => usage.split(' ')[1] === name).flags;
  // The flags of a session, which many commands share, are written out only once.
  const ofAcp = flagsOf('acp');
  const shared = ofAcp.filter((flag) => flag !== '--login');
  return found.flatMap(({ usage, flags }) => {
    const hasAll = flags !== ofAcp && shared.every((flag) => flags.includes(flag));
    const own = hasAll ? ['those of acp, less --login', ...flags.filter((flag) => !shared.includes(flag))] : flags;
    return [usage, ...own.map((flag) => `  ${flag}`)];
  });
}

async function composition({ cli, cwd, home }) {
  // The row for Claude Code's hooks comes with the first of them, and not with a bundle.
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] };
  plant(home, { '.claude/settings.json': JSON.stringify({ hooks }) });
  async function report(patch, ...flags) {
    writeFileSync(join(cwd, 'patch.yaml'), patch);
    return (await cli(['config', '--patch', 'patch.yaml', '--json', ...flags])).json();
  }
  // An unknown name is answered with the known ones.
  const choices = async (...given) =>
    (await report(...given)).error.message
      .match(/Choose from: (.*)\./)[1]
      .split(', ')
      .sort();
  const presets = await choices('', '--preset', 'x');
  const bundles = (await choices('bundles: [x]')).filter((name) => !presets.includes(name));
  const ids = new Set();
  for (const preset of presets)
    for (const id of Object.keys((await report(`bundles: [${bundles}]`, '--preset', preset)).config.plugins))
      ids.add(id);
  const rows = [...ids].sort();
  expect(rows, 'every built-in row is in some bundle').toEqual([...BUILT_INS.keys()].sort());
  return Object.entries({ presets, bundles, profiles: await choices('', '--profile', 'x'), rows }).flatMap(
    ([kind, names]) => [kind, ...names.map((name) => `  ${name}`)],
  );
}

async function routes(it) {
  await it.run('Go.');
  const server = await served(it);
  const paths = matches(read('docs/web.md').split('## For scripts')[1], /^\| `(\w[^`]*\?[^`]*)`/gm);
  return Promise.all(
    paths.map(async (path) => {
      const response = await server.api(`/${path.replace('<session>', 'last').replace(/\?.*/, '')}`);
      await response.body.cancel();
      return `GET /api/${path}: ${response.status} ${response.headers.get('content-type')}`;
    }),
  );
}

function python() {
  const source = (name) => read(`python/src/verbatim_agent/${name}.py`);
  // An overloaded method is defined several times.
  const methods = (...names) =>
    [...new Set(matches(names.map(source).join('\n'), /^ {4}def ([a-z]\w*)/gm))].sort().join(' ');
  return [
    `__all__: ${matches(source('__init__').split('__all__')[1], /"(\w+)"/g).join(' ')}`,
    `Verbatim: ${methods('_client', '_running')}`,
    `Session: ${methods('_session')}`,
    `Turn: ${methods('_turn')}`,
  ];
}

test('the public surface is the one in docs/surface.txt, which is changed only on purpose', async () => {
  const it = await rig();
  const sections = {
    Commands: await commands(it),
    'Names in a config, whose keys are those of Config below': await composition(it),
    'Web routes': await routes(it),
    Python: python(),
    Values: (await Promise.all(entries.map(values))).flat(),
    ...declarations(Object.fromEntries(entries)),
  };
  const text = Object.entries(sections).map(([title, lines]) => `# ${title}\n\n${lines.join('\n')}\n`);
  // `npm run surface` rewrites the file. Read its diff: a line may come, and none may go.
  if (process.env.WRITE_SURFACE) writeFileSync(join(ROOT, 'docs/surface.txt'), text.join('\n'));
  expect(text.join('\n')).toBe(read('docs/surface.txt'));
});
