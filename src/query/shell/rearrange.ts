// Most programs take their options in any order, anywhere, and in a short or a long form. So a command is put into the
// order and the forms that a pattern has, before it is held against that pattern. This only ever adds a doubt.
import { couldMatch, globsOf } from './glob.js';
import { isListed } from './options.js';
import { LONG_FORMS, SUBCOMMANDS, TAKE_SETS } from './programs.js';
import { baseName, edit, literal, mayVanish, type Word } from './words.js';

const MAX_WORDS = 200;
/** An option with its value in one word: `--name=value`, `-j4` or `-XPOST`. Small letters would be a cluster. */
const WITH_VALUE = /^(--?[\w-]+(?==)|-[a-zA-Z](?=\d|[A-Z]{3}))(=)?(.*)$/s;

interface Item {
  word: Word;
  /** What follows an option may be its value. */
  role: 'option' | 'operand' | 'value' | 'value or operand';
  isTaken?: boolean;
}

let latest: { source: string | RegExp; templates: string[][] } | undefined;

/** The words of each glob that stands for a pattern. Options are words of their own even in `push*--force`. */
export function templatesOf(source: string | RegExp): string[][] {
  // One pattern is held against many commands in a row.
  if (latest?.source !== source) latest = { source, templates: readTemplates(source) };
  return latest.templates;
}

function readTemplates(source: string | RegExp): string[][] {
  const globs =
    typeof source === 'string'
      ? [source]
      : globsOf(source).map((glob) => (source.source[0] === '^' ? glob : `*${glob}`));
  const templates = globs.map((glob) => glob.replace(/(?<=\S)\*-/g, '* -').split(/ +/));
  return templates.filter((template) => template.length > 1 && /^[^-]*\w/.test(template[0] ?? ''));
}

/** The command with the words that the template asks for in its order, and with all the others at any one place. */
export function rearranged(template: string[], [program, ...args]: Word[]): string[] {
  const [first = ''] = template;
  if (!program || (!first.startsWith('*') && !couldMatch(first, [literal(program.text)]))) return [];
  if (args.some(({ shape }) => shape === '--help')) return [];
  // The program that a wrapper runs may have its path before it.
  const words = shortened(template, args).map((word) => (isProgramIn(template, word) ? baseName(word) : word));
  const longForms = longFormsOf([program, ...args]);
  const inFull = withNamesInFull([...template, ...longForms.values()], withDashesAsIn(template, words));
  const items = itemsOf(program, withValuesAsIn(template, inFull, longForms));
  const taken: string[] = [];
  let previous: Item | undefined;
  for (const [index, glob] of template.entries()) {
    if (glob === '*') continue;
    // A `--` changes nothing before a named operand. Before a wildcard it tells a file from a branch.
    if (glob === '--' && /^[^*-]/.test(template[index + 1] ?? '')) taken.push(glob);
    else if (glob.startsWith('-')) {
      const option = takeOption(glob, items, longForms, program.shape !== 'find');
      if (!option) return [];
      taken.push(option.text);
      previous = option.item;
    } else {
      const followsWildcard = glob.startsWith('*') || Boolean(template[index - 1]?.endsWith('*'));
      const takesSet = taken.some((word) => isListed(baseName(literal(word)).text, TAKE_SETS));
      previous = findOperand(glob, items, previous, followsWildcard || takesSet);
      if (!previous) return [];
      previous.isTaken = true;
      taken.push(previous.word.text);
    }
  }
  const others = items.flatMap(({ word, isTaken }) => (isTaken || /^(--)?$/.test(word.text) ? [] : word.text));
  return taken.map((_word, index) => taken.toSpliced(index + 1, 0, ...others).join(' '));
}

/** Of a very long list of arguments, this keeps the start, and the later words that the template may ask for. */
function shortened(template: string[], args: Word[]): Word[] {
  const globs = template.filter((glob) => glob !== '*');
  const mayBeAskedFor = ({ text }: Word): boolean =>
    text.startsWith('-') || globs.some((glob) => couldMatch(glob, [literal(text)]));
  return [...args.slice(0, MAX_WORDS), ...args.slice(MAX_WORDS).filter(mayBeAskedFor).slice(0, MAX_WORDS)];
}

