// Turns emails into invoices, all at once.
//
//   node examples/extraction/job.mjs                            with a scripted model; needs no key
//   node examples/extraction/job.mjs deepseek/deepseek-flash    with a real one
import { createRuntime } from 'verbatim-agent';
import { emails, extractor } from './invoice.mjs';
import { startInvoiceModel } from './scripted-model.mjs';

const [model] = process.argv.slice(2);
const scripted = model ? undefined : await startInvoiceModel();
const route = scripted ? { model: 'compatible/scripted', baseUrl: scripted.baseUrl } : { model };
const runtime = await createRuntime({ store: ':memory:' });

async function extract([name, email]) {
  const { status, output, error } = await runtime.run(email, { ...extractor, ...route, tags: { email: name } });
  return status === 'completed' ? { email: name, ...output } : { email: name, error };
}

try {
  const invoices = await Promise.all(Object.entries(emails).map(extract));
  for (const invoice of invoices) console.log(JSON.stringify(invoice));
} finally {
  await Promise.all([runtime.dispose(), scripted?.close()]);
}
