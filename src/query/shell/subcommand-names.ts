// A subcommand may be typed by an alias, or cut short.
import { isListed } from './options.js';
import { ALIASES, TAKE_PREFIXES } from './programs.js';
import { literal, type Word } from './words.js';

/** The other names of what a subcommand may stand for. A prefix is completed to an alias, or to one of `wanted`. */
export function otherNamesOfSubcommand(program: string, typed: string, wanted: readonly string[] = []): string[] {
  const groups = ALIASES.get(program) ?? [];
  const known = groups.flat();
  let meant = [typed];
  if (isListed(program, TAKE_PREFIXES) && /^[a-z]/.test(typed)) {
    // To npm, `distTag` is `dist-tag`.
    const start = typed.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    meant = known.includes(start) ? [start] : [...known, ...wanted].filter((name) => name.startsWith(start));
  }
  const names = meant.flatMap((name) => groups.find((group) => group.includes(name)) ?? name);
  return [...new Set(names)].filter((name) => name !== typed);
}

/** The arguments from the subcommand on, with the name by which the tables know it. */
export function withUsualSubcommand(program: string, words: Word[]): Word[] {
  const typed = words[0]?.shape ?? '';
  const names = [typed, ...otherNamesOfSubcommand(program, typed)];
  const [group, other] = ALIASES.get(program)?.filter((one) => one.some((name) => names.includes(name))) ?? [];
  return group?.[0] && !other ? words.with(0, literal(group[0])) : words;
}
