// A recording does not always say how a command was read. What only another reading finds is a possible match.
import { isWindowsPath } from '../../model/paths.js';
import { SUBCOMMANDS } from './programs.js';
import type { ShellLine } from './read-line.js';

export interface OtherReading {
  command: ShellLine['command'];
  doubt: string;
  /** A backslash was read as a slash, and names may be in either case. */
  isWindows?: boolean;
}

const isSyntax = (word: string, index: number): boolean => (index === 0 ? /[ ;&|]/ : /^(&&|\|\|?|;)$/).test(word);

export function otherReadingsOf(line: ShellLine): OtherReading[] {
  const { command } = line;
  const readings: OtherReading[] = [];
  const joined = joinedForShell(line);
  if (joined) readings.push({ command: joined, doubt: 'the editor may have joined its words into a line for a shell' });
  if (typeof command !== 'string' && mayBeLines(line))
    readings.push({ command: command.join('\n'), doubt: 'its list may be one of lines, and not of words' });
  return [...readings, ...[command, ...readings.map((one) => one.command)].flatMap((one) => onWindows(one, line))];
}

/** The line that a shell would get, if a list of words has that shell's syntax in it. */
export function joinedForShell({ command }: ShellLine): string | undefined {
  return typeof command !== 'string' && command.some(isSyntax) ? command.join(' ') : undefined;
}

/** No line starts with an option, and a program that needs a subcommand is no line by itself. */
function mayBeLines({ command, isReported }: ShellLine): boolean {
  const [first = '', ...others] = command;
  if (others.length === 0 || isSyntax(first, 0)) return others.length > 0;
  const needsMore = SUBCOMMANDS.has(first) && !others.some((item) => /\s/.test(item));
  return isReported === true && !needsMore && !others.some((item) => item.startsWith('-'));
}

/** Whether a report's list starts with a whole line, so that its exit code may be that of a later one. */
export function startsWithLine({ command, isReported }: ShellLine): boolean {
  return isReported === true && typeof command !== 'string' && command.length > 1 && isSyntax(command[0] ?? '', 0);
}

/** In cmd and PowerShell a backslash escapes nothing. Nobody has a reason to escape a letter in bash. */
function onWindows(command: ShellLine['command'], { folder }: ShellLine): OtherReading[] {
  const text = [command].flat().join(' ');
  const hasPath =
    text.includes('\\') && (/\b[a-z]:\\/i.test(text) || /[\w.]\\\w/.test(text.replace(/"[^"]*"|'[^']*'/g, ' ')));
  if (!hasPath && !isWindowsPath(folder ?? '')) return [];
  const withSlashes = (one: string): string => one.replaceAll('\\', '/');
  const read = typeof command === 'string' ? withSlashes(command) : command.map(withSlashes);
  return [{ command: read, doubt: 'it matches only as a shell of Windows reads it', isWindows: true }];
}
