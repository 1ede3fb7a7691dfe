import { TextDecoder } from 'node:util';
import { codeOf, TapsError } from '../model/errors.js';

/** Above the longest frame with every byte escaped, and below the longest string that Node can hold. */
const MAX_LINE_CHARACTERS = 500_000_000;

export interface TextLine {
  /** Counted from 1. */
  number: number;
  text: string;
  /** False for a last line with no line end. */
  terminated: boolean;
}

/** The lines of a text file however it was saved: UTF-8 or UTF-16, with or without a BOM, with any line end. */
export async function* readTextLines(input: AsyncIterable<Buffer | string>, source: string): AsyncGenerator<TextLine> {
  let pending = '';
  let number = 1;
  let afterCr = false;
  try {
    for await (const text of decode(input)) {
      const parts: string[] = (afterCr && text.startsWith('\n') ? text.slice(1) : text).split(/\r\n?|\n/);
      if (text !== '') afterCr = text.endsWith('\r');
      for (const [index, part] of parts.entries()) {
        pending += part;
        if (pending.length > MAX_LINE_CHARACTERS)
          throw new TapsError('UNREADABLE', `${source}, line ${number}: it is too long to read`);
        if (index === parts.length - 1) break;
        yield { number: number++, text: pending, terminated: true };
        pending = '';
      }
    }
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new TapsError('UNREADABLE', `${source}, at or after line ${number}: it is neither UTF-8 nor UTF-16 text`);
  }
  if (pending !== '') yield { number, text: pending, terminated: false };
}

async function* decode(input: AsyncIterable<Buffer | string>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let start = Buffer.alloc(0);
  for await (const chunk of input) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    if (decoder) {
      yield decoder.decode(bytes, { stream: true });
      continue;
    }
    start = Buffer.concat([start, bytes]);
    if (start.length < 2) continue;
    decoder = new TextDecoder(encodingOf(start), { fatal: true });
    yield decoder.decode(start, { stream: true });
  }
  // No final flush: a file that was cut off may end within a character.
  if (!decoder) yield start.toString();
}

/** Without a BOM, the zero byte of a first ASCII character gives UTF-16 away. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}
