// Finds values under telling names in any text: dotenv files, YAML, headers, connection strings, commands and code.
import { secretsInArgument } from './command-lines.js';
import { ANY_STEM, isNameOfSecret, isPasswordName, isTellingName, NAME_STEMS } from './names.js';
import { endOfMatch, moved, type Secret } from './secret.js';
import { secretsInQueries } from './urls.js';

const MAX_VALUE = 4096;
/** The end of a name, maybe a closing quote or a type, and what joins it to its value. */
const NAME_AND_SIGN = new RegExp(
  `((?:${NAME_STEMS})[\\w-]{0,40})(?:: ?(?:string|str)|["'\`*]{0,2}\\]?)[ \\t]{0,40}(:=|=>|=(?![=~])|:(?!:|//))\\*{0,2}([ \\t]{0,40})`,
  'gi',
);
/** Indentation, a line number, the mark of a list or a diff, or a keyword. */
const LINE_START = /(?:^|\n)[\s\d|→+#>*-]*(?:(?:export|set|ENV|ARG) +)?["']?$/;
const QUOTED = /^[bfr]?(["'`])((?:\\.|(?!\1).)*)/;
const END_OF_WORD = /\s|\\[nr]|;(?=\s|$|[\w ]+=)|&&|&(?=\w+=)|,(?=\s|\w+[:=])|["'`](?!\w)|<\//;
const CODE =
  /^(?:[\w$]+(?:\??\.[\w$]+|::\w+|->\w+)*(?:\(|\[(?!masked)|<\w+[>,])|[A-Za-z_$]+(?:\??\.[A-Za-z_$]+)+!?$|[{[(]|(?:await|new|async|function|typeof|this|self|lambda)$)/;
const SCHEME = /^(?:Bearer|Basic|Token|Digest|Bot|ApiKey) +/i;
const BEARER = /\bBearer ([\w.~+/=-]{16}[\w.~+/=-]*)/gi;
const FLAG = /(?<![\w-])(--[\w-]{3,64}|-u)[ =]+(?:"([^"\n]*)|'([^'\n]*)|([^\s"';&|]+))/g;
const OTHER_FORMS: RegExp[] = [
  /<([\w.-]{3,64})>([^<\n]{1,4096})(?=<\/\1>)/g,
  /\b(?:name|key)["']?[:=] ?["']?([\w.-]{3,64})["']?,?\s{1,40}value["']?[:=] ?["']?([^\s"']{1,4096})/gi,
  /"(?:name|key)":"([\w.-]{3,64})","value":"([^"]{1,4096})/gi,
  /\blogin \S{1,128}\s{1,40}(password) ([^\s"]{1,4096})/g,
];
const GLUED_PASSWORD = /\b(?:(?:mysql\w*|mariadb)\b[^\n|;&]{0,200}? -p|sshpass -p ?)["']?([^\s"']+)/g;

export function* namedValuesIn(text: string): Generator<Secret> {
  if (/ -[up]/.test(text)) for (const match of text.matchAll(GLUED_PASSWORD)) yield endOfMatch(match, 'named value');
  if (/[?&]/.test(text) || text.includes('hook')) yield* secretsInQueries(text);
  if (/-[u-]/.test(text)) yield* valuesOfFlags(text);
  if (!ANY_STEM.test(text)) return;

  const sign = new RegExp(NAME_AND_SIGN);
  for (let match = sign.exec(text); match; match = sign.exec(text)) {
    const secret = valueAfter(text, match);
    if (secret) yield secret;
    sign.lastIndex = Math.max(sign.lastIndex, secret?.end ?? 0);
  }
  for (const match of text.matchAll(BEARER)) {
    // Prose and placeholders have no digit, and keep to one case after their first letter.
    if (/\d|[a-z][A-Z]/.test(match[1] ?? '')) yield endOfMatch(match, 'named value');
  }
  for (const form of OTHER_FORMS)
    for (const match of text.matchAll(form)) if (isTellingName(match[1] ?? '')) yield endOfMatch(match, 'named value');
}

/** A value without the `Bearer` before it, which is no part of the secret. */
export function withoutScheme(secret: Secret, text: string): Secret {
  const scheme = SCHEME.exec(text.slice(secret.start, Math.min(secret.end, secret.start + 16)));
  return scheme ? { ...secret, start: secret.start + scheme[0].length } : secret;
}

function* valuesOfFlags(text: string): Generator<Secret> {
  for (const match of text.matchAll(FLAG)) {
    const [whole, flag = '', double, single, bare] = match;
    const word = double ?? single ?? bare ?? '';
    if (!/^(?:-u|--user)$/.test(flag) && !isTellingName(flag.slice(2))) continue;
    // A help text names the value, or goes on in prose.
    const isProse = bare !== undefined && /^(?:[A-Z_]+|[a-z]{1,5}|[A-Z][a-z]+)[.,]?$/.test(word);
    if (isProse && !isPasswordName(flag)) continue;
    const start = match.index + whole.length - word.length;
    for (const secret of secretsInArgument(word, flag))
      yield { ...moved(secret, (offset) => start + offset), isGuess: isProse };
  }
}

function valueAfter(text: string, match: RegExpExecArray): Secret | undefined {
  const [whole, ending = '', sign = '', gap = ''] = match;
  const before = text.slice(Math.max(0, match.index - 100), match.index);
  const beginning = /(?<![\w.-])[\w.-]*$/.exec(before)?.[0] ?? '';
  const name = (beginning + ending).replace(/^-+/, '');
  if (!isTellingName(name)) return undefined;

  const start = match.index + whole.length;
  const rest = text.slice(start, start + MAX_VALUE);
  const [line = ''] = rest.split(/\r?\n/, 1);
  const secretOf = (offset: number, length: number, isGuess = false): Secret =>
    withoutScheme({ start: start + offset, end: start + offset + length, kind: 'named value', isGuess }, text);

  const [opening = '', quote, quoted] = QUOTED.exec(line) ?? [];
  if (quoted !== undefined) {
    // The quote may be the one that ends a text such as "Password: ".
    const isClosing = before.endsWith(quote + beginning) && !whole.includes(quote ?? '');
    return isClosing || /^[\s,)]/.test(quoted) ? undefined : secretOf(opening.length - quoted.length, quoted.length);
  }
  const startsLine = LINE_START.test(before.slice(0, before.length - beginning.length));
  const block = startsLine && sign === ':' ? /^[|>][+-]?\r?\n( +)(\S.*(?:\r?\n\1.*)*)/.exec(rest) : null;
  if (block) return secretOf(block[0].length - (block[2] ?? '').length, (block[2] ?? '').length);
  if (/cookie$/i.test(name) && /^[\w.-]+=/.test(line)) return secretOf(0, line.search(/["'\\]|$/));

  const scheme = SCHEME.exec(line)?.[0].length ?? 0;
  const end = line.slice(scheme).search(END_OF_WORD);
  const word = line.slice(scheme, end === -1 ? undefined : scheme + end).replace(startsLine ? /,$/ : /[,)}]{1,4}$/, '');
  const isVariable = sign === '=' && gap === '' && !/[a-z]/.test(name);
  const isPassword = isPasswordName(name);
  if (!isVariable && (CODE.test(word) || isNameOfSecret(word))) return undefined;
  if (/^\$[({]|^\{\{/.test(word)) return undefined;
  if (/^\d*$/.test(word) && word.length < (isPassword ? 4 : 8)) return undefined;
  const isWord = /^[A-Za-z][a-z]*[.:]?$/.test(word);
  const endsLine = /^\s*(?:#.*)?$/.test(line.slice(scheme + word.length));
  const isSetting = isVariable || (startsLine && endsLine) || (sign === '=' && gap === '');
  if (isWord && !isPassword && !isSetting) return undefined;

  // In a file of settings, a password may have spaces. In a command, what follows `NAME=value` is the program.
  const phrase = startsLine && isPassword ? /^[^\s;]+(?: [\w!?.'-]+)+(?=\s*(?:#.*)?$)/.exec(line)?.[0] : undefined;
  const isInFile = sign === ':' || /^\r?\n[\s\d|→]*\w+=/.test(rest.slice(line.length)) || /=.*\n[^\n]*$/.test(before);
  if (phrase && isInFile) return secretOf(0, phrase.length);
  return secretOf(scheme, word.length, isWord && !isSetting);
}
