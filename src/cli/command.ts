import type { InferredOptionTypes, Options } from 'yargs';
import { messageOf, TapsError } from '../text/errors.js';
import { isObject, type JsonObject, parseJson } from '../text/json.js';
import { excerpt, printable } from '../text/text.js';
import { parseDuration, parseSize } from '../text/units.js';

/** `names` takes any number of words; every other positional argument takes one. */
type Positionals<Name extends string> = { [Key in Name]?: Key extends 'names' ? string[] : string };

export interface Command<Flags extends Record<string, Options> = Record<string, Options>, Name extends string = never> {
  flags: Flags;
  /** Describes each positional argument that the table of commands gives it. */
  positionals?: Record<Name, string>;
  /** Describes the command line after `--`, if it takes one. It arrives as `command`. */
  command?: string;
  examples: string[];
  run(args: InferredOptionTypes<Flags> & Positionals<Name> & { command: string[] }): Promise<void>;
}

export const HELP_FLAG = { alias: 'h', type: 'boolean', describe: 'Show help' } as const;

/** Gives `run` the types of the flags and positional arguments. */
export function defineCommand<const Flags extends Record<string, Options>, Name extends string = never>(
  command: Command<Flags, Name>,
): Command<Flags, Name> {
  return command;
}

export function usageError(problem: string, command?: string): TapsError {
  return new TapsError('USAGE', `${printable(problem)}\nSee: taps ${command ? `${command} ` : ''}--help`);
}

export interface ValueFlag<Value> {
  type: 'string';
  nargs: 1;
  describe: string;
  coerce(value: unknown): Value;
  /** What the shell offers to complete it with. */
  values?: readonly string[];
}

/** A flag with one value. */
export function valueFlag<Value>(describe: string, parse: (text: string) => Value): ValueFlag<Value> {
  const coerce = (value: unknown): Value => {
    if (typeof value === 'string') return parse(value);
    throw new Error(Array.isArray(value) ? 'was given more than once' : 'needs a value');
  };
  return { type: 'string', nargs: 1, describe, coerce };
}

/** Allows a flag to be given any number of times. */
export function repeatable<Value>(flag: ValueFlag<Value>): ValueFlag<Value[]> {
  return { ...flag, coerce: (value) => (Array.isArray(value) ? value : [value]).map(flag.coerce) };
}

export function textFlag(describe: string): ValueFlag<string> {
  return valueFlag(describe, (text) => text);
}

/** An empty value, or the next flag in its place, is most likely a shell variable that was not set. */
export function nameFlag(describe: string): ValueFlag<string> {
  return valueFlag(describe, (text) => {
    if (text === '') throw new Error('cannot be empty');
    if (text.startsWith('--')) throw new Error(`needs a value before ${excerpt(text)}`);
    return text;
  });
}

export function choiceFlag<const Choice extends string>(
  describe: string,
  choices: readonly Choice[],
): ValueFlag<Choice> {
  const flag = valueFlag(`${describe}: ${choices.join(', ')}`, (text) => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw new Error(`takes ${choices.join(', ')}; not "${excerpt(text)}"`);
    return choice;
  });
  return { ...flag, values: choices };
}

/** `parse` gives undefined for a text that it cannot read, and `takes` then says what is wanted. */
export function parsedFlag<Value>(
  describe: string,
  takes: string,
  parse: (text: string) => Value | undefined,
): ValueFlag<Value> {
  return valueFlag(describe, (text) => {
    const value = parse(text);
    if (value === undefined) throw new Error(`takes ${takes}, not "${excerpt(text)}"`);
    return value;
  });
}

export function wholeNumberFlag(describe: string, least: number): ValueFlag<number> {
  const parse = (text: string) => (/^\d{1,15}$/.test(text) && Number(text) >= least ? Number(text) : undefined);
  return parsedFlag(describe, `a whole number from ${least} up`, parse);
}

export function numberFlag(describe: string): ValueFlag<number> {
  const parse = (text: string) => (/^(\d{1,15}(\.\d+)?|\.\d+)$/.test(text) ? Number(text) : undefined);
  return parsedFlag(describe, 'a number from 0 up', parse);
}

/** A flag for a time, whose value is in milliseconds. */
export function durationFlag(describe: string): ValueFlag<number> {
  return parsedFlag(describe, 'a time such as 500ms, 30s, 5m, 2h or 7d', parseDuration);
}

/** A flag for a size in bytes. The unit is required: a bare 500 that was meant as megabytes would cost every run. */
export function sizeFlag(describe: string): ValueFlag<number> {
  return parsedFlag(describe, 'a size such as 800kB, 500MB or 2GiB', parseSize);
}

export function objectFlag(describe: string): ValueFlag<JsonObject> {
  return valueFlag(describe, (text) => {
    let value: unknown;
    try {
      value = parseJson(text);
    } catch (error) {
      throw new Error(`is no JSON: ${excerpt(messageOf(error), 200)}`);
    }
    if (!isObject(value)) throw new Error(`takes a JSON object, not ${excerpt(text)}`);
    return value;
  });
}
