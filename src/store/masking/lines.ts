// Finds the secrets in a frame's line, which is mostly JSON, and may be cut off or be anything else.
import { endOfString } from '../../text/json-walk.js';
import {
  secretsInArgument,
  secretsInCommandLine,
  secretsInServerArgument,
  secretsInUrls,
  valueOfPair,
} from './command-lines.js';
import { decodeEscapes, endOfContent, placedInRaw, textOfBytes } from './escapes.js';
import { withoutScheme } from './named-values.js';
import { isCredential, isRandomKey, isStandIn, isTellingName, NAME_STEMS } from './names.js';
import { isOfServer, mayBeSecretNumber, nameOf, type PlacedValue, visitValues } from './places.js';
import type { Secret } from './secret.js';
import { MAX_NESTING, MAX_SECRETS, repeatedIn, type Search, secretsInText } from './texts.js';
import { SIGN_OF_TOKEN } from './token-shapes.js';

export interface LineSecret extends Secret {
  /** The secret's mask gets no fingerprint. */
  isPlain?: boolean;
  /** The protocol carries this secret as a credential. */
  isGiven?: boolean;
}

export interface LineSecrets {
  secrets: LineSecret[];
  /** Texts in base64, with the secrets in each. */
  encoded: { start: number; end: number; text: string; encoding: 'utf8' | 'latin1'; secrets: Secret[] }[];
  /** The names and folders in the line. */
  labels: string[];
}

// Quick tests spare nearly every frame the walk. A key or a token may also be spelled with escapes.
const SIGN_IN_TEXT = new RegExp(`${SIGN_OF_TOKEN}|PRIVATE KEY|@|\\\\u00[3-7]|"terminal_[ou]|"blob"`);
const SIGN_IN_KEY =
  /(?:env|headers|command|args|ur[li]|tokens?|secrets?|passw(?:or)?d|phrase|pass|pwd|keys?|credentials?|auth|authorization|cookies?|bearer|hook|jwt|pin|otp)"|(?:secret|password)(?:_?value|string|_?hash)"/i;
/** The last two letters of those keys, which take a seventh of the time to rule out. */
const END_OF_KEY = /"\s*:(?<=(?:e[nrty]|[rgstylen]s|[nrw]d|r[li]|nv|al|[io]n|[isu]e|[st]h|ok|wt|tp|ng)"\s*:)/i;
const SIGN_OF_NAME = new RegExp(`${NAME_STEMS}| --?[up]|(?:environment|env|headers)"`, 'i');

// Reading a command costs time and memory for each word, so what is far beyond any real one is masked unread.
const MAX_SEARCHED_STRING = 1024 * 1024;
const MAX_SEARCHED_COMMANDS = 2 * MAX_SEARCHED_STRING;
const MAX_WAITING = 1000;
const DATA_URL = /^data:[\w.+/;=-]{0,200};base64,\S*$/;
const NO_BASE64 = /[^A-Za-z\d+/=]/;
/** A shorter text that looks like base64 may well be a token. */
const MIN_BINARY_LENGTH = 128;
const NO_JSON = /[^\s{}[\],:\d.+\-Eaeflnrstu]/;

export function mayHoldSecret(line: string, search: Search): boolean {
  return (END_OF_KEY.test(line) && SIGN_IN_KEY.test(line)) || mayHoldSecretInText(line, search);
}

/** Whether a text, with or without escapes, may hold any secret. */
function mayHoldSecretInText(text: string, { level, known, redacted }: Search): boolean {
  if (SIGN_IN_TEXT.test(text) || redacted.length > 0 || (level === 'outgoing' && SIGN_OF_NAME.test(text))) return true;
  if (text.includes('=') && /(?:password|pwd)=/i.test(text)) return true;
  return mayHoldKnown(text, known);
}

/** Whether a text, with or without escapes, may hold a known credential. */
export function mayHoldKnown(text: string, known: Search['known']): boolean {
  if (known.isEmpty) return false;
  return (
    known.occurIn(text) ||
    (text.includes('\\') && (known.needsDecoding || text.includes('\\u') || text.includes('\\/')))
  );
}

