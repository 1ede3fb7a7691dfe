// Finds the commands in a shell line that a user's pattern matches, and says how sure each match is.
import { couldMatch } from './glob.js';
import { type ReadCommand, readLine } from './read-line.js';
import type { Spelling } from './spellings.js';
import { ANY_NAME, ANY_TEXT } from './words.js';

export interface ShellLine {
  /** A line as typed; or a program with its arguments that was started with no shell (ACP's terminal/create). */
  command: string | readonly string[];
  /** Of the whole line. Undefined if not known (also while it runs, or if it was killed). */
  exitCode: number | undefined;
}

export interface CommandPattern {
  /** Whether a command's text matches. */
  test(text: string): boolean;
  /** Set if the user wrote a literal or a glob (`*` any text, `?` one character; anchored) and not a RegExp. */
  glob?: string;
}

export interface FoundCommand {
  /** The command that matched, as typed, for messages. */
  text: string;
  /** Why it only may have run, or only may match, as a plain clause. Undefined if certain. */
  doubt: string | undefined;
  /** Its own exit code, given that it ran, where the line's exit code shows that. */
  exitCode: number | undefined;
  /** It is known to have exited non-zero if it ran (set also when exitCode > 0). */
  failed: boolean;
}

interface Match {
  command: ReadCommand;
  /** Why it only may match. Whether it ran is another matter. */
  doubt?: string;
}

/** Empty if a match is ruled out. */
export function findCommands(line: ShellLine, pattern: CommandPattern): FoundCommand[] {
  return matchesIn(readLine(line.command, line.exitCode), pattern).map(({ command, doubt }) => ({
    text: command.text.replaceAll(ANY_TEXT, '…').replaceAll(ANY_NAME, '…'),
    doubt: doubt ?? command.doubt,
    exitCode: command.exitCode,
    failed: command.failed ?? false,
  }));
}

function matchesIn(command: ReadCommand, pattern: CommandPattern): Match[] {
  const all = command.inner.flatMap((one) => matchesIn(one, pattern));
  // Several guesses at what a program runs can lead to the same command.
  const inner = [...new Map(all.map((match) => [match.command.isGuess ? match.command.text : match, match])).values()];
  const own = matchOf(command, pattern);
  if (!own) return inner;
  const plain = inner.filter((match) => match.doubt === undefined && !match.command.isGuess);
  if (plain.length === 0) return [own];
  // What matches only because it holds a match is left out, or `sh -c 'a || true'` would lend `a` its exit code.
  const needsProgram = command.spellings && !pattern.test(command.text.replace(/^\S+\s*/, ''));
  return needsProgram ? [own, ...inner] : inner;
}

function matchOf(command: ReadCommand, pattern: CommandPattern): Match | undefined {
  if (command.unreadable) return { command, doubt: command.unreadable };
  if (pattern.test(command.text)) return { command };
  if (!command.spellings) return undefined;
  const { plain, readings, hasComputedName } = command.spellings;
  const matches = (spellings: Spelling[]): boolean => spellings.some(({ text }) => pattern.test(text));
  if (matches(plain)) return { command };
  if (readings.some(matches))
    return readings.every(matches) ? { command } : { command, doubt: 'its options can be read in several ways' };
  const { glob } = pattern;
  const isPossible =
    glob === undefined
      ? hasComputedName && !command.isGuess
      : [plain, ...readings].some((spellings) => spellings.some(({ words }) => words && couldMatch(glob, words)));
  return isPossible ? { command, doubt: 'a part of it is computed when it runs' } : undefined;
}
