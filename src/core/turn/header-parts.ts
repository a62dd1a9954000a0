import type { Settings } from '../../events/settings.js';
import type { Header } from '../../events/vocabulary.js';
import type { Registered } from '../../kernel/plugin.js';
import type { Scope } from '../../kernel/scope.js';
import { canEscalate, withEscalation } from '../../permissions/escalation.js';
import { context, type Section, sections } from '../../seams/prompt.js';
import { type Tool, tools } from '../../seams/tools.js';
import { pluginSource } from './plugin-source.js';

/** The sections of the system prompt: those of the plugins, then those of the settings, with the user's text last. */
export function systemPrompt(scope: Scope, settings: Settings): Header['system'] {
  const { persona, outputSchema, appendSystem } = settings;
  const system = withUsersPrompt(scope.list(sections).map(toHeaderSection), settings.system);
  if (persona) system.push({ name: 'persona', source: 'core', text: persona });
  if (outputSchema && !hasSchemaNote(scope)) {
    const text = `Your final answer must be one JSON value and nothing else, matching this schema:\n${JSON.stringify(outputSchema)}`;
    system.push({ name: 'output-schema', source: 'core', text });
  }
  return [...system, ...appendedSection(appendSystem)];
}

/**
 * An answer is held to the output schema whichever plugins run, so the model must always be told of it. Where there is
 * delegation, a note tells it, so that a fork with a schema keeps its parent's system prompt.
 */
const hasSchemaNote = (scope: Scope) => scope.list(context).some(({ item }) => item.name === 'delegation');

/** A plugin's section as a header holds it. */
export const toHeaderSection = ({ plugin, item: { name, text } }: Registered<Section>) => ({
  name,
  source: pluginSource({ plugin }),
  text,
});

/** Puts the user's own system prompt first, and takes out the coding prompt, if the user has given one. */
export function withUsersPrompt(system: Header['system'], text: string | undefined): Header['system'] {
  if (!text) return system;
  const others = system.filter(({ source }) => source !== 'plugin:coding-prompt');
  return [{ name: 'system', source: 'user', text }, ...others];
}

/** The section for the text that the user appends to the system prompt, if there is such a text. */
export const appendedSection = (text: string | undefined): Header['system'] =>
  text ? [{ name: 'append-system', source: 'user', text }] : [];

/** The tools that a session has. Its filter does not remove a tool that wraps the others. */
export function offeredTools(scope: Scope, { toolFilter }: Pick<Settings, 'toolFilter'>): Registered<Tool>[] {
  const passesFilter = ({ name }: Tool) => toolFilter?.includes(name) ?? true;
  return scope.list(tools).filter(({ item }) => item.wrapsTools || passesFilter(item));
}

/** What the model is told of the tools. If some tools wrap the others, the model is told only of those. */
export function toolSchemas(offered: Registered<Tool>[], settings: Pick<Settings, 'sandbox'>): Header['tools'] {
  const all = offered.map(({ plugin, item }) => ({
    source: pluginSource({ plugin }),
    tool: canEscalate(item, settings) ? { ...item, parameters: withEscalation(item) } : item,
  }));
  const wrappers = all.filter(({ tool }) => tool.wrapsTools);
  const wrapped = all.map(({ tool }) => tool).filter((tool) => !tool.wrapsTools);

  const shown = wrappers.length > 0 ? wrappers : all;
  return shown.map(({ source, tool: { name, description, parameters, wrapsTools } }) => ({
    name,
    source,
    description: description + (wrapsTools?.(wrapped) ?? ''),
    parameters,
  }));
}
