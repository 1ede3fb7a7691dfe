import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { visible } from '../../os/web/page/text.js';
import { useKeys } from './keys.js';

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
