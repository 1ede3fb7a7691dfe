import type { ImportProgress } from '../formats/import/merge.js';
import { plural } from '../text/text.js';

const INTERVAL_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

/** One line on the terminal that is written over, and gone at the end. */
export function progressLine(): { show(progress: ImportProgress): void; clear(): void } | undefined {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return undefined;
  let shownAt: number | undefined;
  return {
    show({ phase, frames, share }) {
      if (shownAt !== undefined && performance.now() - shownAt < INTERVAL_MS) return;
      shownAt = performance.now();
      const percent = share === null ? '' : `${Math.floor(share * 100)}%, `;
      process.stderr.write(
        `${CLEAR_LINE}${phase === 'reading' ? 'Reading' : 'Writing'}: ${percent}${plural(frames, 'frame')}`,
      );
    },
    clear() {
      if (shownAt !== undefined) process.stderr.write(CLEAR_LINE);
    },
  };
}
