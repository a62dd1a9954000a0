import type { LogWriter } from '../core/log/log-writer.js';
import { CopyFolder } from '../delegation/isolation/copy-folder.js';
import type { IsolatedCopy } from '../delegation/isolation/isolated-copy.js';
import type { MergeTarget } from '../delegation/isolation/merge-back.js';
import { resolveHome } from '../platform/files/home.js';
import { protectionOf } from '../providers/world/sandbox/is-protected.js';
import type { Ending } from '../seams/loop.js';
import type { TurnParts } from './agent-host.js';
import type { Opening } from './opening/opening.js';

/** Has the folder of a copy note which files a session's file tools write in it. */
export function noteWrittenFiles({ services }: Opening, log: LogWriter, cwd: string): void {
  const folder = CopyFolder.holding(resolveHome(services.configLoader.context.env), cwd);
  log.appended.subscribe(({ type, data }) => {
    if (type === 'tool/result' && data.seen?.written) folder?.noteWritten(data.seen.path);
  });
}

/** A session's workspace as it is now, for the merge of a child. */
export async function mergeTargetOf({ services }: Opening, parts: TurnParts): Promise<MergeTarget> {
  const { rights } = parts.settings.current;
  const world = parts.worlds.under(rights);
  const isProtected = await protectionOf(world.cwd, services.configLoader.context, parts.composition.loadedFiles);
  return { world, rights, isProtected, recorder: parts.activeRecorder()?.workspace };
}

/** Merges an isolated child's work as its turn ends, if the turn has completed. Gives what to tell the parent. */
export async function settleCopy(
  { services, placement: { parent } }: Opening,
  parts: TurnParts,
  copy: IsolatedCopy,
  { status }: Ending,
): Promise<string | undefined> {
  const { log, settings, worlds } = parts;
  const [source] = settings.current.settings.copyOf ?? [];
  if (status !== 'completed') return copy.hold('the agent did not finish');
  if (!parent) return copy.hold('the user ran the agent by itself');
  if (parent.member.settings?.cwd !== source) return copy.hold(`it works on a copy of ${source}`);

  await parts.activeRecorder()?.catchUp();
  const child = { log, world: worlds.under(settings.current.rights) };
  return services.mutexes.runExclusive(`merge ${source}`, () => copy.merge(child, parent.mergeTarget));
}
