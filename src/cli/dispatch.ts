import { packageVersion } from '../shim/version.js';
import { messageOf, TapsError } from '../text/errors.js';
import { excerpt, printableLines } from '../text/text.js';
import { findCommand } from './command-table.js';
import { EXIT } from './exit-status.js';
import { commandsStartingWith, overview, usageError } from './usage.js';

// A reader such as `head` may leave early; that is no error, and the status so far stands.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') report(error);
  process.exit();
});

main(process.argv.slice(2)).catch(report);

async function main(words: string[]): Promise<void> {
  const [first, ...rest] = words;
  if (first === 'help') return main([...rest, '--help']);
  const entry = findCommand(words);
  if (entry) return (await import('./run-command.js')).runCommand(entry, words.slice(entry.name.split(' ').length));

  const family = commandsStartingWith(first ?? '');
  const asksForHelp = ['--help', '-h'].includes((family.length > 0 ? rest[0] : first) ?? '');
  if (asksForHelp) process.stdout.write(overview(family.length > 0 ? first : undefined));
  else if (first === '--version') process.stdout.write(`${packageVersion()}\n`);
  else if (family.length > 0) throw usageError(`Name one of: ${family.join(', ')}.`, first);
  else if (first === undefined) throw usageError('Name a command.');
  else if (first.startsWith('-')) throw usageError(`Name a command before ${excerpt(first)}.`);
  else throw usageError(`Unknown command: ${excerpt(first)}`);
}

/** Status 1 is kept for an expectation that fails, so even a fault of ours gives 2. */
function report(error: unknown): void {
  const expected = error instanceof TapsError || (error instanceof Error && 'syscall' in error);
  process.exitCode = error instanceof TapsError && error.code === 'CANNOT_TELL' ? EXIT['cannot-tell'] : EXIT.unusable;
  process.stderr.write(
    `taps: ${printableLines((!expected && error instanceof Error && error.stack) || messageOf(error))}\n`,
  );
}
