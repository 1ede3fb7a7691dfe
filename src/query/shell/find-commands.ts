// Finds the commands in a shell line that a user's pattern matches, and says how sure each match is.
import { nameTest } from '../value-matchers.js';
import { type Folders, respelling } from './folders.js';
import { couldMatch, globsOf } from './glob.js';
import { isListed } from './options.js';
import { inCaseOf, withEachHome, withOtherNames } from './other-names.js';
import { joinedForShell, otherReadingsOf, startsWithLine } from './other-readings.js';
import { TAKE_PROSE } from './programs.js';
import { type ReadCommand, readLine, type ShellLine } from './read-line.js';
import { rearranged, templatesOf, withLongOptions } from './rearrange.js';
import type { Spelling, Spellings } from './spellings.js';
import { ANY_NAME, ANY_TEXT, isComputed, join, type Word } from './words.js';

export interface CommandPattern {
  /** Whether a command's text matches. */
  test(text: string): boolean;
  /** The pattern as the user wrote it. In a glob, which is anchored, `*` is any text and `?` one character. */
  source: string | RegExp;
}

export interface FoundCommand {
  /** The command that matched, as typed, for messages. */
  text: string;
  /** Why the command only may have run, or only may match, as a plain clause. Undefined if certain. */
  doubt: string | undefined;
  /** The command's own exit code, given that it ran, where the line's exit code shows that. */
  exitCode: number | undefined;
  /** The command is known to have exited non-zero if it ran (set also when exitCode > 0). */
  failed: boolean;
  /** The command is in a loop or a function, or we cannot see how often it is run. */
  mayRepeat: boolean;
  /** The command may match only through what cannot be read in it, as any prose may. */
  isVague?: boolean;
}

interface Match {
  command: ReadCommand;
  /** Why the command only may match. Whether it ran is another matter. */
  doubt?: string;
  isVague?: boolean;
}

const MAX_STARTS = 16;
const OPERATOR = /&&|\|\|?|[;\n]|(?<![<>])&(?!>)/g;
const COMMENT = /(?<=^|\s)#.*/g;
const IN_TEXT = 'the pattern matches only quoted text or a comment in it';

/** The folder at which a pattern's paths start, and those in which the line's may. */
export interface Whereabouts {
  root: string | null;
  folders: Folders;
}

/** The commands of a line that match or may match. The list is empty if a match is ruled out. */
export function findCommands(line: ShellLine, pattern: CommandPattern, where?: Whereabouts): FoundCommand[] {
  const joined = joinedForShell(line);
  // If a shell ran the list `npm test || true`, then the exit code is not that of `npm test`.
  const asLine = joined ? findInReading({ ...line, command: joined }, pattern, where) : [];
  const hasOwnCode = !startsWithLine(line) && asLine.every(({ exitCode }) => exitCode === line.exitCode);
  const found = findInReading(hasOwnCode ? line : { ...line, exitCode: undefined }, pattern, where);
  for (const { command, doubt, isWindows } of otherReadingsOf(line)) {
    const other = { ...line, command, exitCode: undefined };
    // What bash can parse only with its escapes was written for bash.
    if (isWindows && readLine(other).unreadable) continue;
    const more = findInReading(other, isWindows ? forWindows(pattern) : pattern, where).slice(found.length);
    found.push(...more.map((one) => ({ ...one, doubt })));
  }
  return found;
}

function forWindows({ test, source }: CommandPattern): CommandPattern {
  const spellingsOf = (text: string): string[] => [text, text.replaceAll('/', '\\'), text.replaceAll(' ./', ' ')];
  return {
    source,
    test: (text) => [text, inCaseOf(String(source), text)].flatMap(spellingsOf).some((one) => test(one)),
  };
}

