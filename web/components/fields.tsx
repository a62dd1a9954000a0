import { useId } from 'react';

/** What every labelled field is given. */
export interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** A drop-down list. `options` has the name of each value, and a current value that is not among them is added. */
export function Select({ label, value, onChange, options }: FieldProps & { options: Record<string, string> }) {
  const id = useId();
  const allOptions = { ...options, [value]: options[value] ?? value };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} value={value} onChange={({ target }) => onChange(target.value)}>
        {Object.entries(allOptions).map(([option, name]) => (
          <option key={option} value={option}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}
