import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { realPath } from '../../os/paths.js';
import { journalFolder } from '../../store/journal-format.js';
import { type DecodedChunk, decodeChunks, type Encoding, encodingOf, NOT_TEXT } from '../../text/decode.js';
import { codeOf, TapsError, whyUnreadable } from '../../text/errors.js';

/** A format is told from this much of the input. */
const HEAD_BYTES = 1024 * 1024;
/** This limit lies above the longest frame with every byte escaped, and below the longest string that Node can hold. */
const MAX_LINE_CHARACTERS = 500_000_000;

export interface TextLine extends DecodedChunk {
  /** The line's number, counted from 1. */
  number: number;
  /** This is false for a last line with no line end. */
  terminated: boolean;
}

/** A file or a stream whose start has been looked at, and that can still be read from its first byte. */
export class Input {
  /** What messages call the input. */
  readonly name: string;
  /** The path is given only if the input is a regular file, or a database that only has its journal so far. */
  path: string | undefined;
  #start: Buffer = Buffer.alloc(0);
  #size = 0;
  #bytesRead = 0;
  #rest: AsyncIterator<Buffer | string> | undefined;

  private constructor(name: string) {
    this.name = name;
  }

  static async open(source: string | AsyncIterable<Buffer | string>): Promise<Input> {
    const input = new Input(typeof source === 'string' ? source : 'The input');
    input.#rest = (typeof source === 'string' ? input.#readFile(source) : source)[Symbol.asyncIterator]();
    const chunks: Buffer[] = [];
    for (let size = 0; size < HEAD_BYTES; ) {
      const chunk = await input.#next();
      if (!chunk) break;
      chunks.push(chunk);
      size += chunk.length;
    }
    input.#start = Buffer.concat(chunks);
    return input;
  }

  get head(): Buffer {
    return this.#start.subarray(0, HEAD_BYTES);
  }

  get headText(): string {
    return new TextDecoder(this.#encoding).decode(this.head);
  }

  get #encoding(): Encoding {
    const encoding = encodingOf(this.head);
    if (!encoding) throw this.refusal(NOT_TEXT);
    return encoding;
  }

  /** How much of the input has been read, from 0 to 1, if its size is known. */
  get share(): number | null {
    return this.#size > 0 && this.#bytesRead > 0 ? Math.min(1, this.#bytesRead / this.#size) : null;
  }

  get hasJournal(): boolean {
    return this.path !== undefined && existsSync(journalFolder(realPath(this.path)));
  }

  async *bytes(): AsyncGenerator<Buffer> {
    for (let chunk: Buffer | undefined = this.#start; chunk; chunk = await this.#next()) {
      this.#bytesRead += chunk.length;
      yield chunk;
    }
  }

  text(): AsyncGenerator<DecodedChunk> {
    return decodeChunks(this.bytes(), this.#encoding);
  }

  /** A line may end with LF, CRLF or CR. */
  async *lines(): AsyncGenerator<TextLine> {
    let pending = '';
    let number = 1;
    let afterCr = false;
    let garbled = false;
    for await (const chunk of this.text()) {
      const { text } = chunk;
      const parts: string[] = (afterCr && text.startsWith('\n') ? text.slice(1) : text).split(/\r\n?|\n/);
      if (text !== '') afterCr = text.endsWith('\r');
      for (const [index, part] of parts.entries()) {
        if (pending.length + part.length > MAX_LINE_CHARACTERS) throw this.refusal('it is too long to read', number);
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

  /** `place` is a line's number, or other words for where the problem is. */
  refusal(problem: string, place?: number | string): TapsError {
    const where = place === undefined ? '' : `, ${typeof place === 'number' ? `line ${place}` : place}`;
    return new TapsError('UNREADABLE', `${this.name}${where}: ${problem}. Nothing was imported.`);
  }

  async close(): Promise<void> {
    await this.#rest?.return?.();
  }

  async #next(): Promise<Buffer | undefined> {
    const next = await this.#rest?.next();
    if (!next || next.done) return undefined;
    return Buffer.isBuffer(next.value) ? next.value : Buffer.from(next.value);
  }

  async *#readFile(path: string): AsyncGenerator<Buffer> {
    this.path = path;
    try {
      const file = await open(path);
      const stats = await file.stat();
      if (stats.isFile()) this.#size = stats.size;
      else this.path = undefined;
      yield* file.createReadStream();
    } catch (error) {
      if (codeOf(error) === 'ENOENT' && this.hasJournal) return;
      throw new TapsError('UNREADABLE', `${path} cannot be read: ${whyUnreadable(error)}`, { cause: error });
    }
  }
}
