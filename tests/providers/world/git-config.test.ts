import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isWithin } from '../../../src/platform/files/path-ancestry.js';
import { isHarmlessAddress } from '../../../src/providers/world/sandbox/git/addresses.js';
import { editSettings, parseSettings } from '../../../src/providers/world/sandbox/git/config-text.js';
import { git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** What git itself reads from a text, and what Verbatim does. */
function listByGit(text) {
  const folder = scratch();
  writeFileSync(join(folder, 'config'), text, 'latin1');
  const entries = git(folder, 'config', '--file', 'config', '--list', '-z').split('\0').slice(0, -1);
  return entries.map((entry) => (entry.includes('\n') ? entry : `${entry}\ntrue`)).sort();
}
const listByUs = (text) =>
  [...parseSettings(text)]
    .flatMap(([name, { values }]) => values.map((value) => Buffer.from(`${name}\n${value}`, 'latin1').toString()))
    .sort();

const AS_PEOPLE_SAVE = [
  '\xef\xbb\xbf[User]\r\n\tName = Voil\xc3\xa0  \r\n; a comment\r\n[core] bare\r\n',
  '[user]name="a # b" c;comment \\\n[alias]\nx = !one \\\n two \\"\\n\n[branch.Old]\nmerge=\n[a "q\\"\\\\ ]"]k=v',
  '[user]\nname = one\n[alias]\nst = status\n[user]\nname = two # [core]\n\n\n',
];

test.for(AS_PEOPLE_SAVE)('%j is read as git reads it, and an edit moves nothing else', (text) => {
  expect(listByUs(text)).toEqual(listByGit(text));

  const edited = editSettings(text, [{ section: 'user', variable: 'name', values: [' "x" ; \\'] }]);
  const others = listByGit(text).filter((entry) => !entry.startsWith('user.name'));
  expect(listByGit(edited)).toEqual([...others, 'user.name\n "x" ; \\'].sort());
  expect(edited.search(/\[(core|alias)/)).toBe(text.search(/\[(core|alias)/));
});

test.for(['[a', 'k = v', '[a]\nk = "v', '[a]\nk = \\x', '[a]\nk = v\0'])('%j is no config', (text) => {
  expect(parseSettings(text)).toBeUndefined();
});

test('a text whose last line would go on is not edited', () => {
  expect(
    editSettings('[core]\npager = less \\\n', [{ section: 'user', variable: 'name', values: ['x'] }]),
  ).toBeUndefined();
});

test('a remote is a plain address, or a folder that no command can write', () => {
  const outer = scratch({ 'work.git/a': '' });
  const root = join(outer, 'work.git');
  symlinkSync(root, join(outer, 'link'));
  symlinkSync('/usr', join(root, 'out'));
  symlinkSync('work.git/out', join(outer, 'through'));
  symlinkSync('work.git/later', join(outer, 'dangling'));
  symlinkSync('loop', join(outer, 'loop'));
  const isHarmless = (address) => isHarmlessAddress(address, { isWritable: (path) => isWithin(path, root) });

  const harmless = [
    'https://example.test/a/b%20c.git',
    'http://me:token@example.test:8080/a',
    'ssh://git@example.test:22/~me/a.git',
    'git@example.test:a/b.git',
    `${root}/../other.git`,
    `${root}/./../other/`,
    `file://${outer}/other.git`,
  ];
  const harmful = [
    'ext::sh -c x',
    'fd::3',
    'helper://x',
    '--upload-pack=x',
    'ssh://-oProxyCommand=x/a',
    'ssh://a`x`b/a',
    'git@example.test:-x',
    'https://example.test/%0ahost=other',
    'inner.git',
    './inner.git',
    '../other.git',
    `${outer}/work/`,
    `${root}/out/../../other.git`,
    `${outer}/through`,
    `${outer}/dangling`,
    `${outer}/loop`,
    `${outer}/link/inner.git`,
    `${outer}/other/../work.git/inner.git`,
    `file://${outer}/%77ork.git/inner.git`,
    '/proc/self/cwd/inner.git',
    '~/work/inner.git',
  ];
  expect([...harmless, ...harmful].filter(isHarmless)).toEqual(harmless);
});
