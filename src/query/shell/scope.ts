// What surrounds a command while a line is walked, and the ways in which a shell ends.
import {
  after,
  anyExitCode,
  DEFAULT_SETTINGS,
  ERREXIT,
  either,
  type Flow,
  failureOf,
  type Point,
  type Settings,
  successOf,
  TRAPPED,
} from './flow.js';
import type { Spellings } from './spellings.js';
import type { Word } from './words.js';

/** The deepest nesting of substitutions, and of wrappers within wrappers. */
export const MAX_DEPTH = 20;

export interface Command {
  text: string;
  /** There are no spellings of what is matched only as typed, such as the whole line of `sh -c`. */
  spellings?: Spellings;
  /** The file that is redirected to its standard input, or the text that the line puts there. */
  input?: Word;
  /** The here-documents and the quoted phrases within it, as typed. */
  quoted?: string[];
  /** Why the text may be any command at all. */
  unreadable?: string;
  /** The command is made of the arguments of a program that may not run them. */
  isGuess: boolean;
  /** The command calls a function that the line defines, so its exit code is not that of a program of this name. */
  isFunction?: boolean;
  mayRepeat?: boolean;
  /** The reason to give if it turns out not to be on every path. */
  doubt: string;
  start: Point | undefined;
  end: Flow;
  /** The commands in its substitutions, and those that it wraps. */
  inner: Command[];
}

/** A message of a shell or a wrapper, such as `sudo: a password is required`. */
export interface Complaint {
  program: string;
  text: string;
}

export interface Scope {
  line: {
    exitCode: number | undefined;
    folder: string | null | undefined;
    cdMayFail: boolean;
    /** The messages of shells and wrappers in the line's output, if that is known. */
    complaints: Complaint[] | undefined;
    missingNames: string[];
    /** The line is not known to have printed anything. */
    isSilent: boolean;
    /** The characters of all commands so far. Wrappers repeat them, so this can exceed the line's length. */
    size: number;
    functions: Set<string>;
    /** The files that output is redirected to. */
    outputFiles: Word[];
    /** What the line spells out for a file, by the file's name. */
    writtenTexts: Map<string, Word>;
    functionsMayExit?: boolean;
    /** Something is started that the shell does not wait for. */
    detaches?: boolean;
    /** The walk of a line, for the wrappers that take one. */
    walkScript(script: Word, from: Flow, scope: Scope): Flow;
  };
  /** The text that the positions in the syntax refer to. */
  source: string;
  depth: number;
  commands: Command[];
  doubt: string;
  isGuess: boolean;
  /** This is within text that may be prose or data, so what cannot be read there is no command. */
  mayBeData?: boolean;
  mayRepeat?: boolean;
  /** Standard input, if the line gives one. */
  input?: Word;
  /** The text that a pipe gives, where the line spells it out. */
  piped?: Word;
  /** Standard error goes to a file, so the line's output lacks its messages. */
  hidesErrors?: boolean;
  /** Whether `set -e` counts here. It does not in a condition, and shells differ on substitutions. */
  errexit: 'counts' | 'ignored' | 'may count';
  mayBeKilled: boolean;
  /** Collects the ways in which the nearest shell ends early. */
  exits: Flow[];
  /** Collects the ways in which the body of the nearest loop ends early. */
  breaks?: Flow[];
}

export const inBranch = (scope: Scope): Scope => ({ ...scope, doubt: 'it is in a branch that may not have run' });

export function addCommand(text: string, from: Flow, scope: Scope, details?: Partial<Command>): Command {
  const { doubt, isGuess, mayRepeat } = scope;
  const command = { text, doubt, isGuess, mayRepeat, start: after(from), end: {}, inner: [], ...details };
  scope.commands.push(command);
  return command;
}

/** Walks something in a process of its own, so that its `exit` and its settings stay there. */
export function inSubshell(from: Flow, scope: Scope, walk: (from: Flow, scope: Scope) => Flow, settings?: Settings) {
  const exits: Flow[] = [];
  const start = anyExitCode(from);
  const last = walk(either([start], settings), { ...scope, exits, breaks: undefined });
  const end = either([last, ...exits]);
  return either([(after(end)?.mayBeOn ?? 0) & TRAPPED ? anyExitCode(end) : end], start.ok);
}

/** Walks what is kept for later, such as a function's body, and tells whether it can end or change the shell. */
export function forLater(text: string, from: Flow, scope: Scope, walk: (from: Flow, scope: Scope) => Flow) {
  let mayExit = mentionsSettings(text);
  const walkBody = (start: Flow, body: Scope): Flow => {
    const end = walk(start, { ...body, mayBeKilled: false, mayRepeat: true });
    mayExit ||= body.exits.length > 0;
    return end;
  };
  const flow = anyExitCode(from, inSubshell(from, scope, walkBody, DEFAULT_SETTINGS));
  return { flow, mayExit };
}

export const mentionsSettings = (text: string): boolean => /\b(set|trap)\s/.test(text);

/** Ends the shell after a failed command where `set -e` or a signal does so, and returns what goes on. */
export function exitOnFailure(flow: Flow, scope: Scope): Flow {
  const { mayBeOn, areOn } = after(failureOf(flow)) ?? DEFAULT_SETTINGS;
  if (scope.mayBeKilled || (mayBeOn & ERREXIT && scope.errexit !== 'ignored')) scope.exits.push(failureOf(flow));
  return areOn & ERREXIT && scope.errexit === 'counts' ? successOf(flow) : flow;
}
