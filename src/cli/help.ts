import yargs from 'yargs';
import { type Command, HELP_FLAG } from './command.js';
import type { CommandEntry } from './command-table.js';

/** The text of `taps COMMAND --help`. */
export async function helpOn(
  entry: CommandEntry,
  { flags, positionals = {}, command, examples }: Command,
): Promise<string> {
  const parser = yargs([])
    .scriptName(`taps ${entry.name}`)
    .locale('en')
    .version(false)
    .help(false)
    .wrap(Math.min(110, process.stdout.columns || 110))
    .command(`$0 ${entry.positionals}`.trim(), entry.summary, (own) => {
      own.options({ help: HELP_FLAG, ...flags });
      for (const [name, describe] of Object.entries<string>(positionals))
        own.positional(name, { type: 'string', describe });
      if (command) own.epilogue(`After --: ${command}`);
      for (const example of examples) own.example(example, '');
    });
  return `${await parser.getHelp()}\n`;
}
