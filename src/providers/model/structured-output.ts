// Which of a vendor's models can be held to an output schema by the vendor itself.
import { traitsOf } from './protocols/messages/models.js';
import type { VendorQuirks } from './protocols/protocol.js';

type Rule = NonNullable<VendorQuirks['takesOutputSchema']>;

/** OpenAI's models from before August 2024. */
const BEFORE_STRUCTURED_OUTPUT = /^(gpt-3|gpt-4(-|$)|gpt-4o-2024-05|chatgpt|o1-(mini|preview))/;
const BEFORE_GEMINI_3 = /gemini-[12]\b/;

export const onNewerClaude: Rule = ({ model }) => traitsOf(model).takesOutputSchema;

export const onNewerGpt: Rule = ({ model }) => !BEFORE_STRUCTURED_OUTPUT.test(model);

/** An older Gemini refuses a request that has both a schema and tools. */
export const onGemini: Rule = ({ model, hasTools }) =>
  model.includes('gemini') && !(hasTools && BEFORE_GEMINI_3.test(model));

/** Such a server holds the whole reply to the schema, so that its model could no longer call a tool. */
export const withoutTools: Rule = ({ hasTools }) => !hasTools;
