import { noteStandIn } from '../store/stand-ins.js';
import { usageError } from './command.js';
import { type CommandEntry, loadCommand } from './command-table.js';
import { READ_FLAGS } from './flags.js';
import { write } from './output.js';
import { parseArguments } from './parse-arguments.js';

/** Parses the words that follow a command's name, and runs it. */
export async function runCommand(entry: CommandEntry, words: string[]): Promise<void> {
  const command = await loadCommand(entry);
  const args = parseArguments(entry, command, words);
  if (args === 'help') return write(await (await import('./help.js')).helpOn(entry, command));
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
