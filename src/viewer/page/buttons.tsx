import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visible } from '../../os/web/page/text.js';
import { useKeys } from './keys.js';
import { go } from './place.js';

interface Props {
  text: string;
  label: string;
  quiet?: boolean;
  shortcut?: string;
}

export function CopyButton({ text, label, quiet, shortcut }: Props): JSX.Element {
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
