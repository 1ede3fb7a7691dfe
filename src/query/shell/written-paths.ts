// The paths that a line says it writes. This only ever adds a doubt.
import { resolvePath } from '../../model/paths.js';
import { foldersAfter } from './folders.js';
import { isListed } from './options.js';
import { CHANGE_LAST_OPERAND, CHANGE_OPERANDS } from './programs.js';
import { type ReadCommand, readLine } from './read-line.js';
import { baseName } from './words.js';

const REDIRECTION = />\|?\s*["']?([^\s"';|&<>()]+)/g;

/** Each from the root, for every folder that the line may have entered. */
export function writtenPathsOf(line: string, folder: string | null): string[] {
  const redirected = [...line.matchAll(REDIRECTION)].map(([, path = '']) => path);
  const paths = [...redirected, ...changedOperandsOf(readLine({ command: line, exitCode: undefined }))];
  return foldersAfter(line, [folder]).flatMap((from) => paths.map((path) => resolvePath(from ?? folder, path)));
}

function changedOperandsOf({ spellings, inner, isGuess }: ReadCommand): string[] {
  if (isGuess) return [];
  const { programs: [program] = [], args = [] } = spellings ?? {};
  const name = program ? baseName(program).shape : '';
  const operands = args.map(({ text }) => text).filter((text) => !text.startsWith('-'));
  const isInPlace = isListed(name, 'sed perl') && args.some(({ text }) => /^-(-in-place|[a-zA-Z]*i)/.test(text));
  const last = isListed(name, CHANGE_LAST_OPERAND) ? operands.slice(-1) : [];
  return [...(isInPlace || isListed(name, CHANGE_OPERANDS) ? operands : last), ...inner.flatMap(changedOperandsOf)];
}
