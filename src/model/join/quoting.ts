import type { ReportedCommand } from '../agents/profile.js';
import { isWindowsPath } from '../paths.js';
import { ANY_SHELL } from '../program-names.js';
import { type Ran, withoutQuotes } from './command-lines.js';

// Lines are paired without their quotes. This tells whether a shell would read two such lines alike.

const QUOTED = /\\[^\r\n]|'[^']*'|"(?:[^"\\]|\\.)*"/gs;
const WORD = new RegExp(`(?:${QUOTED.source}|[^\\s;&|()])+`, 'gs');
const HERE_DOCUMENT = /(?<!<)<<-? ?['"\\]?([a-z_]\w{0,50})\b[^\n]{0,200}(?=\n).*?(?:\n\t*\1(?!\S)|$)/is;
const LITERAL = new RegExp(`${HERE_DOCUMENT.source}|${QUOTED.source}`, 'gis');
const SPECIAL = /[ \t\r\n;&|<>*?$`'"\\~#[{]/g;
const SPLITS_WORD = /[\s;&|<>]/;
/** A shell leaves these alone even with no quotes, as in `HEAD~1`, `[ -f a ]` and `stash@{0}`. */
const PLAIN_WHERE_IT_STANDS = /(?<=[^\s;&|(])[~#]|\[(?![^\s\]]{0,200}\])|\{(?![^\s}]{0,200}(?:,|\.\.))/y;
/** A shell's script is one word. Any that follow are no part of it. */
const AFTER_SCRIPT = new RegExp(String.raw`(\b${ANY_SHELL}(?: -\S+){0,8} -[a-z]*c [^\s;&|-][^\s;&|]*) (?![;&|])`, 'g');
const BEFORE_SCRIPT = /(^|(sh|shell|cmd|eval)(\.exe)?['"]? [^;&|]*)$/i;
const WINDOWS_SHELL = /^(\S*|.*\\)(cmd|powershell|pwsh)(\.exe)?['"]? /i;
/** A quoted character is marked by moving it to Unicode's private area. */
const FIRST_MARK = 0xe000;
const MARKS = /[\ue000-\ue07f]/g;
const MAX_SHELLS = 3;
const MAX_BEFORE = 200;
const MAX_PARTS = 16;
const MAX_LENGTH = 100_000;

/** Whether a line has the words of a command, but quotes other characters, so that a shell would act on it otherwise. */
export function quotesOtherwise({ command: whole, argv }: Ran, { line }: ReportedCommand, cwd: string | null): boolean {
  const commands = typeof line === 'string' ? [line] : linesOfWords(line);
  if ([whole, ...commands].some(({ length }) => length > MAX_LENGTH) || (!argv && commands.includes(whole)))
    return false;
  // The shells of Windows take the rest of their line as it is.
  if (WINDOWS_SHELL.test(whole) && whole.includes([line].flat().join(' ').trim())) return false;
  // On Windows a backslash separates folders, whether or not it is quoted.
  const isOnWindows = WINDOWS_SHELL.test(whole) || isWindowsPath(cwd ?? '');
  const onSystem = (marked: string): string => (isOnWindows ? marked.replaceAll(mark('\\'), '') : marked);
  const readings = (argv ? linesOfWords(argv) : [whole]).flatMap((one) => readingsOf(one, MAX_SHELLS)).map(onSystem);
  const differs = (part: string): boolean =>
    part !== '' &&
    withoutQuotes(whole).includes(withoutQuotes(withoutMarks(part))) &&
    !readings.some((one) => hasOutsideQuotes(one, part));
  return commands
    .map(withMarks)
    .map(onSystem)
    .every((command) => [command, ...command.split(/ ?(?:&&|;) ?/, MAX_PARTS)].some(differs));
}

/** An editor may pass each word on as it is, or let a shell expand its globs and variables. */
function linesOfWords(words: string[]): string[] {
  const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  return [words.map(quote), words.map((word) => (SPLITS_WORD.test(word) ? quote(word) : word))].map((one) =>
    one.join(' '),
  );
}

/** A line, and each of its words that an inner shell may get as its script. */
function readingsOf(line: string, shells: number): string[] {
  const words = shells === 0 ? [] : [...line.matchAll(WORD)];
  const scripts = words.filter(({ 0: word, index }) =>
    mayBeScript(word, line.slice(Math.max(0, index - MAX_BEFORE), index)),
  );
  return [withMarks(line), ...scripts.flatMap(([word]) => readingsOf(word.replace(QUOTED, unquote), shells - 1))];
}

/** Only a shell or `eval` runs a quoted word. The value of a variable, or a folder to enter, is no script. */
function mayBeScript(word: string, before: string): boolean {
  return /['"\\]/.test(word) && !/^\w+=/.test(word) && BEFORE_SCRIPT.test(before);
}

/** Whether a line has a part anywhere but at the end of a quoted text. */
function hasOutsideQuotes(line: string, part: string): boolean {
  const before = line.split(part).slice(0, -1);
  return before.some((text) => withoutMarks(text.slice(-1)) === text.slice(-1));
}

/** A line without its quotes, and with a mark for each special character that they had made plain. */
function withMarks(line: string): string {
  const marked = line.replace(LITERAL, (literal: string, delimiter: string | undefined, at: number) => {
    if (delimiter !== undefined) return literal.trimEnd().replace(SPECIAL, mark);
    if (/^\s(''|"")\s?$/.test(line.slice(at - 1, at + 3))) return mark("'");
    if (!literal.startsWith('"')) return unquote(literal).replace(SPECIAL, mark);
    // Double quotes leave a variable and a substitution at work.
    return literal.slice(1, -1).replace(/\\([$`"\\])|[^$`]/g, (char, escaped = char) => escaped.replace(SPECIAL, mark));
  });
  return withoutNeedlessMarks(withoutQuotes(marked)).replace(AFTER_SCRIPT, `$1${mark('"')} `);
}

function withoutNeedlessMarks(marked: string): string {
  const plain = withoutMarks(marked);
  return marked.replace(MARKS, (one, at: number) => {
    PLAIN_WHERE_IT_STANDS.lastIndex = at;
    return PLAIN_WHERE_IT_STANDS.test(plain) ? withoutMarks(one) : one;
  });
}

function unquote(quoted: string): string {
  if (quoted.startsWith('\\')) return quoted.slice(1);
  return quoted.startsWith("'") ? quoted.slice(1, -1) : quoted.slice(1, -1).replace(/\\([$`"\\])/g, '$1');
}

function mark(special: string): string {
  return String.fromCharCode(FIRST_MARK + special.charCodeAt(0));
}

function withoutMarks(text: string): string {
  return text.replace(MARKS, (mark) => String.fromCharCode(mark.charCodeAt(0) - FIRST_MARK));
}
