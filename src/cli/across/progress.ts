const CLEAR_LINE = '\r\x1b[K';
const INTERVAL_MS = 200;
const BAR_WIDTH = 30;

type OnProgress = (done: number, total: number) => void;

/** Shows a bar on a terminal while runs are read, if that takes a while. */
export function withProgress<Result>(work: (onProgress: OnProgress | undefined) => Result): Result {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return work(undefined);
  const start = performance.now();
  let shownAt = start;
  try {
    return work((done, total) => {
      if (performance.now() - shownAt < INTERVAL_MS) return;
      shownAt = performance.now();
      const bar = '#'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '.');
      process.stderr.write(`${CLEAR_LINE}Reading runs [${bar}] ${done} of ${total}`);
    });
  } finally {
    if (shownAt > start) process.stderr.write(CLEAR_LINE);
  }
}
