import type { Source } from './config-file.js';
import type { Launch } from './entries.js';
import { type List, type Member, memberOf, type Node, nodeAt, type Range } from './syntax/tree.js';

/** Why an entry is left as it is. */
export class Refusal extends Error {}

/**
 * What stood in the place of `args` before a tap needed a list there: no key, or one of the spellings of null. The list
 * says which by the number of spaces after its `[`, with none before its `]`. So the original bytes can be had from the
 * file alone. If a host lays the file out anew, what comes back is an empty list, which means the same.
 */
export const NO_ARGS = [undefined, 'null', '', '~'];

/** An entry's command line in the text. */
export interface LaunchNodes {
  program: Member;
  args: Member | undefined;
  /** The member before `args`. */
  beforeArgs: Member | undefined;
}

export function locate({ tree }: Source, { path, key }: Launch): LaunchNodes {
  const table = nodeAt(tree, path);
  const [program, args] = [memberOf(table, key), memberOf(table, 'args')];
  const isAlias = (node?: Node): boolean => node?.kind === 'scalar' && node.value === undefined;
  if (table?.kind !== 'table' || !program || isAlias(program.value) || isAlias(args?.value))
    throw new Refusal('its command line comes from a YAML alias: write it out');
  return { program, args, beforeArgs: args && table.members[table.members.indexOf(args) - 1] };
}

/** Each item with its dash, if it has one. */
export function itemRanges({ items, dashes }: List): Range[] {
  return items.map(({ start, end }, index) => ({ start: dashes?.[index] ?? start, end }));
}

export function textOf(text: string, { start, end }: Range): string {
  return text.slice(start, end);
}

export function isBare(token: string): boolean {
  return !/^["']/.test(token);
}

/** A JSON string means the same in TOML and YAML, which also want the controls from DEL on escaped. */
export function quote(word: string): string {
  return JSON.stringify(word).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** The line break and indentation before a position; undefined if something else stands there in its line. */
export function breakBefore(text: string, position: number): string | undefined {
  let start = position;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  const lineEnd =
    start === 0 ? (/\r?\n/.exec(text)?.[0] ?? '\n') : /\r?\n$|\r$/.exec(text.slice(Math.max(0, start - 2), start))?.[0];
  return lineEnd && lineEnd + text.slice(start, position);
}
