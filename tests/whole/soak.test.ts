import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkHistory } from '../../soak/audit/history.js';
import { checkUndos } from '../../soak/audit/undos.js';
import { differences, look } from '../../soak/files.mjs';
import { soak } from '../../soak/soak.js';
import { workspaceMaker } from '../../soak/workspaces.js';
import { bash } from '../support/recorded-files.js';
import { cold, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const sum = (counts) => Object.values(counts).reduce((total, count) => total + count);

test('a slice of the soak: generated sessions, their files and their undos survive kills', async () => {
  const { problems, killed, reached } = await soak({ sessions: 20, kills: 6, seed: 799 }, scratch());
  expect(problems).toEqual([]);
  expect(sum(killed)).toBe(6);
  expect(killed.call + killed.undo).toBeGreaterThan(0);
  expect(sum(reached['Bad responses'])).toBeGreaterThan(0);

  const counts = Object.assign({}, killed, ...Object.values(reached));
  for (const kind of [
    ...['work', 'commit', 'start-up', 'repair'],
    ...['chat', 'messages', 'responses', 'gemini', 'parallel calls', 'retries', 'steering'],
    ...['file history in git', 'file history without git', 'by bash', 'by an undo', 'added', 'modified', 'removed'],
  ])
    expect(counts[kind], kind).toBeGreaterThan(0);
});

/** A real turn and a real undo of it, with the notes that the soak's user would have made. */
async function undoneTurn() {
  const it = await rig([bash('echo more >> long.txt; rm a.txt')]);
  const cwd = workspaceMaker({ cwd: scratch(), env: it.env })({ id: 'one', workspace: 'git' });
  const runtime = await it.boot();
  const session = await runtime.open({ ...it.settings, cwd });
  const note = async (fields) => ({ seq: (await runtime.log(session.id)).length, ...look(cwd), ...fields });

  const turn = await note({ kind: 'turn' });
  await session.run('Go.');
  const start = await note({ kind: 'undo', options: {} });
  const end = await note({ kind: 'undo over', result: await runtime.undo(session.id) });
  await session.close();
  return { events: await runtime.log(session.id), diary: [turn, start, end], store: join(it.home, 'sessions.db') };
}

const changeBy = ({ events }, cause) => events.find(({ data }) => data.cause?.type === cause).data;
const without = (evidence, isGone) => (evidence.events = evidence.events.filter((event) => !isGone(event)));
const isUndo = ({ data }) => data.cause?.type === 'undo';

/** For each check of files, one way to spoil the evidence. The diary is the turn, the undo, and its end. */
const FORGERIES = {
  'The history is not what was on the disk': (it) => changeBy(it, 'agent').changes[1].after.blobs.pop(),
  'A change starts from the wrong file': (it) => (changeBy(it, 'agent').changes[0].before.mode = 0o600),
  'A change has the wrong cause': (it) => (changeBy(it, 'agent').cause = { type: 'outside' }),
  'An undo gave the wrong file': ({ diary }) => delete diary[2].files['a.txt'],
  'An undo went to the wrong event': (it) => changeBy(it, 'undo').cause.to++,
  'An undo named the wrong files': ({ diary }) => diary[2].result.restored.pop(),
  'An undo missed a conflict': ({ diary }) => (diary[1].clash = 'a.txt'),
  'An undo failed': ({ diary }) => (diary[2].result = { error: { message: 'No.' } }),
  'An undo was refused': (it) => without(it, isUndo),
  'An unlogged undo changed a file': (it) => without(it, isUndo),
  'An undo was never finished': (it) => without(it, ({ type }) => type === 'files/applied'),
  'A killed undo spoilt a file': ({ diary }) =>
    diary.splice(2, 0, { ...diary[1], kind: 'kill', files: { ...diary[1].files, 'long.txt': undefined } }),
  'An undo left a file without a word': ({ diary }) =>
    diary.splice(2, 0, { ...diary[1], kind: 'save', path: 'a.txt', version: '644 0', isOverwrite: true }),
};

test("each of the soak's checks of files passes a true record, and fails a spoilt one", async () => {
  const { store, ...truth } = await undoneTurn();
  expect(differences(truth.diary[0].files, truth.diary[1].files)).toEqual(['a.txt', 'long.txt']);

  await cold(store, async (_archive, source) => {
    async function failedChecks(forge) {
      const evidence = structuredClone(truth);
      forge?.(evidence);
      const failed = [];
      const report = { fail: (check) => failed.push(check), count() {} };
      await checkHistory({ ...evidence, looks: evidence.diary, blob: (hash) => source.blob(hash) }, report);
      checkUndos(evidence, report);
      return failed;
    }
    expect(await failedChecks()).toEqual([]);
    for (const [check, forge] of Object.entries(FORGERIES)) expect(await failedChecks(forge)).toContain(check);
  });
});
