import { startScriptedModel } from 'verbatim-agent/testing';

/** Stands in for a real model. Its first answer about the repair is wrong, so that Verbatim has to send it back. */
export function startInvoiceModel() {
  return startScriptedModel(({ messages }) => {
    const [_system, email, ...later] = messages;
    const invoice = email.content.includes('Leaf')
      ? { supplier: 'Leaf & Co', cents: 41250, due: '2027-01-15' }
      : { supplier: 'Kettle Works', cents: later.length === 0 ? '$80' : 8000, due: null };
    return { text: JSON.stringify(invoice) };
  });
}
