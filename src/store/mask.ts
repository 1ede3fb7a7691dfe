import { countWhile } from '../model/bisect.js';
import { MASK } from '../model/frame.js';
import { applyEdits, type Edit, type Span, walkJson } from '../model/json-walk.js';
import { type Range, secretsInArgument, secretsInCommandLine, secretsInUrls, startOfValue } from './secrets.js';

/** What a value is, judged by the keys that lead to it. */
type Zone = 'message' | 'meta' | 'metaSecret' | 'table' | 'row' | 'secret' | 'url' | 'command' | 'argument';

interface Place {
  zone: Zone;
  parent?: Place;
  /** In a list of arguments, the last one seen. */
  previous?: string;
}

/** Prompts, tool arguments, results and schemas are evidence: a key named `env` in them is the user's own. */
const PAYLOAD_KEYS = new Set([
  'arguments',
  'content',
  'inputSchema',
  'messages',
  'outputSchema',
  'prompt',
  'rawInput',
  'rawOutput',
  'requestedSchema',
  'structuredContent',
]);

const TABLE_KEYS = ['env', 'headers'];
const COMMAND_KEYS = ['command', 'args'];
const URL_ENDING = 'ur[li]';
const META_SECRET_ENDING = '(?:proxy|api)[-_]?key|(?:access|auth)[-_]?token|authorization';
const URL_KEY = new RegExp(`${URL_ENDING}$`, 'i');
const META_SECRET_KEY = new RegExp(`(?:${META_SECRET_ENDING})$`, 'i');

/** A quick test that spares nearly every frame the walk. A key may also be spelled with escapes. */
const MAY_HOLD_SECRET = new RegExp(
  `(?:${[...TABLE_KEYS, ...COMMAND_KEYS, URL_ENDING, META_SECRET_ENDING].join('|')})"|\\\\u00[4-7]`,
  'i',
);

// Finding secrets costs time and memory for each word, so what is far beyond any real message is masked unread.
const MAX_SEARCHED_STRING = 1024 * 1024;
const MAX_SEARCHED_COMMANDS = 2 * MAX_SEARCHED_STRING;
const MAX_SECRETS = 100_000;
const BASE64_URL = /^"data:[\w.+/\\;=-]{0,200};base64,/;

const ESCAPED: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/**
 * Replaces the credentials in a line and keeps every other character. A line that is cut off is masked as far as it
 * goes. Returns the same string if there are none.
 */
export function maskLine(line: string): string {
  if (!MAY_HOLD_SECRET.test(line)) return line;
  const edits: Edit[] = [];
  let commandLength = 0;
  walkJson<Place>(
    line,
    { zone: 'message' },
    {
      enter(parent, key) {
        const zone = zoneOfMember(parent.zone, key);
        return zone && { zone, parent };
      },
      leave(place, span) {
        if (edits.length > MAX_SECRETS) return;
        if (span.kind === 'string' && place.zone !== 'message' && place.zone !== 'meta') {
          const isCommand = place.zone === 'command' || place.zone === 'argument';
          if (isCommand) commandLength += span.end - span.start;
          if (span.end - span.start > MAX_SEARCHED_STRING || (isCommand && commandLength > MAX_SEARCHED_COMMANDS))
            maskUnread(line, span, place, edits);
          else maskString(line, span, place, edits);
        } else if (span.kind === 'scalar' && place.zone === 'secret' && /[-\d]/.test(line.charAt(span.start))) {
          edits.push({ start: span.start, end: span.end, text: `"${MASK}"` });
        }
        if (edits.length > MAX_SECRETS) edits.push({ start: span.end, end: line.length, text: MASK });
      },
    },
  );
  return applyEdits(line, edits);
}

export function maskCommand(words: string[]): string[] {
  return words.map((word, index) =>
    applyEdits(
      word,
      toEdits(secretsInArgument(word, words[index - 1] ?? ''), (at) => at),
    ),
  );
}

export function maskUrl(url: string): string {
  return applyEdits(
    url,
    toEdits(secretsInUrls(url), (at) => at),
  );
}

function zoneOfMember(parent: Zone, key: string | number): Zone | undefined {
  const inArray = typeof key === 'number';
  switch (parent) {
    case 'secret':
      return 'secret';
    case 'table':
      return inArray ? 'row' : 'secret';
    case 'row':
      return key === 'value' || key === 1 ? 'secret' : undefined;
    case 'command':
      if (inArray) return 'argument';
  }
  const inMeta = parent === 'meta' || parent === 'metaSecret';
  const around = inMeta || key === '_meta' ? 'meta' : 'message';
  if (inArray) return around;
  if (PAYLOAD_KEYS.has(key)) return undefined;
  if (TABLE_KEYS.includes(key)) return 'table';
  if (COMMAND_KEYS.includes(key)) return 'command';
  if (URL_KEY.test(key)) return 'url';
  return inMeta && META_SECRET_KEY.test(key) ? 'metaSecret' : around;
}

function maskString(line: string, span: Span, place: Place, edits: Edit[]): void {
  const { text, positionOf } = decodeString(line, span);
  for (const edit of toEdits(secretsIn(text, place), positionOf)) edits.push(edit);
}

function maskUnread(line: string, span: Span, { zone }: Place, edits: Edit[]): void {
  if (zone === 'url' && BASE64_URL.test(line.slice(span.start, span.start + 256))) return;
  edits.push({ start: span.start + 1, end: endOfContent(line, span), text: MASK });
}

/** The closing quote may be missing. */
function endOfContent(line: string, { start, end }: Span): number {
  return end - start > 1 && line[end - 1] === '"' ? end - 1 : end;
}

function secretsIn(text: string, { zone, parent }: Place): Range[] {
  if (zone === 'secret' || zone === 'metaSecret') return [[0, text.length]];
  if (zone === 'url') return secretsInUrls(text);
  if (zone === 'command') return secretsInCommandLine(text);
  if (zone !== 'argument' || !parent) return [[startOfValue(text) ?? text.length, text.length]];
  const previous = parent.previous ?? '';
  parent.previous = text;
  return secretsInArgument(text, previous);
}

function toEdits(ranges: Range[], positionOf: (index: number) => number): Edit[] {
  return ranges
    .filter(([start, end]) => start < end)
    .map(([start, end]) => ({ start: positionOf(start), end: positionOf(end), text: MASK }));
}

/** A JSON string's characters, and the place of each in the line. */
function decodeString(line: string, span: Span): { text: string; positionOf: (index: number) => number } {
  const { start } = span;
  const raw = line.slice(start + 1, endOfContent(line, span));
  const escapes: { index: number; extra: number }[] = [];
  let extra = 0;
  const text = raw.replace(
    /\\(?:u([0-9a-f]{4})|(.))/gi,
    (whole, hex: string | undefined, char: string, offset: number) => {
      const index = offset - extra;
      extra += whole.length - 1;
      escapes.push({ index, extra });
      return hex === undefined ? (ESCAPED[char] ?? char) : String.fromCharCode(Number.parseInt(hex, 16));
    },
  );
  return { text, positionOf: (index) => start + 1 + index + extraBefore(escapes, index) };
}

function extraBefore(escapes: { index: number; extra: number }[], index: number): number {
  return escapes[countWhile(escapes, (one) => one.index < index) - 1]?.extra ?? 0;
}
