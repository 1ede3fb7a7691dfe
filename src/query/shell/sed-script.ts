// GNU sed can run a line: one that follows its command `e`, or the text that it is working on.

import { readOptions } from './options.js';
import { literal, UNSEEN, type Word } from './words.js';

/** Text up to the delimiter that is in this group. */
const upTo = (group: string): string => String.raw`(?:\\[^]|(?!\k<${group}>)[^\\])*\k<${group}>`;

/** The parts of a script that hold text, in which an `e` is a mere letter, and the command `e` itself. */
const PART = new RegExp(
  [
    String.raw`[sy](?<edit>[^\n\\])${upTo('edit')}${upTo('edit')}(?<flags>[\dgpiImMe]*)`,
    String.raw`\\?(?<address>(?<=\\).|/)${upTo('address')}`,
    String.raw`[aicrRwW#](?:\\\n|.)*`,
    String.raw`[:btT][^;\n]*`,
    'e(?<line>.*)',
  ].join('|'),
  'g',
);

export function linesInSed(args: Word[]): Word[] {
  return scriptsIn(args).flatMap(({ shape }) =>
    [...shape.matchAll(PART)].flatMap(({ groups: { flags, line } = {} }) => {
      if (line === undefined) return flags?.includes('e') ? UNSEEN : [];
      return /^\s*([;}]|$)/.test(line) ? UNSEEN : literal(line.trim());
    }),
  );
}

function scriptsIn(args: Word[]): Word[] {
  const valued = '-e --expression -f --file -l';
  // The `-i` takes all that is joined to it, as in `-i.orig`.
  const words = args.filter(({ shape }) => !/^-[a-zA-Z]*i/.test(shape) || /^-[nErsuz]*e/.test(shape));
  const given = words.flatMap((word, index) => {
    if (!word.shape.startsWith('-')) return [];
    const { options } = readOptions(words.slice(index, index + 2), valued);
    return options.get('-e') ?? options.get('--expression') ?? [];
  });
  const { options, operands } = readOptions(words, valued);
  if (given.length > 0 || options.has('-f') || options.has('--file'))
    return [...new Map(given.map((one) => [one.shape, one])).values()];
  return operands.filter(({ shape }) => shape !== '').slice(0, 1);
}