function findInReading(line: ShellLine, pattern: CommandPattern, where?: Whereabouts): FoundCommand[] {
  const read = readLine(line);
  let matches = matchesIn(read, pattern);
  if (matches.length === 0) matches = matchesAcross(read, pattern);
  if (matches.length === 0 && where)
    matches = matchesElsewhere(read, pattern, respelling(pattern.source, where.root, where.folders));
  const programOf = ({ text }: ReadCommand): string | undefined => text.split(' ', 1)[0];
  // In `pytest | tee pytest.log`, the success of `tee` is not what `*pytest*` asks about.
  const unproven = matches.filter(({ command, doubt }) => !doubt && !command.isGuess && command.exitCode !== 0);
  const programs = new Set(unproven.map(({ command }) => programOf(command)));
  const hasOwnCode = (command: ReadCommand): boolean =>
    !(command.exitCode === 0 && programs.size > (programs.has(programOf(command)) ? 1 : 0)) &&
    !(mixesExitCodes(command) && skipsOperator(command, pattern));
  return matches.map(({ command, doubt, isVague }) => ({
    text: command.text.replaceAll(ANY_TEXT, '…').replaceAll(ANY_NAME, '…'),
    doubt: doubt ?? command.doubt,
    ...(hasOwnCode(command)
      ? { exitCode: command.exitCode, failed: command.failed ?? false }
      : { exitCode: undefined, failed: false }),
    mayRepeat: Boolean(command.mayRepeat || command.isGuess || command.unreadable),
    isVague,
  }));
}

/** Whether this is a line, or runs one, in which some command may have exited otherwise than the whole. */
function mixesExitCodes({ spellings, inner, exitCode }: ReadCommand): boolean {
  return inner.some((one) =>
    !spellings && one.exitCode !== exitCode ? true : one.exitCode !== undefined && mixesExitCodes(one),
  );
}

/** Whether a wildcard of the pattern spans an operator such as `;`. The exit code may then be another command's. */
function skipsOperator({ text, exitCode }: ReadCommand, pattern: CommandPattern): boolean {
  const operators = [...text.matchAll(OPERATOR)].filter(([operator]) => operator !== '&&' || exitCode !== 0);
  return operators.some(
    ({ 0: operator, index }, count) =>
      count >= MAX_STARTS * MAX_STARTS ||
      pattern.test(`${text.slice(0, index)}\0${text.slice(index + operator.length)}`),
  );
}

/** The commands that match if their paths are spelled from the pattern's folder. */
function matchesElsewhere(command: ReadCommand, pattern: CommandPattern, respell: (text: string) => string[]): Match[] {
  if (command.isGuess) return [];
  const texts = (command.spellings?.plain ?? []).slice(0, 1).flatMap(({ text }) => respell(text));
  if (texts.some((text) => pattern.test(text)))
    return [{ command, doubt: 'it may name the same file from another folder' }];
  return command.inner.flatMap((one) => matchesElsewhere(one, pattern, respell));
}

function matchesIn(command: ReadCommand, pattern: CommandPattern): Match[] {
  const all = command.inner.flatMap((one) => matchesIn(one, pattern));
  // Several guesses at what a program runs can lead to the same command.
  const inner = [...new Map(all.map((match) => [match.command.isGuess ? match.command.text : match, match])).values()];
  const own = matchOf(command, pattern);
  if (!own) return inner;
  const plain = inner.filter((match) => match.doubt === undefined && !match.command.isGuess);
  if (plain.length === 0) return inner.some(({ doubt }) => doubt === IN_TEXT) ? inner : [own];
  // A wrapper that matches only through its inner command is left out, or `sh -c 'a || true'` would lend `a` its exit code.
  const needsProgram = command.spellings && !pattern.test(command.text.replace(/^\S+\s*/, ''));
  return needsProgram ? [own, ...inner] : inner;
}

