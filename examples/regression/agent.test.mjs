import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runRecorded } from 'verbatim-agent/testing';

test('the agent reads the prices before it changes them', async () => {
  const file = new URL('session.jsonl', import.meta.url);
  const { calls } = await runRecorded(file, 'Raise the price of tea to 3 dollars. How much is left?', {
    cwd: new URL('.', import.meta.url),
    runTools: true,
    // The session's model was scripted. With a real one, leave this out and name the model.
    record: 'never',
  });
  assert.deepEqual(
    calls.slice(0, 2).map(({ name }) => name),
    ['read', 'edit'],
  );
});