/** A `depth` above 0 is for JSON that stood within a string. */
export function secretsInLine(line: string, search: Search, depth = 0): LineSecrets {
  const found: LineSecrets = { secrets: [], encoded: [], labels: [] };
  const { secrets } = found;
  const add = (more: LineSecret[], end: number): void => {
    if (secrets.length > MAX_SECRETS) return;
    for (const secret of more) secrets.push(secret);
    if (secrets.length > MAX_SECRETS) secrets.push(unread(end, line.length));
  };
  const addString = (start: number, end: number, find: (text: string) => LineSecret[]): void => {
    const raw = line.slice(start + 1, endOfContent(line, start, end));
    const text = decodeEscapes(raw);
    const inText = secrets.length > MAX_SECRETS ? [] : find(text);
    if (inText.length > 0) add(placedInRaw(inText, text, raw, start + 1), end);
  };
  const isTerminal = line.includes('"terminal_');
  const addValue = (value: PlacedValue): void =>
    addString(value.start, value.end, (text) =>
      depth < MAX_NESTING && isJsonPayload(text, value, search)
        ? secretsInLine(text, search, depth + 1).secrets
        : secretsInValue(text, value, search, found, isTerminal),
    );

  const isDeep = mayHoldSecretInText(line, search);
  const isJson = isDeep && looksLikeJson(line);
  if (isDeep && !isJson) add(secretsInText(line, search), line.length);
  let position = 0;
  /** Searches the strings that the walk does not visit: the keys, and what lies too deep. */
  const addStringsBefore = (limit: number): void => {
    for (
      let start = isJson ? line.indexOf('"', position) : -1;
      start !== -1 && start < limit;
      start = line.indexOf('"', position)
    ) {
      position = endOfString(line, start);
      const find = line[position] === ':' ? secretsInStructure : anywhere;
      addString(start, position, (text) => find(text, search));
    }
  };

  const waiting: PlacedValue[] = [];
  let commandLength = 0;
  visitValues(line, { isDeep, inPayload: depth > 0 }, (value) => {
    const { kind, place, start, end } = value;
    if (kind === 'scalar') return add(secretsInNumber(line, value, search), end);
    addStringsBefore(start);
    position = end;
    const isCommand = place.zone === 'command' || place.zone === 'argument';
    if (isCommand) commandLength += end - start;
    const isTooLong = isCommand
      ? end - start > MAX_SEARCHED_STRING || commandLength > MAX_SEARCHED_COMMANDS
      : place.zone === 'url' && end - start > MAX_SEARCHED_STRING && !DATA_URL.test(line.slice(start + 1, start + 256));
    if (isTooLong) add([unread(start + 1, endOfContent(line, start, end))], end);
    // The name of a variable may come after its value.
    else if (place.parent?.zone === 'pair' && waiting.length < MAX_WAITING) waiting.push(value);
    else addValue(value);
  });
  addStringsBefore(line.length);
  for (const value of waiting) addValue(value);
  return found;
}

function unread(start: number, end: number): LineSecret {
  return { start, end, kind: 'named value', isPlain: true, isGuess: true };
}

