// A Bloom filter of every four neighbouring letters, digits and the like in a run. It lets a search pass over a run
// that cannot have the text. It may be wrong only in saying that a run may have it. Common words pass any such filter,
// so the streamed texts are also kept whole, which spares a search the parsing of each chunk.

import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Frame } from '../../protocol/frame.js';
import type { RowOf } from '../../store/derived/schema.js';
import { asObject, asString } from '../../text/json.js';
import { parseIfPossible } from '../../text/json-walk.js';

const HASH_BITS = 22;
const MIN_BYTES = 32;
/** The filter is halved until it takes at most this share of the text, and then while few of its bits are set. */
const MAX_SHARE = 1 / 24;
const SPARSE = 0.08;
/** No streamed text is kept for a run that streamed more characters than this. */
const MAX_STREAMED = 2 ** 24;

/** Texts within one line, and texts that the agent streamed in chunks, set different bits. */
const MULTIPLIERS = { lines: 0x9e3779b1, streams: 0x85ebca6b };

/** The lower case of each character that JSON never escapes and a search takes as it is; 0 for all others. */
const PLAIN = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[\w ,:;-]/.test(character) ? character.toLowerCase().charCodeAt(0) : 0;
});

export class TextFilter {
  readonly #bits = new Uint8Array(2 ** HASH_BITS / 8);
  /** The last characters of each message that is being streamed. */
  readonly #windows = new Map<string, number>();
  readonly #streams = new Map<string, string>();
  #length = 0;
  #streamedLength = 0;

  add({ connection, from, line, sent }: Frame): void {
    this.#length += line.length;
    setBits(this.#bits, line, MULTIPLIERS.lines);
    if (sent !== undefined) setBits(this.#bits, sent, MULTIPLIERS.lines);
    const chunk = from === 'agent' ? chunkOf(line) : undefined;
    if (!chunk) return;
    const key = `${connection} ${chunk.stream}`;
    this.#windows.set(key, setBits(this.#bits, chunk.text, MULTIPLIERS.streams, this.#windows.get(key)));
    this.#streamedLength += chunk.text.length;
    if (this.#streamedLength > MAX_STREAMED) this.#streams.clear();
    else this.#streams.set(key, (this.#streams.get(key) ?? '') + chunk.text);
  }

  streamedTexts(): RowOf['streamed_texts'][] {
    if (this.#streamedLength > MAX_STREAMED) return [];
    return [{ deflated: deflateRawSync([...this.#streams.values()].join('\n'), { level: constants.Z_BEST_SPEED }) }];
  }

  toBytes(): Buffer {
    let words = new Uint32Array(this.#bits.buffer);
    while (words.byteLength > MIN_BYTES && (words.byteLength > this.#length * MAX_SHARE || density(words) < SPARSE)) {
      const half = words.slice(0, words.length / 2);
      for (let index = 0; index < half.length; index++)
        half[index] = (half[index] ?? 0) | (words[index + half.length] ?? 0);
      words = half;
    }
    return Buffer.from(words.slice().buffer);
  }
}

/** Returns a test of where the run with a filter may have this text. */
export function textTest(text: string): (filter: Buffer) => Record<keyof typeof MULTIPLIERS, boolean> {
  const [inLines, inStreams] = [MULTIPLIERS.lines, MULTIPLIERS.streams].map((multiplier) => {
    const bits = new Uint8Array(2 ** HASH_BITS / 8);
    setBits(bits, text, multiplier);
    const wanted: [index: number, byte: number][] = [];
    for (let index = 0; index < bits.length; index++) if (bits[index]) wanted.push([index, bits[index] ?? 0]);
    return (filter: Buffer) => wanted.every(([index, byte]) => ((filter[index % filter.length] ?? 0) & byte) === byte);
  });
  return (filter) => ({ lines: inLines?.(filter) ?? true, streams: inStreams?.(filter) ?? true });
}

/** Whether one of a run's streamed texts may have a match. */
export function mayBeStreamed([row]: RowOf['streamed_texts'][], pattern: RegExp): boolean {
  return !row || pattern.test(inflateRawSync(row.deflated).toString());
}

/** `start` and the result hold the last four plain characters, a byte for each. */
function setBits(bits: Uint8Array, text: string, multiplier: number, start = 0): number {
  let window = start;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const plain = code < 128 ? (PLAIN[code] ?? 0) : 0;
    window = plain === 0 ? 0 : (window << 8) | plain;
    if (window >>> 24 === 0) continue;
    const bit = Math.imul(window, multiplier) >>> (32 - HASH_BITS);
    bits[bit >>> 3] = (bits[bit >>> 3] ?? 0) | (1 << (bit & 7));
  }
  return window;
}

function density(words: Uint32Array): number {
  let count = 0;
  for (let word of words) for (; word !== 0; word &= word - 1) count++;
  return count / (words.length * 32);
}

/** The text that a line of an agent adds to a streamed message, if it does. */
export function chunkOf(line: string): { stream: string; text: string } | undefined {
  if (!line.includes('_chunk"')) return undefined;
  const { sessionId, update } = asObject(asObject(parseIfPossible(line)).params);
  const { sessionUpdate, content } = asObject(update);
  const text = asString(asObject(content).text);
  return text === undefined ? undefined : { stream: `${asString(sessionId)} ${asString(sessionUpdate)}`, text };
}
