import yargs from 'yargs';
import { asArray } from '../text/json.js';
import { spellOutBooleans } from './boolean-flags.js';
import { usageError } from './command.js';
import { type CommandEntry, loadCommand } from './command-table.js';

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
    .command(
      `$0 ${entry.positionals}`.trim(),
      entry.summary,
      (subparser) => command.declare(subparser),
      () => {},
    );

  const args = await parser.parseAsync();
  if (args.help) return showHelp();
  const trailing = asArray(args['--']).map(String);
  const extra = args._[0] ?? (command.takesCommand ? undefined : trailing[0]);
  if (extra !== undefined) throw refuse(`Unknown argument: ${extra}`);
  await command.run({ ...args, command: trailing });
}
