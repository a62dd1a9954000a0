import { useState } from 'react';
import { Select } from '../components/fields.js';

const STORAGE_KEY = 'theme';
const THEMES = { auto: 'As the system', light: 'Light', dark: 'Dark' };

const storedTheme = () => localStorage.getItem(STORAGE_KEY) ?? 'auto';

/** Gives the page the theme that was picked in this browser. */
export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

/** The field for the theme. */
export function ThemePicker() {
  const [theme, setTheme] = useState(storedTheme);

  function pick(picked: string): void {
    localStorage.setItem(STORAGE_KEY, picked);
    setTheme(picked);
    applyTheme();
  }

  return <Select label="Theme" value={theme} options={THEMES} onChange={pick} />;
}
