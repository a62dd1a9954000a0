import { z } from 'verbatim-agent';

/** The agent that reads an invoice. The job and its test share these options. */
export const extractor = {
  preset: 'bare',
  system: 'Extract the invoice from the email. Give amounts in cents.',
  temperature: 0,
  output: z.object({
    supplier: z.string(),
    cents: z.int().positive(),
    due: z.iso.date().nullable(),
  }),
};

export const emails = {
  leaf: 'Dear shop, your invoice from Leaf & Co comes to $412.50, payable by 15 January 2027.',
  kettle: 'Hello! Kettle Works here. You owe us 80 dollars for the repair, whenever it suits.',
};
