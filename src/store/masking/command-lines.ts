// Finds the credentials in a command line. A tap does so at its start, so this loads nothing.

import { MASK } from '../../model/masks.js';
import { applyEdits } from '../../text/json-walk.js';
import { isTellingOption } from './names.js';
import { endOfMatch, moved, type Secret } from './secret.js';
import { mayHoldToken, tokensIn } from './token-shapes.js';
import { keysInAddress, passwordsInAddresses, secretsInQueries } from './urls.js';

/**
 * Matches the name of a secret header that stands as a word of its own before its value, as in `--headers X-Api-Key
 * VALUE`.
 */
const SECRET_HEADER = /^(?:Authorization|X-[\w-]*(?:Key|Token))$/i;

const PLAIN_WORD = /^[\w@./\\-]*$/;
const SHELL_WORD = /(?=\S)([^\s"']*)(?:"([^"]*)"?|'([^']*)'?)?/g;
const MAX_QUOTE_DEPTH = 3;

export function maskCommand(words: string[]): string[] {
  return words.map((word, index) => maskAt(word, secretsInServerArgument(word, words[index - 1] ?? '')));
}

export function maskUrl(url: string): string {
  return maskAt(url, [...secretsInUrls(url), ...keysInAddress(url)]);
}

export function maskAt(text: string, secrets: Secret[]): string {
  const found = secrets.filter(({ start, end }) => start < end);
  return applyEdits(
    text,
    found.map(({ start, end }) => ({ start, end, text: MASK })),
  );
}

/** Passwords and tokens in any URL within the text. */
export function secretsInUrls(text: string): Secret[] {
  return [...passwordsInAddresses(text), ...secretsInQueries(text), ...tokensIn(text)];
}

/** The secrets in one word of the command that starts a server or an agent, or in its address. */
export function secretsInServerArgument(word: string, previous: string): Secret[] {
  return [...secretsInArgument(word, previous), ...(word.startsWith('http') ? keysInAddress(word) : [])];
}

/** Credentials in one word of a command line. The word before it may be the flag that names it. */
export function secretsInArgument(word: string, previous: string, depth = 0): Secret[] {
  const value = valueOfFlag(previous, word);
  if (value) return [value];

  // Most words are plain names and paths, and compiling the patterns below would delay every start of a tap.
  if (PLAIN_WORD.test(word) && !mayHoldToken(word)) return [];

  const [assignment, name = ''] = /^(-{0,2}[\w.-]{1,64})=/.exec(word) ?? [];
  // After a shell's -c, an assignment is only the first word of a script.
  if (assignment !== undefined && !(/^-[a-z]?c$/.test(previous) && /\s/.test(word))) {
    const rest = word.slice(assignment.length);
    const inline = isTellingOption(name) ? from(0, rest) : valueOfFlag(name, rest);
    if (inline) return [moved(inline, (offset) => assignment.length + offset)];
  }
  return depth < MAX_QUOTE_DEPTH && /\s/.test(word) ? secretsInCommandLine(word, depth) : secretsInWord(word);
}

/** Credentials in a whole command line, such as the script of `sh -c`. */
export function secretsInCommandLine(line: string, depth = 0): Secret[] {
  const secrets = secretsInWord(line);
  let previous = '';
  for (const { index, 1: bare = '', 2: double, 3: single } of line.matchAll(SHELL_WORD)) {
    const word = bare + (double ?? single ?? '');
    const openingQuote = (double ?? single) === undefined ? 0 : 1;
    const place = (offset: number): number => index + offset + (offset >= bare.length ? openingQuote : 0);
    for (const secret of secretsInArgument(word, previous, depth + 1)) secrets.push(moved(secret, place));
    previous = word;
  }
  return secrets;
}

/** What follows `NAME=` or `Name: `, if the word starts so. */
export function valueOfPair(word: string, name = /^([^=:]*)[=:] */): Secret | undefined {
  const match = name.exec(word);
  return match ? { ...from(match[0].length, word), setting: match[1] ?? '' } : undefined;
}

function from(start: number, word: string): Secret {
  return { start, end: word.length, kind: 'named value' };
}

function valueOfFlag(flag: string, word: string): Secret | undefined {
  if (flag === '') return undefined;
  if (!flag.startsWith('-')) return SECRET_HEADER.test(flag) ? from(0, word) : undefined;
  if (flag.includes('=') || word.startsWith('--')) return undefined;
  if (flag.length > 3 && isTellingOption(flag)) return from(0, word);
  if (flag === '--env') return valueOfPair(word, /^(\w+)=/);
  // Many programs have an -e for something else.
  if (flag === '-e') return valueOfPair(word, /^([A-Z_\d]+)=/);
  if (/^(?:-H|--headers?)$/.test(flag)) return valueOfPair(word, /^([\w-]+)[:=] */);
  const user = /^(?:-u|--user)$/.test(flag) ? /^([a-z][\w.@-]*):(?![/\\]|\1$)/i.exec(word) : null;
  return user ? from(user[0].length, word) : undefined;
}

function secretsInWord(text: string): Secret[] {
  const secrets = secretsInUrls(text);
  for (const match of text.matchAll(/\bBearer +([\w.~+/=-]{8,})/gi))
    if (!/^[a-z]{1,19}\.?$/.test(match[1] ?? '')) secrets.push(endOfMatch(match, 'named value'));
  for (const match of text.matchAll(/"([\w-]{1,64})" ?: ?"([^"]*)/g))
    if (isTellingOption(match[1] ?? '')) secrets.push(endOfMatch(match, 'named value'));
  // A connection string with no scheme.
  const login = /^[\w.-]+:(?!\/\/)(\S+)(?=@(?!sha\d)[\w.-]+:\d{2,5}(?:[/?]|$)|@\/\w)/.exec(text);
  if (login) secrets.push(endOfMatch(login, 'URL password'));
  return secrets;
}
