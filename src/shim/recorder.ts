import { type JournalHead, RecordKind, type StreamNumber } from '../store/journal-format.js';
import { JournalWriter } from '../store/journal-writer.js';
import { BackgroundIngest } from './background-ingest.js';
import { createClock } from './clock.js';
import type { Exit } from './exit.js';
import { newJournalKey } from './names.js';

const NOTHING = Buffer.alloc(0);

/** A tap's side of recording. No method throws: after a failure it reports once, marks the loss and records no more. */
export class Recorder {
  /** Names this connection to the taps below it. */
  readonly key: string;
  readonly #db: string;
  readonly #head: JournalHead;
  readonly #onFailure: (error: unknown) => void;
  readonly #now = createClock();
  readonly #ingest: BackgroundIngest;
  #journal: JournalWriter | undefined;
  #failed = false;

  constructor(db: string, head: Omit<JournalHead, 'at'>, onFailure: (error: unknown) => void) {
    this.#db = db;
    this.#head = { ...head, at: this.#now() };
    this.key = newJournalKey(this.#head.at);
    this.#onFailure = onFailure;
    this.#ingest = new BackgroundIngest(db, head.run, () =>
      this.#guarded((journal) => this.#replaceIfOrphaned(journal).seal()),
    );
    try {
      this.#journal = new JournalWriter(db, this.key, this.#head);
      this.#ingest.schedule();
    } catch (error) {
      this.#fail(error);
    }
  }

  chunk(stream: StreamNumber, bytes: Buffer): void {
    this.#append(RecordKind.chunk, stream, bytes);
  }

  /** The last bytes of a line, with the whole line that is forwarded in its place. */
  rewrite(stream: StreamNumber, tail: Buffer, sent: Buffer): void {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(tail.length);
    this.#append(RecordKind.rewrite, stream, Buffer.concat([length, tail, sent]));
  }

  endOfStream(stream: StreamNumber): void {
    this.#append(RecordKind.endOfStream, stream, NOTHING);
  }

  async finish(exit: Exit): Promise<void> {
    if (!this.#journal) return;
    this.#guarded((journal) => this.#replaceIfOrphaned(journal));
    this.#append(RecordKind.exit, 0, Buffer.from(String(exit)));
    await this.#ingest.finish();
  }

  #append(kind: RecordKind, stream: StreamNumber, payload: Buffer): void {
    if (this.#failed) return;
    this.#guarded((journal) => {
      const current = this.#ingest.isIdle ? this.#replaceIfOrphaned(journal) : journal;
      current.append(kind, stream, this.#now(), payload);
    });
    this.#ingest.schedule();
  }

  #guarded(action: (journal: JournalWriter) => void): void {
    try {
      if (this.#journal && !this.#failed) action(this.#journal);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** If the journal was deleted, what follows becomes a connection of its own, incomplete from the start. */
  #replaceIfOrphaned(journal: JournalWriter): JournalWriter {
    if (!journal.isOrphaned) return journal;
    journal.discard();
    const at = this.#now();
    this.#journal = new JournalWriter(this.#db, newJournalKey(at), { ...this.#head, at });
    this.#journal.markLoss();
    return this.#journal;
  }

  #fail(error: unknown): void {
    this.#failed = true;
    this.#journal?.markLoss();
    this.#onFailure(error);
  }
}
