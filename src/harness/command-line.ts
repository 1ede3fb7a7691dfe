import { accessSync, constants, type Stats, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { maskCommand } from '../store/masking/command-lines.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { AgentError } from './agent-error.js';

const SEPARATOR = process.platform === 'win32' ? /[/\\]/ : /\//;

/** The absolute path of a program, as a shell in `folder` would find it. */
export function findProgram(program: string, path: string | undefined, folder: string, owner: string): string {
  const isPath = SEPARATOR.test(program);
  const endings = process.platform === 'win32' ? [...(process.env.PATHEXT ?? '.EXE;.CMD').split(';'), ''] : [''];
  const files = (isPath ? [''] : (path ?? '').split(delimiter).filter(Boolean))
    .flatMap((place) => endings.map((ending) => resolve(folder, place, program + ending)))
    .filter((file) => statOf(file)?.isFile());
  const found = files.find(isExecutable);
  if (found) return found;

  const missing = isPath ? 'does not exist' : 'is not on the PATH';
  const hint = files.length === 0 && /\s/.test(program) ? ' Give its arguments apart from it.' : '';
  const shown = excerpt(maskCommand([program])[0] ?? '', 300);
  const problem = `Cannot start ${owner}: ${shown} ${files.length > 0 ? 'is not executable' : missing}.${hint}`;
  throw new AgentError('COMMAND_NOT_FOUND', problem);
}

/**
 * Makes a word absolute if it is the path of something in `folder`, for a program that will start elsewhere.
 * A plain word such as `acp` is a subcommand, whatever the folder holds.
 */
export function anchored(word: string, folder: string): string {
  const [, flag = '', path = ''] = /^(--?[\w-]+=)?(.*)$/s.exec(word) ?? [];
  const looksLikePath = SEPARATOR.test(path) || path.includes('.');
  return looksLikePath && statOf(resolve(folder, path)) ? flag + resolve(folder, path) : word;
}

/** Splits a command line at its spaces, minding quotes. Nothing else of a shell's syntax has a meaning. */
export function splitWords(line: string): string[] {
  const part = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([\s'"])|([^\s'"])/gs;
  const words = line.match(new RegExp(`(?:${part.source})+|\\S`, 'gs')) ?? [];
  if (words.some((word) => word === '"' || word === "'"))
    throw new TapsError('USAGE', 'has a quote that is never closed');
  return words.map((word) =>
    word.replace(part, (_whole, single?: string, double?: string, escaped?: string, plain?: string) => {
      return single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain ?? '';
    }),
  );
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
