import { type SessionControls, startSession } from '../actors/session.js';
import { toPublicError } from '../config/composition/plugin-errors.js';
import { Cleanup } from './cleanup.js';
import { noteWrittenFiles } from './isolation.js';
import { LiveSession } from './live-session.js';
import { checkSetup } from './opening/check-setup.js';
import { connectParts, type SessionParts } from './opening/connect-parts.js';
import { claimCopy, makeCopy } from './opening/copy.js';
import { identify } from './opening/identity.js';
import { broughtHistory, createLog, openExistingLog, prepareLog } from './opening/log.js';
import type { Opening, Placement } from './opening/opening.js';
import { startPlugins } from './opening/plugins.js';
import { decideSettings, requestedSettings } from './opening/settings.js';
import { openWorld } from './opening/world.js';
import type { SessionOptions } from './options.js';
import type { SessionServices } from './services.js';

/** Opens a new session or an existing one. `actors/session.ts` has the statechart that this starts. */
export async function openSession(
  services: SessionServices,
  placement: Placement,
  options: SessionOptions,
): Promise<LiveSession> {
  const cleanup = new Cleanup();
  const opening: Opening = { services, placement, options, cleanup, openSession };
  try {
    const { running, untilClosed } = await startSession({
      open: (controls) => open(opening, controls),
      release: () => cleanup.run(),
    });
    return new LiveSession(running, untilClosed);
  } catch (error) {
    throw toPublicError(error);
  }
}

/** The work of the `opening` state. Each phase is in `opening/`, and adds what it takes to the cleanup. */
async function open(opening: Opening, controls: SessionControls): Promise<SessionParts> {
  // These phases check the options and start what the session needs. They write no event, so a failure leaves no trace.
  const brought = broughtHistory(opening);
  const existingLog = await openExistingLog(opening);
  const requested = await requestedSettings(opening, existingLog);
  const copyFolder = await claimCopy(opening, existingLog, requested);
  const plugins = await startPlugins(opening, requested);
  const settings = await decideSettings(opening, existingLog, requested, plugins);
  const identity = await identify(opening, existingLog, plugins);
  const setup = await checkSetup(opening, existingLog, { plugins, settings, identity });
  const copy = copyFolder && (await makeCopy(opening, copyFolder, setup));
  const { worlds, warnings } = await openWorld(opening, setup);

  // From here on the session writes to its log. `prepareLog` is where it recovers from a kill.
  const log = existingLog ?? (await createLog(opening, identity));
  const isNew = !existingLog;
  await prepareLog(opening, log, { setup, warnings, isNew, notice: copy?.notice, brought });
  if (settings.copyOf) noteWrittenFiles(opening, log, settings.cwd);
  const parts = connectParts(opening, controls, { setup, log, worlds, isNew, copy, adoption: requested.adoption });
  // What a killed call has changed is logged before the next turn starts, or it would be undone with that turn.
  if (!isNew) await parts.activeRecorder()?.catchUp();
  return parts;
}
