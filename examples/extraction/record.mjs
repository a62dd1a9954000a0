// Records leaf.jsonl with the scripted model: node examples/extraction/record.mjs
import { runRecorded } from 'verbatim-agent/testing';
import { emails, extractor } from './invoice.mjs';
import { startInvoiceModel } from './scripted-model.mjs';

const scripted = await startInvoiceModel();
try {
  const route = { model: 'compatible/scripted', baseUrl: scripted.baseUrl };
  await runRecorded(new URL('leaf.jsonl', import.meta.url), emails.leaf, { ...extractor, ...route, record: 'all' });
} finally {
  await scripted.close();
}
