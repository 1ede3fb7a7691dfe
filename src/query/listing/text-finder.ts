import { asObject, asString } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';
import { escapeRegExp } from '../../text/text.js';

const CONTEXT = 40;

/** Finds a text in recorded lines as a person saw it: in any case, through JSON's escapes, and across chunks. */
export class TextFinder {
  /** A part of the text that every line which has it must have too, letter for letter but for ASCII case. */
  readonly plainPart: string;
  readonly #inText: RegExp;
  readonly #inLine: RegExp;
  readonly #length: number;
  /** For each message that is being streamed, its end so far. */
  readonly #tails = new Map<string, string>();

  constructor(text: string) {
    const parts = text.split(/[^\w .,:;-]/);
    this.plainPart = parts.reduce((longest, part) => (part.length > longest.length ? part : longest));
    this.#inText = new RegExp(escapeRegExp(text), 'i');
    this.#inLine = new RegExp(text.replace(/[^\w .,:;-]|\./g, anySpelling), 'i');
    this.#length = text.length;
  }

  /** Returns the text with what surrounds it. */
  inLine(line: string): string | undefined {
    return excerptOf(this.#inLine.exec(line));
  }

  /** Like `inLine`, for the message that this line adds a chunk to. The text must end within that chunk. */
  inChunks(connection: string, line: string): string | undefined {
    const chunk = chunkOf(line);
    if (!chunk) return undefined;
    const key = `${connection} ${chunk.stream}`;
    const tail = this.#tails.get(key) ?? '';
    const joined = tail + chunk.text;
    this.#tails.set(key, joined.slice(-(this.#length + CONTEXT)));
    const start = Math.max(0, tail.length - this.#length + 1);
    const match = this.#inText.exec(joined.slice(start));
    return excerptOf(match && { input: joined, index: start + match.index, 0: match[0] });
  }
}

/** A pattern for one character as it is, or as JSON may escape it, also within another JSON string. */
function anySpelling(character: string): string {
  const cases = [character, character.toLowerCase(), character.toUpperCase()].filter((one) => one.length === 1);
  const codes = cases.map((one) => `u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const short = escapeRegExp(JSON.stringify(character).slice(1, -1).replace(/^\\/, ''));
  return `(?:${escapeRegExp(character)}|\\\\{1,3}(?:${[...new Set([short, ...codes])].join('|')}))`;
}

function chunkOf(line: string): { stream: string; text: string } | undefined {
  if (!line.includes('_chunk"')) return undefined;
  const { sessionId, update } = asObject(asObject(parseIfPossible(line)).params);
  const { sessionUpdate, content } = asObject(update);
  const text = asString(asObject(content).text);
  return text === undefined ? undefined : { stream: `${asString(sessionId)} ${asString(sessionUpdate)}`, text };
}

function excerptOf(match: { input: string; index: number; 0: string } | null): string | undefined {
  if (!match) return undefined;
  const start = Math.max(0, match.index - CONTEXT);
  const end = match.index + match[0].length + CONTEXT;
  return `${start > 0 ? '…' : ''}${match.input.slice(start, end)}${end < match.input.length ? '…' : ''}`;
}
