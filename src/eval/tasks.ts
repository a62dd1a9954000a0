import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { VerbatimError } from '../events/errors.js';
import { settings } from '../events/settings.js';
import { configErrorAt, type Located, parseLocated, readYaml } from '../platform/files/yaml-file.js';
import { lenient } from '../platform/lenient.js';

/** Matches a path that is not absolute, is not the folder itself, and has no `..` in it. */
const PATH_INSIDE_FOLDER = /^(?!\/|\.?\/?$)(?!(.*\/)?\.\.(\/|$))/;

const taskSchema = z.strictObject({
  /** A folder, relative to the file of tasks. Without one, the task starts in an empty folder. */
  workspace: z.string().min(1).optional(),
  prompt: z.string().trim().min(1),
  /** A command that exits with 0 if the task is done. */
  verify: z.string().trim().min(1),
  /** Files and folders that are put back before `verify` runs, so that an agent cannot pass by changing the tests. */
  restore: z.array(z.string().regex(PATH_INSIDE_FOLDER, 'expected a path inside the workspace')).optional(),
  maxSteps: settings.shape.maxSteps,
  timeout: settings.shape.timeout,
  verifyTimeout: settings.shape.timeout,
});

/** One task of an evaluation. Its workspace is an absolute path with no links in it. */
export interface Task extends z.infer<typeof taskSchema> {
  name: string;
}

/** Reads a YAML file of tasks, and checks that the folders and files which they name exist. */
export async function readTasks(file: string): Promise<Task[]> {
  const located = await readYaml(file);
  if (!located) throw new VerbatimError('usage', `There is no file ${file}.`);

  const fileSchema = z.strictObject({
    tasks: z.record(z.string(), taskSchema).refine((tasks) => Object.keys(tasks).length > 0, 'expected a task'),
  });
  const { tasks } = parseLocated(lenient(fileSchema), located);

  return Object.entries(tasks).map(([name, task]) => {
    const at: Located['at'] = (path) => located.at(['tasks', name, ...path]);
    const folder = task.workspace && resolve(dirname(file), task.workspace);
    if (folder) checkWorkspace(folder, at);
    checkRestoredPaths(folder, task.restore ?? [], at);
    return { ...task, name, workspace: folder && realpathSync(folder) };
  });
}

function checkWorkspace(folder: string, at: Located['at']): void {
  const stat = (path: string) => statSync(path, { throwIfNoEntry: false });
  if (!stat(folder)?.isDirectory()) throw configErrorAt(at(['workspace']), `${folder} is not a folder.`);
  if (stat(resolve(folder, '.git'))?.isFile()) {
    const fault = `${folder} is a worktree or a submodule, so a copy would share its repository. Name a clone.`;
    throw configErrorAt(at(['workspace']), fault);
  }
}

function checkRestoredPaths(folder: string | undefined, paths: string[], at: Located['at']): void {
  for (const [index, path] of paths.entries()) {
    if (folder && existsSync(resolve(folder, path))) continue;
    throw configErrorAt(
      at(['restore', index]),
      `the workspace has no ${path}. Name a file or a folder, with no pattern.`,
    );
  }
}
