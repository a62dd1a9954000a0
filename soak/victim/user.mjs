import { lstatSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDiary, writeNote } from '../diary.mjs';
import { isFile, listFiles, look, OWN, pick, SHARED, versionAt } from '../files.mjs';
import { asUndo } from './doom.mjs';

/** The clock that stamps files lags by up to this. */
const FILE_CLOCK_MS = 10;

const contentHash = (version) => version?.split(' ')[1];

/** The user of one workspace, who saves files, undoes, and notes in a diary what is on the disk. It judges nothing. */
export class User {
  #runtime;
  #handle;
  #job;
  #path;
  #diary;

  constructor(runtime, handle, job) {
    this.#runtime = runtime;
    this.#handle = handle;
    this.#job = job;
    this.#path = join('diaries', job.id);
    this.#diary = readDiary(this.#path);
  }

  /** Adds a note, with the files as they are and the session's last event. */
  async note(fields) {
    const { seq } = (await this.#runtime.log(this.#job.id)).at(-1);
    this.#write({ seq, ...look(this.#job.cwd), ...fields });
  }

  /** Does an act, unless an earlier process has begun it. What follows an overwrite would be anyone's guess. */
  async act(name, { kind, isClosed, chance, afterKill }) {
    if (this.#diary.some((note) => note.act === name || note.isOverwrite)) return;
    this.#write({ kind: 'act', act: name, afterKill });
    // A killed call's change that the user writes over before it is logged becomes the user's.
    if (this.#job.isRetry && ['saveShared', 'clash'].includes(kind)) await this.#handle.open();
    await (isClosed ? this.#handle.close() : this.#handle.open());
    await this[kind](chance);
  }

  saveOwn() {
    return this.#addLine(OWN);
  }

  saveShared() {
    return this.#addLine(SHARED);
  }

  undoLast() {
    return this.#undo({});
  }

  /** Goes back, or forward, to the start of any turn. */
  async undoTo(chance) {
    const turn = pick(this.#turns(), chance);
    if (turn) await this.#undo({ to: turn.seq });
  }

  async undoAndRedo() {
    await this.#redo(await this.#undo({}));
  }

  /** Overwrites a file that the agent has changed, meets the conflict, forces the undo, and takes that back. */
  async clash(chance) {
    const turn = pick(this.#turns(), chance);
    const { files } = look(this.#job.cwd);
    const isChanged = (path) => isFile(files[path]) && contentHash(files[path]) !== contentHash(turn.files[path]);
    const clash = turn && Object.keys(files).find((path) => path !== OWN && path !== SHARED && isChanged(path));
    if (!clash) return;

    await this.#overwrite(clash);
    await this.#undo({ to: turn.seq }, { clash });
    await this.#redo(await this.#undo({ to: turn.seq, force: true }, { clash }));
  }

  /** Notes what a kill has left, and has an undo finished if the kill cut one off. */
  async comeBack() {
    const { id, cwd, killTimes } = this.#job;
    const killedAt = killTimes.find((time) => time >= (this.#diary.at(-1)?.time ?? 0));
    const late = listFiles(cwd).filter((path) => lstatSync(join(cwd, path)).ctimeMs >= killedAt - FILE_CLOCK_MS);
    await this.note({ kind: 'kill', late });
    if (this.#diary.findLast(({ kind }) => kind.startsWith('undo'))?.kind !== 'undo') return;

    const events = await this.#runtime.log(id);
    const last = events.findLast(({ type, data }) => type === 'files/applied' || data.cause?.type === 'undo');
    const outcome = last?.type === 'files/changed' ? await this.#finish(last.data.changes) : {};
    await this.note({ kind: 'undo over', ...outcome });
  }

  async #finish(changes) {
    const { resumes, overwrites } = this.#diary.findLast(({ kind }) => kind === 'act').afterKill;
    const target = changes.find(({ path, before, after }) => {
      return path !== SHARED && before.type === 'file' && after.type === 'file';
    });
    if (overwrites && target) await this.#overwrite(target.path);

    if (!resumes) return { finishedBy: 'undo', result: await asUndo(() => this.#runtime.undo(this.#job.id)) };
    await asUndo(() => this.#handle.open());
    return { finishedBy: 'resume' };
  }

  async #undo(options, fields) {
    await this.note({ kind: 'undo', options, ...fields });
    const undo = () => asUndo(() => this.#runtime.undo(this.#job.id, options));
    const result = await undo()
      .catch(async (error) => {
        // A message that came too late for the last turn makes another one due.
        if (error.code !== 'session_in_use') throw error;
        await this.#handle.close();
        return undo();
      })
      .catch(({ code, message }) => ({ error: { code, message } }));
    await this.note({ kind: 'undo over', result });
    return result;
  }

  async #redo({ redo }) {
    if (redo) await this.#undo({ to: redo }, { isRedo: true });
  }

  #turns() {
    return this.#diary.filter(({ kind }) => kind === 'turn');
  }

  #addLine(path) {
    return this.#save(path, `${readFileSync(join(this.#job.cwd, path), 'utf8')}the user's ${this.#diary.length}\n`);
  }

  /** The content is binary, so that no merge can succeed. */
  #overwrite(path) {
    return this.#save(path, `\0the user's ${this.#diary.length}`, { isOverwrite: true });
  }

  /** A kill leaves the file whole, and the diary has every version that may have been saved. */
  async #save(path, content, fields) {
    const draft = `${this.#path}.draft`;
    writeFileSync(draft, content);
    await this.note({ kind: 'save', path, version: versionAt(draft), ...fields });
    renameSync(draft, join(this.#job.cwd, path));
  }

  #write(fields) {
    const note = { time: Date.now(), ...fields };
    writeNote(this.#path, note);
    this.#diary.push(note);
  }
}
