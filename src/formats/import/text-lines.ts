import { TextDecoder } from 'node:util';
import type { Input } from './input.js';
import { badInput } from './records.js';

/** Above the longest frame with every byte escaped, and below the longest string that Node can hold. */
const MAX_LINE_CHARACTERS = 500_000_000;

export const NOT_TEXT = 'it is neither UTF-8 nor UTF-16 text';

export interface Text {
  text: string;
  /** Some of its bytes stand for no character, and read as U+FFFD. */
  garbled: boolean;
}

export interface TextLine extends Text {
  /** Counted from 1. */
  number: number;
  /** False for a last line with no line end. */
  terminated: boolean;
}

/** The lines of a text file however it was saved: UTF-8 or UTF-16, with or without a BOM, with any line end. */
export async function* readTextLines(input: Input): AsyncGenerator<TextLine> {
  let pending = '';
  let number = 1;
  let afterCr = false;
  let garbled = false;
  for await (const chunk of readText(input)) {
    const { text } = chunk;
    const parts: string[] = (afterCr && text.startsWith('\n') ? text.slice(1) : text).split(/\r\n?|\n/);
    if (text !== '') afterCr = text.endsWith('\r');
    for (const [index, part] of parts.entries()) {
      if (pending.length + part.length > MAX_LINE_CHARACTERS)
        throw badInput(input.name, number, 'it is too long to read');
      pending += part;
      garbled ||= chunk.garbled && part.includes('\ufffd');
      if (index === parts.length - 1) break;
      yield { number: number++, text: pending, garbled, terminated: true };
      pending = '';
      garbled = false;
    }
  }
  if (pending !== '') yield { number, text: pending, garbled, terminated: false };
}

export async function* readText(input: Input): AsyncGenerator<Text> {
  const encoding = encodingOf(input.head);
  const lenient = new TextDecoder(encoding);
  // It tells a U+FFFD that the file has from one that stands for bad bytes.
  const strict = new TextDecoder(encoding, { fatal: true });
  let faulty = false;
  // No final flush: a file that was cut off may end within a character.
  for await (const bytes of input.bytes()) {
    try {
      if (!faulty) strict.decode(bytes, { stream: true });
    } catch {
      faulty = true;
    }
    const text = lenient.decode(bytes, { stream: true });
    yield { text, garbled: faulty && text.includes('\ufffd') };
  }
}

export function headText({ head }: Input): string {
  return new TextDecoder(encodingOf(head)).decode(head);
}

/** Without a BOM, the zero byte of a first ASCII character gives UTF-16 away. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? 'utf-16be' : 'utf-8';
}