/** The command with the long options that we know in place of their letters, for a pattern that names no program. */
export function withLongOptions(words: Word[]): string {
  const longForms = longFormsOf(words);
  const inLongForm = (text: string): string[] => [...text.slice(1)].map((one) => longForms.get(`-${one}`) ?? `-${one}`);
  return withNamesInFull([...longForms.values()], words)
    .flatMap(({ text }) => (longForms.size > 0 && isCluster(text) ? inLongForm(text) : text))
    .join(' ');
}

/** Many programs take the start of a long option for the whole. `--force` is no start of `--force-with-lease`. */
function withNamesInFull(globs: string[], words: Word[]): Word[] {
  const names = globs.flatMap((glob) => /^--[\w-]+/.exec(glob) ?? []);
  return words.map((word) => {
    const [start] = /^--\w[\w-]*(?==|$)/.exec(word.text) ?? [];
    if (start === undefined || names.includes(start)) return word;
    const name = names.find((one) => one.startsWith(start) && one[start.length] !== '-');
    return name ? edit(word, (text) => name + text.slice(start.length)) : word;
  });
}

/** Programs in Go take `--race` for `-race`. A template's `-uroot` may also be a letter with its value. */
function withDashesAsIn(template: string[], words: Word[]): Word[] {
  const names = template.flatMap((glob) => /^-\w[\w-]{2,}/.exec(glob) ?? []);
  const joinedAt = (index: number): string | undefined =>
    names.find((name) => words[index]?.text === name.slice(0, 2) && words[index + 1]?.text === name.slice(2));
  return words.flatMap((word, index) => {
    if (joinedAt(index - 1)) return [];
    const joined = joinedAt(index);
    if (joined) return literal(joined);
    return names.some((name) => word.text.split('=', 1)[0] === `-${name}`) ? edit(word, (text) => text.slice(1)) : word;
  });
}

