import { isAbsolutePath, resolvePath, withSlashes } from '../../model/paths.js';
import type { NamePattern } from '../call-filter.js';
import { regExpOf } from '../value-matchers.js';

/** `~`, `~name`, `$HOME` or `%USERPROFILE%`. A recording does not say which folder that is. */
const UNKNOWN_FOLDER = /^(~[\w.-]*|\$[A-Z_]+|\$\{\w+\}|%\w+%)(?=[/\\]|$)/;
const USUAL_HOME = /^([A-Z]:)?\/(root|(home|Users)\/[^/]+)$/;

/** The paths that this one may stand for: below each folder that the session's folder or the pattern lies in. */
export function otherSpellingsOf(path: string, pattern: NamePattern, cwd: string | null): string[] {
  if (!UNKNOWN_FOLDER.test(path)) return [];
  const rest = path.replace(UNKNOWN_FOLDER, '').replaceAll('\\', '/');
  const folder = resolvePath(cwd, '.');
  const named = textOf(pattern);
  const folders = [
    ...foldersAbove(folder),
    ...(USUAL_HOME.test(folder) ? [folder] : ['/root', '/home/user', '/Users/user']),
    ...(isAbsolutePath(named) ? foldersAbove(`${withSlashes(named)}/`) : []),
  ];
  return folders.map((one) => `${one}${rest}`);
}

function textOf(pattern: NamePattern): string {
  if (typeof pattern === 'string') return pattern.replace(/^!/, '');
  return regExpOf(pattern).source.replace(/^\^|\\/g, '');
}

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));
}
