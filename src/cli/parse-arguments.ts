// Reads a command's words with Node's own parser. yargs takes a fifth of a short command's time, so it only writes the
// help.
import { parseArgs } from 'node:util';
import type { Options } from 'yargs';
import { messageOf } from '../text/errors.js';
import { withoutUndefined } from '../text/json.js';
import { append } from '../text/lists.js';
import { excerpt } from '../text/text.js';
import { type Command, HELP_FLAG, usageError } from './command.js';
import type { CommandEntry } from './command-table.js';

type Flags = Record<string, Options>;
type Values = Record<string, unknown>;
export type Arguments = Values & { command: string[] };
type Refuse = (problem: string) => Error;

/** A flag as it was typed once. */
interface Use {
  value: string | undefined;
  negated: boolean;
}

const TRUE = /^(?:true|yes|on|1)$/i;
const FALSE = /^(?:false|no|off|0)$/i;
/**
 * Only `true` and `false` are a boolean's value when they follow as a word of their own. Other words may name a run or
 * a file.
 */
const SEPARATE_BOOLEAN = /^(?:true|false)$/i;

/** Gives the flags and positional arguments by name, and what follows `--` as `command`. */
export function parseArguments(entry: CommandEntry, command: Command, words: string[]): Arguments | 'help' {
  const refuse: Refuse = (problem) => usageError(problem, entry.name);
  const flags: Flags = { ...command.flags, help: HELP_FLAG };
  const { uses, unknownFlags, loose, trailing } = sortWords(words, flags);
  // A slip such as `-match` has an `h`, and must not end with the status of a success.
  if (unknownFlags.size === 0 && booleanOf('help', uses.get('help') ?? [], refuse)) return 'help';

  const values = valuesOf(uses, flags, refuse);
  const positionals = takePositionals(entry.positionals, loose);
  const unknown = [...unknownFlags, ...loose, ...(command.command ? [] : trailing)];
  if (unknown.length > 0) throw refuse(`Unknown argument${unknown.length > 1 ? 's' : ''}: ${unknown.join(', ')}`);
  const missing = entry.positionals.match(/<\w+>/g)?.[Object.keys(positionals).length];
  if (missing) throw refuse(`Missing argument: ${missing}`);
  return { ...values, ...positionals, command: trailing };
}

function sortWords(
  args: string[],
  flags: Flags,
): { uses: Map<string, Use[]>; unknownFlags: Set<string>; loose: string[]; trailing: string[] } {
  const options = Object.entries(flags).map(([name, { nargs, alias }]) => [
    name,
    { type: nargs ? 'string' : 'boolean', ...(alias && { short: alias }) },
  ]);
  const { tokens } = parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true });
  const [uses, unknownFlags, loose] = [new Map<string, Use[]>(), new Set<string>(), [] as string[]];
  for (let token = tokens.shift(); token; token = tokens.shift()) {
    if (token.kind === 'option-terminator') return { uses, unknownFlags, loose, trailing: args.slice(token.index + 1) };
    if (token.kind === 'positional') {
      loose.push(token.value);
      continue;
    }
    const negated = flags[token.name.replace(/^no-/, '')]?.type === 'boolean' && token.name.startsWith('no-');
    const name = negated ? token.name.slice('no-'.length) : token.name;
    const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
    let { value } = token;
    // Node's parser knows no flag whose value may be left out.
    const [next] = tokens;
    if (
      value === undefined &&
      next?.kind === 'positional' &&
      (flag?.type !== 'boolean' || SEPARATE_BOOLEAN.test(next.value))
    ) {
      value = next.value;
      tokens.shift();
    }
    if (flag) append(uses, name, { value, negated });
    else unknownFlags.add(token.rawName.startsWith('--') ? name : excerpt(args[token.index] ?? name));
  }
  return { uses, unknownFlags, loose, trailing: [] };
}

function valuesOf(uses: Map<string, Use[]>, flags: Flags, refuse: Refuse): Values {
  const values: Values = {};
  for (const [name, flag] of Object.entries(flags)) {
    const given = uses.get(name);
    if (given)
      values[name] = flag.type === 'boolean' ? booleanOf(name, given, refuse) : parsed(name, given, flag, refuse);
    else if (flag.default !== undefined) values[name] = flag.default;
  }
  const isSet = (name: string): boolean => values[name] !== undefined && values[name] !== false;
  for (const [name, { conflicts, implies }] of Object.entries(flags).filter(([name]) => isSet(name))) {
    if (conflicts && isSet(String(conflicts))) throw refuse(`--${name} cannot be combined with --${conflicts}`);
    if (implies && !isSet(String(implies))) throw refuse(`--${name} needs --${implies}`);
  }
  return values;
}

/** The errors of a flag's parser are the rest of a sentence that starts with the flag's name. */
function parsed(name: string, uses: Use[], { coerce }: Options, refuse: Refuse): unknown {
  const texts = uses.map(({ value }) => value);
  try {
    return coerce?.(texts.length > 1 ? texts : texts[0]);
  } catch (error) {
    throw refuse(`--${name} ${messageOf(error)}`);
  }
}

/** Refuses a value that is in doubt, where other parsers read it as false or let the last of two win. */
function booleanOf(name: string, uses: Use[], refuse: Refuse): boolean {
  const meanings = uses.map(({ value, negated }) => {
    if (value === undefined) return !negated;
    if (negated) throw refuse(`--no-${name} takes no value`);
    if (TRUE.test(value) || FALSE.test(value)) return TRUE.test(value);
    throw refuse(`--${name} takes true, false or no value; not "${excerpt(value)}"`);
  });
  if (new Set(meanings).size > 1) throw refuse(`--${name} was given as both true and false`);
  return meanings.includes(true);
}

/** Takes words from the start of the list. In the notation, `[names..]` takes all. */
function takePositionals(notation: string, words: string[]): Values {
  const taken = [...notation.matchAll(/(\w+)(\.\.)?/g)].map(([, name, all]) => [
    name,
    all ? words.splice(0) : words.shift(),
  ]);
  return withoutUndefined(Object.fromEntries(taken));
}
