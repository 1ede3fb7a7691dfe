import { CALL_STATUSES, type CallStatus } from '../model/call.js';
import { badOptions, NAME, OBJECT, oneOf, type Rule, TEXT, validateOptions, wholeNumberFrom } from './options.js';

/** Which calls are meant. Every field that is given must hold. */
export interface CallFilter {
  tool?: string;
  /** Its `--name`, its name in `mcpServers`, or the name that it gives itself. */
  server?: string;
  session?: string;
  turn?: number;
  status?: CallStatus;
  /** Equal, whatever the order of keys. */
  arguments?: object;
  /** These keys with these values, at any depth; others may be there too. */
  argumentsInclude?: object;
  result?: object;
  resultInclude?: object;
  /** Equal to the result's text blocks, joined by LF. */
  text?: string;
  textInclude?: string;
}

/** How many such calls there must be: at least one, unless `count`, `min` or `max` says otherwise. */
export interface CallExpectation extends Omit<CallFilter, 'tool'> {
  count?: number;
  min?: number;
  max?: number;
  /** What counts as proof of a call. An agent's word never does. */
  evidence?: 'wire';
}

export interface Bounds {
  min: number;
  max: number;
}

const CALL_RULES: Record<keyof Omit<CallFilter, 'tool'>, Rule> = {
  server: NAME,
  session: NAME,
  turn: wholeNumberFrom(1),
  status: oneOf(CALL_STATUSES),
  arguments: OBJECT,
  argumentsInclude: OBJECT,
  result: OBJECT,
  resultInclude: OBJECT,
  text: TEXT,
  textInclude: NAME,
};

const EXPECTATION_RULES: Record<keyof CallExpectation, Rule> = {
  ...CALL_RULES,
  count: wholeNumberFrom(0),
  min: wholeNumberFrom(0),
  max: wholeNumberFrom(0),
  evidence: oneOf(['wire']),
};

export function validateFilter(filter: CallFilter): void {
  validateOptions('filter', filter, { tool: NAME, ...CALL_RULES });
}

/** Refuses what would check less than it seems to. */
export function validateExpectation(tool: string, expectation: CallExpectation): Bounds {
  const refuse = (problem: string): never => {
    throw badOptions('expectation', problem);
  };
  validateOptions('expectation', { tool: tool ?? null }, { tool: NAME });
  validateOptions('expectation', expectation, EXPECTATION_RULES);
  const { count, min, max } = expectation;
  if (count !== undefined && (min !== undefined || max !== undefined))
    refuse('count cannot be combined with min or max');
  if (min === 0 && max === undefined) refuse('a min of 0 with no max holds for every run, so it checks nothing');
  const bounds = { min: count ?? min ?? (max === undefined ? 1 : 0), max: count ?? max ?? Number.POSITIVE_INFINITY };
  if (bounds.min > bounds.max) refuse(`min (${min}) is greater than max (${max})`);
  return bounds;
}
