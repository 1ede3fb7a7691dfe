import * as z from 'zod/mini';
import { NAME, type Options, optionsSchema, wholeNumberFrom } from '../../query/options.js';
import { parseSize } from '../../text/units.js';
import { amountOf, millisecondsOf } from '../amounts.js';

/** Half of what a tap keeps of one line. */
const MAX_OVERSIZE_BYTES = 32 * 1024 * 1024;

/** What goes wrong. A number is milliseconds, or bytes. */
export type FaultKind =
  'error' | 'hang' | 'crash' | 'garbage' | { delay: number | string } | { oversize: number | string };

const SIZE = amountOf((size) => {
  const bytes = typeof size === 'number' ? size : (parseSize(size) ?? 0);
  return bytes <= MAX_OVERSIZE_BYTES ? Math.ceil(bytes) : undefined;
}, 'must be a size such as 500kB or 2MB, up to 32MiB');

function fieldsOf(time: z.ZodMiniType<number>) {
  const fault: z.ZodMiniType<FaultKind> = z.union(
    [
      z.enum(['error', 'hang', 'crash', 'garbage']),
      optionsSchema({ delay: time }, ['delay']),
      optionsSchema({ oversize: SIZE }, ['oversize']),
    ],
    'must be error, hang, crash, garbage, { delay: TIME } or { oversize: SIZE }',
  );
  return {
    tool: NAME,
    /** If no server is given, the fault applies to any. */
    server: NAME,
    fault,
    /** How many calls it hits. All, unless given. */
    times: wholeNumberFrom(1),
  };
}

export interface Fault extends Options<ReturnType<typeof fieldsOf>, 'tool' | 'fault'> {}

/** `time` reads a delay, since a bare number is seconds in a file and milliseconds in code. */
export function faultsSchema(time = millisecondsOf()): z.ZodMiniType<Fault[]> {
  return z
    .array(optionsSchema(fieldsOf(time), ['tool', 'fault']), 'must be a list of faults')
    .check(z.describe('Make calls of a tool go wrong'));
}
