import { type InputHTMLAttributes, type ReactNode, useState } from 'react';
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
      <AddressField value={terms.baseUrl} onChange={(baseUrl) => onChange({ ...terms, baseUrl })} />
      <div className="pair">
        <TextField label="Cost limit in $" {...field('maxCost')} inputMode="decimal" />
        <TextField label="Request limit" {...field('maxRequests')} inputMode="numeric" />
      </div>
    </>
  );
}

/**
 * The value changes only once the user leaves the field or presses Enter. An estimate may ask the server for its
 * prices, with the key, and half of an address can be another host's.
 */
function AddressField({ value, onChange }: Omit<FieldProps, 'label'>) {
  const [typed, setTyped] = useState<string>();

  function commit(): void {
    if (typed !== undefined) onChange(typed);
    setTyped(undefined);
  }

  return (
    <TextField
      label="Address (base URL)"
      placeholder="The usual one"
      inputMode="url"
      value={typed ?? value}
      onChange={setTyped}
      // A user who turns to another window has not left the field.
      onBlur={() => document.hasFocus() && commit()}
      onKeyDown={({ key }) => key === 'Enter' && commit()}
    />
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
