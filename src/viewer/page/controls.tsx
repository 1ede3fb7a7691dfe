import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { visible } from '../../os/web/page/text.js';
import { excerpt } from '../../text/text.js';
import { currentPlace, go, type Place } from './place.js';

/** Binds keys for as long as a component is shown. They are left alone while someone types or picks from a list. */
export function useKeys(bindings: Record<string, (() => void) | undefined>): void {
  const latest = useRef(bindings);
  latest.current = bindings;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      const target = event.target as Element;
      // Whoever has picked a filter wants to step through its runs next.
      if (target.closest('[]'.includes(event.key) ? 'input, dialog' : 'input, select, dialog')) return;
      if (event.key === 'Enter' && target.closest('a, button')) return;
      if (/^(Arrow|Page|Home|End)/.test(event.key) && target.closest('aside, hr')) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

/** A key handler that gives the focus back to the list. */
export const leaveOn =
  (...keys: string[]) =>
  ({ key }: KeyboardEvent): void => {
    if (keys.includes(key)) document.getElementById('rows')?.focus();
  };

type PickerProps = { choice: keyof Place; label: string; options: [value: string, label: string][] };

/** Sets one key of the place. A value that came with a link is offered too. */
export function Picker({ choice, label, options }: PickerProps): JSX.Element {
  const value = currentPlace()[choice];
  const isKnown = value === undefined || options.some(([option]) => option === value);
  return (
    <select
      aria-label={label}
      class={value ? 'chosen' : undefined}
      value={value ?? ''}
      onKeyDown={leaveOn('Escape')}
      onChange={(event) => go({ [choice]: event.currentTarget.value })}
    >
      <option value="">{label}</option>
      {(isKnown ? options : [...options, [value, value]]).map(([option, text = '']) => (
        <option key={option} value={option}>
          {excerpt(text, 60)}
        </option>
      ))}
    </select>
  );
}

const KEYS: [keys: string[], action: string][] = [
  [['1', '…', '7'], 'Change the view'],
  [['j', 'k', '↓', '↑'], 'Next or previous row'],
  [['PgDn', 'PgUp'], 'A page down or up'],
  [['Home', 'End'], 'First row, or last row and follow'],
  [['n', 'p'], 'Next or previous problem'],
  [['Enter'], 'Go to the details'],
  [['Esc'], 'Close the details'],
  [['/'], 'Search'],
  [['c'], 'Copy the call as an assertion'],
  [[']', '['], 'Older or newer run'],
  [['o'], 'Overview of all runs'],
  [['t'], 'Light or dark'],
  [['?'], 'This list'],
];

export function KeyHelp(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = (): void => dialog.current?.showModal();
  useKeys({ '?': open });
  return (
    <>
      <button type="button" class="quiet" onClick={open} title="Keyboard (?)">
        Keys
      </button>
      <dialog ref={dialog} aria-label="Keyboard">
        <h2>Keyboard</h2>
        <dl class="facts">
          {KEYS.map(([keys, action]) => (
            <div key={action}>
              <dt>{keys.map((key) => (key === '…' ? key : <kbd key={key}>{key}</kbd>))}</dt>
              <dd>{action}</dd>
            </div>
          ))}
        </dl>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}

interface CopyProps {
  text: string;
  label: string;
  quiet?: boolean;
  shortcut?: string;
}

export function CopyButton({ text, label, quiet, shortcut }: CopyProps): JSX.Element {
  const [outcome, setOutcome] = useState<string>();
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('The browser refused to copy'),
    );
  useKeys(shortcut ? { [shortcut]: copy } : {});
  useEffect(() => {
    const timer = outcome === undefined ? undefined : setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);
  return (
    <button type="button" class={quiet ? 'quiet' : undefined} title={visible(text.slice(0, 300))} onClick={copy}>
      {outcome ?? label}
    </button>
  );
}

function toggleTheme(): void {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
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

/** Clears the selection. With `narrowOnly` it shows only where the details cover a part of the list. */
export function CloseButton({ narrowOnly }: { narrowOnly?: boolean }): JSX.Element {
  const classes = `quiet end${narrowOnly ? ' narrow-only' : ''}`;
  const close = (): void => go({ select: undefined });
  return (
    <button type="button" class={classes} aria-label="Close" title="Close (Esc)" onClick={close}>
      ✕
    </button>
  );
}
