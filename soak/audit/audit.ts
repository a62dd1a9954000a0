import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MISBEHAVED } from '../../property-tests/arbitraries.js';
import { readDiary } from '../diary.mjs';
import { lineOf, sha256 } from '../digest.mjs';
import { dataOf } from './events.js';
import { checkHistory } from './history.js';
import { featuresOf, Tally } from './tally.js';
import { checkUndos } from './undos.js';

const TOKEN = /effect-\w+-\d+-\d+/;
/** The errors that the scripted faults and the plans' small windows cause. */
const PLANNED = /^(rejected|server_error|rate_limit|stream_cut|context_overflow|nothing_to_compact)$/;

/** Takes one of each from a list of hashes. Says whether it was there. */
const take = (list, item) => list.includes(item) && list.splice(list.indexOf(item), 1).length > 0;

/** Holds the store against what was seen outside it: by the servers, and in the journal, diaries and effects. */
export async function audit(archive, store, served, folder) {
  const problems = [];
  const fail = (check, detail) => problems.push(`${check}: ${detail}`);
  const totals = { sessions: 0, events: 0, requests: 0, 'looks at files': 0, 'undos not judged': 0 };
  const tally = new Tally();
  // A kill can cut a line of the journal short, and then it lacks its full stop.
  const reported = new Set(readFileSync(join(folder, 'journal'), 'latin1').match(/^.+(?=\.$)/gm));
  const ran = new Set();
  for (const token of readFileSync(join(folder, 'effects'), 'latin1').match(/.+/g) ?? [])
    if (ran.size === ran.add(token).size) fail('A tool ran twice', token);
  Object.assign(totals, { reported: reported.size, effects: ran.size });

  function checkCalls(events) {
    const calls = dataOf(events, 'assistant/message').flatMap(({ content }) => content);
    const tokens = new Map(calls.map((block) => [block.id, block.arguments?.match(TOKEN)?.[0]]));
    for (const { call, outcome } of dataOf(events, 'tool/result'))
      if (outcome === 'ok' && tokens.get(call) && !ran.has(tokens.get(call)))
        fail('A result has no effect', tokens.get(call));
    for (const { call } of dataOf(events, 'tool/started')) ran.delete(tokens.get(call));
  }

  function checkEnding(id, events, mustFinish) {
    const endings = dataOf(events, 'turn/ended');
    const { status } = endings.at(-1) ?? {};
    const isOpen = endings.length < dataOf(events, 'turn/started').length || status === 'interrupted';
    if (isOpen || (mustFinish && status !== 'completed')) fail('A session did not complete', `${id} is ${status}`);
    for (const { error } of endings)
      if (error && !PLANNED.test(error.code) && !MISBEHAVED.test(error.code))
        fail('A turn failed', `${id}: ${error.message}`);
  }

  async function rebuild(id, events) {
    const requests = [];
    for (const { seq, data } of events.filter(({ type }) => type === 'request/sent')) {
      const { body, outcome } = await archive.request(id, data.n);
      // Only a kill or a cancel can come between the commit of a request and its arrival.
      const mayBeUnsent = ['interrupted', 'cancelled'].includes(outcome?.data.error?.code);
      const isAnswered = outcome?.type === 'assistant/message';
      requests.push({ id, seq, name: `${id} ${data.n}`, hash: sha256(body), mayBeUnsent, isAnswered });
    }
    return requests;
  }

  const childrenOf = new Map();
  for (const { id, parent } of await archive.sessions())
    childrenOf.set(parent, [...(childrenOf.get(parent) ?? []), id]);
  const treeOf = (id) => [id, ...(childrenOf.get(id) ?? []).flatMap(treeOf)];

  async function checkFiles(root, { bodies, looks, lastFiles }, requests) {
    const events = await archive.log(root);
    const diary = readDiary(join(folder, 'diaries', root));
    // The files are at rest only while the agent waits for the answer.
    const byServer = requests.flatMap(({ id, seq, hash, isAnswered }) => {
      const isOnly = bodies.indexOf(hash) === bodies.lastIndexOf(hash);
      const files = id === root && isAnswered && isOnly && looks[bodies.indexOf(hash)];
      return files ? [{ seq, files }] : [];
    });
    // After a kill, the log may be behind until a session is opened or an undo has run.
    const byUser = diary.filter(({ kind, result, finishedBy }) => kind.startsWith('turn') || result || finishedBy);
    const allLooks = [...byServer, ...byUser, { seq: events.at(-1).seq, files: lastFiles }];
    totals['looks at files'] += allLooks.length;

    const report = { fail: (check, detail) => fail(check, `${root} ${detail}`), count: (kind) => tally.add(kind) };
    await checkHistory({ events, diary, looks: allLooks, blob: (hash) => store.blob(hash) }, report);
    totals['undos not judged'] += checkUndos({ events, diary }, report);
  }

  async function checkTree([root, seen]) {
    const { bodies, rejections, forbidden, moves, lastFiles, wasKilled } = seen;
    for (const token of forbidden) if (ran.has(token)) fail('A spoilt call ran', token);
    for (const kind of moves) tally.add(kind);
    const requests = [];
    for (const id of treeOf(root)) {
      // A fork's log begins with what it inherits.
      const events = (await archive.log(id)).filter(({ session }) => session === id);
      for (const event of events) reported.delete(lineOf(event));
      checkCalls(events);
      checkEnding(id, events, id === root || wasKilled);
      requests.push(...(await rebuild(id, events)));
      totals.sessions++;
      totals.events += events.length;
      for (const feature of featuresOf(events)) tally.add(feature);
    }
    if (lastFiles) await checkFiles(root, seen, requests);
    totals.requests += bodies.length;
    const unmatched = [...bodies];
    for (const { name, hash, mayBeUnsent } of requests.sort((a, b) => a.mayBeUnsent - b.mayBeUnsent))
      if (!take(unmatched, hash) && !mayBeUnsent) fail('A rebuilt request was never received', name);
    for (const hash of unmatched) fail('A received request is not rebuilt', `${root} ${bodies.indexOf(hash) + 1}`);
    for (const rejection of rejections) fail('The server refused a request', `${root}: ${rejection}`);
  }

  // Several at once, because a read waits for another thread.
  const trees = served.entries();
  const checkSome = async () => {
    for (const tree of trees) await checkTree(tree).catch(({ message }) => fail('A log cannot be read', message));
  };
  await Promise.all([1, 2, 3, 4].map(checkSome));
  for (const line of reported) fail('A commit is lost', line);
  for (const token of ran) fail('A tool ran with no logged start', token);
  return { problems, totals: { ...totals, reached: tally.groups } };
}
