import { createInterface } from 'node:readline';
import { TapsError } from '../text/errors.js';
import { printable } from '../text/text.js';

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
