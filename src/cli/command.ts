import type { Argv, InferredOptionTypes, Options } from 'yargs';
import { messageOf, TapsError } from '../text/errors.js';
import { isObject, type JsonObject, parseJson } from '../text/json.js';
import { parseDuration } from '../text/parse-duration.js';
import { excerpt } from '../text/text.js';

export interface Command {
  flags: Record<string, Options>;
  /** The words after `--` are a command line for it to start. */
  takesCommand: boolean;
  declare(parser: Argv): Argv;
  run(args: Record<string, unknown>): Promise<void>;
}

/** `names` takes any number of words; every other positional argument takes one. */
type Positionals<Name extends string> = { [Key in Name]?: Key extends 'names' ? string[] : string };

interface Definition<Flags extends Record<string, Options>, Name extends string> {
  flags: Flags;
  /** Describes each positional argument that the table of commands gives it. */
  positionals?: Record<Name, string>;
  /** Describes the command line after `--`, if it takes one. It arrives as `command`. */
  command?: string;
  examples: string[];
  run(args: InferredOptionTypes<Flags> & Positionals<Name> & { command: string[] }): Promise<void>;
}

export function defineCommand<const Flags extends Record<string, Options>, Name extends string = never>(
  definition: Definition<Flags, Name>,
): Command {
  return {
    flags: definition.flags,
    takesCommand: definition.command !== undefined,
    declare(parser) {
      parser.options(definition.flags);
      for (const [name, describe] of Object.entries<string>(definition.positionals ?? {})) {
        parser.positional(name, { type: 'string', describe });
        // `nargs` lets a lone dash through as the value.
        if (name !== 'names') parser.nargs(name, 1);
      }
      if (definition.command) parser.epilogue(`After --: ${definition.command}`);
      for (const example of definition.examples) parser.example(example, '');
      return parser;
    },
    run: (args) => definition.run(args as Parameters<Definition<Flags, Name>['run']>[0]),
  };
}

export interface ValueFlag<Value> {
  type: 'string';
  nargs: 1;
  describe: string;
  coerce(value: unknown): Value;
  /** What the shell offers to complete it with. */
  values?: readonly string[];
}

/** A flag with one value. Values are parsed here and not by yargs, which reads an empty string as the number 0. */
export function valueFlag<Value>(name: string, describe: string, parse: (text: string) => Value): ValueFlag<Value> {
  const coerce = (value: unknown): Value => {
    try {
      if (typeof value === 'string') return parse(value);
      throw new Error(Array.isArray(value) ? 'was given more than once' : 'needs a value');
    } catch (error) {
      throw new TapsError('USAGE', `--${name} ${messageOf(error)}`);
    }
  };
  return { type: 'string', nargs: 1, describe, coerce };
}

/** The same flag, given any number of times. */
export function repeatable<Value>(flag: ValueFlag<Value>): ValueFlag<Value[]> {
  return { ...flag, coerce: (value) => (Array.isArray(value) ? value : [value]).map(flag.coerce) };
}

export function textFlag(name: string, describe: string): ValueFlag<string> {
  return valueFlag(name, describe, (text) => text);
}

/** An empty value, or the next flag in its place, is most likely a shell variable that was not set. */
export function nameFlag(name: string, describe: string): ValueFlag<string> {
  return valueFlag(name, describe, (text) => {
    if (text === '') throw new Error('cannot be empty');
    if (text.startsWith('--')) throw new Error(`needs a value before ${excerpt(text)}`);
    return text;
  });
}

export function choiceFlag<const Choice extends string>(
  name: string,
  describe: string,
  choices: readonly Choice[],
): ValueFlag<Choice> {
  const flag = valueFlag(name, `${describe}: ${choices.join(', ')}`, (text) => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw new Error(`takes ${choices.join(', ')}; not "${excerpt(text)}"`);
    return choice;
  });
  return { ...flag, values: choices };
}

export function wholeNumberFlag(name: string, describe: string, least: number): ValueFlag<number> {
  return valueFlag(name, describe, (text) => {
    if (!/^\d{1,15}$/.test(text) || Number(text) < least)
      throw new Error(`takes a whole number from ${least} up, not "${excerpt(text)}"`);
    return Number(text);
  });
}

export function numberFlag(name: string, describe: string): ValueFlag<number> {
  return valueFlag(name, describe, (text) => {
    if (!/^(\d{1,15}(\.\d+)?|\.\d+)$/.test(text)) throw new Error(`takes a number from 0 up, not "${excerpt(text)}"`);
    return Number(text);
  });
}

/** Its value is in milliseconds. */
export function durationFlag(name: string, describe: string): ValueFlag<number> {
  return valueFlag(name, describe, (text) => {
    const ms = parseDuration(text);
    if (ms === undefined) throw new Error(`takes a time such as 500ms, 30s, 5m, 2h or 7d, not "${excerpt(text)}"`);
    return ms;
  });
}

export function objectFlag(name: string, describe: string): ValueFlag<JsonObject> {
  return valueFlag(name, describe, (text) => {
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
