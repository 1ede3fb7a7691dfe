import { createInterface } from 'node:readline';
import { exitAs } from '../os/exit.js';
import { TapsError } from '../text/errors.js';
import { printable } from '../text/text.js';

const SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Asks on the terminal. Anything but a yes is a no, and so is the end of input.
 * With no terminal it throws a usage error that points to `--yes`: a script must neither hang nor agree by accident.
 */
export async function confirm(question: string): Promise<boolean> {
  const asked = printable(question);
  if (!process.stdin.isTTY)
    throw new TapsError('USAGE', `There is no terminal on which to ask "${asked}" Give --yes to go ahead.`);
  // The terminal's own line editing is enough, and leaves Ctrl-C its usual meaning.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`${asked} [y/N] `);
  try {
    for await (const answer of lines) return /^y(?:es)?$/i.test(answer.trim());
    process.stderr.write('\n');
    return false;
  } finally {
    lines.close();
  }
}

/** On Ctrl-C or the like, lets `work` clean up, and then ends by that signal. A second one does not wait. */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stop = (name: NodeJS.Signals): void => (controller.signal.aborted ? exitAs(name) : controller.abort(name));
  for (const name of SIGNALS) process.on(name, stop);
  try {
    await work(controller.signal);
  } finally {
    if (controller.signal.aborted) exitAs(controller.signal.reason);
    for (const name of SIGNALS) process.off(name, stop);
  }
}
