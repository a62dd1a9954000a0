// Records session.jsonl with a scripted model. To record with a real one, use `verbatim run` and `verbatim export`.
//
//   node examples/regression/record.mjs [file]
import { runRecorded, startScriptedModel } from 'verbatim-agent/testing';

const replies = [
  { calls: [{ name: 'read', arguments: { path: 'prices.csv' } }] },
  {
    calls: [
      { name: 'edit', arguments: { path: 'prices.csv', old_text: 'tea,250', new_text: 'tea,300' } },
      { name: 'read', arguments: { path: 'stock.csv' } },
    ],
  },
  { text: 'Tea now costs 300 cents, and 12 packs are in stock.' },
];
const model = await startScriptedModel((_request, index) => replies[index]);
try {
  const file = process.argv[2] ?? new URL('session.jsonl', import.meta.url);
  await runRecorded(file, 'Raise the price of tea to 3 dollars. How much is left?', {
    model: 'compatible/scripted',
    baseUrl: model.baseUrl,
    cwd: new URL('.', import.meta.url),
    sandbox: 'off',
    files: true,
    record: 'all',
  });
} finally {
  await model.close();
}