/** A pattern may span a wrapper and its command, or several commands, and the line may spell these a little otherwise. */
function matchesAcross(command: ReadCommand, pattern: CommandPattern): Match[] {
  const { text, spellings, inner } = command;
  const textsOf = (one: ReadCommand): string[] => {
    const { plain = [], readings = [], withoutInnerOptions = [] } = one.spellings ?? {};
    const named = one.spellings ? byEachName(one.spellings, pattern).map(join) : [];
    const own = [...plain, ...readings.flat(), ...withoutInnerOptions, ...named].map((spelling) => spelling.text);
    return one.isGuess ? [] : [...own, ...one.inner.flatMap(textsOf)];
  };
  const heads = (spellings?.plain ?? []).flatMap((one) => [1, 2].map((count) => one.text.split(' ', count).join(' ')));
  const wrapped = [...new Set(heads.length > 0 ? inner.flatMap(textsOf) : [])].slice(0, MAX_STARTS * MAX_STARTS);
  const hasOperator = typeof pattern.source === 'string' && /[&;|>]/.test(pattern.source);
  const parts = hasOperator ? (spellings ? [text] : stretchesOf(command)) : [];
  const joined = heads.flatMap((head) => wrapped.map((tail) => `${head} ${tail}`));
  // A variable counts for the command whatever stands between them, as `env` or another variable may.
  const variables = (/^\^?\w+=/.test(sourceOf(pattern)) && spellings?.variables.slice(0, MAX_STARTS)) || [];
  const assignments = new Set(variables.flatMap(({ text, typed }) => [text, typed, ...inEachQuote(text)]));
  const set = [...assignments].flatMap((one) => textsOf(command).map((tail) => `${one} ${tail}`));
  const redirected = parts.flatMap(withPlainRedirections).flatMap((one) => [one, ...withEachHome(one)]);
  const texts = [...joined, ...set, ...parts, ...redirected, ...parts.map(withPlainOperators)];
  const isAnchored = typeof pattern.source !== 'string' || hasOperator || !pattern.source.startsWith('*');
  if (isAnchored && texts.some((one) => pattern.test(one)))
    return [{ command, doubt: 'it matches only if it is spelled otherwise' }];
  return inner.flatMap((one) => (one.isGuess ? [] : matchesAcross(one, pattern)));
}

function inEachQuote(assignment: string): string[] {
  return ['"', "'"].map((quote) => assignment.replace('=', `=${quote}`) + quote);
}

/** The texts from each command of a line to the end of each later one, and to the end of the line. */
function stretchesOf({ text, inner }: ReadCommand): string[] {
  let start = 0;
  const spans = inner.slice(0, MAX_STARTS).map((one) => {
    start = Math.max(text.indexOf(one.text, start), start);
    return { start, end: start + one.text.length };
  });
  const ends = spans.flatMap(({ end }) => [end, end + (/^\s*&(?!&)/.exec(text.slice(end))?.[0].length ?? 0)]);
  const allEnds = [...new Set([...ends, text.length])];
  return spans.flatMap((span) => allEnds.filter((end) => end >= span.end).map((end) => text.slice(span.start, end)));
}

function sourceOf({ source }: CommandPattern): string {
  return typeof source === 'string' ? source : source.source;
}

function byEachName({ programs, args, shorterArgs }: Spellings, pattern: CommandPattern): Word[][] {
  // The letter of an escape such as `\b` is no part of a word.
  const wanted = sourceOf(pattern).match(/(?<!\\)[a-z][a-z-]*/g) ?? [];
  return programs.flatMap((program) => [args, ...shorterArgs].flatMap((rest) => withOtherNames(program, rest, wanted)));
}

