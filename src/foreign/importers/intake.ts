import type { Importer } from '../../seams/importer.js';
import { type PlannedSession, parentsFirst, planSessions } from './import-plan.js';
import { ImportReport } from './import-report.js';
import { type ImportOptions, ImportRun } from './import-run.js';
import type { ImportServices } from './import-services.js';
import { hasHomes } from './reading/homes.js';
import { KnownFiles, type KnownSession } from './reading/known-files.js';
import { byPath, type LogFile } from './reading/log-files.js';
import { Survey, type SurveyOptions } from './survey.js';

/** What an import did. */
export interface Imported {
  /** All the sessions that the path holds, parents first. */
  sessions: string[];
  /** Those of the sessions that are new, or have grown. */
  changed: string[];
  /** Sentences that say what was left out. */
  skipped: string[];
}

type IntakeOptions = ImportOptions & Pick<SurveyOptions, 'keepsRemoved'>;

/** One import of other programs' logs. Add paths to its survey, and then run it. */
export class Intake {
  readonly report = new ImportReport();
  readonly survey: Survey;
  readonly #services: ImportServices;
  readonly #known: KnownFiles;
  readonly #options: IntakeOptions;
  /** For each file that is being imported, those of its sessions that are done. */
  readonly #doneByFile = new Map<LogFile, KnownSession[]>();
  /** These are noted last. An import that is stopped reports nothing, so the next one must come upon their warnings. */
  readonly #doneWithWarnings = new Map<LogFile, KnownSession[]>();

  private constructor(services: ImportServices, importers: Importer[], known: KnownFiles, options: IntakeOptions) {
    this.#services = services;
    this.#known = known;
    this.#options = options;
    this.survey = new Survey({ ...options, importers, known, report: this.report });
  }

  static async start(services: ImportServices, importers: Importer[], options: IntakeOptions): Promise<Intake> {
    return new Intake(services, importers, await KnownFiles.load(services.store, importers), options);
  }

  /** Imports the sessions that the survey has found, in this order. */
  async run(order: (a: PlannedSession, b: PlannedSession) => number): Promise<Imported> {
    const planned = planSessions(this.survey.found, this.#known).sort(order);
    const isLeftOut = ({ isRemoved }: PlannedSession) => isRemoved && this.#options.keepsRemoved;
    const wanted = planned.filter((session) => !isLeftOut(session));
    const markDone = (session: PlannedSession) => this.#markDone(session);

    try {
      for (const session of planned.filter(isLeftOut)) await markDone(session);
      await new ImportRun(this.#services, this.report, this.#options).importAll(wanted, markDone);
      for (const [file, sessions] of this.#doneWithWarnings) this.#known.add(file, sessions);
    } finally {
      await this.#known.save();
    }
    return this.#describe(wanted);
  }

  /** A file is noted once all of its sessions are done. One with a fault is not, so that the next import tries again. */
  async #markDone({ id, depth, source: { file, sessionsInFile, importer } }: PlannedSession): Promise<void> {
    const done = this.#doneByFile.get(file) ?? [];
    done.push({ id, depth });
    this.#doneByFile.set(file, done);
    // With homes, an importer promises that a session holds nothing new while its file stays the same.
    const followsFile = hasHomes(importer);
    if (done.length < sessionsInFile || !followsFile || this.report.faults.has(file.path)) return;

    const { finished, changed } = this.report;
    if (finished.has(id) && !changed.has(id) && this.#known.hasShrunk(file)) {
      const advice = `To take the log as it is now: verbatim rm ${id}, and import it by its name.`;
      this.report.warn(
        file.path,
        `${file.path} has become shorter, and session ${id} keeps all that it had. ${advice}`,
      );
    }
    if (this.report.warned.has(file.path)) this.#doneWithWarnings.set(file, done);
    else this.#known.add(file, done);
    await this.#known.saveIfDue();
  }

  #describe(planned: PlannedSession[]): Imported {
    const { changed, finished, skipped } = this.report;
    const opened = planned.map(({ id, depth, source }) => ({ id, depth, path: source.file.path }));
    const stored = [
      ...opened.filter(({ id }) => finished.has(id)),
      ...this.survey.unchanged.filter(({ id }) => !this.#known.isRemoved(id)),
    ];
    stored.sort((a, b) => parentsFirst(a, b) || byPath(a, b));

    const distinctIds = (sessions: KnownSession[]) => [...new Set(sessions.map(({ id }) => id))];
    return { sessions: distinctIds(stored), changed: distinctIds(planned).filter((id) => changed.has(id)), skipped };
  }
}
