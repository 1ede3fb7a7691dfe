import { createRequire } from 'node:module';
import type { ErrorObject } from 'ajv';
import { asArray } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { quote, quoteChoices } from './message.js';

/** Validators take longer to load than most assertions take to run, so each is loaded when a check first needs it. */
export function loadLibrary<Exports>(name: string): Exports {
  return createRequire(import.meta.url)(name);
}

const UNION = /^(anyOf|oneOf|const)$/;

/**
 * Describes a validator's errors. Where all branches of a union fail, the deepest error is the likeliest to be the
 * cause.
 */
export function describeErrors(root: string, errors: ErrorObject[] | null | undefined): string {
  const depth = ({ instancePath, keyword }: ErrorObject): number =>
    instancePath.split('/').length - (UNION.test(keyword) ? 0.5 : 0);
  const error = errors?.reduce((best, other) => (depth(other) > depth(best) ? other : best));
  const extra = error?.params.additionalProperty;
  const problem = UNION.test(error?.keyword ?? '') ? 'is none of the allowed forms' : error?.message;
  const place = `${root}${error?.instancePath.replaceAll('/', '.')}`;
  return excerpt(`${place} ${problem}${extra ? ` (${extra})` : ''}`, 200) + describeChoice(error, errors ?? []);
}

/** Describes a value that is none of the allowed constants, and lists those. */
function describeChoice(error: ErrorObject | undefined, errors: ErrorObject[]): string {
  const allowed = errors
    .filter(({ instancePath }) => instancePath === error?.instancePath)
    .flatMap(({ keyword, params }) => (keyword === 'const' ? [params.allowedValue] : asArray(params.allowedValues)));
  const isChoice = allowed.length > 0 && !allowed.includes(error?.data);
  return isChoice ? `: it is ${quote(error?.data)}, and may be ${quoteChoices(new Set(allowed))}` : '';
}
