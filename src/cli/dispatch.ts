import { packageFile, packageVersion } from '../os/package-files.js';
import { noteStandIn } from '../store/stand-ins.js';
import { messageOf, TapsError } from '../text/errors.js';
import { excerpt, printableLines } from '../text/text.js';
import { type Command, usageError } from './command.js';
import { COMMANDS, type CommandEntry, findCommand, listCommands, loadCommand } from './command-table.js';
import { READ_FLAGS } from './flags.js';
import { EXIT, write } from './output.js';
import { type Arguments, parseArguments } from './parse-arguments.js';

const GUIDES = packageFile('docs', 'guides');

const HELP = `taps <command> [options]

The flight recorder for coding agents.

${listCommands(COMMANDS)}
Examples:
  taps wrap --all                                   record what your editors' agents do
  taps check                                        did the newest run do what it said?
  taps expect --tool shipping_quote --count 1       assert on it
  taps ui                                           look at it

taps <command> --help gives the options of each.
Each job has a guide in ${GUIDES}
Exit status: 0 holds, 1 fails, 2 bad usage or unreadable input, 3 cannot tell.
`;

main(process.argv.slice(2)).catch(printError);

async function main(words: string[]): Promise<void> {
  const [first, ...rest] = words;
  if (first === 'help') return main([...rest, '--help']);
  const entry = findCommand(words);
  if (entry) return runCommand(entry, words.slice(entry.name.split(' ').length));

  const family = COMMANDS.filter(({ name }) => name.startsWith(`${first} `));
  const asksForHelp = ['--help', '-h'].includes((family.length > 0 ? rest[0] : first) ?? '');
  if (asksForHelp) await write(family.length > 0 ? listCommands(family) : HELP);
  else if (first === '--version') await write(`${packageVersion()}\n`);
  else if (family.length > 0) throw usageError(`Name one of: ${family.map(({ name }) => name).join(', ')}.`, first);
  else if (first === undefined) throw usageError('Name a command.');
  else if (first.startsWith('-')) throw usageError(`Name a command before ${excerpt(first)}.`);
  else throw usageError(`Unknown command: ${excerpt(first)}`);
}

/** Parses the words that follow a command's name, and runs it. */
async function runCommand(entry: CommandEntry, words: string[]): Promise<void> {
  const command = await loadCommand(entry);
  try {
    const args = parseArguments(entry, command, words);
    if (args === 'help') return await write(await (await import('./help.js')).helpOn(entry, command));
    await runOnRecording(entry, command, args);
  } catch (error) {
    if (command.flags.junit) (await import('./old-junit.js')).replaceOldJunit(words, error);
    throw error;
  }
}

/** Runs a command, on a temporary database if `--file` names an export or a log. */
async function runOnRecording(entry: CommandEntry, command: Command, args: Arguments): Promise<void> {
  const { file, db } = args;
  if (typeof file !== 'string' || command.flags.file !== READ_FLAGS.file) return command.run(args);
  if (db !== undefined) throw usageError('--file cannot be combined with --db', entry.name);
  // This variable names a run of the usual database.
  delete process.env.TAPS_RUN;
  const { withImported } = await import('../formats/import/temporary.js');
  await withImported({ name: file, input: file, mask: true }, (standIn) => {
    noteStandIn(standIn, file);
    return command.run({ ...args, ...{ db: standIn } });
  });
}

/** Status 1 is kept for an expectation that fails, so even a fault of ours gives 2. */
function printError(error: unknown): void {
  const expected = error instanceof TapsError || (error instanceof Error && 'syscall' in error);
  process.exitCode = error instanceof TapsError && error.code === 'CANNOT_TELL' ? EXIT['cannot-tell'] : EXIT.unusable;
  process.stderr.write(
    `taps: ${printableLines((!expected && error instanceof Error && error.stack) || messageOf(error))}\n`,
  );
}
