import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const STEPS: Record<string, number> = { ArrowLeft: 4, ArrowRight: -4 };

/** Sets the share of the width that the details take, by dragging or with the arrow keys. */
export function Splitter(): JSX.Element {
  const [percent, setPercent] = useState(44);
  const resize = (to: number): void => setPercent(Math.max(20, Math.min(75, to)));
  useLayoutEffect(() => document.documentElement.style.setProperty('--details', `${percent}%`), [percent]);
  return (
    <hr
      tabIndex={0}
      aria-label="Width of the details"
      aria-orientation="vertical"
      aria-valuenow={Math.round(percent)}
      onKeyDown={({ key }) => resize(percent + (STEPS[key] ?? 0))}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        const panes = currentTarget.parentElement?.getBoundingClientRect();
        if (panes && currentTarget.hasPointerCapture(pointerId)) resize(((panes.right - clientX) / panes.width) * 100);
      }}
    />
  );
}
