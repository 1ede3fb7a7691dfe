// Other names for the same program, subcommand, signal or file. What matches only by one of them is a possible match.
import { isListed } from './options.js';
import { INSTALL_BY_DEFAULT, RUN_IS_OPTIONAL, SEND_SIGNALS, SIGNALS, SYNONYMS, UNLESS_BUILT_IN } from './programs.js';
import { fromSubcommand } from './spellings.js';
import { otherNamesOfSubcommand } from './subcommand-names.js';
import { literal, type Word } from './words.js';

const NEEDLESS_IN_PATH = /^(\.|\$PWD|\$\{PWD\}|\$\(pwd\))\/(?=.)|(?<=[\w.])\/$/g;
const HOME = /(?<=^|[\s"<>])(~|\$HOME|\$\{HOME\})(?=[/\s"]|$)/g;
const NAMES_OF_HOME = ['~', '$HOME'];
const SIGNAL_OPTIONS = '-s -n --signal';
const namesHome = (text: string): boolean => text.search(HOME) !== -1;

/** A text that names the home folder, with each name of that folder. */
export function withEachHome(text: string): string[] {
  return namesHome(text) ? NAMES_OF_HOME.map((home) => text.replace(HOME, home)) : [];
}

/** The words of a command as they are, and then by each other name. `wanted` has the words of the pattern. */
export function withOtherNames(program: Word, args: Word[], wanted: string[]): Word[][] {
  // A program is often installed under its version too, as `pip3` and `python3.12` are.
  const versions = [/(?<=\d)\.\d+$/, /(?<=[a-z])[\d.]+$/].map((end) => program.text.replace(end, ''));
  const names = [...new Set(versions)].filter((name) => name !== program.text).map(literal);
  const isLonger = ({ text }: Word): boolean => text.search(NEEDLESS_IN_PATH) !== -1;
  const shorter = args.map((word) => (isLonger(word) ? literal(word.text.replace(NEEDLESS_IN_PATH, '')) : word));
  const withHome = (home: string): Word[] =>
    args.map((word) => (namesHome(word.text) ? literal(word.text.replace(HOME, home)) : word));
  const lists = [
    args,
    ...(args.some(isLonger) ? [shorter] : []),
    ...(args.some(({ text }) => namesHome(text)) ? NAMES_OF_HOME.map(withHome) : []),
    ...(isListed(program.shape, SEND_SIGNALS) ? withEachSignalName(args) : []),
  ];
  // Each subcommand of git is also a program of its own.
  const [, subcommand] = /^git-(.+)/.exec(program.text) ?? [];
  if (subcommand)
    return [[program, ...args], ...withOtherNames(literal('git'), [literal(subcommand), ...args], wanted)];
  const bySubcommand = (words: Word[]): Word[][] => [words, ...withOtherSubcommands(words, wanted)];
  return [program, ...names]
    .flatMap((name) => lists.map((list) => [name, ...list]))
    .flatMap(bySubcommand)
    .flatMap((words) => [words, ...[...synonymsOf(words), ...withOrWithoutRun(words)].flatMap(bySubcommand)]);
}

/** The arguments with their signal first, in each of its spellings, such as `-9`, `-KILL` and `-s SIGKILL`. */
function withEachSignalName(args: Word[]): Word[][] {
  const isOption = (word?: Word): boolean => isListed(word?.shape ?? '', SIGNAL_OPTIONS);
  for (const [index, { shape }] of args.entries()) {
    const isValue = isOption(args[index - 1]);
    const [, typed = ''] =
      (isValue ? /^(?:sig)?(\w+)$/i : /^-(?:-signal=|[ns](?!ig))?(?:sig)?(\w+)$/i).exec(shape) ?? [];
    const [number, name] = SIGNALS.find((names) => names.includes(typed.toUpperCase())) ?? [];
    if (!name) continue;
    const others = isValue ? args.toSpliced(index - 1, 2) : args.toSpliced(index, 1);
    const values = [number, name, `SIG${name}`];
    const spellings = values.flatMap((value) => [`-${value}`, `-s ${value}`, `--signal ${value}`]);
    return spellings.map((spelling) => [...spelling.split(' ').map(literal), ...others]);
  }
  return [];
}

function withOtherSubcommands(words: Word[], wanted: string[]): Word[][] {
  const [program, ...args] = words;
  if (!program) return [];
  const onlyHasOptions = args.every(({ shape }) => /^--(?!help|version)/.test(shape));
  if (onlyHasOptions && isListed(program.shape, INSTALL_BY_DEFAULT)) return [words.toSpliced(1, 0, literal('install'))];
  const subcommands = fromSubcommand(program.shape, args).flatMap(([one]) => one ?? []);
  return subcommands.flatMap((subcommand) =>
    otherNamesOfSubcommand(program.shape, subcommand.shape, wanted).map((name) =>
      words.with(words.indexOf(subcommand), literal(name)),
    ),
  );
}

function synonymsOf(words: Word[]): Word[][] {
  return SYNONYMS.flatMap((group) => {
    const own = group.find((start) => start.every((text, index) => words[index]?.shape === text));
    if (!own) return [];
    return group.filter((start) => start !== own).map((start) => [...start.map(literal), ...words.slice(own.length)]);
  });
}

function withOrWithoutRun(words: Word[]): Word[][] {
  const [program, first] = words;
  if (!program || !first || !isListed(program.shape, RUN_IS_OPTIONAL)) return [];
  if (first.shape === 'run') return [words.toSpliced(1, 1)];
  return UNLESS_BUILT_IN.test(first.shape) ? [words.toSpliced(1, 0, literal('run'))] : [];
}

/** Gives each name that differs from one of the pattern's only in case the pattern's case. Short options keep theirs. */
export function inCaseOf(pattern: string, text: string): string {
  const names = new Map(pattern.match(/[a-z]+/gi)?.map((name) => [name.toLowerCase(), name]));
  return text.replace(/(?<![a-z]|\s-)[a-z]+/gi, (name) => names.get(name.toLowerCase()) ?? name);
}
