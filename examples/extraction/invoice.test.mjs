import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runRecorded } from 'verbatim-agent/testing';
import { emails, extractor } from './invoice.mjs';

test('an amount in dollars becomes cents, and a written date an ISO one', async () => {
  const file = new URL('leaf.jsonl', import.meta.url);
  // The session's model was scripted. With a real one, leave `record` out and name the model.
  const { output } = await runRecorded(file, emails.leaf, { ...extractor, record: 'never' });

  assert.deepEqual(output, { supplier: 'Leaf & Co', cents: 41250, due: '2027-01-15' });
});
