import { type ReactNode, useState } from 'react';
import { formatCount } from '../../src/frontends/views/layout.js';
import { cssShare } from './amounts.js';

/** Each press of "Show more" multiplies the length of a list by this. */
const GROWTH = 4;

/** A titled part of a page. `tools` stand beside the title. */
export function Panel({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <section className="usage-panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

interface ChoiceProps<Value> {
  label: string;
  options: [value: NoInfer<Value>, name: string][];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

/** A row of buttons, one of which is pressed. */
export function Choice<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) {
  return (
    <fieldset className="usage-choice" aria-label={label}>
      {options.map(([option, name]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

/** Gives the start of a list, and a button for more. The button stays at the end, so that it keeps the focus. */
export function useShortened<Item>(items: Item[], length: number): { shown: Item[]; moreButton: ReactNode } {
  const [limit, setLimit] = useState(length);
  const hidden = items.length - limit;
  const moreButton = items.length > length && (
    <button type="button" className="more" onClick={() => setLimit(hidden > 0 ? limit * GROWTH : length)}>
      {hidden > 0 ? `Show more (${formatCount(hidden)} left)` : 'Show fewer'}
    </button>
  );
  return { shown: items.slice(0, limit), moreButton };
}

/** One row of a `ShareTable`. */
export interface ShareRow {
  key: string;
  name: ReactNode;
  note?: ReactNode;
  /** The length of the row's bar, from 0 to 1. */
  share: number;
  cells: string[];
}

interface ShareTableProps<Item> {
  /** The first is that of the names. A narrow table keeps only the last two of the others. */
  columns: string[];
  items: Item[];
  toRow(item: Item): ShareRow;
  length?: number;
}

/** A table of names and numbers, with a bar under each name. */
export function ShareTable<Item>({ columns, items, toRow, length = 8 }: ShareTableProps<Item>) {
  const { shown, moreButton } = useShortened(items, length);
  return (
    <>
      <table className="usage-table">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map(toRow).map(({ key, name, note, share, cells }) => (
            <tr key={key}>
              <th scope="row">
                {name}
                {note && <small>{note}</small>}
                <i style={{ width: cssShare(share) }} />
              </th>
              {cells.map((cell, index) => (
                <td key={columns[index + 1]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {moreButton}
    </>
  );
}

/** The class that colours one band of a stack. A key in brackets stands for all that has no band of its own. */
export const bandClass = (key: string, index: number): string =>
  key.startsWith('(other') ? 'band-other' : `band-${index}`;

/** The colours of a chart, each with its amount in the selected part. */
export function Legend({ bands }: { bands: { key: string; name: string; amount: string }[] }) {
  return (
    <ul className="usage-legend">
      {bands.map(({ key, name, amount }, index) => (
        <li key={key} title={name}>
          <i className={bandClass(key, index)} />
          <span>{name}</span>
          <b>{amount}</b>
        </li>
      ))}
    </ul>
  );
}

interface PlotProps {
  /** The labels of the top, the middle and the foot. */
  heights: string[];
  /** The labels below, each with its place from 0 to 1. */
  ticks: { at: number; label: string }[];
  children: ReactNode;
}

/** The axes and the lines around a chart. */
export function Plot({ heights, ticks, children }: PlotProps) {
  return (
    <div className="usage-plot">
      <div className="heights" aria-hidden>
        {heights.map((label) => (
          <span key={label}>{label}</span>
        ))}
      </div>
      {children}
      <div className="ticks" aria-hidden>
        {ticks.map(({ at, label }) => (
          <span key={at} style={{ left: cssShare(at) }}>
            {label}
          </span>
        ))}
      </div>
    </div>
  );
}

/** Says which logs could be read only in part. */
export function Problems({ problems }: { problems: string[] }) {
  if (problems.length === 0) return null;
  return <p className="note">{['The sums lack a part of some logs.', ...problems].join('\n')}</p>;
}
