import { publishedAddress } from '../../../events/texts.js';
import type { TerminalApp } from '../app.js';
import { pickModel } from '../session/model-setup.js';

const DIGITS_OR_NOTHING = /^\d*$/;

export async function changeModel({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { settings } = await sessions.overviews.totals(id);
  const model = text || (await pickModel(sessions.preferences, display, settings));
  if (!model) return;

  await sessions.configure(id, { model });
  // The transcript shows a change of model itself.
  if (model === settings?.model) display.printNote(`The model is now ${model}.`);
}

export async function togglePlanMode({ sessions, display, current: { id } }: TerminalApp): Promise<void> {
  const { settings } = await sessions.overviews.totals(id);
  const plan = !settings?.plan;
  await sessions.configure(id, { plan });
  display.printNote(plan ? 'Plan mode is on: the agent changes nothing.' : 'Plan mode is off.');
}

/** The session itself notes the address of a port that is new. */
export async function publish({ sessions, display, current: { id } }: TerminalApp, text: string): Promise<void> {
  const { publishedPorts: ports } = await sessions.acquire(id);
  if (text.toLowerCase() === 'none') {
    await sessions.configure(id, { publish: null });
    return display.printNote('No port is published.');
  }
  if (!DIGITS_OR_NOTHING.test(text)) throw new Error('Give the number of a port, or none.');
  if (text && !ports.includes(Number(text))) return sessions.configure(id, { publish: [...ports, Number(text)] });

  const addresses = ports.map(publishedAddress).join(', ');
  display.printNote(addresses ? `Published: ${addresses}` : 'No port is published. Name one, as in /publish 3000.');
}
