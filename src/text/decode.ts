// Logs, expectation files and configs all become text here. A byte order mark names the encoding, and UTF-8 needs none.

import { attempt } from './errors.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

export interface DecodedText {
  text: string;
  /** The byte order mark that stood before `text` in the file, or an empty string. */
  bom: string;
  encoding: Encoding;
}

export interface DecodedChunk {
  text: string;
  /** Some bytes of the file stand for no character, and read as U+FFFD. */
  garbled: boolean;
}

export const NOT_TEXT = 'it is neither UTF-8 nor UTF-16 with a byte order mark: save it as UTF-8';

const BOM = '\ufeff';

/**
 * The encoding that a file's first bytes show. It is undefined for UTF-16 with no byte order mark, which would pass for
 * UTF-8 with a zero beside each character.
 */
export function encodingOf([first, second]: Uint8Array): Encoding | undefined {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  return (first === 0) === (second === 0) ? 'utf-8' : undefined;
}

/** Throws `NOT_TEXT` unless every byte belongs to a character. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const encoding = encodingOf(bytes);
  const whole = encoding && attempt(() => new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes));
  if (!encoding || whole === undefined) throw new Error(NOT_TEXT);
  const bom = whole.startsWith(BOM) ? BOM : '';
  return { text: whole.slice(bom.length), bom, encoding };
}

/** The inverse of `decodeText`. */
export function encodeText({ text, bom, encoding }: DecodedText): Buffer {
  const bytes = Buffer.from(bom + text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** Goes on past bad bytes, which may be in an unrelated line of a log. A last, incomplete character is left out. */
export async function* decodeChunks(
  chunks: AsyncIterable<Uint8Array>,
  encoding: Encoding,
): AsyncGenerator<DecodedChunk> {
  const lenient = new TextDecoder(encoding);
  // The strict decoder tells a U+FFFD that the file has from one that stands for bad bytes.
  const strict = new TextDecoder(encoding, { fatal: true });
  let hadBadBytes = false;
  for await (const bytes of chunks) {
    hadBadBytes ||= attempt(() => strict.decode(bytes, { stream: true })) === undefined;
    const text = lenient.decode(bytes, { stream: true });
    yield { text, garbled: hadBadBytes && text.includes('\ufffd') };
  }
}