/** Whether all that could be a secret stands within strings. */
function looksLikeJson(line: string): boolean {
  if (!/^\s*[{["]/.test(line)) return false;
  for (let from = 0; ; ) {
    const quote = line.indexOf('"', from);
    if (NO_JSON.test(line.slice(from, quote === -1 ? undefined : quote))) return false;
    if (quote === -1) return true;
    from = endOfString(line, quote);
  }
}

/** A tool's result is often JSON in a string, whose keys tell more than its text does. */
function isJsonPayload(text: string, { place }: PlacedValue, { level }: Search): boolean {
  return level === 'outgoing' && place.zone === 'payload' && /^(?:\[\s*)?\{\s*"/.test(text) && looksLikeJson(text);
}

function anywhere(text: string, search: Search): Secret[] {
  if (!mayHoldSecretInText(text, search)) return [];
  return text.startsWith('data:') && DATA_URL.test(text) ? [] : secretsInText(text, search);
}

/**
 * The secrets in a key, or in a word of the protocol. A password such as `completed` must not change what the message
 * means.
 */
function secretsInStructure(text: string, search: Search): Secret[] {
  return anywhere(text, search).filter(({ kind }) => kind !== 'repeated value' || /\d/.test(text));
}

function secretsInNumber(line: string, { place, start, end }: PlacedValue, search: Search): LineSecret[] {
  const { zone, inPayload } = place;
  const digits = line.slice(start, end);
  if (!/^-?\d[\d.eE+-]*$/.test(digits)) return [];
  const whole = { start, end, quote: '"' };
  const [repeated] = inPayload && search.level === 'outgoing' ? repeatedIn(digits, search) : [];
  if (repeated?.end === digits.length && repeated.start === 0) return [{ ...whole, kind: repeated.kind }];
  if ((zone !== 'setting' && zone !== 'named') || (inPayload && search.level === 'stored')) return [];
  const setting = zone === 'setting' ? nameOf(place) : undefined;
  return mayBeSecretNumber(place, digits)
    ? [{ ...whole, kind: 'named value', isPlain: zone === 'setting', setting }]
    : [];
}

function secretsInValue(
  text: string,
  value: PlacedValue,
  search: Search,
  found: LineSecrets,
  isTerminal: boolean,
): LineSecret[] {
  const { zone, inPayload } = value.place;
  if (zone === 'label') found.labels.push(text);
  if (zone === 'word') return secretsInStructure(text, search);
  if (zone === 'schema') return anywhere(text, { ...search, level: 'stored' });
  if (zone === 'base64' && !NO_BASE64.test(text)) {
    const isEncoded = addEncoded(text, value, search, found, isTerminal);
    if (isEncoded) return [];
    if (text.length >= MIN_BINARY_LENGTH) return [...repeatedIn(text, search)];
  }
  const byPlace = inPayload && search.level === 'stored' ? [] : secretsByPlace(text, value);
  return [...byPlace.map((secret) => ({ ...secret, isGiven: !inPayload })), ...anywhere(text, search)];
}

/** Returns whether the base64 holds a text with a secret. A terminal's output is text, whatever bytes it has. */
function addEncoded(
  base64: string,
  { start, end }: PlacedValue,
  search: Search,
  found: LineSecrets,
  isTerminal: boolean,
): boolean {
  if (!isTerminal && Buffer.from(base64.slice(0, 1024), 'base64').includes(0)) return false;
  const [text, encoding] = textOfBytes(Buffer.from(base64, 'base64'));
  if (encoding !== 'utf8' && !isTerminal) return false;
  const secrets = secretsInText(text, search);
  if (secrets.length > 0) found.encoded.push({ start, end, text, encoding, secrets });
  return secrets.length > 0;
}

function secretsByPlace(text: string, { place, previous }: PlacedValue): LineSecret[] {
  const { zone, inPayload } = place;
  const whole: Secret = { start: 0, end: text.length, kind: 'named value' };
  const named = (): Secret[] => (isStandIn(text) ? [] : [withoutScheme(whole, text)]);
  const setting = (secret: Secret | undefined): LineSecret[] => {
    if (!secret || !inPayload) return secret ? [{ ...secret, isPlain: true }] : [];
    const own = withoutScheme(secret, text);
    const value = text.slice(own.start);
    return !isStandIn(value) && isCredential(secret.setting ?? '', value) ? [own] : [];
  };
  // No verdict rests on a server's URL or arguments, so their masks need no fingerprint. Those of a connection have
  // none either.
  if ((zone === 'url' || zone === 'argument') && isOfServer(place))
    return secretsInServerArgument(text, zone === 'url' ? '' : previous).map((secret) => ({
      ...secret,
      isPlain: true,
    }));
  switch (zone) {
    case 'named':
      return named();
    case 'setting':
      return setting({ ...whole, setting: nameOf(place) });
    case 'table':
    case 'pair':
      return inPayload && isTellingName(nameOf(place)) ? named() : setting(valueOfPair(text));
    case 'url':
      return secretsInUrls(text);
    case 'command':
      return secretsInCommandLine(text);
    case 'argument':
      return secretsInArgument(text, previous);
    default:
      if (isRandomKey(nameOf(place), text)) return named();
      return previous.startsWith('--') && isTellingName(previous.slice(2)) && !text.startsWith('-') ? named() : [];
  }
}
