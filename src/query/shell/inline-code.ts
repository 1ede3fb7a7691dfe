// Finds the processes that code within a line may start, such as that of `python -c`. The code is only skimmed.

import { readOptions } from './options.js';
import { ANY_TEXT, edit, literal, UNSEEN, type Word } from './words.js';

/** Beyond this many, the rest may be any command. */
const MAX_LINES = 100;

/** An option that is followed by code, or has it joined. */
const CODE_OPTION = /^(-[a-zA-Z]*[ceEp]$|-[ceE]|--(eval|print)(=|$))/;
const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/.source;
/** A string with the letters that Python puts before it, or a line that is a comment. */
const TEXT = new RegExp(`(?:\\b[bfr]{1,2})?(?<!\\\\)(${STRING})|^[ \\t]*(?:#|//).*`, 'gm');
/** In an outline, each string is its number in quotes. */
const NUMBERED = /"(\d+)"/g;

const STARTERS =
  /system2?|[pP]open\w*|exec(?:Sync|File\w*|[lv]p?e?)|spawn\w*|passthru|shell_exec|proc_open|os\.execute/;
/** These functions start a process only in code that names a module for that. */
const COMMON_STARTERS = /exec|run|call|check_call|check_output|get(?:status)?output|create_subprocess_\w+/;
const MODULE = /\b(subprocess|child_process|pexpect)\b/;
/** In these languages, backticks run a line, `exec` needs no module, and a call may lack its brackets. */
const LIKE_PERL = /^(perl|ruby|php)/;

interface Outline {
  code: string;
  strings: string[];
}

export interface StartedLines {
  /** What the code gives to a function that starts a process. It is `UNSEEN` where the code computes that. */
  started: Word[];
  /** The other strings of such code, and its lists that start with a string. */
  mentioned: Word[];
}

/** The code that an interpreter is given in the line. `isAll` says that it is given no file to run. */
export function codeIn(name: string, args: Word[], input: Word | undefined): { texts: Word[]; isAll: boolean } {
  if (name.endsWith('awk')) return { texts: args, isAll: true };
  const isOption = ({ shape }: Word): boolean => CODE_OPTION.test(shape) || (name === 'php' && shape === '-r');
  const index = args.findIndex(isOption);
  const before = index === -1 ? args : args.slice(0, index);
  const end = before.findIndex(({ shape }) => shape === '-' || shape === '/dev/stdin');
  const { operands } = readOptions(end === -1 ? before : before.slice(0, end), '-W -X -r --require --import');
  // What follows an option that we do not know may be its value, and no file.
  if (operands.length > 0 && operands[0] === args[0]) return { texts: [], isAll: false };
  const isAll = operands.length === 0;
  if (index === -1 || end !== -1) {
    const isRead = input !== UNSEEN || (isAll && (args.length === 0 || end !== -1));
    return input && isRead ? { texts: [input], isAll } : { texts: [], isAll: false };
  }
  const texts = args.flatMap((word, at) => {
    if (!isOption(word)) return [];
    const joined = edit(word, (text) => text.replace(CODE_OPTION, '').replace(/^-r$/, ''));
    return joined.shape === '' ? (args[at + 1] ?? []) : joined;
  });
  return { texts: isAll ? texts : texts.filter(({ shape }) => shape !== ANY_TEXT), isAll };
}

