import { CopyFinder } from '../../projections/selectors/copies.js';
import type { SessionFigures } from '../../projections/selectors/request-figures.js';
import { type SessionTotals, sessionTotals } from '../../projections/selectors/session-totals.js';
import type { FigureFilter, FigureTable, TotalsRow } from '../../seams/figure-table.js';

/** Reads a session's figures from the table. Gives nothing if the session has just been removed. */
export async function readStoredFigures(table: FigureTable, session: string): Promise<SessionFigures | undefined> {
  const text = await table.requests(session);
  return text === undefined ? undefined : JSON.parse(text);
}

/** Reads totals from the table. Those that are void are counted again, and saved. */
export async function readTotals(table: FigureTable, filter: FigureFilter): Promise<SessionTotals[]> {
  const rows = await table.totals(filter);
  const voidRows = rows.filter(({ totals }) => totals === null);
  const recounted = voidRows.length > 0 ? await countAgain(table, voidRows) : [];
  return [...rows, ...recounted].flatMap(({ totals }) => (totals === null ? [] : [JSON.parse(totals)]));
}

async function countAgain(table: FigureTable, rows: TotalsRow[]): Promise<TotalsRow[]> {
  const finder = new CopyFinder();
  for (const rival of await table.rivals(rows.map(({ session }) => session))) {
    const figures = await readStoredFigures(table, rival);
    if (figures) finder.add(figures);
  }

  const recounted: TotalsRow[] = [];
  for (const row of rows) {
    const figures = await readStoredFigures(table, row.session);
    if (figures) recounted.push({ ...row, totals: JSON.stringify(sessionTotals(figures, finder.copiesIn(figures))) });
  }
  await table.saveTotals(recounted);
  return recounted;
}
