// Finds values under telling names in any text: dotenv files, YAML, headers, connection strings, commands and code.
import { secretsInArgument } from './command-lines.js';
import {
  ANY_STEM,
  hidesShortNumbers,
  isNameOfSecret,
  isPasswordName,
  isRandomKey,
  isTellingName,
  NAME_STEMS,
} from './names.js';
import { endOfMatch, moved, type Secret } from './secret.js';
import { secretsInQueries } from './urls.js';

const MAX_VALUE = 4096;
const MAX_BLOCK = 1024 * 1024;
/** The end of a name, maybe a closing quote or a type, and what joins it to its value. */
const NAME_AND_SIGN = new RegExp(
  `((?:${NAME_STEMS})[\\w-]{0,40})(?:: ?(?:string|(?:Optional\\[)?str\\]?)|["'\`*]{0,2}\\]?)[ \\t]{0,40}(:=|=>|=(?![=~])|:(?!:|//))\\*{0,2}([ \\t]{0,40})`,
  'gi',
);
/** Indentation, a line number, the mark of a list or a diff, or a keyword. */
const LINE_START = /(?:^|\n)[\s\d|→+#>*-]*(?:(?:export|set|ENV|ARG) +)?["']?$/;
const QUOTED = /^[bfr]?(["'`])((?:\\.|(?!\1).)*)/;
const END_OF_WORD = /\s|\\[nr]|;(?=\s|$|[\w ]+=)|&&|&(?=\w+=)|,(?=[\s"']|\w+[:=])|["'`](?!\w)|<\//;
/** A variable at the start of a line may have any sign in its value. */
const END_OF_VARIABLE = /\s|\\[nr]|;(?=\s|$)|&&/;
const COLOUR = /\p{Cc}\[[\d;]{0,20}[mK]/gu;
const CODE =
  /^(?:[\w$]+(?:\??\.[\w$]+|::\w+|->\w+)*(?:\(|\[(?!masked)|<\w+[>,])|[A-Za-z_$]+(?:\??\.[A-Za-z_$]+)+!?$|[{[(]|(?:await|new|async|function|typeof|this|self|lambda)$)/;
const YAML_BLOCK = /^[|>][+-]?\r?\n( +)(\S.*(?:(?:\r?\n){1,3}\1.*)*)/;
const START_OF_BLOCK = /^[|>][+-]?\r?\n/;
/** In a dotenv file, the closing quote may end a later line. */
const QUOTED_LINES = /^(["'])([^"'\n]*\n[^"']*)(?=\1[ \t]*(?:\r?\n|$))/;
const PHRASE = /^[^\s;]+(?: [\w!?.'-]+)+(?=\s*(?:#.*)?$)/;
const SCHEME = /^(?:Bearer|Basic|Token|Digest|Bot|Api-?Key|Key|SSWS|Splunk|Negotiate|NTLM|OAuth|JWT) +/i;
const BEARER = /\bBearer ([\w.~+/=-]{16}[\w.~+/=-]*)/gi;
const FLAG = /(?<![\w-])(--[\w-]{3,64}|-u)[ =]+(?:"([^"\n]*)|'([^'\n]*)|([^\s"';&|]+))/g;
const OTHER_FORMS: RegExp[] = [
  /"([\w.-]{3,64})": ?(?:\[\s{0,40}|\{\s{0,40}"value": ?)"([^"\n]{1,4096})/g,
  /\(["']([A-Z_\d]{3,64})["'], ?["']([^"'\n]{1,4096})(?=["']\))/g,
  /\b(?:ENV|setenv|setx) (\w{3,64}) ["']?([^\s"'=]{1,4096})/g,
  /(?<![\w.-])([\w.-]{3,64}):\r?\n(?:\s{0,8}\d{1,8}[\t→])? {2,40}([^\s:#"'-][^\s:]{0,4096})(?=\r?\n|$)/g,
  /<([\w.-]{3,64})>([^<\n]{1,4096})(?=<\/\1>)/g,
  /\b(?:name|key)["']?[:=] ?["']?([\w.-]{3,64})["']?,?[\s\d|→]{1,60}value["']?[:=] ?["']?([^\s"']{1,4096})/gi,
  /"(?:name|key)":"([\w.-]{3,64})","value":"([^"]{1,4096})/gi,
  /\blogin \S{1,128}\s{1,40}(password) ([^\s"]{1,4096})/g,
  /\b(?:USER|ROLE) [^\n;]{1,200}? (PASSWORD) '([^'\n]{1,4096})/gi,
];
const IDENTIFIED_BY = /\bIDENTIFIED (?:WITH \w+ )?BY '([^'\n]{1,4096})/gi;
const GLUED_PASSWORD = /\b(?:(?:mysql\w*|mariadb)\b[^\n|;&]{0,200}? -p|sshpass -p ?)["']?([^\s"']+)/g;

export function* namedValuesIn(coloured: string): Generator<Secret> {
  const text = coloured.replace(COLOUR, (code) => ' '.repeat(code.length));
  if (/ -[up]/.test(text)) for (const match of text.matchAll(GLUED_PASSWORD)) yield endOfMatch(match, 'named value');
  for (const match of text.matchAll(IDENTIFIED_BY)) yield endOfMatch(match, 'named value');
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

/** A telling name, and what stands around it. */
interface Assignment {
  name: string;
  /** `=`, `:` or the like, and whether a space follows it. */
  sign: string;
  isSpaced: boolean;
  /** Some of the text before the name, and some after the sign. */
  before: string;
  rest: string;
}

/** Where a value stands within an assignment's `rest`. */
type Value = [start: number, length: number, isGuess?: boolean];

function valueAfter(text: string, match: RegExpExecArray): Secret | undefined {
  const [whole, ending = '', sign = '', gap = ''] = match;
  const earlier = text.slice(Math.max(0, match.index - 100), match.index);
  const beginning = /(?<![\w.-])[\w.-]*$/.exec(earlier)?.[0] ?? '';
  const name = (beginning + ending).replace(/^-+/, '');
  const offset = match.index + whole.length;
  const [, random = ''] = /^["']?([\w+/=-]*)/.exec(text.slice(offset, offset + 200)) ?? [];
  // A test runner prints `PASS: name`.
  if ((!isTellingName(name) && !isRandomKey(name, random)) || name + sign === 'PASS:') return undefined;

  const before = earlier.slice(0, earlier.length - beginning.length);
  const isBlock = START_OF_BLOCK.test(text.slice(offset, offset + 4));
  const rest = text.slice(offset, offset + (isBlock ? MAX_BLOCK : MAX_VALUE));
  const isInDotenv = sign + gap === '=' && !/[a-z]/.test(name) && LINE_START.test(before);
  const [opening = '', quote = '', quoted] = (isInDotenv && QUOTED_LINES.exec(rest)) || QUOTED.exec(rest) || [];
  // The quote may be the one that ends a text such as "Password: ".
  if (quoted !== undefined && ((before.endsWith(quote) && !whole.includes(quote)) || /^[\s,)]/.test(quoted)))
    return undefined;
  const value: Value | undefined =
    quoted === undefined
      ? bareValue({ name, sign, isSpaced: gap !== '', before, rest })
      : [opening.length - quoted.length, quoted.length];
  if (!value) return undefined;
  const [start, length, isGuess] = value;
  // A constant such as `META_KEY` mostly holds the name of something.
  const isConstant = /_KEY$/.test(name) && gap !== '' && !/\d/.test(rest.slice(start, start + length));
  const secret: Secret = {
    start: offset + start,
    end: offset + start + length,
    kind: 'named value',
    isGuess: isGuess || isConstant,
  };
  const isNumberInJson = quoted === undefined && /"\s*:/.test(whole) && /^\d+$/.test(rest.slice(start, start + length));
  return isNumberInJson ? { ...secret, quote: '"' } : withoutScheme(secret, text);
}

/** With no quotes, what follows a name may as well be code or prose. */
function bareValue(assignment: Assignment): Value | undefined {
  const { name, sign, isSpaced, before, rest } = assignment;
  const [line = ''] = rest.split(/\r?\n/, 1);
  const startsLine = LINE_START.test(before);
  const [block = '', , lines] = (startsLine && sign === ':' && YAML_BLOCK.exec(rest)) || [];
  if (lines) return [block.length - lines.length, lines.length];
  if (/cookie$/i.test(name) && /^[\w.-]+=/.test(line)) return [0, line.search(/["'\\]|$/)];

  const start = SCHEME.exec(line)?.[0].length ?? 0;
  const isVariable = sign === '=' && !isSpaced && !/[a-z]/.test(name);
  const end = line
    .slice(start)
    .search(isVariable && startsLine && !/["']$/.test(before) ? END_OF_VARIABLE : END_OF_WORD);
  const word = line
    .slice(start, end === -1 ? undefined : start + end)
    .replace(startsLine && !/["{]$/.test(before) ? /,$/ : /(?:,|[)}\]]{1,8}[:,]?)(?<!\[masked[^\]]*\])$/, '');
  const after = line.slice(start + word.length);
  const isPassword = isPasswordName(name);
  if (/^\$[({]|^\{\{/.test(word) || (!isVariable && isCode(word, after, assignment))) return undefined;
  if (/^\d*$/.test(word) && word.length < (hidesShortNumbers(name) ? 3 : isPassword ? 4 : 8)) return undefined;

  const isWord = /^[A-Za-z][a-z]*[.:]?$/.test(word);
  const isSetting = (sign === '=' && !isSpaced) || (startsLine && /^\s*(?:#.*)?$/.test(after));
  if (isWord && !isPassword && !isSetting) return undefined;
  // In a file of settings, a password may have spaces. In a command, what follows `NAME=value` is the program.
  const phrase = startsLine && isPassword ? PHRASE.exec(line)?.[0] : undefined;
  const isInFile = sign === ':' || /^\r?\n[\s\d|→]*\w+=/.test(rest.slice(line.length)) || /=.*\n[^\n]*$/.test(before);
  return phrase && isInFile ? [0, phrase.length] : [start, word.length, isWord && !isSetting];
}

function isCode(word: string, after: string, { name, sign, isSpaced, before }: Assignment): boolean {
  // A password in a file of settings may have a bracket in it.
  const isSetting =
    LINE_START.test(before) && after === '' && (sign === ':' || !isSpaced) && /^(?:[A-Z]|[a-z]+\d)/.test(word);
  // A password may also have a sign after each letter.
  const letters = isPasswordName(name) && /^(?:"|$)/.test(after) ? /[\p{L}\p{N}].*[\p{L}\p{N}]/u : /[\p{L}\p{N}]{2}/u;
  if (
    (CODE.test(word) && !(isSetting && isPasswordName(name) && word.includes('('))) ||
    isNameOfSecret(word) ||
    !letters.test(word)
  )
    return true;
  if (!/^[A-Za-z_$]+$/.test(word)) return false;
  // A file of settings has `name = value` at the very start of a line, and nothing after it.
  if (sign === '=' && isSpaced) return !/(?:^|\n|→|\d\t)$/.test(before) || /^\s*[^\s#]/.test(after);
  const isIdentifier = /_|[a-z][A-Z]/.test(word) || word === name;
  return isIdentifier && /^(?:[,;)]| \?| \+)/.test(after) && (isSpaced || /^[,)]/.test(after));
}
