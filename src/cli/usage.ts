import { TapsError } from '../text/errors.js';
import { printable } from '../text/text.js';
import { COMMAND_GROUPS, COMMANDS } from './command-table.js';

const EXAMPLES = `Examples:
  taps wrap --all                                   record what your editors' agents do
  taps check                                        did the newest run do what it said?
  taps expect --tool shipping_quote --count 1       assert on it
  taps ui                                           look at it

taps <command> --help gives the options of each.
Exit status: 0 holds, 1 fails, 2 bad usage or unreadable input, 3 cannot tell.`;

/** All commands by group, or only those that start with a word. */
export function overview(family?: string): string {
  const groups = COMMAND_GROUPS.flatMap(([title, entries]) => {
    const lines = entries
      .filter(({ name }) => family === undefined || name.startsWith(`${family} `))
      .map(({ name, positionals, summary }) => `  ${`taps ${name} ${positionals}`.padEnd(29)}${summary}`);
    return lines.length > 0 ? `${title}:\n${lines.join('\n')}` : [];
  });
  const heading = 'taps <command> [options]\n\nThe flight recorder for coding agents.';
  return `${(family === undefined ? [heading, ...groups, EXAMPLES] : groups).join('\n\n')}\n`;
}

/** The commands of two words that have this one first. */
export function commandsStartingWith(word: string): string[] {
  return COMMANDS.map(({ name }) => name).filter((name) => name.startsWith(`${word} `));
}

export function usageError(problem: string, command?: string): TapsError {
  return new TapsError('USAGE', `${printable(problem)}\nSee: taps ${command ? `${command} ` : ''}--help`);
}
