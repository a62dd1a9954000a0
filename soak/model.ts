import { FAULTS } from '../property-tests/play.js';
import { startScriptedModel } from '../src/testing/scripted-model.js';
import { FILE_CALLS } from './file-calls.js';
import { listFiles, look, OWN, pick, SHARED } from './files.mjs';
import { SPOILERS } from './spoilers.js';

const shell = (token, command = '') => ({
  name: 'bash',
  arguments: { command: `echo ${token} >> ~/effects; ${command}` },
});

function fileCallOf({ name, text, chance }, token, paths) {
  const call = FILE_CALLS[name]({ path: pick(paths, chance) ?? 'a.txt', mark: token.replace(/.*?-.*?-/, 'm'), text });
  return typeof call === 'string' ? shell(token, call) : call;
}

/** A call whose body leaves its token, which no other call has, in the file of effects. The file tools leave none. */
function callOf(planned, token, paths) {
  const { name, text, arguments: given } = planned;
  // A call that is to be repeated word for word can have no token, so it goes to a tool that has no effect.
  if (given) return { name: 'glance', arguments: given };
  if (name in FILE_CALLS) return fileCallOf(planned, token, paths);
  if (name === 'bash') return shell(token);
  if (!['spawn', 'fork', 'background'].includes(name)) return { name, arguments: { token, text } };
  const how = name === 'background' ? { background: true } : { provider: name };
  return { name: 'delegate', arguments: { task: `Help with ${text}`, ...how } };
}

/** A child may be changing the files just now. */
function unlessInFlux(read) {
  try {
    return read();
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'EISDIR', 'EINVAL'].includes(error.code)) throw error;
  }
}

/** A server for one session and its children. It outlives the processes that run them. */
export async function modelFor({ id, moves, workspace }, cwd) {
  const left = [...moves];
  /** The kinds of the bad `moves` made, the tokens of the calls that must not run, and the files at each request. */
  const notes = { moves: [], forbidden: [], looks: [] };
  let hasBackground = false;

  function replyOf({ spoiler, chance, ...move }, index) {
    const tokenOf = (n) => `effect-${id}-${index}-${n}`;
    const paths = (unlessInFlux(() => listFiles(cwd)) ?? []).filter((path) => path !== OWN && path !== SHARED);
    const reply = { ...move, calls: move.calls?.map((call, n) => callOf(call, tokenOf(n), paths)) };
    hasBackground ||= move.calls?.some(({ name }) => name === 'background');
    if (!spoiler) return reply;

    notes.moves.push(spoiler);
    if (SPOILERS[spoiler].mustNotRun) notes.forbidden.push(tokenOf(0));
    return SPOILERS[spoiler].spoil(reply, chance);
  }

  const model = await startScriptedModel(({ messages }, index) => {
    if (workspace && !hasBackground) notes.looks[index] = unlessInFlux(() => look(cwd).files);
    const { content } = messages.at(-1);
    if (content.includes('Write a summary')) return { text: 'A summary.' };
    // Only a fault of Verbatim's may keep the last turn from completing.
    if (messages.some((it) => it.content.includes('Finish.'))) left.length = 0;
    const move = left.shift() ?? { text: 'Done.' };
    if (typeof move !== 'string') return replyOf(move, index);
    notes.moves.push(move);
    return FAULTS[move];
  });
  return { ...model, notes };
}
