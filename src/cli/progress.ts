const CLEAR_LINE = '\r\x1b[K';
const INTERVAL_MS = 100;
const BAR_DELAY_MS = 200;
const BAR_WIDTH = 30;

/** A line on a terminal that is written over as work goes on. Work that ends within `delayMs` shows none. */
export function progressLine(delayMs = 0): { show(text: string): void; clear(): void } | undefined {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return undefined;
  let notBefore = performance.now() + delayMs;
  let isShown = false;
  return {
    show(text) {
      if (performance.now() < notBefore) return;
      notBefore = performance.now() + INTERVAL_MS;
      isShown = true;
      process.stderr.write(CLEAR_LINE + text);
    },
    clear: () => isShown && process.stderr.write(CLEAR_LINE),
  };
}

/** Shows a bar while runs are read, if that takes a while. */
export function withProgress<Result>(work: (onProgress: (done: number, total: number) => void) => Result): Result {
  const line = progressLine(BAR_DELAY_MS);
  try {
    return work((done, total) => {
      const bar = '#'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '.');
      line?.show(`Reading runs [${bar}] ${done} of ${total}`);
    });
  } finally {
    line?.clear();
  }
}
