import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

/** The rig's store is the golden one of this folder. It must open whole, verify, replay and go on. */
export async function expectGoldenStore(it, folder) {
  const { sessions, total } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
  const runtime = await it.boot();
  expect(await runtime.sessions()).toMatchObject(sessions.map(({ events, ...line }) => line));
  for (const { id, events } of sessions) expect(await runtime.log(id)).toHaveLength(events);
  expect((await runtime.cost()).total).toMatchObject(total);

  const { ok, requests } = await runtime.verify();
  const rebuilt = [];
  for (const { id } of sessions)
    for (const { type, data } of await runtime.log(id))
      if (type === 'request/sent' && data.sha256)
        rebuilt.push(`${Buffer.from((await runtime.request(id, data.n)).body)}`);
  for (const { id } of sessions)
    for (const { session, probes } of await runtime.experiments(id))
      for (const { request } of probes.flatMap(({ samples }) => samples))
        rebuilt.push(`${Buffer.from((await runtime.request(session, request)).body)}`);
  const received = readFileSync(join(folder, 'received.jsonl'), 'utf8').trimEnd().split('\n');
  expect([ok, requests.filter((request) => request.ok).length]).toEqual([true, received.length]);
  expect(rebuilt.sort()).toEqual(received.sort());

  const own = sessions.filter(({ parent, foreign }) => !parent && !foreign);
  for (const { id } of own) expect(await runtime.replay(id)).toMatchObject({ ok: true, divergence: null });
  for (const { id } of own) expect((await it.run('Go on.', { resume: id })).status).toBe('completed');
  expect(it.model.received.filter(({ body }) => body.includes('Mail that waits.'))).toHaveLength(1);
}
