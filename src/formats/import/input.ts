import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { realPath } from '../../os/paths.js';
import { journalFolder } from '../../store/journal-format.js';
import { codeOf, messageOf, TapsError } from '../../text/errors.js';

/** A format is told from this much of the input. */
const HEAD_BYTES = 1024 * 1024;

/** A file or a stream whose start has been looked at, and that can still be read from its first byte. */
export class Input {
  /** For messages. */
  readonly name: string;
  /** Undefined unless it is a regular file, or a database that only has its journal so far. */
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

  /** How much of it `bytes` has given, if that is known. */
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
      const reasons: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
      const reason = reasons[codeOf(error)] ?? messageOf(error);
      throw new TapsError('UNREADABLE', `${path} cannot be read: ${reason}`, { cause: error });
    }
  }
}
