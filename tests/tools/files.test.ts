import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { callDiff } from '../../src/frontends/views/files/edits.js';
import { calling } from '../support/responses.js';
import { resultsIn, rig, useTools } from '../support/rig.js';

const error = (pattern) => expect.stringMatching(new RegExp(`^Error: .*${pattern}`, 's'));

describe('edit', () => {
  async function edited(content, old_text, new_text, more = {}) {
    const { results, cwd } = await useTools([['edit', { path: 'f', old_text, new_text, ...more }]], { f: content });
    expect(readdirSync(cwd)).toEqual(['f']);
    return { result: results[0], bytes: readFileSync(join(cwd, 'f')) };
  }

  test.each([
    ['a BOM and CRLF', '\ufeffa\r\nb\r\n', 'a\nb', 'a\nc', '\ufeffa\r\nc\r\n'],
    ['new lines in a CRLF file', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['mixed endings', 'a\nb\r\nc\nd\r\n', 'a\nb\nc', 'a\nB\nc', 'a\nB\r\nc\nd\r\n'],
    ['CRLF from the model in an LF file', 'a\nb\n', 'a\r\nb', 'a\r\nc', 'a\nc\n'],
    ['replacement patterns', 'price: X', 'X', "$& $1 $$ $'", "price: $& $1 $$ $'"],
    ['characters that share half a pair', '😀 😁', '😁', '😂', '😀 😂'],
  ])('%s', async (_what, before, oldText, newText, after) => {
    expect((await edited(before, oldText, newText)).bytes).toEqual(Buffer.from(after));
  });

  test.each([
    ['Latin-1', Buffer.from('a caf\xe9', 'latin1'), 'a ', 'not UTF-8'],
    ['UTF-16', Buffer.from('\ufeffa', 'utf16le'), 'a', 'not UTF-8'],
    ['no match', 'abc', 'a.c', 'not in the file'],
    ['two matches', 'x\ny\nx\n', 'x', 'matches 2 places \\(lines 1, 3\\)'],
    ['overlapping matches', 'aaa', 'aa', 'matches 2 places'],
  ])('%s is refused, and the file stays', async (_what, before, oldText, reason) => {
    expect(await edited(before, oldText, 'new')).toEqual({ result: error(reason), bytes: Buffer.from(before) });
  });

  test.each([
    ['a no-break space', 'a\u00a0b = 1\n', 'a b = 1', 'a b = 2', 'a\u00a0b = 2\n'],
    ['curly quotes between two changes', 'x “it’s” y', 'x "it\'s" y', 'X "it\'s" Y', 'X “it’s” Y'],
    ['trailing blanks and CRLF', 'a \t\r\nb  \r\nc\r\n', 'a\nb\nc', 'a\nB\nnew\nc', 'a \t\r\nB  \r\nnew\r\nc\r\n'],
    ['a removed line with trailing blanks', 'a \nb  \nc \n', 'a\nb\nc', 'a\nc', 'a \nc \n'],
    ['trailing blanks that only the model has', 'a\nb\n', 'a  \nb', 'a  \nc', 'a\nc\n'],
    ['trailing blanks that the model removes', 'a   \nb\n', 'a \nb', 'a\nb', 'a\nb\n'],
    ['a BOM before the match', '\ufeffa\u00a0b', 'a b', 'c b', '\ufeffc\u00a0b'],
    ['a character of no width', 'one\u200b two', 'one two', 'one three', 'one\u200b three'],
    ['a separate accent', 'cafe\u0301 – open', 'café - open', 'café - shut', 'cafe\u0301 – shut'],
    ['an exact match beside a lookalike', 'a\u00a0b\na b\n', 'a b', 'c', 'a\u00a0b\nc\n'],
  ])('invisible differences: %s', async (_what, before, oldText, newText, after) => {
    expect((await edited(before, oldText, newText)).bytes.toString()).toBe(after);
  });

  test('two matches that both differ invisibly are refused, even with replace_all', async () => {
    const before = 'a\u00a0b\na\u2009b\n';
    expect(await edited(before, 'a b', 'c', { replace_all: true })).toEqual({
      result: error('2 places \\(lines 1, 2\\), but none exactly'),
      bytes: Buffer.from(before),
    });
  });

  test('with no match, the error shows the nearest lines, unless a rule denies reading the file', async () => {
    const f = 'import x;\n\nfunction total(items) {\n\treturn sum(items);\n}\n\nfunction other() {}\n';
    const call = ['edit', { path: 'f', old_text: 'function total(item) {\n  return sum(item);', new_text: '' }];
    const { results } = await useTools([call], { f });
    expect(results[0]).toMatch(/not in the file.*:\n3\tfunction total\(items\) \{\n4\t\treturn sum\(items\);$/);

    const denied = await useTools([call], { f }, { session: { deny: ['read(f)'] } });
    expect(denied.results).toEqual([expect.not.stringContaining('items')]);
  });

  test('several changes are made in order, or none is', async () => {
    const change = (old_text, new_text) => ({ old_text, new_text });
    const inputs = [
      { edits: [change('a', 'A'), change('missing', 'x')] },
      { ...change('a', 'x'), edits: [change('x\nb', 'x\ny')] },
      { ...change('', ''), edits: [change('c', 'z')] },
      { edits: [] },
      { old_text: 'z' },
      { edits: [change('', 'x')] },
    ];
    const { results, cwd } = await useTools(
      inputs.map((input) => ['edit', { path: 'f', ...input }]),
      { f: 'a\r\nb\r\nc\r\n' },
    );
    expect(results).toEqual([
      error('Change 2 of 2 failed, so none was made: old_text is not in the file'),
      'Edited f in 2 places.',
      'Edited f at line 3.',
      error('old_text: give the text to replace, or give edits'),
      error('new_text: give the new text'),
      error('old_text: give the text to replace'),
    ]);
    expect(readFileSync(join(cwd, 'f'), 'utf8')).toBe('x\r\ny\r\nz\r\n');
  });

  test('one of several changes can replace all, while the others must still be unique', async () => {
    const rename = { old_text: 'a', new_text: 'x', replace_all: true };
    const calls = ['b', 'c'].map((old_text) => ['edit', { path: 'f', edits: [rename, { old_text, new_text: 'y' }] }]);
    const { results, cwd } = await useTools(calls, { f: 'a a b b c' });
    expect(results).toEqual([error('Change 2 of 2 failed.*matches 2 places'), 'Edited f in 3 places.']);
    expect(readFileSync(join(cwd, 'f'), 'utf8')).toBe('x x b b y');
  });

  test('the UIs show each of several changes', () => {
    const edits = [{ old_text: 'a', new_text: 'b' }, null, { old_text: 'c', new_text: '' }];
    const call = { id: '1', name: 'edit', arguments: JSON.stringify({ path: 'f', edits }) };
    expect(callDiff(call)).toEqual(['-a', '+b', ' ⋮', '-c']);
  });

  test('replace_all gives each new line the ending of its own', async () => {
    const { bytes } = await edited('a,b,c\r\nd,e\nf,g', ',', '\n', { replace_all: true });
    expect(bytes.toString()).toBe('a\r\nb\r\nc\r\nd\ne\nf\ng');
  });

  test('replace_all replaces every match', async () => {
    expect((await edited('x\r\ny\r\nx', 'x', 'z', { replace_all: true })).bytes.toString()).toBe('z\r\ny\r\nz');
  });

  test('it replaces the file behind a link in one step, and keeps its mode', async () => {
    let inode;
    function prepare(cwd) {
      chmodSync(join(cwd, 'run.sh'), 0o751);
      symlinkSync('run.sh', join(cwd, 'link'));
      inode = statSync(join(cwd, 'run.sh')).ino;
    }
    const { cwd } = await useTools(
      [['edit', { path: 'link', old_text: 'a', new_text: 'b' }]],
      { 'run.sh': 'a' },
      { prepare },
    );
    const stats = statSync(join(cwd, 'run.sh'));
    expect(readFileSync(join(cwd, 'run.sh'), 'utf8')).toBe('b');
    expect([stats.mode & 0o777, stats.ino === inode, lstatSync(join(cwd, 'link')).isSymbolicLink()]).toEqual([
      0o751,
      false,
      true,
    ]);
  });
});

test('write makes folders, writes exactly, and refuses what is not a file', async () => {
  const content = '\ufeffa\r\n漢';
  const { results, cwd } = await useTools(
    ['x/y/z.txt', 'x', 'x/y/z.txt/below'].map((path) => ['write', { path, content }]),
  );
  expect(results).toEqual(['Wrote 9 bytes to x/y/z.txt.', error('is a directory'), error('not a directory')]);
  expect(readFileSync(join(cwd, 'x/y/z.txt'), 'utf8')).toBe(content);
});

describe('read', () => {
  test('its pages join up to the whole file', async () => {
    const lines = Array.from({ length: 2500 }, (_, n) => `${n + 1}\n`);
    const reads = [{}, { offset: 2001 }, { offset: 7, limit: 2 }, { offset: 2501 }];
    const { results } = await useTools(
      reads.map((page) => ['read', { path: 'f', ...page }]),
      { f: lines.join('') },
    );
    expect(results).toEqual([
      `${lines.slice(0, 2000).join('')}\n[Lines 1 to 2000 of 2500. For more, read with offset=2001.]`,
      `${lines.slice(2000).join('')}\n[Lines 2001 to 2500 of 2500.]`,
      '7\n8\n\n[Lines 7 to 8 of 2500. For more, read with offset=9.]',
      error('only 2500 lines'),
    ]);
  });

  test('a call that names a part is told the lines, even if that part is all of the file', async () => {
    const reads = [{}, { limit: 2 }, { column: 2 }].map((part) => ['read', { path: 'f', ...part }]);
    const { results } = await useTools(reads, { f: 'ab\ncd\n' });
    expect(results).toEqual(['ab\ncd\n', 'ab\ncd\n\n[Lines 1 to 2 of 2.]', 'b\ncd\n\n[Lines 1 to 2 of 2.]']);
  });

  test('it does not read a huge file to its end to count the lines', async () => {
    const { results } = await useTools([['read', { path: 'f', limit: 1 }]], {
      f: `${'x'.repeat(99)}\n`.repeat(90_000),
    });
    expect(results[0]).toMatch(/\[Lines 1 to 1 of at least 4\d{4}\. For more, read with offset=2\.\]$/);
  });

  test('a page of long lines ends at a line, with nothing cut from its middle', async () => {
    const { results } = await useTools([['read', { path: 'f' }]], { f: `${'é'.repeat(500)}\n`.repeat(100) });
    expect(results[0]).toMatch(/^(é{500}\n){32}\n\[Lines 1 to 32 of 100\./);
  });

  test('a line that is longer than a page can be read to its end', async () => {
    const line = '😀é'.repeat(12_000);
    const it = await rig(
      ({ messages }, index) => {
        const [, column] = messages.at(-1).content.match(/column=(\d+)/) ?? [];
        return index === 0 || column ? calling('read', { path: 'f', column: Number(column ?? 1) }) : {};
      },
      { f: line },
    );
    await it.run('Go.');
    const pages = resultsIn(it.messages());
    expect([pages.length, pages.join('').replace(/\n\[Lines? 1 .*?\]/g, '')]).toEqual([3, line]);
  });

  test('it reads a Windows file like a clean one, and says why it cannot read something', async () => {
    const files = { windows: '\ufeffa\r\nb\r\n', empty: '', zeros: Buffer.alloc(100), 'folder/f': '' };
    const paths = ['windows', 'empty', 'zeros', 'folder', 'missing', 'pipe', '/dev/zero'];
    const prepare = (cwd) => execFileSync('mkfifo', ['pipe'], { cwd });
    expect(
      (
        await useTools(
          paths.map((path) => ['read', { path }]),
          files,
          { prepare },
        )
      ).results,
    ).toEqual([
      'a\nb\n',
      '(empty file)',
      ...['binary', 'is a directory', 'no such file', 'not a regular file', 'not a regular file'].map(error),
    ]);
  });
});
