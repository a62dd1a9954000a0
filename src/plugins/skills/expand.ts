import { dirname, join } from 'node:path';
import { userHome } from '../../other-setups/locations.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import type { Expansion } from '../../seams/commands.js';
import type { World } from '../../seams/world.js';
import { reading, running } from '../shared/actions.js';
import { findRoot, type SetupAccess } from '../shared/setup-folders.js';
import { splitWords } from '../shared/words.js';
import { fillText, findPlaceholders, type Placeholders } from './placeholders.js';
import type { Skill } from './read.js';
import { fillCommand, type Piece, splitAtShell } from './shell.js';

const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S+))/g;
const PUNCTUATION_AT_END = /[.,;:!?)\]]+$/;
const MAX_MENTIONS = 20;
const MAX_PATH_LENGTH = 1024;
const TRUST_ADVICE = 'If you trust the file as it is now, run: verbatim trust';

type Part = Exclude<Expansion['prompt'], string>[number];

/** A skill that is ready for the model, once its calls have run. */
export interface ExpandedSkill {
  parts: Part[];
  /** What the user should know, as sentences. */
  warnings: string[];
}

interface Surroundings {
  world: World;
  access: SetupAccess;
  session: string;
}

/** Puts the arguments into a skill's text, and turns its shell commands and `@file` mentions into calls. */
export async function expandSkill(skill: Skill, text: string, surroundings: Surroundings): Promise<ExpandedSkill> {
  const { world, access, session } = surroundings;
  const placeholders = findPlaceholders(skill, { text, session, cwd: world.cwd });
  const pieces = splitSkill(skill);
  const parts = pieces.map((piece) => toPart(piece, placeholders));
  if (text && !placeholders.takesArguments) parts.push(`\n\nARGUMENTS: ${text}`);

  const mentioned = await findMentionedFiles(parts.filter((part) => typeof part === 'string').join(' '), surroundings);
  const permitted = await keepPermitted(mentioned, skill, text, surroundings);
  const mayRun = mayRunShell(skill, access);

  const warnings: string[] = [];
  if (!mayRun) warnings.push(`The shell commands in ${skill.file.path} were not run. ${TRUST_ADVICE}`);
  if (permitted.length < mentioned.length) {
    warnings.push(`${skill.file.path} names a file outside the repository, which was not attached. ${TRUST_ADVICE}`);
  }
  const body = mayRun ? parts : parts.map(withoutCall);
  return { parts: [heading(skill), ...body, ...permitted.flatMap(attach)], warnings };
}

/** Tells the model where a skill's other files are. A command has none. */
export function heading({ name, file }: Skill): string {
  return file.kind === 'skill' ? `The skill ${name}, whose files are in ${dirname(file.path)}:\n\n` : '';
}

/** The user's own files may run shell, and a project's only those commands that the user has trusted. */
export function mayRunShell(skill: Skill, access: SetupAccess): boolean {
  const { owner, path } = skill.file;
  const commands = splitSkill(skill).flatMap((piece) => ('command' in piece ? [piece.command] : []));
  return owner === 'user' || commands.every((command) => access.isTrusted(path, running(command)));
}

/** Codex runs no shell in a prompt. */
function splitSkill({ file, body }: Skill): Piece[] {
  return file.program === 'codex' && file.kind === 'command' ? [{ text: body }] : splitAtShell(body);
}

function toPart(piece: Piece, placeholders: Placeholders): Part {
  if ('text' in piece) return fillText(piece.text, placeholders);
  return { tool: 'bash', input: { command: fillCommand(piece.command, placeholders) } };
}

function withoutCall(part: Part): string {
  return typeof part === 'string' ? part : `[not run, as the user has not trusted this project: ${part.input.command}]`;
}

function attach(path: string): Part[] {
  return [`\n\nThe file ${path}:\n\n`, { tool: 'read', input: { path } }];
}

/** Gives the absolute paths of the mentions that name a file. Any other, such as `@types/node`, is just text. */
async function findMentionedFiles(text: string, surroundings: Surroundings): Promise<string[]> {
  const names = [...text.matchAll(MENTION)].map(
    ([, quoted, plain = '']) => quoted ?? plain.slice(0, MAX_PATH_LENGTH).replace(PUNCTUATION_AT_END, ''),
  );
  const paths = [...new Set(names.map((name) => toAbsolute(name, surroundings)))].slice(0, MAX_MENTIONS);

  const areFiles = await Promise.all(paths.map((path) => isReadable(surroundings.world, path).catch(() => false)));
  return paths.filter((_, index) => areFiles[index]);
}

function toAbsolute(name: string, { world, access }: Surroundings): string {
  return world.resolve(name.startsWith('~/') ? join(userHome(access.env), name.slice(2)) : name);
}

/** Fails unless the path is a file that may be read. */
async function isReadable(world: World, path: string): Promise<boolean> {
  for await (const _chunk of world.read(path)) break;
  return true;
}

/** A project's file attaches a file from outside the repository only with trust, or if the arguments name it. */
async function keepPermitted(paths: string[], { file }: Skill, text: string, where: Surroundings): Promise<string[]> {
  if (file.owner === 'user' || paths.length === 0) return paths;

  const { world, access } = where;
  const root = await findRoot(world, access);
  const named = [
    ...splitWords(text).map((word) => toAbsolute(word, where)),
    ...(await findMentionedFiles(text, where)),
  ];
  const permitted: string[] = [];
  for (const path of paths) {
    const realPath = await world.realpath(path);
    if (named.includes(path) || isWithin(realPath, root) || access.isTrusted(file.path, reading(realPath))) {
      permitted.push(path);
    }
  }
  return permitted;
}
