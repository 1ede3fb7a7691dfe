// A shell or a wrapper can fail before it starts a command. The exit code is then not the command's own.

import { SHELLS } from '../../model/program-names.js';
import { isListed } from './options.js';
import { WRAPPERS } from './programs.js';
import type { Complaint, Scope } from './scope.js';
import type { Word } from './words.js';
import type { Wrapped } from './wrappers.js';

type Line = Scope['line'];

const MAX_COMPLAINTS = 50;
const MAX_LINE = 200;
/** A redirection or an expansion that fails gives 1, or 2 in dash. */
const SHELL_ERROR_CODES = [1, 2];
/** These files lie in a folder that is always there. */
const CAN_BE_CREATED = /^(?:\.\/|\/tmp\/)?[^/]*$/;
const ERRORS_TO_FILE = /2>(?!&1)|&>|>.* 2>&1/;
const FILE_ERROR = /no such file|permission denied|directory/i;
/** These are the errors of syntax, of expansion and of assignment, as bash, dash and zsh word them. */
const FATAL_ERROR =
  /(syntax|parse) error|bad (substitution|math|file desc)|division by|arithmetic|error token|read-? ?only( var|:)/i;
const DENIAL = /\b(no|not|cannot|failed)\b/i;
const LAST_NAME = /[ `'"]([\w.-]+)[`'"]?\r?$/;

/** Under `eval`, zsh signs its messages with `(eval)`. */
const isShell = (program: string): boolean => program === '(eval)' || isListed(program, SHELLS);

export function complaintsIn(output: string): Complaint[] {
  const complaints = new Map<string, Complaint>();
  // npx signs its errors as npm does, but they come before any other output.
  if (/^npm (error|ERR!) /.test(output)) complaints.set('npx', { program: 'npx', text: '' });
  for (const [line, program = '', text = ''] of output.matchAll(/(?<![^\s/])([a-z]+|\(eval\)):(?=([ \d].{0,500}))/g)) {
    if (isShell(program) || WRAPPERS.has(program)) complaints.set(line + text, { program, text });
    if (complaints.size === MAX_COMPLAINTS) break;
  }
  return [...complaints.values()];
}

/** The names that the output says were not to be had, as in `No module named pytest`. */
export function missingNamesIn(output: string): string[] {
  const lines = output.split('\n').filter((line) => line.length <= MAX_LINE && DENIAL.test(line));
  return [...new Set(lines.flatMap((line) => LAST_NAME.exec(line)?.[1] ?? []))].slice(0, MAX_COMPLAINTS);
}

/** Whether the output tells that a wrapper did not start its command. */
export function hasComplained(wrapper: string, wrapped: Wrapped[], { complaints, missingNames }: Line): boolean {
  return (
    (WRAPPERS.has(wrapper) && Boolean(complaints?.some(({ program }) => program === wrapper))) ||
    wrapped.some(({ runs }) => Array.isArray(runs) && missingNames.includes(runs[0]?.text ?? ''))
  );
}

/** Where no message of a wrapper would show, its own failure can explain the line's exit code. */
export function mayHaveGivenUpSilently(wrapper: string, { line, hidesErrors }: Scope): boolean {
  const code = WRAPPERS.get(wrapper)?.failsWith;
  return code !== undefined && code === line.exitCode && (line.isSilent || hidesErrors === true);
}

/** Whether a message of the shell names this word, as in `bash: logs/a: No such file or directory`. */
export function isNamedByShell(word: Word, isFile: boolean, line: Line): boolean {
  // The shell names a word once it has expanded it, so only what follows the last variable is the same.
  const end = word.text.replace(/^.*(\$\w+|[})`])|^~/s, '');
  const isExpanded = (text: string): boolean =>
    end === '' ? isFile && FILE_ERROR.test(text) : text.includes(`${end}:`);
  return messagesOfShell(line).some(
    (text) => text.includes(` ${word.text}:`) || (end !== word.text && isExpanded(text)),
  );
}

/** Whether the shell told of an error that ends a script, or the rest of its line, wherever it stands. */
export function mayHaveAborted(script: string, line: Line): boolean {
  // Plain words cause no such error, so it is that of a script which they started.
  return /[^\w\s./;&|-]/.test(script) && messagesOfShell(line).some((text) => FATAL_ERROR.test(text));
}

function messagesOfShell({ complaints = [] }: Line): string[] {
  return complaints.flatMap(({ program, text }) => (isShell(program) ? `${text}:` : []));
}

/** Whether the line's exit code may be that of an error of the shell whose message is not known. */
export function mayFailUnseen({ line: { complaints, exitCode }, hidesErrors }: Scope): boolean {
  return (!complaints || hidesErrors === true) && SHELL_ERROR_CODES.includes(exitCode ?? 0);
}

export function mayNotOpen(file: Word, isInput: boolean): boolean {
  return !file.shape.startsWith('/dev/') && (isInput || !CAN_BE_CREATED.test(file.shape));
}

/** The scope in which these redirections, as typed, are in force. */
export function afterRedirections(redirections: string[], scope: Scope): Scope {
  return ERRORS_TO_FILE.test(redirections.join(' ')) ? { ...scope, hidesErrors: true } : scope;
}
