import { knownToken, mayHoldToken } from './token-shapes.js';

/** Start and end of a credential within a text. */
export type Range = [start: number, end: number];

/** Tested on a name whose camelCase has been split. */
const SECRET_NAME =
  /(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|bearer|cookie|signature|(?:api|access|private|proxy|secret)-?keys?|(?:^|[-_.])(?:key|auth|pass|pwd|pat|sig|jwt))$/i;

/** As a word of its own before its value, as in `--headers X-Api-Key VALUE`. */
const SECRET_HEADER = /^(?:Authorization|X-[\w-]*(?:Key|Token))$/i;

const PLAIN_WORD = /^[\w@./\\-]*$/;
const SHELL_WORD = /(?=\S)([^\s"']*)(?:"([^"]*)"?|'([^']*)'?)?/g;
const MAX_QUOTE_DEPTH = 3;

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.slice(-32).replace(/(?<=[a-z])(?=[A-Z])/g, '-')) && !name.startsWith('--no-');
}

/** Passwords and tokens in any URL within the text. */
export function secretsInUrls(text: string): Range[] {
  const ranges: Range[] = [];
  for (const { index, 1: userinfo = '' } of text.matchAll(/:\/\/([^\s/?#]+)@/g)) {
    const colon = userinfo.indexOf(':');
    const user = colon === -1 ? userinfo : userinfo.slice(0, colon);
    // A long "user name" is a token in its place.
    const skipped = user.length >= 20 ? 0 : user.length + 1;
    ranges.push([index + 3 + skipped, index + 3 + userinfo.length]);
  }
  for (const { index, 0: whole, 1: name = '' } of text.matchAll(/[?&#;]([\w.-]{1,64})=[^\s?&#;"']+/g)) {
    if (isSecretName(name)) ranges.push([index + name.length + 2, index + whole.length]);
  }
  if (!mayHoldToken(text)) return ranges;
  for (const { index, 0: token } of text.matchAll(knownToken())) ranges.push([index, index + token.length]);
  return ranges;
}

/** Credentials in one word of a command line. The word before it may be the flag that names it. */
export function secretsInArgument(word: string, previous: string, depth = 0): Range[] {
  const value = valueOfFlag(previous, word);
  if (value !== undefined) return [[value, word.length]];

  // Most words are plain names and paths, and compiling the patterns below would delay every start of a tap.
  if (PLAIN_WORD.test(word) && !mayHoldToken(word)) return [];

  const [assignment, name = ''] = /^(-{0,2}[\w.-]{1,64})=/.exec(word) ?? [];
  // After a shell's -c, an assignment is only the first word of a script.
  if (assignment !== undefined && !(/^-[a-z]?c$/.test(previous) && /\s/.test(word))) {
    const inline = isSecretName(name) ? 0 : valueOfFlag(name, word.slice(assignment.length));
    if (inline !== undefined) return [[assignment.length + inline, word.length]];
  }
  return depth < MAX_QUOTE_DEPTH && /\s/.test(word) ? secretsInCommandLine(word, depth) : secretsInWord(word);
}

/** Credentials in a whole command line, such as the script of `sh -c`. */
export function secretsInCommandLine(line: string, depth = 0): Range[] {
  const ranges = secretsInWord(line);
  let previous = '';
  for (const { index, 1: bare = '', 2: double, 3: single } of line.matchAll(SHELL_WORD)) {
    const word = bare + (double ?? single ?? '');
    const openingQuote = (double ?? single) === undefined ? 0 : 1;
    const place = (offset: number): number => index + offset + (offset >= bare.length ? openingQuote : 0);
    for (const [start, end] of secretsInArgument(word, previous, depth + 1)) ranges.push([place(start), place(end)]);
    previous = word;
  }
  return ranges;
}

/** What follows `NAME=` or `Name: `. */
export function startOfValue(pair: string): number | undefined {
  return /^[^=:]*[=:] */.exec(pair)?.[0].length;
}

function valueOfFlag(flag: string, word: string): number | undefined {
  if (flag === '') return undefined;
  if (!flag.startsWith('-')) return SECRET_HEADER.test(flag) ? 0 : undefined;
  if (flag.includes('=') || word.startsWith('--')) return undefined;
  if (isSecretName(flag)) return 0;
  if (flag === '--env') return /^\w+=/.exec(word)?.[0].length;
  // Many programs have an -e for something else.
  if (flag === '-e') return /^[A-Z_\d]+=/.exec(word)?.[0].length;
  if (/^(?:-H|--headers?)$/.test(flag)) return /^[\w-]+[:=] */.exec(word)?.[0].length;
  return /^(?:-u|--user)$/.test(flag) ? /^([a-z][\w.@-]*):(?![/\\]|\1$)/i.exec(word)?.[0].length : undefined;
}

function secretsInWord(text: string): Range[] {
  const ranges = secretsInUrls(text);
  for (const { index, 0: whole, 1: token = '' } of text.matchAll(/\bBearer +([\w.~+/=-]{8,})/gi)) {
    if (!/^[a-z]{1,19}\.?$/.test(token)) ranges.push([index + whole.length - token.length, index + whole.length]);
  }
  for (const { index, 0: whole, 1: name = '', 2: value = '' } of text.matchAll(/"([\w-]{1,64})" ?: ?"([^"]*)/g)) {
    if (isSecretName(name)) ranges.push([index + whole.length - value.length, index + whole.length]);
  }
  return ranges;
}
