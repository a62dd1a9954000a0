import { expect, test } from 'vitest';
import { plainOutput, styleOutput } from '../../src/frontends/views/calls/terminal-output.js';

test('colours and emphasis become styles', () => {
  expect(styleOutput('\x1b[1;31mFAIL\x1b[22m a\r\n\x1b[92mb\x1b[38;5;1mc\x1b[0m\x1b[48;2;1;31;4md\n')).toEqual([
    [
      { text: 'FAIL', styles: ['bold', 'red'] },
      { text: ' a', styles: ['red'] },
    ],
    [
      { text: 'b', styles: ['green'] },
      { text: 'c', styles: [] },
      { text: 'd', styles: [] },
    ],
  ]);
});

test.each([
  ['a progress line', ' 10%\r 50%\r100%\ndone', '100%\ndone'],
  ['an erased line', 'downloading\r\x1b[Kok', 'ok'],
  ['a spinner', 'wait |\b/\b-', 'wait -'],
  ['lines that are drawn again', 'a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2K\x1b[Gb 2\n', 'a 2\nb 2'],
  ['a title and a link', '\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['a title that never ends', '\x1b]0;title\nerror', '\nerror'],
  ['screen and cursor commands', 'a\x1b[2J\x1b[?25l\x1b(B\x1bcb\x1b[99999999G\x1b[99999999Bc', 'abc'],
  ['half an escape', 'a\x1b[3', 'a'],
  ['other control characters', 'a\x9b\x00\u202e🙂', 'a\\u009b\\u0000\\u202e🙂'],
])('%s', (_name, written, shown) => {
  expect(plainOutput(written)).toBe(shown);
});
