import type { InputHTMLAttributes, ReactNode } from 'react';
import type { Terms } from '../../src/frontends/open-sessions/experiments/plan.js';
import type { FieldProps } from '../components/fields.js';

type InputProps = FieldProps & Omit<InputHTMLAttributes<HTMLInputElement>, keyof FieldProps>;

export function TextField({ label, onChange, ...input }: InputProps) {
  return (
    <label className={input.type === 'number' ? 'number' : 'wide'}>
      <span>{label}</span>
      <input spellCheck={false} autoComplete="off" {...input} onChange={({ target }) => onChange(target.value)} />
    </label>
  );
}

export const NumberField = (props: InputProps) => <TextField type="number" min={1} {...props} />;

export function Checkbox(props: { checked: boolean; onChange(checked: boolean): void; children: ReactNode }) {
  const { checked, onChange, children } = props;
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  );
}

/** The terms as they are typed. */
export type TypedTerms = Record<keyof Terms, string>;

export const NO_TERMS: TypedTerms = { baseUrl: '', maxCost: '', maxRequests: '' };

/** An empty field is left out. A limit that is no number is sent as null and refused, so it never means "none". */
export function readTerms({ baseUrl, maxCost, maxRequests }: TypedTerms): Terms {
  const numberIn = (typed: string) => (typed.trim() === '' ? undefined : Number(typed));
  return { baseUrl: baseUrl.trim() || undefined, maxCost: numberIn(maxCost), maxRequests: numberIn(maxRequests) };
}

interface TermsProps {
  terms: TypedTerms;
  /** The limits that hold if the fields stay empty. */
  limits: Terms;
  onChange(terms: TypedTerms): void;
}

/** The fields for the address and the budget. A number field would read a typing slip as an empty limit. */
export function TermsFields({ terms, limits, onChange }: TermsProps) {
  const field = (name: keyof Terms) => ({
    value: terms[name],
    placeholder: String(limits[name] ?? 'No limit'),
    onChange: (value: string) => onChange({ ...terms, [name]: value }),
  });
  return (
    <>
      <TextField label="Address (base URL)" {...field('baseUrl')} placeholder="The usual one" inputMode="url" />
      <div className="pair">
        <TextField label="Cost limit in $" {...field('maxCost')} inputMode="decimal" />
        <TextField label="Request limit" {...field('maxRequests')} inputMode="numeric" />
      </div>
    </>
  );
}

/** A button that keeps its place in the tab order, and the focus, while it cannot be pressed. */
export function MainButton(props: { isReady: boolean; onClick(): unknown; children: ReactNode }) {
  const { isReady, onClick, children } = props;
  return (
    <button type="button" className="primary" aria-disabled={!isReady} onClick={() => isReady && onClick()}>
      {children}
    </button>
  );
}
