import { asObject } from '../text/json.js';
import { describeValue, OptionError } from './options.js';
import type { Run } from './run.js';

/** A run, or what gives one: a tap, a recording, a task server. */
export type RunSource = Run | { run(): Run };

/** By its methods and not its class, since a test runner may load this package more than once. */
export function runOf(source: RunSource): Run {
  const { evaluate, run } = asObject(source);
  if (typeof evaluate === 'function') return source as Run;
  if (typeof run === 'function') return run.call(source);
  throw new OptionError('run', `it must be a run, a tap or a recording, not ${describeValue(source)}`);
}
