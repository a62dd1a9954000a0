import fc from 'fast-check';
import { expect, test } from 'vitest';
import { highlightCode } from '../../src/frontends/views/highlight.js';
import { PathSearch } from '../../src/frontends/views/prompt/path-search.js';

test('code is highlighted by the word of its fence or the name of its file, across lines', () => {
  const code = '/* a\nb */ const n = "<b>";';
  for (const language of ['ts', 'TypeScript', 'src/a.b/main.ts']) {
    const [first, second] = highlightCode(code, language);
    expect(first).toEqual([{ text: '/* a', style: 'dim' }]);
    expect(second).toContainEqual({ text: 'const', style: 'cyan' });
    expect(second).toContainEqual({ text: '"<b>"', style: 'green' });
  }
  for (const language of ['', 'unknown', 'constructor']) {
    expect(highlightCode('const n', language)).toEqual([[{ text: 'const n' }]]);
  }
});

test('highlighting changes no character', () => {
  const code = fc.array(fc.oneof(fc.string(), fc.constantFrom('\n', '\r\n', '"', '/*', '<a ', 'if ', '#')));
  fc.assert(
    fc.property(code, fc.constantFrom('ts', 'py', 'sh', 'html', 'yaml', 'rs'), (pieces, language) => {
      const lines = highlightCode(pieces.join(''), language).map((spans) => spans.map(({ text }) => text).join(''));
      expect(lines.join('\n')).toBe(pieces.join(''));
    }),
  );
});

test('paths are found by a few of their letters, a name that starts so first', () => {
  const search = new PathSearch(['routes/a.ts', 'server/Routes.ts', 'old-routes.ts', 'r/o/u/t/e.ts', 'cafe\u0301.md']);
  expect(search.find('route')).toEqual(['server/Routes.ts', 'old-routes.ts', 'routes/a.ts', 'r/o/u/t/e.ts']);
  expect(search.find('./srvrt')).toEqual(['server/Routes.ts']);
  expect(search.find('café')).toEqual(['cafe\u0301.md']);
  expect(search.find('', 1)).toEqual(['cafe\u0301.md']);
  expect(search.find('.*')).toEqual([]);
});
