import { fileOfCall } from '../../../codecs/stored/named-file.js';
import type { Call } from '../../../events/content.js';
import { parseObject } from '../../../events/json.js';

/** The one file that a call is about. */
export interface CalledFile {
  /** The path is relative to the workspace if the file lies inside. */
  path: string;
  isRead: boolean;
}

// These match the names that Verbatim, Claude Code, Codex, Gemini CLI, OpenCode and Pi give their tools.
const READING_TOOL = /^(read|read_file|view_image)$/i;
const WRITING_TOOL = /^(write|write_file|edit|multiedit|notebookedit|replace|apply_patch|str_replace_editor)$/i;
const SHELL_TOOL = /^(bash|shell|shell_command|exec|exec_command|run_shell_command)$/i;

/** Says which file a call reads or writes. The path of any other tool, such as a search, may well be a folder. */
export function calledFile(call: Call, workspace: string): CalledFile | undefined {
  const isFileTool = [READING_TOOL, WRITING_TOOL, SHELL_TOOL].some((pattern) => pattern.test(call.name));
  const path = isFileTool ? fileOfCall(call.arguments) : undefined;
  // A path that begins with `output:` names a kept output.
  if (!path || path.startsWith('output:')) return undefined;

  const { workdir } = SHELL_TOOL.test(call.name) ? (parseObject(call.arguments) ?? {}) : {};
  const fullPath = typeof workdir === 'string' ? absolutePath(path, workdir) : path;
  return { path: workspacePath(fullPath, workspace), isRead: isRead(call) };
}

function isRead(call: Call): boolean {
  if (SHELL_TOOL.test(call.name)) return !call.arguments.includes('*** Begin Patch');
  if (call.name === 'str_replace_editor') return parseObject(call.arguments)?.command === 'view';
  return READING_TOOL.test(call.name);
}

/** Matches a path that needs no folder before it. A log may have been written on Windows. */
const ROOTED_PATH = /^([/~$]|[A-Za-z]:[\\/])/;
const WINDOWS_PATH = /^[A-Za-z]:/;

/** Puts a folder before a relative path. */
export function absolutePath(path: string, folder: string): string {
  return normalize(ROOTED_PATH.test(path) || !folder ? path : `${folder}/${path}`);
}

/** Gives each spelling of a path one form, which is relative to the workspace if the path lies inside. */
export function workspacePath(path: string, workspace: string): string {
  const absolute = absolutePath(path, workspace);
  const prefix = `${normalize(workspace)}/`;
  return workspace && absolute.startsWith(prefix) ? absolute.slice(prefix.length) : absolute;
}

function normalize(path: string): string {
  const names: string[] = [];
  for (const name of path.split(WINDOWS_PATH.test(path) ? /[\\/]/ : '/')) {
    if (name === '..' && names.length > 0) names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return (path.startsWith('/') ? '/' : '') + names.join('/');
}
