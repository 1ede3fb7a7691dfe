import type { Options } from 'yargs';
import { excerpt } from '../text/text.js';

const TRUE = /^(?:true|yes|on|1)$/i;
const FALSE = /^(?:false|no|off|0)$/i;
/** Only these are a value when they follow as a word of their own. The others may be the name of a run or a file. */
const SEPARATE_VALUE = /^(?:true|false)$/i;

/**
 * Rewrites each boolean flag as `--name=true` or `--name=false`, and refuses one whose value is in doubt. Left to
 * itself, yargs reads any other value as false, and lets the last of two flags win.
 */
export function spellOutBooleans(
  words: string[],
  flags: Record<string, Options>,
  refuse: (problem: string) => Error,
): string[] {
  const booleans = booleansBySpelling(flags);
  const values = new Map<string, boolean>();
  const spell = (name: string, value: boolean): string => {
    if (values.get(name) === !value) throw refuse(`--${name} was given as both true and false`);
    values.set(name, value);
    return `--${name}=${value}`;
  };

  const rest = [...words];
  const spelt: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...spelt, word, ...rest];
    const [flag = ''] = word.split('=', 1);
    const negated = flag.startsWith('--no-') && booleans.has(`--${flag.slice(5)}`);
    const name = booleans.get(negated ? `--${flag.slice(5)}` : flag);
    if (name !== undefined) {
      const given = flag === word ? separateValue(rest) : word.slice(flag.length + 1);
      if (given === undefined) spelt.push(spell(name, !negated));
      else if (negated) throw refuse(`${flag} takes no value`);
      else if (TRUE.test(given) || FALSE.test(given)) spelt.push(spell(name, TRUE.test(given)));
      else throw refuse(`${flag} takes true, false or no value; not "${excerpt(given)}"`);
    } else if (/^-[^-]./.test(word) && [...word.slice(1)].some((letter) => booleans.has(`-${letter}`))) {
      const letters = [...word.slice(1)].map((letter) => `-${letter}`);
      if (!letters.every((letter) => booleans.has(letter))) throw refuse(`Unknown argument: ${excerpt(word)}`);
      rest.unshift(...letters);
    } else {
      // The value of another flag may look like a flag.
      spelt.push(word, ...(word.startsWith('--') && flags[word.slice(2)]?.nargs ? rest.splice(0, 1) : []));
    }
  }
  return spelt;
}

function separateValue(rest: string[]): string | undefined {
  return SEPARATE_VALUE.test(rest[0] ?? '') ? rest.shift() : undefined;
}

function booleansBySpelling(flags: Record<string, Options>): Map<string, string> {
  const spellings = new Map<string, string>();
  for (const [name, { type, alias = [] }] of Object.entries(flags)) {
    if (type !== 'boolean') continue;
    for (const spelling of [name, alias].flat()) {
      spellings.set(`--${spelling}`, name);
      if (spelling.length === 1) spellings.set(`-${spelling}`, name);
    }
  }
  return spellings;
}
