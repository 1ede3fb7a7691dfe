import yargs, { type Argv, type Options } from 'yargs';
import { noteStandIn } from '../store/stand-ins.js';
import { messageOf, TapsError } from '../text/errors.js';
import { asArray } from '../text/json.js';
import { spellOutBooleans } from './boolean-flags.js';
import { type Command, usageError } from './command.js';
import { type CommandEntry, loadCommand } from './command-table.js';
import { READ_FLAGS } from './flags.js';

const HELP_FLAG = { alias: 'h', type: 'boolean', describe: 'Show help' } as const;

/** Parses the words that follow a command's name, and runs it. */
export async function runCommand(entry: CommandEntry, words: string[]): Promise<void> {
  const command = await loadCommand(entry);
  const refuse = (problem: string): Error => usageError(problem, entry.name);
  const parser = yargs(spellOutBooleans(words, { ...command.flags, help: HELP_FLAG }, refuse))
    .scriptName(`taps ${entry.name}`)
    .parserConfiguration({
      'dot-notation': false,
      'camel-case-expansion': false,
      'nargs-eats-options': true,
      'parse-positional-numbers': false,
      'populate--': true,
    })
    .locale('en')
    .version(false)
    // yargs' own help would take a last word "help" for a request, and exit as if an expectation held.
    .help(false)
    .option('help', HELP_FLAG)
    .strict()
    .exitProcess(false)
    .wrap(Math.min(110, process.stdout.columns || 110));

  let helpShown = false;
  const showHelp = (): void => {
    if (!helpShown) parser.showHelp((text) => process.stdout.write(`${text}\n`));
    helpShown = true;
  };
  const asksForHelp = (): boolean => parser.parsed !== false && parser.parsed.argv.help === true;
  parser
    .fail((message, error) => {
      if (asksForHelp()) return showHelp();
      throw error instanceof Error && error.name !== 'YError' ? error : refuse(error?.message ?? message);
    })
    .command(`$0 ${entry.positionals}`.trim(), entry.summary, (subparser) => declare(subparser, command));

  const args = await parser.parseAsync();
  if (args.help) return showHelp();
  const trailing = asArray(args['--']).map(String);
  const extra = args._[0] ?? (command.command ? undefined : trailing[0]);
  if (extra !== undefined) throw refuse(`Unknown argument: ${extra}`);
  const given = { ...args, command: trailing };
  const { file, db } = args;
  if (typeof file !== 'string' || command.flags.file !== READ_FLAGS.file) return command.run(given);
  if (db !== undefined) throw refuse('--file cannot be combined with --db');
  // This variable names a run of the usual database.
  delete process.env.TAPS_RUN;
  const { withImported } = await import('../formats/import/temporary.js');
  await withImported({ name: file, input: file, mask: true }, (standIn) => {
    noteStandIn(standIn, file);
    return command.run({ ...given, ...{ db: standIn } });
  });
}

function declare(parser: Argv, { flags, positionals = {}, command, examples }: Command): void {
  for (const [name, flag] of Object.entries(flags)) parser.option(name, namingErrors(name, flag));
  for (const [name, describe] of Object.entries<string>(positionals)) {
    parser.positional(name, { type: 'string', describe });
    // `nargs` lets a lone dash through as the value.
    if (name !== 'names') parser.nargs(name, 1);
  }
  if (command) parser.epilogue(`After --: ${command}`);
  for (const example of examples) parser.example(example, '');
}

/** The errors of a flag's parser are the rest of a sentence that starts with the flag's name. */
function namingErrors(name: string, { coerce, ...flag }: Options): Options {
  if (!coerce) return flag;
  const coerceOrRefuse = (value: unknown): unknown => {
    try {
      return coerce(value);
    } catch (error) {
      throw new TapsError('USAGE', `--${name} ${messageOf(error)}`);
    }
  };
  return { ...flag, coerce: coerceOrRefuse };
}
