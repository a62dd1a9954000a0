import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdownLines } from '../../src/frontends/tui/output/markdown.js';
import { renderLines } from '../../src/frontends/views/layout.js';
import { KEY, onPty } from '../support/pty.js';
import { delta, opening } from '../support/responses.js';
import { rig } from '../support/rig.js';

/** Shows a reply with each style written out, as in `<bold>text</>`. */
const withStyles = (markdown, from = undefined) =>
  renderLines(markdownLines(markdown, from), (style, text) => `<${style}>${text}</>`).trimEnd();

test.each([
  ['both kinds of heading', '# One\nTwo\n===', '<bold># One</>\n<bold>Two</>\n<bold>===</>'],
  ['strong text over a line break', '**a\nb** and __c__', '<bold>**a</>\n<bold>b**</> and <bold>__c__</>'],
  ['marks inside code', '``a ` **b**`` c', '<cyan>``a ` **b**``</> c'],
  ['escaped marks', '\\*\\*a\\*\\* 2 ** 3 ** 4', '\\*\\*a\\*\\* 2 ** 3 ** 4'],
  [
    'a fence in a longer fence',
    '````md\n```\n# a\n````\nb',
    '<dim>````md</>\n<cyan>```</>\n<cyan># a</>\n<dim>````</>\nb',
  ],
  [
    'code in a known language',
    '> ```py\n> if a > 1: # b\n> ```',
    '> <dim>```py</>\n> <cyan>if</> a > <yellow>1</>: <dim># b</>\n> <dim>```</>',
  ],
  ['an unclosed fence', 'a\n```js\n**b**', 'a\n<dim>```js</>\n<cyan>**b**</>'],
  ['a fence in a quote', '> ```\n> a\n> ```\nb', '> <dim>```</>\n> <cyan>a</>\n> <dim>```</>\nb'],
  [
    'nested lists',
    '3. a\n   - [x] `b`\n     - **c**\n7. d',
    '3. a\n   - [x] <cyan>`b`</>\n     - <bold>**c**</>\n7. d',
  ],
  ['tabs in code in a list', '- ```\n  a\tb\n  ```', '- <dim>```</>\n  <cyan>a\tb</>\n  <dim>```</>'],
  ['a table with a cell too many', '|a|b|\n|-|-|\n|`c\\|d`|e|f|', '|a|b|\n|-|-|\n|<cyan>`c\\|d`</>|e|f|'],
  [
    'raw HTML',
    '<div>\n**a**\n</div>\n\nb <i>`c`</i> <!-- d -->',
    '<div>\n**a**\n</div>\n\nb <i><cyan>`c`</></i> <!-- d -->',
  ],
  ['links', '[`a`](http://b "c") ![d][e]\n\n[e]: f', '[<cyan>`a`</>](http://b "c") ![d][e]\n\n[e]: f'],
  ['entities', '&#27;[2J **&#x9b;&#10;** &amp;', '&#27;[2J <bold>**&#x9b;&#10;**</> &amp;'],
  ['control characters', '`\x1b[2J`\r\na\rb', '<cyan>`\\u001b[2J`</>\na\\u000db'],
])('Markdown keeps its text and gets its styles: %s', (_name, markdown, expected) => {
  expect(withStyles(markdown)).toBe(expected);
});

test('the end of a reply is styled by what came before it', () => {
  expect(withStyles('```\nfirst\nsecond\nthird', 13)).toBe('<cyan>ond</>\n<cyan>third</>');
});

test('any reply is shown character for character, and no span holds a line break', () => {
  const marks = [
    '\n',
    '\n\n',
    ' ',
    '    ',
    '\t',
    '\r',
    '> ',
    '- ',
    '1. ',
    '# ',
    '`',
    '```',
    '**',
    '_',
    '|',
    '|-|',
    '\\',
  ];
  const words = ['a', 'b', '[a]', '(b)', '[a]: b', '<a>', '&#27;', '\x1b', '==='];
  const replies = fc.array(fc.constantFrom(...marks, ...words), { size: 'medium' }).map((parts) => parts.join(''));

  fc.assert(
    fc.property(replies, (reply) => {
      const lines = markdownLines(reply).map((spans) => spans.map((span) => span.text ?? span).join(''));
      expect(lines).toEqual(reply.trimEnd().split(/\r?\n/));
    }),
    { numRuns: 500 },
  );
});

const HOSTILE = {
  'too deep for the stack': `${'>'.repeat(20_000)} **end**`,
  'too slow to parse': `${'|a'.repeat(5000)}\n${'|-'.repeat(5000)}\n${'a\n'.repeat(14_000)}\n**end**`,
  'too long': `**start**${' '.repeat(1_000_000)}**end**`,
};

test.each(Object.keys(HOSTILE))('a reply that is %s is shown in full, without styles', (name) => {
  expect(withStyles(HOSTILE[name])).toBe(HOSTILE[name]);
  expect(withStyles('**next**')).toBe('<bold>**next**</>');
});

async function startUi(script) {
  const setup = await rig(script);
  const ui = onPty({ ...setup, env: { ...setup.env, FORCE_COLOR: '1' } }, setup.flags);
  await ui.ready();
  return ui;
}

/** The emulator's cell at the start of the last place where a text is shown. */
function cellAt(ui, text) {
  const lines = ui.text().split('\n');
  const row = lines.findLastIndex((line) => line.includes(text));
  return ui.terminal.buffer.active.getLine(row).getCell(lines[row].indexOf(text));
}

const CYAN = 6;

test('a reply has its styles while it streams and afterwards, and neither an entity nor a link is obeyed', async () => {
  const content = '**strong** &#27;]0;title&#7; [link](http://a/&#27;]8;;\x1b]8;;b\x07)\n```\nunclosed';
  const ui = await startUi([opening(delta({ content }))]);
  const styles = () => [Boolean(cellAt(ui, 'strong').isBold()), cellAt(ui, 'unclosed').getFgColor()];

  await ui.send('Go.', /unclosed\n. Writing/);
  expect(styles()).toEqual([true, CYAN]);

  ui.type(KEY.escape);
  await ui.shows(
    /&#27;\]0;title&#7; \[link\]\(http:\/\/a\/&#27;\]8;;\\u001b\]8;;b\\u0007\).*unclosed \[stopped\]\n+ {2}Stopped/s,
  );
  expect(styles()).toEqual([true, CYAN]);
  for (const sequence of ['\x1b]', '\x07']) expect(ui.raw()).not.toContain(sequence);
});

test.each(Object.keys(HOSTILE))('the UI takes keys while a reply streams that is %s', async (name) => {
  const ui = await startUi([opening(delta({ content: HOSTILE[name] }))]);
  await ui.send('Go.', /end\*\*\n. Writing/);
  ui.type(KEY.escape);
  await ui.shows(/Stopped\./);
  await ui.send('Again.', /Done\./);
});
