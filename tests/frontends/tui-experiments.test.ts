import { expect, test } from 'vitest';
import { KEY, onPty } from '../support/pty.js';
import { rig } from '../support/rig.js';

test('/whatif and /bisect show the estimate, send only after a yes, and stop at Esc', async () => {
  let held;
  const script = async ({ messages }, index) => {
    if (index === 0) return { calls: [{ name: 'read', arguments: { path: 'NOTES.md' } }] };
    await held;
    return { text: messages.some(({ content }) => content?.includes('Use force.')) ? 'I force it.' : 'I ask first.' };
  };
  const it = await rig(script, { 'NOTES.md': 'Test it.\nUse force.\n' });
  const ui = onPty(it, it.flags);
  await ui.ready();
  async function answer(question, keys) {
    await expect.poll(ui.screen).toMatch(question);
    ui.type(keys + KEY.enter);
  }

  await ui.send('Publish.', /I force it\./);
  await ui.send('/whatif 2 tool:bash', /3 requests to compatible\/scripted/);
  await answer(/Send them\?/, '');
  await ui.shows(/Nothing was sent\./);
  expect(it.model.received).toHaveLength(2);

  ui.type(`/whatif last${KEY.enter}`);
  await answer(/Leave out which part\?[\s\S]*result of read NOTES\.md/, '');
  await answer(/Send them\?/, 'yes');
  await ui.shows(/Original\s+I force it\.\s+── 3 of 3\s+I ask first\./);

  let release;
  held = new Promise((resolve) => {
    release = resolve;
  });
  ui.type(`/bisect 2 force it${KEY.enter}`);
  await answer(/Send them\?/, 'yes');
  await ui.shows(/Counting with nothing taken out/);
  ui.type(KEY.escape);
  await ui.shows(/The same command goes on from here\./);
  release();

  ui.type(`/bisect 2 force it${KEY.enter}`);
  await answer(/Send them\?/, 'yes');
  await ui.shows(/4 of 4 with result of read NOTES\.md, line 2; 0 of 4 without\s+│ Use force\./);
});
