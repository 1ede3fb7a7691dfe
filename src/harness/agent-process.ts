import { Readable, Writable } from 'node:stream';
import { ndJsonStream, type Stream } from '@agentclientprotocol/sdk';
import { Supervised } from '../os/supervised.js';
import { within } from '../os/waits.js';
import { MAX_FRAME_BYTES } from '../protocol/frame.js';
import type { Tap } from '../query/tap-process.js';
import { TapsError } from '../text/errors.js';
import { environmentOfTap } from './environment.js';

const STDERR_LINES = 10;
const STDERR_CHARACTERS = 16 * 1024;
/** How long an agent has to leave when its input ends. Some never do. */
const EXIT_GRACE_MS = 1000;

/** An agent behind `acp-tap`, with its servers behind taps too. */
export class AgentProcess extends Supervised {
  readonly tap: Tap;
  readonly stream: Stream;
  readonly #stderr = this.keepStderr(STDERR_CHARACTERS);

  constructor(tap: Tap, cwd: string, env: Record<string, string>) {
    super(tap.command, tap.args, { cwd, env: environmentOfTap(env) });
    this.tap = tap;
    const output = Readable.toWeb(this.child.stdout) as ReadableStream<Uint8Array>;
    this.stream = ndJsonStream(Writable.toWeb(this.child.stdin), output, { maxMessageBytes: MAX_FRAME_BYTES });
  }

  lastStderrLines(): string[] {
    const lines = this.#stderr()
      .split(/\r?\n/)
      .filter((line) => line.trim() !== '');
    return lines.slice(-STDERR_LINES);
  }

  /** Throws if the run cannot be read, with the tap's own word on why. */
  checkRecording(): void {
    try {
      this.tap.run();
    } catch (error) {
      const warning = /^acp-tap: (not recording.*?)(?: Traffic still flows\.)?$/m.exec(this.#stderr())?.[1];
      throw warning ? new TapsError('UNREADABLE', `The tap is ${warning}`, { cause: error }) : error;
    }
  }

  async stop(): Promise<void> {
    await this.end(EXIT_GRACE_MS);
    await within(EXIT_GRACE_MS, this.closed);
  }
}
