import { delimiter, resolve } from 'node:path';
import { split } from 'shlex';
import which from 'which';
import { attempt, TapsError } from '../text/errors.js';
import { statOf } from './paths.js';

const SEPARATOR = process.platform === 'win32' ? /[/\\]/ : /\//;

/** Whether a word names a file by its path, and not a program on the PATH. */
export function isPath(word: string): boolean {
  return SEPARATOR.test(word);
}

/** The absolute path of a program, as a shell in `folder` with this PATH would find it. */
export function findProgram(program: string, path: string | undefined, folder: string): string | undefined {
  const places = isPath(program) ? [''] : (path ?? '').split(delimiter).filter(Boolean);
  const found = places.flatMap((place) => which.sync(resolve(folder, place, program), { nothrow: true }) ?? []);
  return found[0];
}

/**
 * Makes a word absolute if it is the path of something in `folder`, for a program that will start elsewhere.
 * A plain word such as `acp` is a subcommand, whatever the folder holds.
 */
export function anchored(word: string, folder: string): string {
  const [, flag = '', path = ''] = /^(--?[\w-]+=)?(.*)$/s.exec(word) ?? [];
  const looksLikePath = isPath(path) || path.includes('.');
  return looksLikePath && statOf(resolve(folder, path)) ? flag + resolve(folder, path) : word;
}

/**
 * Splits a command line at its spaces, minding quotes.
 * A backslash escapes only itself, a space or a quote, so `C:\x` stays.
 */
export function splitWords(line: string): string[] {
  const words = attempt(() => split(line.replace(/(\\[\\\s'"])|\\/g, (_, escaped?: string) => escaped ?? '\0')));
  if (!words) throw new TapsError('USAGE', 'has a quote that is never closed');
  return words.map((word) => word.replaceAll('\0', '\\'));
}
