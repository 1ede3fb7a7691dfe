import type { TerminalEntry } from '../session.js';
import { mentions } from '../words.js';

// Compares the line that a terminal ran with the one that a report gives.

type Ran = Pick<TerminalEntry, 'command' | 'argv'>;

const SET_UP = /^(\S*sh(\.exe)?( -\w+)+ |cmd(\.exe)?( \/\w)+ )?((cd|set|export) [^;&|]*(;|&&) )*(\w+=\S* )*/;
const REDIRECTIONS = /^( 2>&1| ?< ?\/dev\/null)*$/;
const SHELL = /^\S*sh (?:-\S+ )*-\w*c (.*)$/;

/** Whether a command line that a terminal ran is the given command, or that with only a shell around it. */
export function runsCommand({ command: line, argv }: Ran, command: string): boolean {
  const wanted = wordsOf(command);
  const isSame = (text: string): boolean =>
    text === wanted || text.endsWith(`&& ${wanted}`) || SHELL.exec(text)?.[1] === wanted;
  return wanted !== '' && [line, argv?.at(-1) ?? line].map(wordsOf).some(isSame);
}

/** Whether a command line does nothing but the given command, apart from what sets it up. */
export function runsOnly(line: string, command: string): boolean {
  const wanted = wordsOf(command);
  const [before = '', ...after] = wanted === '' ? [] : wordsOf(line).split(wanted);
  return after.length > 0 && before.replace(SET_UP, '') === '' && REDIRECTIONS.test(after.join(wanted));
}

/** Whether each of these lines is the given one, or they are its commands one by one. */
export function runExactly(lines: string[], command: string): boolean {
  if (lines.every((line) => runsOnly(line, command))) return true;
  const parts = new Set(command.split(/\n|&&|;/).map(wordsOf));
  parts.delete('');
  const ran = new Set(lines.map((line) => (parts.has(wordsOf(line)) ? wordsOf(line) : withoutSetUp(line))));
  return ran.size === parts.size && [...ran].every((line) => parts.has(line));
}

/** One of the two has the other's words. That may pair them, and proves nothing. */
export function resembles({ command: line }: Ran, command: string): boolean {
  return mentions(line, command) || mentions(command, withoutSetUp(line));
}

function withoutSetUp(line: string): string {
  return wordsOf(line)
    .replace(SET_UP, '')
    .replace(/ 2>&1$/, '');
}

function wordsOf(text: string): string {
  return text
    .replace(/['"\\]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}
