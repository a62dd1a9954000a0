import { asCount, asObject, asObjects, type JsonObject } from '../../events/fields.js';
import { traitsOf } from '../../providers/model/protocols/messages/models.js';
import type { BodyDraft } from './body-draft.js';
import { makeUserMessage } from './tidy-body.js';

/** Addresses a stored body to another model. A body for Claude also loses the settings that the model would refuse. */
export function addressToModel({ body, protocol }: BodyDraft, model: string): void {
  body.model = model;
  if (protocol !== 'messages' || !/claude/i.test(model)) return;

  const { thinkingControl, maxOutputTokens, takesTemperature, thinksByDefault } = traitsOf(model);
  const limit = Math.min(asCount(body.max_tokens) ?? maxOutputTokens, maxOutputTokens);
  body.max_tokens = limit;
  if (takesTemperature === 'never') delete body.temperature;

  if (thinkingControl === 'budget') thinkByBudget(body, limit);
  else thinkAdaptively(body);

  // Only the models that think by default are all known to take a system message within the history.
  if (thinksByDefault) return;
  for (const message of asObjects(body.messages)) if (message.role === 'system') makeUserMessage(message);
}

/** The budget is what Claude Code gives such a model: all of the output but a token. */
function thinkByBudget(body: JsonObject, limit: number): void {
  const thinking = asObject(body.thinking);
  if (thinking.type === 'adaptive' || thinking.type === 'enabled') {
    thinking.type = 'enabled';
    thinking.budget_tokens = Math.min(asCount(thinking.budget_tokens) ?? limit, limit - 1);
  }

  const config = asObject(body.output_config);
  delete config.effort;
  if (Object.keys(config).length === 0) delete body.output_config;
}

function thinkAdaptively(body: JsonObject): void {
  const thinking = asObject(body.thinking);
  if (thinking.type !== 'enabled') return;
  thinking.type = 'adaptive';
  delete thinking.budget_tokens;
}