/** Whether these are letters behind one dash, as in `-rf`, `-sSk` and `-qqy`, and no name such as `-delete`. */
function isCluster(text: string): boolean {
  const letters = /^-[\d#]?([a-z]{1,12})$/i.exec(text)?.[1]?.replace(/(.)\1+/g, '$1');
  if (letters === undefined || new Set(letters).size < letters.length) return false;
  return letters.length <= 5 || !/[aeiou].*[aeiou]/i.test(letters);
}

function isProgramIn(template: string[], word: Word): boolean {
  return /\/s?bin\/[^/]+$/.test(word.text) && template.includes(baseName(word).text);
}

function longFormsOf([program, ...args]: Word[]): Map<string, string> {
  const names = [`${program?.shape}`, ...args.slice(0, 4).map(({ shape }) => `${program?.shape} ${shape}`)];
  return new Map(names.flatMap((name) => Object.entries(LONG_FORMS.get(name) ?? {})));
}

/** Writes an option and its value as one word or as two, whichever the template has. */
function withValuesAsIn(template: string[], args: Word[], longForms: Map<string, string>): Word[] {
  const options = template.flatMap((glob, index) => {
    const [, name, sign, value] = WITH_VALUE.exec(glob) ?? [];
    if (name) return { name, sign: sign ?? '', value };
    const isOpen = glob.endsWith('*');
    return /^-./.test(glob)
      ? { name: glob.replace(/\*$/, ''), sign: ' ', value: isOpen ? '*' : template[index + 1] }
      : [];
  });
  const optionOf = (name = '') => options.find((one) => mayBeSame(one.name, name, longForms));
  const apart = args.flatMap((word) => {
    const { text } = word;
    const [, name = '', value = ''] = /^(--?[\w-]+)=(.*)$/s.exec(text) ?? [];
    if (optionOf(name)) return [literal(name), literal(value)];
    // Other letters may stand before the one that takes the value, as in `-sXPOST`.
    const letters = [...(/^-(\w{1,5})./s.exec(text)?.[1] ?? '')];
    const last = letters.findIndex((letter, index) => {
      const wanted = optionOf(`-${letter}`)?.value;
      if (wanted === '*') return index === 0 ? !isCluster(text) : /\s/.test(text);
      return wanted && couldMatch(wanted, [literal(text.slice(index + 2))]);
    });
    return last === -1 ? word : [literal(text.slice(0, last + 2)), literal(text.slice(last + 2))];
  });
  const joinedStart = (word?: Word): string | undefined => {
    const option = optionOf(word?.shape);
    return option && option.sign !== ' ' ? option.name + option.sign : undefined;
  };
  return apart.flatMap((word, index) => {
    const start = joinedStart(word);
    if (start) return literal(start + (apart[index + 1]?.text ?? ''));
    return joinedStart(apart[index - 1]) ? [] : word;
  });
}

/** Unless we know better, a letter may be short for any long option that starts with it, or whose last word does. */
function mayBeSame(one: string, other: string, longForms: Map<string, string>): boolean {
  const longOf = (name: string): string => longForms.get(name) ?? name;
  // `-D` is `--save-dev`, but `-v` is not `--no-verify`.
  const initialsOf = (long: string) => [/^-(-\w)/.exec(long)?.[1], /^--(?!no-)[\w-]+(-\w)\w*$/.exec(long)?.[1]];
  const isShortFor = (short: string, long: string): boolean => initialsOf(long).includes(short.toLowerCase());
  return longOf(one) === longOf(other) || isShortFor(longOf(one), other) || isShortFor(longOf(other), one);
}

function itemsOf(program: Word, args: Word[]): Item[] {
  const known = SUBCOMMANDS.get(program.shape);
  const items: Item[] = [{ word: program, role: 'operand' }];
  let next = 'operand' as Item['role'];
  let hasOperand = false;
  let hasEnded = false;
  for (const word of args) {
    const isOption: boolean = !hasEnded && next !== 'value' && /^-./.test(word.shape);
    items.push({ word, role: isOption ? 'option' : next });
    hasOperand ||= !isOption && next === 'operand';
    hasEnded ||= word.shape === '--';
    // The tables know only the options that stand before a subcommand.
    if (!isOption || hasEnded || word.shape.includes('=')) next = 'operand';
    else next = !hasOperand && isListed(word.shape, known?.valued) ? 'value' : 'value or operand';
  }
  return items;
}

/** Operands keep their order, unless `maySkip` says that a wildcard or the program lets one be passed over. */
function findOperand(glob: string, items: Item[], previous: Item | undefined, maySkip: boolean): Item | undefined {
  const fits = ({ word, role, isTaken }: Item): boolean =>
    !isTaken && role !== 'option' && couldMatch(glob, [literal(word.text)]);
  const value = previous?.role === 'option' ? items[items.indexOf(previous) + 1] : undefined;
  if (value && fits(value)) return value;
  const found = items.find(
    (item) => (item.role !== 'value' && fits(item)) || (!maySkip && item.role === 'operand' && !item.isTaken),
  );
  return found && fits(found) ? found : undefined;
}

function takeOption(
  glob: string,
  items: Item[],
  longForms: Map<string, string>,
  hasClusters: boolean,
): { text: string; item: Item } | undefined {
  const options = (): Item[] => items.filter(({ role, isTaken }) => role === 'option' && !isTaken);
  const same = options().find(({ word }) => couldMatch(glob, [literal(word.text)]));
  if (same) {
    same.isTaken = true;
    return { text: same.word.text, item: same };
  }
  const lettersOf = (text: string): string[] => [...text.slice(1)].map((letter) => `-${letter}`);
  const partsOf = (name: string): string[] => {
    const form = longForms.get(name) ?? name;
    return isCluster(form) ? lettersOf(form) : [name];
  };
  const namesIn = (text: string): string[] =>
    hasClusters && isCluster(text) ? lettersOf(text).flatMap(partsOf) : [text];
  // The last letter of a cluster may have its value joined to it, as in `-Ei.bak`.
  const namesOf = ({ shape }: Word): string[] => namesIn(shape.replace(/(?<=^-[a-z]{2,})[./\d].*/is, ''));

  const text = glob.replace(/\*$/, '');
  let item: Item | undefined;
  for (const wanted of namesIn(text)) {
    const isWanted = (name: string): boolean => mayBeSame(name, wanted, longForms);
    item = options().find(({ word }) => namesOf(word).some(isWanted));
    if (item) {
      const names = namesOf(item.word);
      const left = names.toSpliced(names.findIndex(isWanted), 1);
      item.word = literal(`-${left.map((name) => name.slice(1)).join('')}`);
      item.isTaken = left.length === 0;
    } else {
      // A variable without quotes may hold any options.
      item = items.slice(1).find(({ word, role }) => role !== 'value' && mayVanish(word));
      if (!item) return undefined;
      item.isTaken = true;
    }
  }
  return item && { text, item };
}
