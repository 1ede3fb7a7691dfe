import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Binds keys for as long as a component is shown. They are left alone while someone types or picks from a list. */
export function useKeys(bindings: Record<string, (() => void) | undefined>): void {
  const latest = useRef(bindings);
  latest.current = bindings;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      const target = event.target as Element;
      if (target.closest('input, select, dialog')) return;
      if (event.key === 'Enter' && target.closest('a, button')) return;
      if (/^(Arrow|Page|Home|End)/.test(event.key) && target.closest('aside, hr')) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

const KEYS: [keys: string[], action: string][] = [
  [['1', '…', '6'], 'Change the view'],
  [['j', 'k', '↓', '↑'], 'Next or previous row'],
  [['PgDn', 'PgUp'], 'A page down or up'],
  [['Home', 'End'], 'First row, or last row and follow'],
  [['n', 'p'], 'Next or previous problem'],
  [['Enter'], 'Go to the details'],
  [['Esc'], 'Close the details'],
  [['/'], 'Search'],
  [['c'], 'Copy the call as an assertion'],
  [[']', '['], 'Older or newer run'],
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
