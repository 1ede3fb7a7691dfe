import { ANY_STEM, isShortButDistinct, MIN_REPEATED_LENGTH, MIN_SHORT_LENGTH } from '../store/masking/names.js';
import type { Recorder } from './recorder.js';

/** By then the child has started, and is mostly waiting for its client. */
const DELAY_MS = 100;
const MAX_SEARCHED_BYTES = 8192;

/**
 * Tells ingest of the credentials in a tap's own command line and environment. That takes about 10 ms, so it waits
 * until the start is over, unless the child prints something before then that may be one of them.
 */
export class OwnCredentials {
  #note: (() => void) | undefined;
  /** Each stretch of a value that is long enough to be a credential. */
  readonly #parts = new Set<string>();
  readonly #shortParts: string[] = [];

  constructor(recorder: Recorder, command: string[], maskedCommand: string[], env: NodeJS.ProcessEnv) {
    const table = Object.entries(env).filter(mayBeCredential) as [string, string][];
    const values = [
      ...table.map(([, value]) => value),
      ...command.filter((word, index) => word !== maskedCommand[index]),
    ];
    if (values.length === 0) return;
    for (const value of values) for (const part of partsOf(Buffer.from(value))) this.#parts.add(part);
    this.#shortParts = values.flatMap((value) => [value, ...value.split(/[:=@]/)]).filter(isShortButDistinct);
    this.#note = (): void => {
      this.#note = undefined;
      recorder.noteCredentials({ words: command, table });
    };
    setTimeout(() => this.#note?.(), DELAY_MS).unref();
  }

  /** A chunk that ends within a line may end within a credential, so it counts as holding one. */
  beforeRecording(chunk: Buffer): void {
    if (!this.#note) return;
    const isSearchable = chunk.length <= MAX_SEARCHED_BYTES && chunk.at(-1) === 0x0a;
    const hasShortPart = this.#shortParts.some((part) => chunk.includes(part));
    if (!isSearchable || hasShortPart || partsOf(chunk).some((part) => this.#parts.has(part))) this.#note();
  }
}

function mayBeCredential([name, value = '']: [string, string | undefined]): boolean {
  return (
    value.length >= MIN_SHORT_LENGTH &&
    name !== 'PWD' &&
    name !== 'OLDPWD' &&
    (ANY_STEM.test(name) || /:\/\/.*@/.test(value))
  );
}

function partsOf(bytes: Buffer): string[] {
  const text = bytes.toString('latin1');
  return Array.from({ length: text.length + 1 - MIN_REPEATED_LENGTH }, (_, at) =>
    text.slice(at, at + MIN_REPEATED_LENGTH),
  );
}
