import { once } from 'node:events';
import { join } from 'node:path';
import { start } from './processes.mjs';

const FRAME_BYTES = 300;
const envelope = '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":""}}';
export const LINE = envelope.replace('""', `"${'x'.repeat(FRAME_BYTES - envelope.length - 1)}"`);
const FRAME = Buffer.from(`${LINE}\n`);
const BLOCK = Buffer.alloc(10_000 * FRAME_BYTES, FRAME);

/** `cat` behind a wrapper. */
export class Echo {
  /** How many bytes were sent and are not back. */
  #missing = 0;
  #allBack = () => {};
  /** @type {(error: unknown) => void} */
  #fail = () => {};
  #ended;

  /** @param {import('./wrappers.mjs').Wrapper} wrapper @param {string} folder */
  constructor(wrapper, folder) {
    this.db = join(folder, 'bench.db');
    const { child, ended } = start([...wrapper.command(this.db), 'cat'], folder);
    this.child = child;
    this.#ended = ended;
    ended.then(
      () => this.#fail(new Error(`${wrapper.name} ended before its input did`)),
      (error) => this.#fail(error),
    );
    child.stdout.on('data', (chunk) => {
      this.#missing -= chunk.length;
      if (this.#missing === 0) this.#allBack();
    });
  }

  get framesMissing() {
    return this.#missing / FRAME_BYTES;
  }

  /** Sends frames all at once, and waits until they are back. @param {number} frames @returns {Promise<void>} */
  send(frames) {
    return new Promise((resolve, reject) => {
      this.#allBack = resolve;
      this.#fail = reject;
      this.#missing += frames * FRAME_BYTES;
      for (let left = frames * FRAME_BYTES; left > 0; left -= BLOCK.length)
        this.child.stdin.write(frames === 1 ? FRAME : BLOCK.subarray(0, left));
    });
  }

  /** Ends the input. A wrapper that is still behind is killed, and `cat` then ends by itself. */
  async finish() {
    if (this.#missing === 0) {
      this.child.stdin.end();
      await this.#ended;
    } else {
      this.#fail = () => {};
      this.child.kill('SIGKILL');
      await once(this.child, 'close');
    }
  }
}
