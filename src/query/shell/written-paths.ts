// The paths that a line says it writes. This only ever adds a doubt.
import { resolvePath } from '../../model/paths.js';
import { foldersAfter } from './folders.js';
import { isListed } from './options.js';
import { CHANGE_LAST_OPERAND, CHANGE_OPERANDS, OUTPUT_OPTIONS } from './programs.js';
import { type ReadCommand, readLine } from './read-line.js';
import { baseName, edit, isComputed, type Word } from './words.js';

/** An arrow, as in a commit message or in code, is none. */
const REDIRECTION = /(?<![-=])>\|?\s*["']?([^\s"';|&<>()]+)/g;

/** A line, or a program with its arguments, and the folder in which it started. */
export interface PlacedLine {
  command: string | string[];
  folder: string;
}

/** A file that a command is given to change. */
interface Operand {
  word: Word;
  program: string;
  isLast?: boolean;
  isForced?: boolean;
}

/** A file that a line spells out as one to write or to remove. */
export interface Target {
  /** The file's absolute path, for every folder that the line may have entered. */
  paths: string[];
  isRemoved: boolean;
  /** The file is removed with `rm -f`, which does not mind if there is no such file. */
  mayBeAbsent: boolean;
  /** Only the file's folder is spelled out, as in `/var/log/*.log`. */
  isComputed: boolean;
}

/**
 * The absolute paths that a line may write, for every folder that it may have entered. In text, only what looks like a
 * path counts.
 */
export function writtenPathsOf({ command, folder }: PlacedLine): string[] {
  const line = [command].flat().join(' ');
  const read = readLine({ command, exitCode: undefined });
  const inText = [...line.matchAll(REDIRECTION)].map(([, path = '']) => path).filter((path) => /[./\\]/.test(path));
  const words = [...(read.outputFiles ?? []), ...changedOperandsOf(read).map(({ word }) => word)];
  return [...inText, ...words.map(({ text }) => text)].flatMap(resolverOf(line, folder));
}

/** Stricter than `writtenPathsOf`: no quoted text, no computed start, no device, and no folder that is only made. */
export function targetsOf({ command, folder }: PlacedLine): Target[] {
  const read = readLine({ command, exitCode: undefined });
  const resolve = resolverOf([command].flat().join(' '), folder);
  const operands: Operand[] = [
    ...(read.outputFiles ?? []).map((word) => ({ program: '', word })),
    ...changedOperandsOf(read),
  ];
  return operands.flatMap(({ program, word: typed, isLast, isForced = false }) => {
    const word = /^\$\{?HOME\}?\//.test(typed.text) ? edit(typed, (text) => text.replace(/^[^/]*/, '~')) : typed;
    const start = edit(word, (text) => text.replace(/\/.*/s, ''));
    if (isComputed(start) || /^(\/dev\/|nul$|$)/i.test(word.text) || isListed(program, 'mkdir rmdir')) return [];
    const isRemoved = isListed(program, isLast ? 'rm unlink' : 'mv rm unlink');
    return { paths: resolve(word.text), isRemoved, mayBeAbsent: isForced, isComputed: isComputed(word) };
  });
}

function resolverOf(line: string, folder: string | null): (path: string) => string[] {
  const folders = foldersAfter(line, [folder], resolvePath(null, '~'));
  return (path) => folders.map((from) => resolvePath(from ?? folder, path));
}

function changedOperandsOf({ spellings, inner, isGuess }: ReadCommand): Operand[] {
  if (isGuess) return [];
  const { programs: [first] = [], args = [] } = spellings ?? {};
  const program = first ? baseName(first).shape : '';
  let words: Word[] = [];
  if (isListed(program, CHANGE_OPERANDS)) words = args;
  else if (isListed(program, CHANGE_LAST_OPERAND)) words = args.filter(isOperand).slice(-1);
  else if (isListed(program, 'sed perl') && args.some(({ text }) => /^-(-in-place|[a-zA-Z]*i)/.test(text)))
    words = filesAfterScripts(args);
  else if (OUTPUT_OPTIONS.has(program)) words = valuesOf(OUTPUT_OPTIONS.get(program), args);
  const operands = words.filter(isOperand);
  const isForced = program === 'rm' && args.some(({ text }) => /^(-[a-z]*f|--force$)/i.test(text));
  return [
    ...operands.map((word) => ({ program, word, isForced, isLast: word === operands.at(-1) })),
    ...inner.flatMap(changedOperandsOf),
  ];
}

function isOperand({ text }: Word): boolean {
  return text !== '' && !text.startsWith('-');
}

/** The values of these options, wherever they stand. A letter may be the last of a cluster, as in `-sSo FILE`. */
function valuesOf(options: string | undefined, args: Word[]): Word[] {
  return args.flatMap((word, index) => {
    const [name = ''] = word.text.split('=', 1);
    if (!isListed(name.replace(/^-[a-z]+(?=[a-z]$)/i, '-'), options)) return [];
    return name === word.text ? (args[index + 1] ?? []) : edit(word, (text) => text.slice(name.length + 1));
  });
}

/** A script follows each `-e`. With no such option, it is the first operand. */
function filesAfterScripts(args: Word[]): Word[] {
  const operands = args.filter(isOperand);
  const files = operands.filter((word) => !/^-([a-z]*e|f|-expression)$/.test(args[args.indexOf(word) - 1]?.text ?? ''));
  const hasScriptOption = files.length < operands.length || args.some(({ text }) => text.startsWith('--expression='));
  return hasScriptOption ? files : files.slice(1);
}
