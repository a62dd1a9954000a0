import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { logChanges } from '../../src/core/files/log-changes.js';
import { COPY_BUDGET } from '../../src/core/files/recorder/snapshot.js';
import { fileBlobs } from '../../src/events/file-states.js';
import { definePlugin, defineTool } from '../../src/index.js';
import { subagents } from '../../src/seams/subagent.js';
import { tools } from '../../src/seams/tools.js';
import * as disk from '../../src/workspace/spare-room.js';
import { bash, call, recordedChanges, shell } from '../support/recorded-files.js';
import { cold, resultsIn, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';
import { sandboxed, startSshd } from '../support/worlds.js';

const DONE = { text: 'Done.' };
const copiesOf = (it) => readdirSync(join(it.home, 'file-copies'));

describe('the recorder', () => {
  test('logs content, modes, links, renames and binary files, each before the result of its call', async () => {
    const it = await rig(
      [
        call('write', { path: 'new/a.txt', content: 'one' }),
        bash(String.raw`mv src lib; chmod +x run; ln -s run link; printf '\0\377' > data; touch same; mkfifo pipe`),
        bash('rm -r lib run; echo -n file > lib; mkdir run; echo -n in > run/x'),
        bash('true'),
      ],
      { 'src/b': 'bee', run: 'go', same: 'same' },
    );
    await it.run('Go.');

    expect(await recordedChanges(it)).toEqual([
      ['write', 'new/a.txt', null, 'one'],
      ['bash', 'data', null, '\0\xff'],
      ['bash', 'lib/b', null, 'bee'],
      ['bash', 'link', null, '-> run'],
      ['bash', 'run', 'go', 'go (executable)'],
      ['bash', 'src/b', 'bee', null],
      ['bash', 'lib', null, 'file'],
      ['bash', 'lib/b', 'bee', null],
      ['bash', 'run', 'go (executable)', null],
      ['bash', 'run/x', null, 'in'],
    ]);
    const events = await it.events();
    const started = events.findIndex(({ type }) => type === 'tool/started');
    const [start, baseline, changed, result] = events.slice(started);
    expect([baseline.type, result.type]).toEqual(['files/baseline', 'tool/result']);
    expect(changed.data.cause.authors).toEqual([
      { type: 'call', session: start.session, seq: start.seq, call: start.data.call, tool: 'write', request: 1 },
    ]);
    expect(copiesOf(it)).toEqual([]);
    await it.expectRebuilt();
    expect((await (await it.boot()).replay('last')).ok).toBe(true);
  });

  test('logs nothing for a session that only reads, or that has turned it off', async () => {
    const it = await rig([call('read', { path: 'a' }), DONE, bash('echo > b')], { a: 'a' });
    const fileEvents = async () => (await it.events()).filter(({ type }) => type.startsWith('files/'));
    await it.run('Read.');
    expect(await fileEvents()).toEqual([]);
    await it.cli(['run', ...it.flags, '--no-record-files', 'Write.']);
    expect([existsSync(join(it.cwd, 'b')), await fileEvents()]).toEqual([true, []]);
  });

  test('puts down to the outside what changes between steps, between turns and while closed', async () => {
    const moves = [bash('echo -n 1 > a'), bash('echo -n 3 > a'), DONE, DONE, bash('echo -n 6 > a')];
    const it = await rig(
      (_request, index) => {
        if (index === 1) shell(it, 'echo -n 2 > a');
        return moves[index] ?? DONE;
      },
      { a: '0', b: 'old', untouched: 'u' },
    );
    const session = await (await it.boot()).open(it.settings);
    await session.run('One.');
    shell(it, 'echo -n 4 > a');
    await session.run('Two.');
    await session.close();
    shell(it, 'echo -n 5 > a; echo -n new > b');
    await it.run('Three.', { continue: true });

    expect(await recordedChanges(it)).toEqual([
      ['bash', 'a', '0', '1'],
      ['outside', 'a', '1', '2'],
      ['bash', 'a', '2', '3'],
      ['outside', 'a', '3', '4'],
      ['outside', 'a', '4', '5'],
      ['outside', 'b', '(no-copy)', 'new'],
      ['bash', 'a', '5', '6'],
    ]);
    expect(await it.events('files/baseline')).toHaveLength(1);
  });

  test('tells hooks, jobs, code and children apart', async () => {
    const job = 'until [ -e go ]; do sleep 0.01; done; echo -n j > job.txt; exec sleep 60';
    const moves = [
      call('delegate', { task: 'Write.' }),
      call('write', { path: 'child.txt', content: 'c' }),
      DONE,
      bash(job, { background: true }),
      bash('echo -n b > both.txt'),
    ];
    const it = await rig(async (_request, index) => {
      if (index === 4) {
        // The job waits for a folder, because a folder is no change.
        shell(it, 'mkdir go; until [ -s job.txt ]; do sleep 0.01; done');
      }
      return moves[index] ?? DONE;
    });
    const hooks = {
      format: { on: 'after-tool', tools: ['write'], run: 'echo -n ! >> "$HOOK_PATH"' },
      step: { on: 'before-step', run: '[ -e step.txt ] || echo -n s > step.txt' },
    };
    const session = await (await it.boot({ config: { hooks } })).open(it.settings);
    await session.run('Go.');
    shell(it, 'echo -n u > user.txt');
    await session.close();

    expect(await recordedChanges(it)).toEqual([
      ['hook', 'step.txt', null, 's'],
      ['write', 'child.txt', null, 'c'],
      ['hook', 'child.txt', 'c', 'c!'],
      ['job', 'job.txt', null, 'j'],
      ['bash+job', 'both.txt', null, 'b'],
      ['outside', 'user.txt', null, 'u'],
    ]);
    const [, byChild] = await it.events('files/changed');
    expect(byChild.data.cause.authors[0].session).not.toBe(session.id);
  });

  test('puts a change in code mode down to the call that the code made', async () => {
    const it = await rig([call('run_code', { code: "await tools.write({ path: 'a', content: 'x' })" })]);
    await it.run('Go.', { preset: 'code' });
    expect(await recordedChanges(it)).toEqual([['write', 'a', null, 'x']]);
  });

  test('records a tool that does not say what it does, and an external agent', async () => {
    const it = await rig([call('scribble', {}), call('delegate', { task: 'Write.', provider: 'other' })]);
    const plugin = definePlugin({
      id: 'writers',
      setup({ add }) {
        const write = (name) => writeFileSync(join(it.cwd, name), 'x') ?? 'Written.';
        add(tools, defineTool({ name: 'scribble', description: '.', input: z.object({}), run: () => write('a') }));
        add(subagents, { name: 'other', capabilities: () => [], run: async () => ({ text: write('b') }) });
      },
    });
    await it.run('Go.', { plugins: [plugin] });
    expect(await recordedChanges(it)).toEqual([
      ['scribble', 'a', null, 'x'],
      ['external', 'b', null, 'x'],
    ]);
  });

  test('over SSH records the file tools, and says that it records nothing else', async (context) => {
    const { options } = await startSshd(context);
    const it = await rig(
      [
        call('write', { path: 'link', content: 'new' }),
        bash('echo -n ! >> run; touch unseen'),
        call('read', { path: 'run' }),
        call('write', { path: 'run', content: 'last' }),
        call('write', { path: 'sub/added', content: 'x' }),
        call('write', { path: 'ignored', content: 'x' }),
      ],
      { run: 'old', '.gitignore': 'ignored' },
    );
    shell(it, 'git init -q; chmod +x run; ln -s run link');
    await it.run('Go.', options);

    expect(await recordedChanges(it)).toEqual([
      ['write', 'run', 'old (executable)', 'new (executable)'],
      ['outside', 'run', 'new (executable)', 'new! (executable)'],
      ['write', 'run', 'new! (executable)', 'last (executable)'],
      ['write', 'sub/added', null, 'x'],
    ]);
    expect((await it.events('session/noted'))[0].data.text).toContain("only the file tools' changes are recorded");
  });

  test('copies the smallest files within its budget, and any other just before a file tool writes it', async () => {
    const { files } = COPY_BUDGET;
    COPY_BUDGET.files = 1;
    onTestFinished(() => void Object.assign(COPY_BUDGET, { files }));
    const it = await rig([call('write', { path: 'b', content: '' }), bash('rm a c')], { a: '1', b: '22', c: '333' });
    await it.run('Go.');

    expect(await recordedChanges(it)).toEqual([
      ['write', 'b', '22', ''],
      ['bash', 'a', '1', null],
      ['bash', 'c', '(over-budget)', null],
    ]);
    expect((await it.events('session/noted'))[0].data.text).toContain('leaves out 2');
  });

  test('that cannot keep its copies warns, and the turn goes on', async () => {
    const it = await rig([bash('touch a'), bash('touch b')]);
    writeFileSync(join(it.home, 'file-copies'), '');
    expect((await it.run('Go.')).status).toBe('completed');
    expect(await it.events('session/warned')).toMatchObject([
      { data: { text: expect.stringContaining('no longer recorded') } },
    ]);
    expect((await (await it.boot()).changes('last')).warnings).toEqual([expect.stringContaining('Recording failed')]);
  });

  test('leaves the last room on a disk to the conversation', async () => {
    const it = await rig([bash('printf 1 > a; seq 100 > b; rm c')], { a: '0', c: 'c'.repeat(100) });
    const room = vi.spyOn(disk, 'spareRoom').mockReturnValue(50);
    onTestFinished(() => room.mockRestore());
    await it.run('Go.');
    expect(await recordedChanges(it)).toEqual([
      ['bash', 'a', '0', '1'],
      ['bash', 'b', null, '(no-room)'],
      ['bash', 'c', '(over-budget)', null],
    ]);
  });

  test.runIf(process.platform === 'linux')('says once that it leaves out names that are not UTF-8', async () => {
    const odd = String.raw`touch $'caf\xe9'`;
    const it = await rig([bash('touch sound\uFFFD'), bash(odd), bash(odd), DONE, bash('true')]);
    const notes = async () => (await it.events('session/noted')).map(({ data }) => data.text);
    const expected = [expect.stringContaining('not UTF-8, such as "caf\uFFFD"')];
    await it.run('Go.');
    expect([await recordedChanges(it), await notes()]).toEqual([[['bash', 'sound\uFFFD', null, '']], expected]);
    await it.run('Start anew.');
    expect(await notes()).toEqual(expected);
  });

  test('hides its copies from the sandbox', async (context) => {
    async function isReadable(options) {
      const it = await rig(() => moves.shift() ?? DONE, { untracked: 'copied text' });
      // The sandbox has a /tmp of its own, in which a home would be hidden anyway.
      const home = join(it.cwd, 'home');
      const moves = [bash(`grep -rl 'copied tex[t]' ${home}/file-copies; echo searched`)];
      await it.run('Go.', options, { env: { VERBATIM_HOME: home } });
      const [result] = resultsIn(it.messages());
      expect(result).toContain('searched');
      return /\/copies$/m.test(result);
    }
    expect([await isReadable({}), await isReadable(sandboxed(context))]).toEqual([true, false]);
  });

  test("keeps nothing that Claude Code's rules deny, and reads no FIFO or link for its rules", async () => {
    const outside = scratch({ rules: '*' });
    const it = await rig([bash("sh -c 'for f in .e*v a/x b/x; do printf + >> $f; done'")], {
      '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(.env)'] } }),
      '.env': 'hush',
      'a/x': 'a',
      'b/x': 'b',
    });
    shell(it, `mkfifo a/.gitignore; ln -s ${outside}/rules b/.gitignore`);
    await it.run('Go.', { otherSetups: true });
    expect(await recordedChanges(it)).toEqual([
      ['bash', '.env', '(denied)', '(denied)'],
      ['bash', 'a/x', 'a', 'a+'],
      ['bash', 'b/x', 'b', 'b+'],
    ]);
  });

  test('leaves out what is ignored or behind a link, and says what it could not keep', async () => {
    const key = 'sk-dummy-0123456789';
    const outside = scratch({ b: 'not ours' });
    const it = await rig(
      [
        bash(`echo x >> .env; echo x >> keyed; truncate -s 17M big; echo x > out/new; echo x > a.log; echo -n x > keep.log
          mkdir -p node_modules/p; echo x > node_modules/p/i.js; rm -r src; ln -s ${outside} src`),
        bash('rm .gitignore; echo y >> out/old; echo y >> a.log'),
      ],
      { '.gitignore': 'out/\n*.log\n!keep.log', 'out/old': 'o', '.env': 'hush', keyed: key, 'src/b': 'bee' },
    );
    await it.run('Go.', { deny: ['read(.env)'], keys: { compatible: key } });

    expect(await recordedChanges(it)).toEqual([
      ['bash', '.env', '(denied)', '(denied)'],
      ['bash', 'big', null, '(too-large)'],
      ['bash', 'keep.log', null, 'x'],
      ['bash', 'keyed', '(holds-key)', '(holds-key)'],
      ['bash', 'src', null, `-> ${outside}`],
      ['bash', 'src/b', 'bee', null],
      ['bash', '.gitignore', 'out/\n*.log\n!keep.log', null],
    ]);
  });

  test('keeps a large file that changes a little once, with short chains of deltas', async () => {
    const text = Array.from({ length: 20_000 }, (_, line) => `line ${line}\n`).join('');
    const steps = Array.from({ length: 20 }, (_, step) => `sed -i.old '${step + 1}s/^/+/;$s/$/+/' big; rm big.old`);
    const it = await rig(
      steps.map((step) => bash(step)),
      { big: text },
    );
    await it.run('Go.');

    const changes = await recordedChanges(it);
    expect([changes.length, changes[0][2], changes.at(-1)[3]]).toEqual([20, text, shell(it, 'cat big')]);
    const hashes = new Set((await it.events()).flatMap(fileBlobs));
    const blobs = await cold(it.store, (_archive, store) => Promise.all([...hashes].map((hash) => store.blob(hash))));
    expect(Buffer.concat(blobs).length).toBeLessThan(text.length / 3);
  });

  test('does not count again what was logged ahead', async () => {
    const it = await rig([bash('echo -n 1 > a'), DONE, bash('echo -n 2 > a')], { a: '0' });
    const session = await (await it.boot()).open(it.settings);
    await session.run('Go.');
    const { log } = session.recorder;
    const file = (text) => ({ type: 'file', mode: log.state.files.latest.get('a').mode, content: Buffer.from(text) });
    await session.recorder.whilePaused(async () => {
      const { seq } = await logChanges(log, { type: 'undo', to: 1 }, [
        { path: 'a', before: file('1'), after: file('0') },
      ]);
      writeFileSync(join(it.cwd, 'a'), '0');
      log.append({ type: 'files/applied', source: 'core', data: { changed: seq } });
    });
    await session.run('Again.');

    expect(await recordedChanges(it)).toEqual([
      ['bash', 'a', '0', '1'],
      ['undo', 'a', '1', '0'],
      ['bash', 'a', '0', '2'],
    ]);
  });

  test('finds on resume what a killed call changed, and frees what killed processes have left', async () => {
    const it = await rig(
      [bash('rm gone; echo -n new > a; exec sleep 60'), bash('true'), new Promise(() => {}), bash('true')],
      {
        a: 'old',
        gone: 'kept',
        mine: 'before',
      },
    );
    async function killWhen(isReady, args) {
      const { child, done } = it.start(['run', ...it.flags, ...args]);
      await vi.waitUntil(isReady, { timeout: 20_000 });
      await new Promise((resolve) => setTimeout(resolve, 300));
      child.kill('SIGKILL');
      await done;
    }
    await killWhen(() => shell(it, 'cat a') === 'new', ['Go.']);
    const [{ session }] = await it.events();
    await killWhen(() => it.model.received.length === 3, ['Idle.']);
    expect(copiesOf(it)).toHaveLength(2);

    await it.run('Another.');
    expect(copiesOf(it)).toEqual([session]);

    shell(it, 'echo -n after > mine');
    await it.run('Go on.', { resume: session });
    expect(await recordedChanges(it, session)).toEqual([
      ['bash', 'a', 'old', 'new'],
      ['bash', 'gone', 'kept', null],
      ['outside', 'mine', 'before', 'after'],
    ]);
    expect(copiesOf(it)).toEqual([]);
  });

  test('in a home folder leaves out what is hidden, and in a full one records only the file tools', async () => {
    const turn = [bash('echo x >> .ssh/id; echo -n x >> a'), call('write', { path: 'b', content: 'new' }), DONE];
    const it = await rig([...turn, ...turn], { '.ssh/id': 'private', a: 'a', b: 'old' });
    const notes = async () => (await it.events('session/noted')).map(({ data }) => data.text);
    const inHome = { env: { HOME: it.cwd } };

    await it.run('Go.', {}, inHome);
    expect(await notes()).toEqual([expect.stringContaining('hidden files and folders are not recorded')]);
    expect(await recordedChanges(it)).toEqual([
      ['bash', 'a', 'a', 'ax'],
      ['write', 'b', 'old', 'new'],
    ]);

    shell(it, 'echo -n old > b; mkdir -p many/more; cd many; seq 5000 | xargs touch');
    await it.run('Go.', {}, inHome);
    expect((await notes())[1]).toContain("only the file tools' changes are recorded");
    expect(await recordedChanges(it)).toEqual([['write', 'b', 'old', 'new']]);
  });
});
