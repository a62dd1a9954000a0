import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { delay, filter, take } from 'rxjs';
import type { RecordedPlace } from '../core/files/recorder/tracker.js';
import { MAX_PATHS } from '../core/files/recorder/tree-tracker.js';
import { WorkspaceRecorder } from '../core/files/recorder/workspace-recorder.js';
import { SessionRecorder } from '../core/files/session-recorder.js';
import type { LogWriter } from '../core/log/log-writer.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import { isReadOnly } from '../permissions/rights.js';
import { type Environment, recordingFolders, resolveHome } from '../platform/files/home.js';
import { isWithin } from '../platform/files/path-ancestry.js';
import { realpathIfAny } from '../providers/world/sandbox/git/files.js';
import { listSecrets } from '../providers/world/sandbox/protected-paths.js';
import { worlds as worldProvider } from '../seams/world.js';
import { spareRoom } from '../workspace/spare-room.js';
import type { CheckedSetup } from './opening/check-setup.js';
import type { Opening } from './opening/opening.js';
import type { SessionSettings } from './session-settings.js';
import type { SessionWorlds } from './worlds.js';

/** The snapshot waits this long after the first request is logged, so that the request is on its way first. */
const SNAPSHOT_DELAY_MS = 50;

const HOME_NOTE =
  'The workspace holds your home folder, whose hidden files and folders are not recorded and cannot be undone. ' +
  `If it has more than ${MAX_PATHS.inHome} other files, only the file tools' changes are recorded.`;

interface RecordedParts {
  setup: CheckedSetup;
  log: LogWriter;
  settings: SessionSettings;
  worlds: SessionWorlds;
  isNew: boolean;
}

/** Gives a session its recorder. A child in its parent's workspace shares the parent's. This touches no file yet. */
export function openRecorder(opening: Opening, parts: RecordedParts): SessionRecorder {
  const { setup, log, settings, isNew } = parts;
  const inherited = opening.placement.parent?.recorder;
  if (inherited?.place.root === setup.settings.cwd) return new SessionRecorder(log, inherited);

  const recorder = new WorkspaceRecorder(describePlace(opening, parts));
  const preparation = log.committed
    .pipe(
      filter(({ type }) => type === 'request/sent' && willRecord(settings.current)),
      take(1),
      delay(SNAPSHOT_DELAY_MS),
    )
    .subscribe(() => recorder.prepare());
  opening.cleanup.add('recorder', () => {
    preparation.unsubscribe();
    return recorder.close();
  });

  if (isNew && recorder.place.holdsHome && willRecord(settings.current)) {
    log.append({ type: 'session/noted', source: 'core', data: { text: HOME_NOTE } });
  }
  return new SessionRecorder(log, recorder);
}

function willRecord({ settings, rights, tools }: StepSetup): boolean {
  const mayWrite = !isReadOnly(rights) && [...tools.values()].some(({ item }) => item.access !== 'read');
  return settings.recordFiles === true && mayWrite;
}

function describePlace({ services }: Opening, { setup, log, settings, worlds }: RecordedParts): RecordedPlace {
  const { cwd, ssh, sandbox } = setup.settings;
  const isLocal = !ssh && setup.plugins.composition.scope.find(worldProvider)?.plugin === 'worlds';
  return {
    ...ownPlaces(services.configLoader.context, log.lease.session, cwd, isLocal),
    log,
    root: cwd,
    get world() {
      return worlds.under(settings.current.rights);
    },
    get rights() {
      return settings.current.rights;
    },
    isLocal,
    mayRunGit: sandbox === 'off' || !setup.identity.externalAgent,
  };
}

/** Says where a session's recorder keeps its files, and which of this machine's paths it must leave alone. */
export function ownPlaces(
  { env, storePath }: { env: Environment; storePath: string },
  session: string,
  cwd: string,
  isLocal: boolean,
): Pick<RecordedPlace, 'folder' | 'roomInStore' | 'holdsHome' | 'isPrivate'> {
  const userHome = realpathIfAny(env.HOME || homedir());
  const verbatimHome = realpathIfAny(resolveHome(env));
  const store = realpathIfAny(storePath);

  const privatePaths = new Set([
    ...listSecrets({ store, verbatimHome }),
    `${store}-journal`,
    verbatimHome,
    join(verbatimHome, 'sandbox'),
    join(userHome, 'Library'),
  ]);
  const holdsHome = isLocal && isWithin(userHome, cwd);
  const isHiddenInHome = (path: string) => holdsHome && path.startsWith(`${userHome}/.`);
  return {
    folder: join(recordingFolders(verbatimHome), session),
    roomInStore: () => spareRoom(dirname(store)),
    holdsHome,
    // A workspace may itself lie in one of these, as that of an isolated child does.
    isPrivate: (path) => isLocal && (privatePaths.has(path) || isHiddenInHome(path)) && !isWithin(cwd, path),
  };
}
