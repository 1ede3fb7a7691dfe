// A shell or a wrapper can fail before it starts a command. The exit code is then not the command's own.

import { SHELLS } from '../../model/program-names.js';
import { isListed } from './options.js';
import { WRAPPERS } from './programs.js';
import type { Complaint, Scope } from './scope.js';
import type { Word } from './words.js';

const MAX_COMPLAINTS = 50;
/** A redirection that fails gives 1, or 2 in dash. */
const REDIRECTION_CODES = [1, 2];
/** These files lie in a folder that is always there. */
const CAN_BE_CREATED = /^(?:\.\/|\/tmp\/)?[^/]*$/;

/** Under `eval`, zsh signs its messages with `(eval)`. */
const isShell = (program: string): boolean => program === '(eval)' || isListed(program, SHELLS);

export function complaintsIn(output: string): Complaint[] {
  const complaints = new Map<string, Complaint>();
  for (const [line, program = '', text = ''] of output.matchAll(/(?<![^\s/])([a-z]+|\(eval\)):(?=([ \d].{0,500}))/g)) {
    if (isShell(program) || WRAPPERS.has(program)) complaints.set(line + text, { program, text });
    if (complaints.size === MAX_COMPLAINTS) break;
  }
  return [...complaints.values()];
}

export function hasComplained(wrapper: string, { complaints }: Scope['line']): boolean {
  return WRAPPERS.has(wrapper) && Boolean(complaints?.some(({ program }) => program === wrapper));
}

/** Whether a message of the shell names this word, as in `bash: logs/a: No such file or directory`. */
export function isNamedByShell(word: Word, { complaints = [] }: Scope['line']): boolean {
  return complaints.some(({ program, text }) => isShell(program) && `${text}:`.includes(` ${word.text}:`));
}

/** Where the output is not known, a file that may be missing can explain the line's exit code. */
export function mayHaveFailedSilently(file: Word, isInput: boolean, { complaints, exitCode }: Scope['line']): boolean {
  if (complaints || !REDIRECTION_CODES.includes(exitCode ?? 0) || file.shape.startsWith('/dev/')) return false;
  return isInput || !CAN_BE_CREATED.test(file.shape);
}