export function linesInCode(language: string, { shape }: Word): StartedLines {
  if (shape === ANY_TEXT) return { started: [UNSEEN], mentioned: [] };
  const outline = outlineOf(language, shape);
  const [hasModule, isPerlLike] = [MODULE.test(shape), LIKE_PERL.test(language)];
  const names = [STARTERS.source];
  if (hasModule) names.push(COMMON_STARTERS.source);
  else if (isPerlLike) names.push('exec');
  const uses = [...outline.code.matchAll(new RegExp(`(?<![\\w$@]|asyncio\\.)(?:${names.join('|')})\\b`, 'g'))];
  const started = uses.slice(0, MAX_LINES).flatMap(({ 0: name, index }) => {
    const rest = outline.code.slice(index + name.length);
    if (/^\s*\((?!\s*\))/.test(rest) || (isPerlLike && /^ +[\w"$@*%]/.test(rest)))
      return startedBy(rest, outline.strings);
    // Under another name, we cannot follow the function to its calls.
    return /^ as /.test(rest) || (hasModule && /^\s*[:)]/.test(rest)) ? UNSEEN : [];
  });
  if (uses.length > MAX_LINES) started.push(UNSEEN);
  if (uses.length === 0 && !hasModule && !/\b(exec|system|spawn)/.test(shape)) return { started, mentioned: [] };
  const lists = (outline.code.match(/"\d+"(?:[\s,[]*"\d+")*/g) ?? []).slice(0, MAX_LINES);
  const lines = lists.map((list) => lineOf(list.match(NUMBERED) ?? [], outline.strings));
  return { started, mentioned: lines.filter(({ text }) => !started.some((one) => one.text === text)) };
}

/** Takes the strings and the comments out of the code, and spells each way to start a process as a call. */
function outlineOf(language: string, source: string): Outline {
  const strings: string[] = [];
  // Perl's `qx()` and Ruby's `%x()` are backticks by another name. In JavaScript, a `$` before them starts a shell.
  const withBackticks = source.replace(/(?:\bqx|%x)[({]([^)}]*)[)}]/g, '`$1`');
  const code = withBackticks.replace(TEXT, (_all, string: string | undefined, index: number) => {
    if (string === undefined) return '';
    const text = string
      .replace(/^("""|'''|.)(.*)\1$/s, '$2')
      .replace(/\\([n"'])/g, (_, one) => (one === 'n' ? '\n' : one));
    // A gap in a template may hold anything.
    const numbered = `"${strings.push(text.replace(/[$#]?\{[^{}]*\}/g, '$x')) - 1}"`;
    const runs = string.startsWith('`') && (LIKE_PERL.test(language) || withBackticks[index - 1] === '$');
    return runs ? ` system(${numbered})` : numbered;
  });
  if (!language.endsWith('awk')) return { code, strings };
  const withPipes = code
    .replace(/("\d+"|[\w)])\s*\|&?\s*getline/g, ' system($1 x)')
    .replace(/(\bprintf?\b[^;}|\n]{0,500})\|(?!\|)&?([^;}\n]*)/g, '$1 system($2)');
  return { code: withPipes, strings };
}

/** The words that a function starts, given the outline that follows its name. */
function startedBy(rest: string, strings: string[]): Word[] {
  const [first = '', ...others] = splitArguments(rest.replace(/^\s*\(/, ''));
  const given = [
    first.replace(/^args\s*=\s*|\.split\(\)$/g, ''),
    ...others.filter((one) => !/^\w+\s*[=:]|^[{(]|^\*\*|=>/.test(one)),
  ];
  const items = given.flatMap((one) => {
    if (/^\[[^[\]]*\]$/.test(one)) return splitArguments(one.slice(1));
    // What is no string and no list may stand for any number of words.
    return /^"\d+"$/.test(one) ? one : '*';
  });
  const [program = '', second = ''] = items;
  if (!/^"\d+"$/.test(program) && program !== 'sys.executable') return [UNSEEN];
  // `execvp` and its likes take the program's name twice.
  const isDoubled = second !== '' && lineOf([program], strings).text === lineOf([second], strings).text;
  return [lineOf(items.slice(isDoubled ? 1 : 0), strings)];
}

/** The members of a call or a list, up to its end or that of the statement. */
function splitArguments(code: string): string[] {
  const members = [''];
  let depth = 0;
  for (const character of code) {
    if ('([{'.includes(character)) depth++;
    else if (')]}'.includes(character)) depth--;
    if (depth < 0 || (depth === 0 && character === ';')) break;
    if (depth === 0 && character === ',') members.push('');
    else members[members.length - 1] += character;
  }
  return members.map((one) => one.trim()).filter(Boolean);
}

/** The first item may be a whole line. Each other is a word, unless it is spread. */
function lineOf(items: string[], strings: string[]): Word {
  const words = items.map((item, index) => {
    if (item === 'sys.executable') return 'python';
    if (/^(\*|\.\.\.)/.test(item)) return '"$@"';
    const text = /^"\d+"$/.test(item) ? (strings[Number(item.slice(1, -1))] ?? '') : '$x';
    return index === 0 ? text : `"${text.replace(/["`\\]/g, '\\$&')}"`;
  });
  return literal(words.join(' '));
}
