import * as z from 'zod/mini';
import { parseDuration } from '../text/units.js';

/** A number or a text from which `parse` makes a number above 0. */
export function amountOf(
  parse: (value: string | number) => number | undefined,
  message: string,
): z.ZodMiniType<number> {
  const parsed = z.transform((value: string | number) => parse(value) ?? 0);
  return z.pipe(z.union([z.string(), z.number()], message), parsed).check(z.refine((value) => value > 0, message));
}

/** A time in a file, where a bare number is seconds. */
export function timeInFile(): z.ZodMiniType<number> {
  return amountOf((time) => parseDuration(String(time)), 'must be a time such as 30s or 5m');
}

/** A time in code, where a number is milliseconds. */
export function millisecondsOf(): z.ZodMiniType<number> {
  const parse = (time: string | number): number | undefined => (typeof time === 'number' ? time : parseDuration(time));
  return amountOf(parse, 'must be a number of milliseconds, or a time such as 30s');
}
