// A report's path may be text for people, or the result of a bug. This only ever adds a doubt.
import { attempt } from '../../text/errors.js';

/** A blank, a value that a program printed by mistake, or a path whose middle was left out. */
const NO_PATH = /^(\s*|undefined|null|None|\[object Object\])$|^(\.\.\.|…)|(\.\.\.|…)([/\\]|$)/;
/** No name has a control character, and a comma after an extension or before a root is that of a list. */
const SEPARATOR = /\p{Cc}+|(?<=\.[a-z]\w{0,9})[,;] |[,;] ?(?=\/)/u;
const QUOTED = /^(["'`])(.*)\1$/;
const ADDRESS = /^(?!file:|https?:)[a-z][\w+.-]+:\/\/([^/]*)/i;
const WORKING_FOLDER = /^\$(PWD|\{(PWD|workspace\w*)\})(?=\/)/;
const MAX_LENGTH = 4096;

export function namesNoFile(path: string): boolean {
  return path.length > MAX_LENGTH || NO_PATH.test(path);
}

/** The other paths within a text that is a list, has spaces or quotes around it, or starts as only an editor would read it. */
export function pathsWithin(text: string): string[] {
  const items = text.split(SEPARATOR).map((item) => item.trim().replace(QUOTED, '$2').replace(WORKING_FOLDER, '.'));
  // What follows a scheme may be a host, or the first folder.
  const paths = items.flatMap((item) => [item.replace(ADDRESS, ''), item.replace(ADDRESS, '$1')]);
  return paths.filter((path) => path !== '' && path !== text);
}

/** The path without an `@`, numbers of lines, a remark or a URL's escapes. Each of these may also be part of a name. */
export function withoutAdditions(path: string): string[] {
  const bare = path.replace(/^@|(:\d+|#L\d+)([-:]L?\d+)?$| \([^()]*\)$/g, '');
  return [bare, attempt(() => decodeURIComponent(bare)) ?? bare];
}
