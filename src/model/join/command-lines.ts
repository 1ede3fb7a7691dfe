import { getOrAdd } from '../../text/lists.js';
import { plainWordsOf } from '../../text/words.js';
import { hasMask, splitAtMasks } from '../masks.js';
import { ANY_SHELL } from '../program-names.js';
import type { TerminalEntry } from '../session.js';

// Compares the line that a terminal ran with the one that a report gives.

export type Ran = Pick<TerminalEntry, 'command' | 'argv'>;

/**
 * What may stand before a command and leave it the same. These see a line without its quotes and backslashes.
 *
 * This is not the `WRAPPERS` of `query/shell`, which finds every command that a line may run, and so has `sudo`, `xargs`
 * and `npx` too. An entry here clears an agent that left it out of its report, so those must not be among them.
 */
const PRELUDES = [
  /([A-Z]:Program Files)?\S*(powershell|pwsh)(\.exe)?( -(ExecutionPolicy|WindowStyle|\w+Format) \w+| -(?!File )\w+)* /,
  new RegExp(
    String.raw`(\S*/|[A-Z]:(Program Files)?\S*)?${ANY_SHELL}(\.exe)?( -\w*o \w+| --?\w+)* -\w*c\w*( --?\w*)* `,
  ),
  /\S*cmd(\.exe)?( \/\w)+ /,
  /(\/usr\/bin\/)?env( -i| -u \w+| --)* /,
  /(\/usr\/bin\/)?g?timeout( -[ks] \w+| --[\w=-]+)* [\d.]+[smhd]? /,
  /exec ?< ?\/dev\/null ?; /,
  /(\/usr\/bin\/)?(eval|exec|nohup|time|nice( -n \d+)?|stdbuf( -[ioe]\w+)+) /,
  /(\S*\/)?(busy|toy)box /,
  /(cd|set|export) [^;&|>]*(2?> ?\/dev\/null ?)?(;|&&) /,
  /\w+=[^\s;&|>]* /,
  /\( ?|\{ /,
];
const PROGRAM_FOLDER = /\/([\w.@-]+\/)*s?bin\//;
const SET_UP = new RegExp(`^(${PRELUDES.map(({ source }) => source).join('|')})*(${PROGRAM_FOLDER.source})?`, 'i');
/** Windows finds `npm.cmd` for `npm`, and a program that starts it without a shell must spell that out. */
const PROGRAM_EXTENSION = /^(\S+)\.(?:cmd|bat|exe)(?= |$)/i;
const REDIRECTIONS = /^( ?[);}]| 2>&1| ?< ?\/dev\/null)*$/;
const SUBSTITUTION = /[$<]\(|`/;
/** A shell that only checks its script, or a wrapper that only tells of itself. */
const RUNS_NOTHING = /((?<!pw)sh(\.exe)?|\bset)( -\S+){0,8} (-[a-z]*n[a-z]*|-o noexec)[ ;]| --(help|version) /;
const MASK_CONTEXT = 8;
const MAX_JOINED = 16;
const MAX_REMEMBERED = 512;
const SHELL = /^\S*sh (?:-\S+ )*-\w*c (.*)$/;

/** Whether a command line that a terminal ran is the given command, or that with only a shell around it. */
export function runsCommand({ command: line, argv }: Ran, command: string): boolean {
  const wanted = withoutQuotes(command);
  const isWanted = (text: string): boolean =>
    text === wanted || text.endsWith(`&& ${wanted}`) || SHELL.exec(text)?.[1] === wanted;
  return wanted !== '' && [line, argv?.at(-1) ?? line].some((text) => isWanted(withMasksFilled(text, wanted)));
}

/** Whether a command line does nothing but the given command, apart from what sets it up. */
export function runsOnly(line: string, command: string): boolean {
  const wanted = withoutQuotes(command);
  const isOnly = (text: string): boolean => {
    const [before = '', ...after] = text.split(wanted);
    if (after.length === 0 || before.replace(SET_UP, '') !== '') return false;
    return !changesMeaning(before) && REDIRECTIONS.test(after.join(wanted));
  };
  const ran = withMasksFilled(line, wanted);
  return wanted !== '' && (isOnly(ran) || isOnly(withoutExtension(ran)));
}

/** Whether what sets a command up runs another one too, or keeps it from running. */
function changesMeaning(setUp: string): boolean {
  return SUBSTITUTION.test(setUp) || RUNS_NOTHING.test(setUp);
}

/** Whether each of these lines is the given one, or they are its commands one by one, in their order. */
export function runExactly(asRun: string[], command: string): boolean {
  const lines = asRun.map((line) => withMasksFilled(line, withoutQuotes(command)));
  if (lines.every((line) => runsOnly(line, command))) return true;
  const listed = command
    .split(/\n|&&|;/)
    .map(withoutQuotes)
    .filter(Boolean);
  const parts = new Set(listed);
  const ran = lines.map((line) => (parts.has(withoutQuotes(line)) ? withoutQuotes(line) : withoutSetUp(line)));
  // A command may have been tried again, but one that is listed twice must have run twice.
  const reached = ran.reduce((count, line) => count + Number(line === listed[count]), 0);
  const hidesCommand = (line: string): boolean =>
    !parts.has(withoutQuotes(line)) && changesMeaning(SET_UP.exec(withoutQuotes(line))?.[0] ?? '');
  return (
    !lines.some(hidesCommand) && reached === listed.length && [...new Set(ran)].join('\n') === [...parts].join('\n')
  );
}

/** The operator that follows a terminal's line in a list of commands, unless it is the last or none of them. */
export function operatorAfter(line: string, command: string): string | undefined {
  const parts = command.trim().split(/(\n|&&|;)/);
  const index = parts.findIndex((part, at) => at % 2 === 0 && runsOnly(line, part));
  const hasMore =
    index !== -1 &&
    parts
      .slice(index + 2)
      .join('')
      .trim() !== '';
  return hasMore ? parts[index + 1] : undefined;
}

/** The folder of the last `cd` that a line has before the given command. */
export function folderEnteredBefore(line: string, command: string): string | undefined {
  const [before = ''] = withoutQuotes(line).split(withoutQuotes(command));
  return [...before.matchAll(/\bcd (?:-- |\/d )?([^;&|]+?)(?: 2?> ?\/dev\/null)? ?(?:;|&&)/g)].at(-1)?.[1];
}

/** The variables that a line sets before its command. */
export function variablesSetBy(line: string): string {
  return (SET_UP.exec(withoutQuotes(line))?.[0].match(/(?<![\w-])\w+=[^\s;&|]*/g) ?? []).join(' ');
}

/** A line without what sets it up, so that two spellings of one command are equal. */
export function coreOf(line: string): string {
  return withoutSetUp(line).replace(/ ?\)$/, '');
}

/** The commands that may be in a line, and its starts and ends. Quotes are not heeded, so this proves nothing. */
export function commandsWithin(line: string): string[] {
  const parts = line.split(/(&&|\|\|?|[;\n])/);
  const runs = parts.flatMap((part, index) =>
    index % 2 === 1
      ? []
      : [part, ...(index < MAX_JOINED ? [parts.slice(0, index + 1).join(''), parts.slice(index).join('')] : [])],
  );
  return runs.map(coreOf).flatMap((core) => [core, core.replace(/^sudo | ?\d?>.*$/g, '')]);
}

/**
 * Whether the line that ran has the words of the reported one, or the reverse. That may pair them, and proves nothing.
 */
export function resembles({ command: line }: Ran, command: string): boolean {
  const reported = tokenLineOf(command);
  return tokenLineOf(line).includes(reported) || reported.includes(tokenLineOf(withoutSetUp(line)));
}

/**
 * A request to the editor is stored with more masks than its report. This puts in place of each mask what the report has
 * between the same words.
 */
function withMasksFilled(line: string, reported: string): string {
  const parts = partsOf(line);
  if (parts.length === 1) return withoutQuotes(line);
  let position = 0;
  const filled = (mask: string, index: number): string => {
    const before = (parts[index - 1] ?? '').slice(-MASK_CONTEXT);
    const after = (parts[index + 1] ?? '').replace(REDIRECTIONS, '').slice(0, MASK_CONTEXT);
    const start = reported.indexOf(before, position) + before.length;
    position = after === '' ? reported.length : reported.indexOf(after, start + 1);
    const value = reported.slice(start, position);
    return start < before.length || position <= start || hasMask(value) ? mask : value;
  };
  return parts.map((part, index) => (index % 2 === 1 ? filled(part, index) : part)).join('');
}

/** A line break that ends a command becomes a `;`. */
export const withoutQuotes = remembering((text) =>
  text
    .trim()
    .replace(/\\\r?\n/g, ' ')
    .replace(/['"\\]/g, '')
    .replace(/\s+/g, (space, at, line) => (space.includes('\n') && !/[;&|({]/.test(line[at - 1]) ? '; ' : ' '))
    .trim(),
);
const withoutSetUp = remembering((line) =>
  withoutQuotes(line)
    .replace(SET_UP, '')
    .replace(/ 2>&1$/, ''),
);
const withoutExtension = remembering((line) => {
  const setUp = SET_UP.exec(line)?.[0] ?? '';
  return setUp + line.slice(setUp.length).replace(PROGRAM_EXTENSION, '$1');
});
const partsOf = remembering((line) => splitAtMasks(withoutQuotes(line)));
const tokenLineOf = remembering((text) => ` ${plainWordsOf(text)} `);

/** Each line is held against all its neighbours, and reading it anew for each would take most of the join's time. */
function remembering<Value>(read: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (known.size >= MAX_REMEMBERED && !known.has(text)) known.clear();
    return getOrAdd(known, text, () => read(text));
  };
}
