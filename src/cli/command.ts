import type { Argv, InferredOptionTypes, Options } from 'yargs';
import { messageOf, TapsError } from '../model/errors.js';
import { isObject, type JsonObject, parseJson } from '../model/json.js';
import { excerpt } from '../model/text.js';

export interface Command {
  declare(parser: Argv): Argv;
  run(args: Record<string, unknown>): Promise<void>;
}

interface Definition<Flags extends Record<string, Options>> {
  flags: Flags;
  /** Describes the `file` argument, if the command has one. */
  file?: string;
  examples: string[];
  run(args: InferredOptionTypes<Flags> & { file?: string }): Promise<void>;
}

export function defineCommand<const Flags extends Record<string, Options>>(definition: Definition<Flags>): Command {
  return {
    declare(parser) {
      parser.options(definition.flags);
      // `nargs` lets a lone dash through as the value.
      if (definition.file) parser.positional('file', { type: 'string', describe: definition.file }).nargs('file', 1);
      for (const example of definition.examples) parser.example(example, '');
      return parser;
    },
    run: (args) => definition.run(args as Parameters<Definition<Flags>['run']>[0]),
  };
}

export interface ValueFlag<Value> {
  type: 'string';
  nargs: 1;
  describe: string;
  coerce(value: unknown): Value;
}

/** A flag with one value. Values are parsed here and not by yargs, which reads an empty string as the number 0. */
function valueFlag<Value>(name: string, describe: string, parse: (text: string) => Value): ValueFlag<Value> {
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
  return valueFlag(name, `${describe}: ${choices.join(', ')}`, (text) => {
    const choice = choices.find((candidate) => candidate === text);
    if (choice === undefined) throw new Error(`takes ${choices.join(', ')}; not "${excerpt(text)}"`);
    return choice;
  });
}

export function wholeNumberFlag(name: string, describe: string, least: number): ValueFlag<number> {
  return valueFlag(name, describe, (text) => {
    if (!/^\d{1,15}$/.test(text) || Number(text) < least)
      throw new Error(`takes a whole number from ${least} up, not "${excerpt(text)}"`);
    return Number(text);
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
