import { attempt } from '../../text/errors.js';
import { asObject, asString } from '../../text/json.js';
import { isPlainObject } from '../options.js';
import { isOperator, nameMatcher, OPERATORS } from '../value-matchers.js';
import { AS_REGEXP } from './slips.js';

/** What was likely meant, and how to write that. */
export interface Reading {
  meant: unknown;
  advice: string;
}

const VALUE_KEY = /^(?:(?:arguments|result|params)(?:Include)?|text|told|answer|title|output|content)$/;
const PART_KEY = /^(text|told|answer)Include$/;

/** The same expectation or step with its values read as another tool would read them, if they look so. */
export function withOtherValues(given: object): Reading | undefined {
  const fields = { ...asObject(given) };
  const advices: string[] = [];
  const take = (reading: Reading | undefined, value: unknown): unknown => {
    if (reading) advices.push(reading.advice);
    return reading ? reading.meant : value;
  };
  const reread = (value: unknown): unknown => {
    if (isOperator(value) || typeof value === 'string') return take(readingOfText(value), value);
    if (Array.isArray(value)) return value.map(reread);
    if (!isPlainObject(value)) return value;
    const entries = Object.entries(asObject(value));
    if (entries.length > 0 && entries.every(([key]) => key.startsWith('$')))
      return take({ meant: isNoObject, advice: `the only operators are ${OPERATORS.join(', ')}` }, value);
    return Object.fromEntries(
      entries.map(([key, member]) => {
        const [, first, rest = ''] = /^(\w+)\.(\w.*)$/.exec(key) ?? [];
        if (first === undefined) return [key, reread(member)];
        const advice = 'a key with a dot is no path; write { a: { b: … } }';
        return [first, take({ meant: reread({ [rest]: member }), advice }, member)];
      }),
    );
  };
  for (const [key, value] of Object.entries(fields)) {
    const whole = PART_KEY.exec(key)?.[1];
    if (VALUE_KEY.test(key)) fields[key] = reread(value);
    else if ((key === 'every' || (key === 'after' && !('every' in fields))) && isPlainObject(value))
      fields[key] = take(withOtherValues(asObject(value)), value);
    else if (whole && fields[whole] === undefined) {
      fields[whole] = reread({ $include: value });
      delete fields[key];
    }
  }
  return advices[0] === undefined ? undefined : { meant: fields, advice: [...new Set(advices)].join('; ') };
}

/** A tool may take a query with operators of its own, and then it is given an object there. */
function isNoObject(value: unknown): boolean {
  return !isPlainObject(value);
}

/** For a text that is to be equal, to be included or to be a `$pattern`. */
function readingOfText(value: unknown): Reading | undefined {
  const { $include, $pattern, $flags } = asObject(value);
  const text = asString($pattern ?? $include ?? value);
  if (text === undefined) return undefined;
  // Without a sign of a RegExp, `/etc/` is a folder.
  const [, source, flags] = /^\/(.*(?:[\\^$|]|\.[*+]).*)\/([gims]*)$/.exec(text) ?? /^\/(.+)\/(i)$/.exec(text) ?? [];
  const regExp = source && attempt(() => new RegExp(source, flags || asString($flags)));
  if (regExp) return { meant: regExp, advice: AS_REGEXP };
  if ($pattern !== undefined) return undefined;

  if (/\w/.test(text) && /^\*(?!\*)|^\*\*\/|(?<!\*)\*$|\/\*\*$/.test(text))
    return {
      meant: nameMatcher($include === undefined ? text : `*${text}*`),
      advice: 'a value is no glob; write { $include: … } or { $pattern: … }',
    };
  if (/^.+\n$/.test(text))
    return {
      meant: $include === undefined ? text.trimEnd() : { $include: text.trimEnd() },
      advice: 'it ends in a line break; in YAML, write |- or >-',
    };
  if ($include === undefined && /^(?:yes|no|on|off)$/.test(text))
    return { meant: /^(?:yes|on)$/.test(text), advice: `${text} is a text; write true or false` };
  return undefined;
}
