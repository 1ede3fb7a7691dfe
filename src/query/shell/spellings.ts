// The ways to write one simple command that all mean the same.
import { resolvePath } from '../../model/paths.js';
import { SHELLS, TAKE_DATA } from '../../model/program-names.js';
import { isListed } from './options.js';
import { INTERPRETER, SUBCOMMANDS, WRAPPERS } from './programs.js';
import { ANY_NAME, ANY_TEXT, baseName, edit, isComputed, join, literal, type Word } from './words.js';

/** Each unknown option can add a reading. The last ones are kept, since most options that precede a word own it. */
const MAX_READINGS = 16;
/** The most subcommands in a row, as in `gcloud compute instances delete`. */
const MAX_SUBCOMMANDS = 3;
const ASSIGNED_NAME = /^\w+=/;

export interface Spelling {
  text: string;
  /** The words are kept only if some of them are computed. */
  words?: Word[];
}

export interface Spellings {
  /** The ways to name the program, and its arguments. */
  programs: Word[];
  args: Word[];
  /** The arguments from the subcommand on, if options stand before that. */
  shorterArgs: Word[][];
  plain: Spelling[];
  /**
   * The command without the options before its subcommand, for each way to read those options. One of the ways is true.
   */
  readings: Spelling[][];
  /**
   * The command without options that stand before a later word, which may be a subcommand too, as in `git stash -q
   * drop`.
   */
  withoutInnerOptions: Spelling[];
  /** The program's name or its subcommand is computed. */
  hasComputedName: boolean;
  /** The assignments before the program, and the arguments that look like one. */
  variables: Word[];
  /** The assigned values of several words, and such arguments of a program that is known to take data or code. */
  phrases: string[];
}

export function spellingsOf(assignments: Word[], program: Word, args: Word[], folder?: string | null): Spellings {
  // A quoted name is one word, whatever its value.
  const path = program.splits ? program : edit(program, (text) => text.replaceAll(ANY_TEXT, ANY_NAME));
  const name = baseName(path);
  const spell = (words: Word[]): Spelling => ({
    text: join(words).text,
    words: words.some(isComputed) ? words : undefined,
  });
  const programs = [path, ...(name.text === path.text ? [] : [name]), ...otherPathsOf(path, folder)];
  const withProgram = (rest: Word[]): Spelling[] => programs.map((first) => spell([first, ...rest]));
  const plain = withProgram(args);
  if (assignments.length > 0) plain.push(spell([...assignments, path, ...args]));
  const readings = fromSubcommand(name.shape, args);
  // A path or a file's name is no subcommand.
  const isComputedName = (word?: Word): boolean => word !== undefined && isComputed(word) && !/[/.=]/.test(word.shape);
  const takesData = isListed(name.shape, TAKE_DATA) || SUBCOMMANDS.has(name.shape) || INTERPRETER.test(name.shape);
  const values = assignments.map(({ text }) => text.replace(ASSIGNED_NAME, ''));
  return {
    programs,
    args,
    shorterArgs: readings.filter((rest) => rest.length > 0 && rest.length < args.length),
    plain,
    readings: readings.map((rest) => (rest.length === 0 || rest === args ? [] : withProgram(rest))),
    withoutInnerOptions: readings
      .flatMap((rest) => dropInnerOptions(rest, 1))
      .slice(0, MAX_READINGS)
      .flatMap(withProgram),
    hasComputedName:
      isComputed(name) || (SUBCOMMANDS.has(name.shape) && readings.some(([subcommand]) => isComputedName(subcommand))),
    variables: [...assignments, ...args.filter(({ text }) => ASSIGNED_NAME.test(text))],
    phrases: [...values, ...(takesData ? args : []).map(({ text }) => text)].filter((text) => /\s/.test(text)),
  };
}

/** The first `kept` words are known to be no options. */
function dropInnerOptions(words: Word[], kept: number): Word[][] {
  const index = words.slice(0, MAX_SUBCOMMANDS + 1).findIndex(({ shape }) => !/^[a-z][\w-]*$/i.test(shape));
  if (index < kept || !/^--?\w/.test(words[index]?.shape ?? '')) return [];
  return fromSubcommand('', words.slice(index))
    .filter(([next]) => next !== undefined && /^[a-z][\w-]*$/i.test(next.shape))
    .slice(0, MAX_SUBCOMMANDS)
    .map((rest) => [...words.slice(0, index), ...rest])
    .flatMap((shorter) => [shorter, ...dropInnerOptions(shorter, index + 1)]);
}

/** A script in the line's folder: with `./` or without, also where the line gives its whole path. */
function otherPathsOf(path: Word, folder: string | null | undefined): Word[] {
  const base = `${resolvePath(folder ?? null, '.')}/`;
  const named = path.text.replace(/^\$(PWD|\{PWD\}|\(pwd\))\//, base);
  const whole = /^(\/|\.\.\/|[a-z]:)/i.test(named) ? resolvePath(folder ?? null, named) : '';
  if (folder && whole.startsWith(base) && (!isComputed(path) || named !== path.text))
    return ['', './'].map((start) => literal(start + whole.slice(base.length)));
  if (isComputed(path) || !/^(\.\/|\w[^:]*(\/|\.sh$))/.test(path.shape)) return [];
  return [edit(path, (text) => (text.startsWith('./') ? text.slice(2) : `./${text}`))];
}

/** The arguments from the subcommand on, for each way to read the options before it. Empty where there is none. */
export function fromSubcommand(program: string, args: Word[]): Word[][] {
  if (isListed(program, `${TAKE_DATA} ${SHELLS} find eval trap alias source .`) || WRAPPERS.has(program)) return [];
  const known = SUBCOMMANDS.get(program);
  const mayStartAt = new Set([0]);
  const starts: number[] = [];
  for (let index = 0; index <= args.length + 1; index++) {
    if (!mayStartAt.has(index)) continue;
    const word = args[index]?.shape ?? '';
    if (word === '--help' || word === '--version') starts.push(args.length);
    else if (program === 'make' && /^\w+=/.test(word)) mayStartAt.add(index + 1);
    else if (/^-./.test(word) || (program === 'cargo' && word.startsWith('+'))) {
      const isValued = isListed(word, known?.valued);
      const hasValue = word.includes('=') || (!word.startsWith('--') && isListed(word.slice(0, 2), known?.valued));
      const isFlag = isListed(word, known?.flags) || word === '--' || word.startsWith('+');
      if (!isValued) mayStartAt.add(index + 1);
      if (isValued || !(isFlag || hasValue)) mayStartAt.add(index + 2);
    } else {
      starts.push(index);
      // A computed word may be an option too.
      if (word.startsWith(ANY_TEXT)) mayStartAt.add(index + 1);
    }
  }
  return starts.slice(-MAX_READINGS).flatMap((start) => {
    const subcommand = args[start];
    const repeatsOptions = known?.hasGroups && isListed(args[start + 1]?.shape ?? '', `${known.valued} ${known.flags}`);
    const group = repeatsOptions ? program : `${program} ${subcommand?.shape}`;
    if (!subcommand || !SUBCOMMANDS.has(group)) return [start === 0 ? args : args.slice(start)];
    return fromSubcommand(group, args.slice(start + 1)).map((rest) => (rest.length > 0 ? [subcommand, ...rest] : []));
  });
}
