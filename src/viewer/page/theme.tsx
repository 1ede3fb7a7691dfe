import type { JSX } from 'preact';
import { useKeys } from './keys.js';

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
}

/** The page follows the system until this is pressed. */
export function ThemeButton(): JSX.Element {
  useKeys({ t: toggleTheme });
  return (
    <button type="button" class="quiet" onClick={toggleTheme} title="Light or dark (t)" aria-label="Light or dark">
      ◐
    </button>
  );
}
