// Turns a line and its exit code into its commands, and what is known of each.

import { complaintsIn, missingNamesIn } from './failed-starts.js';
import { after, type Flow, firstPoint, type Point, pathsTo, pointsOf } from './flow.js';
import { addCommand, type Command, inSubshell, type Scope } from './scope.js';
import { walkCommand } from './walk-command.js';
import { walkScript } from './walk-syntax.js';
import { literal, type Word } from './words.js';

const MAX_LENGTH = 100_000;
/** A time limit or a signal gives these codes, and may have cut the line short at any command. */
const KILLED_CODES = [124, 129, 130, 137, 143];
/** No shell gives a code above this or below 0. Such a code is from whatever stopped the line. */
const MAX_CODE = 255;
/** How many characters of commands are kept once read, since many patterns are held against the same lines. */
const CACHE_SIZE = 2_000_000;

export interface ShellLine {
  /** A line as typed; or a program with its arguments that was started with no shell (ACP's terminal/create). */
  command: string | readonly string[];
  /** The line is from a report, where a list need not be a program with its arguments. */
  isReported?: boolean;
  /** The whole line's exit code. Undefined if not known (also while it runs, or if it was killed). */
  exitCode: number | undefined;
  /** The line was stopped, or was not seen to end, so it may have got no further than any of its commands. */
  mayBeUnfinished?: boolean;
  /** The folder that it ran in, which a `cd` cannot fail to enter. */
  folder?: string | null;
  /** All that the line printed, if that is known. */
  output?: string | undefined;
}

export interface ReadCommand
  extends Pick<Command, 'text' | 'spellings' | 'input' | 'quoted' | 'unreadable' | 'isGuess' | 'mayRepeat'> {
  /** Why the command may not have run. */
  doubt?: string;
  exitCode?: number;
  failed?: boolean;
  /** The line starts something that the shell does not wait for. Only the whole line has this. */
  detaches?: boolean;
  /** The files that output is redirected to. Only the whole line has this. */
  outputFiles?: Word[];
  inner: ReadCommand[];
}

const cache = new Map<string, ReadCommand>();
let cachedSize = 0;

/** The whole line, with its commands within it. */
export function readLine({ command, exitCode, mayBeUnfinished, folder, output }: ShellLine): ReadCommand {
  const text = (typeof command === 'string' ? command : command.join(' ')).trim();
  const unreadable = (reason: string): ReadCommand => ({ text, unreadable: reason, isGuess: false, inner: [] });
  if (text.length > MAX_LENGTH) return unreadable('it is too long to be parsed');
  // Every shell names `cd:` in the message of one that fails.
  const cdMayFail = !output || output.includes('cd:') || /2>(?!&1)|&>/.test(text);
  const code = exitCode ?? 0;
  const mayBeKilled = mayBeUnfinished || KILLED_CODES.includes(code) || code < 0 || code > MAX_CODE;
  const complaints = output === undefined ? undefined : complaintsIn(output);
  const known = {
    exitCode,
    folder,
    cdMayFail,
    complaints,
    missingNames: missingNamesIn(output ?? ''),
    isSilent: !output,
  };
  const key = JSON.stringify([command, mayBeKilled, known]);
  let read = cache.get(key);
  if (read) return read;
  const line = {
    ...known,
    size: 0,
    functions: new Set<string>(),
    outputFiles: [],
    writtenTexts: new Map(),
    walkScript,
  };
  try {
    read = walkLine(text, typeof command === 'string' || command.length < 2 ? undefined : command, line, mayBeKilled);
  } catch {
    // Our own limits end up here, and so does a stack overflow in the parser.
    read = unreadable('it is too complex to be parsed');
  }
  cachedSize += key.length + line.size;
  if (cachedSize > CACHE_SIZE) {
    cache.clear();
    cachedSize = key.length + line.size;
  }
  cache.set(key, read);
  return read;
}

function walkLine(
  text: string,
  argv: readonly string[] | undefined,
  line: Scope['line'],
  mayBeKilled: boolean,
): ReadCommand {
  const { exitCode } = line;
  const top: Scope = {
    line,
    source: text,
    depth: 0,
    commands: [],
    doubt: mayBeKilled ? 'the line may not have got as far as that' : 'something before it may have ended the shell',
    isGuess: false,
    errexit: 'counts',
    mayBeKilled,
    exits: [],
  };
  const first = firstPoint();
  const end = inSubshell({ ok: first }, top, (from, scope): Flow => {
    if (!argv) return walkScript(literal(text), from, scope);
    return walkCommand(addCommand(text, from, scope), { words: argv.map(literal), isProgram: true }, scope);
  });
  let paths = pathsTo(exitCode === undefined ? undefined : exitCode === 0 ? end.ok : end.failedAsLine);
  // An exit code that no path explains tells as little as none.
  const isExplained = paths.onSome.has(first);
  if (!isExplained) paths = pathsTo(after(end));

  const settle = ({ start, end, doubt, inner, isFunction, ...rest }: Command): ReadCommand => {
    const ways = isExplained && !isFunction ? pointsOf(end).filter((point) => paths.onSome.has(point)) : [];
    const isOnly = (way: Point | undefined): boolean => ways.length === 1 && ways[0] === way;
    return {
      ...rest,
      doubt: start && paths.onAll.has(start) ? undefined : doubt,
      exitCode: isOnly(end.ok) ? 0 : isOnly(end.failedAsLine) ? exitCode : undefined,
      failed: ways.length > 0 && ways.every((way) => way !== end.ok),
      inner: inner.map(settle),
    };
  };
  const [whole] = top.commands.map(settle) as [ReadCommand];
  return whole.unreadable
    ? whole
    : {
        ...whole,
        doubt: undefined,
        exitCode,
        failed: (exitCode ?? 0) !== 0,
        detaches: line.detaches,
        outputFiles: line.outputFiles,
      };
}

/** Whether a line runs another one for certain, in whatever quotes and wrappers. */
export function holdsLine(outer: ShellLine['command'], inner: ShellLine['command']): boolean {
  const wanted = readLine({ command: inner, exitCode: 0 });
  const [only] = wanted.inner.length === 1 && wanted.inner[0]?.text === wanted.text ? wanted.inner : [];
  const wordsOf = ({ spellings }: ReadCommand): string | undefined => spellings?.plain[0]?.text;
  // Equal words say nothing of a redirection or an assignment.
  const words = wordsOf(wanted) ?? (only && !/[<>]|^\w+=/.test(only.text) ? wordsOf(only) : undefined);
  const holds = (command: ReadCommand): boolean =>
    !command.isGuess &&
    command.doubt === undefined &&
    (command.text === wanted.text || (words !== undefined && wordsOf(command) === words) || command.inner.some(holds));
  return holds(readLine({ command: outer, exitCode: 0 }));
}