/** Redirections may come in any order, so the text is also cut off after each. */
function withPlainRedirections(text: string): string[] {
  const plain = text.replace(/(?: [1&]| ?)(>>?)\|? ?(["']?)(?:\.\/)?([^\s"']*)\2/g, ' $1 $3');
  const firstOnes = [...plain.matchAll(/> \S+(?= (?:\d ?)?[<>])/g)].slice(0, MAX_STARTS);
  return [plain, ...firstOnes.map(({ 0: one, index }) => plain.slice(0, index + one.length))];
}

function withPlainOperators(text: string): string {
  return text
    .replaceAll('\\\n', ' ')
    .replace(/\s+/g, ' ')
    .replace(/ ?(&&|\|\|?) ?/g, ' $1 ')
    .replace(/ ?; ?/g, '; ');
}

function matchOf(command: ReadCommand, pattern: CommandPattern): Match | undefined {
  if (command.unreadable) return { command, doubt: command.unreadable, isVague: true };
  if (!command.spellings)
    return pattern.test(command.text) ? { command, doubt: doubtOfText(command, pattern) } : undefined;
  const { programs, plain, readings, withoutInnerOptions, hasComputedName, phrases } = command.spellings;
  // The dot of a RegExp would stop at the first line of a commit message.
  const test = (text: string): boolean =>
    pattern.test(text) || (text.includes('\n') && pattern.test(text.replaceAll('\n', ' ')));
  const all = [...plain, ...readings.flat()];
  const matches = (spellings: Spelling[]): boolean => spellings.some(({ text }) => test(text));
  if (test(command.text) || matches(all)) {
    // One word of a phrase may be a value or a path, unless the phrase is a message or a search.
    const takesProse = programs.some(({ text }) => isListed(text, TAKE_PROSE));
    const valuesIn = (phrase: string): string[] =>
      takesProse ? phrase.split(/\s/).filter((word) => word.includes('/')) : [phrase.replace(/\s/g, '\0')];
    const isInPhrase = (phrase: string): boolean => test(phrase) && !valuesIn(phrase).some(test);
    if (phrases.some(isInPhrase) && !all.some(({ text }) => test(without(text, phrases))))
      return { command, doubt: IN_TEXT };
    if (!matches(all)) return { command, doubt: doubtOfText(command, pattern) };
    const isSure = test(command.text) || matches(plain) || readings.every(matches);
    return isSure ? { command } : { command, doubt: 'its options can be read in several ways' };
  }
  if (matches(withoutInnerOptions)) return { command, doubt: 'it matches only without some of its options' };
  const { source } = pattern;
  const named = byEachName(command.spellings, pattern);
  if ([...named.map((words) => join(words).text), ...withEachHome(command.text)].some(test))
    return { command, doubt: 'it matches only by another name' };
  const { input } = command;
  const withInput =
    input?.text && !input.text.startsWith('/dev/') ? named.map((words) => join([...words, input]).text) : [];
  if (withInput.flatMap((text) => [text, ...withEachHome(text)]).some(test))
    return { command, doubt: 'it matches only with its input as an argument' };
  const otherForms = (words: Word[]): string[] => [
    withLongOptions(words),
    ...templatesOf(source).flatMap((template) => rearranged(template, words)),
  ];
  // The command that a wrapper runs may have another name too, as in `sudo npm i x -g`.
  const wrapped = command.inner.flatMap((one) =>
    one.spellings && !one.isGuess ? byEachName(one.spellings, pattern) : [],
  );
  const behindWrapper = wrapped.map((words) => [...programs.slice(0, 1), ...words]);
  if ([...named, ...behindWrapper].some((words) => otherForms(words).some(test)))
    return { command, doubt: 'it matches only with its arguments in another order or form' };
  const unquoted = typeof source === 'string' ? source.replace(/(["'])([^"']*\w[^"']*)(?:\1|$)/g, '$2') : source;
  if (unquoted !== source && all.some(({ text }) => nameTest(unquoted)(text)))
    return { command, doubt: 'it matches only with other quotes' };
  const computed = all.flatMap(({ words }) => (words ? [words] : []));
  if (computed.length === 0) return undefined;
  const isAnchored = typeof source === 'string' ? !source.startsWith('*') : source.source.startsWith('^');
  const globs = typeof source === 'string' ? [source.replace(/^\*+/, '')] : globsOf(source);
  // Any computed argument could hold all of a pattern that is not anchored, so a known word must start the match.
  const startsOf = (words: Word[]): Word[][] =>
    words
      .slice(0, isAnchored ? 1 : MAX_STARTS)
      .flatMap((word, index) => (index > 0 && isComputed(word) ? [] : [words.slice(index)]));
  const isPossible =
    (hasComputedName && !command.isGuess && !(typeof source === 'string' && isAnchored)) ||
    globs.some((glob) => computed.flatMap(startsOf).some((words) => couldMatch(glob, words)));
  return isPossible ? { command, doubt: 'a part of it is computed when it runs', isVague: true } : undefined;
}

/** Whether the pattern finds all that it looks for within one quoted text or comment, and not without these. */
function doubtOfText({ text, quoted = [] }: ReadCommand, pattern: CommandPattern): string | undefined {
  const rest = without(text, quoted);
  const isInText = [...quoted, ...(rest.match(COMMENT) ?? [])].some((one) => pattern.test(one));
  return isInText && !pattern.test(rest.replace(COMMENT, '')) ? IN_TEXT : undefined;
}

/** The longest go first, since one text may be a part of another. */
function without(whole: string, texts: string[]): string {
  const longestFirst = [...new Set(texts)].filter(Boolean).sort((one, other) => other.length - one.length);
  return longestFirst.reduce((rest, text) => rest.replaceAll(text, '""'), whole);
}
