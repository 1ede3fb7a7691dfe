import type { InferredOptionTypes } from 'yargs';
import { type Expectation, ORDER_MODES } from '../query/expect/expectation.js';
import { choiceFlag, nameFlag, numberFlag, textFlag, type ValueFlag, valueFlag, wholeNumberFlag } from './command.js';
import { CALL_FLAGS, callFilterOf, patternOrText } from './flags.js';

function namesFlag(name: string, describe: string): ValueFlag<string[]> {
  const { coerce } = nameFlag(name, describe);
  return valueFlag(name, describe, (text) =>
    coerce(text)
      .split(',')
      .map((part) => part.trim()),
  );
}

/** The commonest expectations. A file can hold every kind. */
export const EXPECTATION_FLAGS = {
  ...CALL_FLAGS,
  count: wholeNumberFlag('count', 'Exactly this many match (default: at least 1)', 0),
  min: wholeNumberFlag('min', 'At least this many', 0),
  max: wholeNumberFlag('max', 'At most this many', 0),
  never: { type: 'boolean', describe: 'None matches' },
  'only-tools': namesFlag('only-tools', 'No tool but these was called (names or globs, with commas)'),
  order: namesFlag('order', 'These tools were called in this order (with commas)'),
  'order-mode': choiceFlag('order-mode', 'What --order allows', ORDER_MODES),
  answer: textFlag('answer', "The agent's answer in a turn equals this"),
  'answer-include': textFlag('answer-include', 'It includes this'),
  'answer-pattern': nameFlag('answer-pattern', 'It matches this regular expression'),
  'stop-reason': nameFlag('stop-reason', 'Every turn ended so'),
  method: nameFlag('method', 'A request or notification of this method was sent'),
  'max-tokens': wholeNumberFlag('max-tokens', 'The turns took at most this many tokens', 0),
  'max-cost': numberFlag('max-cost', 'They cost at most this'),
} as const;

/** Undefined if no flag gives one. */
export function expectationOf(args: InferredOptionTypes<typeof EXPECTATION_FLAGS>): Expectation | undefined {
  const { count, min, max, never, order, method } = args;
  const fields = {
    ...callFilterOf({ ...args, session: undefined }),
    count,
    min,
    max,
    never,
    onlyTools: args['only-tools'],
    order,
    mode: args['order-mode'],
    answer: patternOrText('answer', args.answer, args['answer-pattern']),
    answerInclude: args['answer-include'],
    stopReason: args['stop-reason'],
    method,
    maxTokens: args['max-tokens'],
    maxCost: args['max-cost'],
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
