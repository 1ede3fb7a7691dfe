// Values that may be meant as they are, or as another tool would read them. Only the run can show that one is a slip.

import { asArray, asObject, asString } from '../../text/json.js';
import { isPlainObject } from '../options.js';
import { isOperator, nameMatcher, OPERATORS } from '../value-matchers.js';
import { AS_REGEXP, regExpIfValid } from './slips.js';

/** What was likely meant, and how to write that. */
interface Reading {
  meant: unknown;
  advice: string;
}

const VALUE_KEY = /^(?:(?:arguments|result|error|params)(?:Include)?|text|told|answer|title|output|content)$/;
const PART_KEY = /^(text|told|answer)Include$/;
const GLOB_KEY = /^(terminal|fileRead|fileWritten|fileDeleted|resource|prompt|method|stopReason)$/;
/** In a path or an argument, slashes around a word are as a rule meant. */
const SLASHLESS_KEY = /^(tool|text|told|answer|title|output|content|terminal)$/;

/** The expectations that this one may have been meant as, each with what to tell its writer. */
export function* otherMeaningsOf(given: object): Generator<Reading> {
  for (const [key, value] of Object.entries(given))
    for (const { meant, advice } of readingsOfField(key, value))
      yield { meant: { ...given, [key]: meant }, advice: `its ${key} matches nothing as it is written: ${advice}` };
  const other = withOtherValues(given);
  const advice = `${other?.advice}. To mean it as it is, give it as $equal or $pattern`;
  if (other) yield { meant: other.meant, advice: `a value matches nothing as it is written: ${advice}` };
}

/** Reads a field as each part of what looks like a list, or as a RegExp without its slashes. */
function readingsOfField(key: string, value: unknown): Reading[] {
  if (typeof value === 'string' && GLOB_KEY.test(key)) {
    // A comma within braces belongs to a glob.
    const separator = key.startsWith('file') ? /\s*[,|\n](?![^{(]*[})])\s*/ : /\s*[,\n](?![^{]*\})\s*/;
    const parts = value.split(separator).filter((part) => /\w/.test(part));
    const advice = 'it takes one glob and no list; give each its own expectation, or use a $pattern';
    return parts.length > 1 ? parts.map((meant) => ({ meant, advice })) : [];
  }
  if (key === 'onlyWrites')
    return asArray(value).flatMap((one) => {
      const parts = typeof one === 'string' && one.startsWith('!') ? readingsOfField('fileWritten', one.slice(1)) : [];
      const advice = 'each of its items is one glob; write [ "!a/**", "!b/**" ]';
      return parts.map(({ meant }) => ({ meant: [String(meant).replace(/^!?/, '!')], advice }));
    });
  const { $pattern, $flags } = asObject(value);
  const [, source, flags] = (SLASHLESS_KEY.test(key) && /^\/([^/]+)\/([gims]*)$/.exec(String($pattern))) || [];
  const advice = 'a pattern has no slashes around it; to mean a slash, write \\/';
  return regExpIfValid(source, flags || asString($flags)).map((meant) => ({ meant, advice }));
}

/** The same expectation or step with its values read as another tool would read them, if they look so. */
function withOtherValues(given: object): Reading | undefined {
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

/** Stands for a foreign operator such as `$gt`. Where the call has an object too, the operator is the tool's own. */
function isNoObject(value: unknown): boolean {
  return !isPlainObject(value);
}

/** Another reading of a text that is to be equal, to be included or to be a `$pattern`. */
function readingOfText(value: unknown): Reading | undefined {
  const { $include, $pattern, $flags } = asObject(value);
  const text = asString($pattern ?? $include ?? value);
  if (text === undefined) return undefined;
  // Without a sign of a RegExp, `/etc/` is a folder.
  const [, source, flags] = /^\/(.*(?:[\\^$|]|\.[*+]).*)\/([gims]*)$/.exec(text) ?? /^\/(.+)\/(i)$/.exec(text) ?? [];
  const [regExp] = regExpIfValid(source, flags || asString($flags));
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
