// Reads a command's words with the parser of yargs. The rest of yargs takes a fifth of a short command's time, so it
// only writes the help.
import type { Options } from 'yargs';
import parser from 'yargs-parser';
import { messageOf } from '../text/errors.js';
import { withoutUndefined } from '../text/json.js';
import { spellOutBooleans } from './boolean-flags.js';
import { type Command, HELP_FLAG, usageError } from './command.js';
import type { CommandEntry } from './command-table.js';

type Values = Record<string, unknown>;
type Refuse = (problem: string) => Error;

const CONFIGURATION = {
  'dot-notation': false,
  'camel-case-expansion': false,
  'nargs-eats-options': true,
  'parse-positional-numbers': false,
  'populate--': true,
  'strip-aliased': true,
};

/** Gives the flags and positional arguments by name, and what follows `--` as `command`. */
export function parseArguments(
  entry: CommandEntry,
  command: Command,
  words: string[],
): (Values & { command: string[] }) | 'help' {
  const refuse: Refuse = (problem) => usageError(problem, entry.name);
  const flags: Record<string, Options> = { ...command.flags, help: HELP_FLAG };
  const { argv, error } = parser.detailed(spellOutBooleans(words, flags, refuse), parserOptions(flags));
  const { _: loose, '--': afterDashes = [], ...given } = argv;
  if (given.help) return 'help';

  const values = coerced(given, flags, refuse);
  if (error) throw refuse(error.message);
  const [rest, trailing] = [loose.map(String), afterDashes.map(String)];
  const positionals = takePositionals(entry.positionals, rest);
  const unknown = [...Object.keys(given).filter((name) => !Object.hasOwn(flags, name)), ...rest];
  if (!command.command) unknown.push(...trailing);
  if (unknown.length > 0) throw refuse(`Unknown argument${unknown.length > 1 ? 's' : ''}: ${unknown.join(', ')}`);
  const missing = entry.positionals.match(/<\w+>/g)?.[Object.keys(positionals).length];
  if (missing) throw refuse(`Missing argument: ${missing}`);
  return { ...values, ...positionals, command: trailing };
}

function parserOptions(flags: Record<string, Options>): parser.Options {
  const all = Object.entries(flags);
  const namesOf = (type: Options['type']): string[] => all.flatMap(([name, flag]) => (flag.type === type ? name : []));
  const byName = <Key extends keyof Options>(key: Key): Record<string, NonNullable<Options[Key]>> =>
    Object.fromEntries(all.flatMap(([name, { [key]: value }]) => (value === undefined ? [] : [[name, value]])));
  return {
    boolean: namesOf('boolean'),
    string: namesOf('string'),
    alias: byName('alias') as Record<string, string>,
    default: byName('default'),
    narg: byName('nargs'),
    configuration: CONFIGURATION,
  };
}

/** The errors of a flag's parser are the rest of a sentence that starts with the flag's name. */
function coerced(given: Values, flags: Record<string, Options>, refuse: Refuse): Values {
  const values = Object.entries(given).map(([name, value]) => {
    const { coerce, conflicts, implies } = flags[name] ?? {};
    if (value && conflicts && given[String(conflicts)])
      throw refuse(`--${name} cannot be combined with --${conflicts}`);
    if (value && implies && !given[String(implies)]) throw refuse(`--${name} needs --${implies}`);
    try {
      return [name, coerce ? coerce(value) : value];
    } catch (error) {
      throw refuse(`--${name} ${messageOf(error)}`);
    }
  });
  return Object.fromEntries(values);
}

/** Takes words from the start of the list. In the notation, `[names..]` takes all. */
function takePositionals(notation: string, words: string[]): Values {
  const taken = [...notation.matchAll(/(\w+)(\.\.)?/g)].map(([, name, all]) => [
    name,
    all ? words.splice(0) : words.shift(),
  ]);
  return withoutUndefined(Object.fromEntries(taken));
}
