import { appendFileSync } from 'node:fs';
import type { Exit } from '../os/exit.js';
import { ownIdentity } from '../os/process-identity.js';
import type { Protocol } from '../protocol/frame.js';
import {
  type ClockNote,
  type HttpFrameRecord,
  JOURNAL_FORMAT,
  type JournalHead,
  RecordKind,
  type StreamNumber,
} from '../store/journal-format.js';
import { JournalWriter } from '../store/journal-writer.js';
import type * as knownFiles from '../store/masking/known-files.js';
import type * as traces from '../store/traces.js';
import { attempt } from '../text/errors.js';
import type { BackgroundIngest } from './background-ingest.js';
import { createClock, firstClockSetting } from './clock.js';
import type { Destination } from './lineage.js';
import { newJournalKey, newRunName } from './names.js';
import type { RecordingOptions } from './options.js';
import { loadBundle } from './tap-command.js';

const NOTHING = Buffer.alloc(0);
/** Ingest takes a record in one piece, so a long message is spread over several. */
const PIECE_BYTES = 512 * 1024;

/** A tap's side of recording. No method throws: after a failure it reports once, marks the loss and records no more. */
export class Recorder {
  /** Names this connection to the taps below it. */
  readonly key: string;
  readonly now: () => number;
  /** These notes are written before the next record. */
  readonly #clockNotes: ClockNote[] = [];
  readonly #head: JournalHead;
  readonly #onFailure: (error: unknown) => void;
  readonly #ingest: BackgroundIngest;
  #journal: JournalWriter | undefined;
  /** Stands in for a journal that could not be made. */
  #trace: JournalWriter | undefined;
  /** This is set after a failure, and after `end`. */
  #stopped = false;
  readonly #seal = (): void => this.#guarded((journal) => this.#replaceIfOrphaned(journal).seal());

  constructor(ingest: BackgroundIngest, head: Omit<JournalHead, 'at'>, onFailure: (error: unknown) => void) {
    this.now = createClock(head.clock, (note) => this.#clockNotes.push(note));
    this.#head = { ...head, at: this.now() };
    this.key = newJournalKey(this.#head.at);
    this.#onFailure = onFailure;
    this.#ingest = ingest;
    try {
      this.#journal = new JournalWriter(ingest.db, this.key, this.#head);
      ingest.sealers.add(this.#seal);
      ingest.schedule();
    } catch (error) {
      this.#trace = attempt(() =>
        loadBundle<typeof traces>('traces').leaveTrace(ingest.db, this.key, this.#head, error),
      );
      this.#fail(error);
    }
  }

  get isRecording(): boolean {
    return !this.#stopped;
  }

  /** Has ingest mask the credentials among these values wherever they are repeated. Only their fingerprints are written. */
  noteCredentials(given: knownFiles.GivenValues): void {
    if (!this.#head.mask) return;
    this.#guarded(({ paths }) =>
      loadBundle<typeof knownFiles>('known-files').noteCredentials(paths, this.#head, given),
    );
  }

  chunk(stream: StreamNumber, bytes: Buffer): void {
    this.#append(RecordKind.chunk, stream, bytes);
  }

  /** Records the last bytes of a line, with the whole line that is forwarded in its place. */
  rewrite(stream: StreamNumber, tail: Buffer, sent: Buffer): void {
    this.#append(RecordKind.rewrite, stream, inTwoParts(tail, sent));
  }

  /** Records a whole frame, which has no LF in it. */
  httpFrame(stream: StreamNumber, line: Buffer, record: HttpFrameRecord): void {
    let start = 0;
    for (; line.length - start > PIECE_BYTES; start += PIECE_BYTES)
      this.chunk(stream, line.subarray(start, start + PIECE_BYTES));
    this.#append(RecordKind.httpFrame, stream, inTwoParts(line.subarray(start), Buffer.from(JSON.stringify(record))));
  }

  /** Notes that something passed, or may pass, that the recording will not have. */
  markLoss(reason: string): void {
    this.#append(RecordKind.loss, 0, Buffer.from(reason));
  }

  endOfStream(stream: StreamNumber): void {
    this.#append(RecordKind.endOfStream, stream, NOTHING);
  }

  end(exit: Exit): void {
    this.#guarded((journal) => this.#replaceIfOrphaned(journal));
    this.#append(RecordKind.exit, 0, Buffer.from(String(exit)));
    this.#stopped = true;
    this.#ingest.sealers.delete(this.#seal);
    attempt(() => this.#trace?.append(RecordKind.exit, 0, this.now(), Buffer.from(String(exit))));
    attempt(() => this.#trace?.close());
    try {
      this.#journal?.close();
    } catch {
      this.#journal?.markLoss();
    }
  }

  #append(kind: RecordKind, stream: StreamNumber, payload: Buffer): void {
    if (this.#stopped) return;
    this.#guarded((journal) => {
      const current = this.#ingest.isIdle ? this.#replaceIfOrphaned(journal) : journal;
      const at = this.now();
      while (this.#clockNotes.length > 0)
        appendFileSync(current.paths.clock, `\n${JSON.stringify(this.#clockNotes.shift())}`, { mode: 0o600 });
      current.append(kind, stream, at, payload);
    });
    this.#ingest.schedule();
  }

  #guarded(action: (journal: JournalWriter) => void): void {
    try {
      if (this.#journal && !this.#stopped) action(this.#journal);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** If the journal was deleted or moved, what follows becomes a connection of its own, incomplete from the start. */
  #replaceIfOrphaned(journal: JournalWriter): JournalWriter {
    if (!journal.isOrphaned) return journal;
    // The old journal is marked too. Wherever it is now, it would otherwise read as that of a tap that was killed.
    attempt(() => journal.append(RecordKind.loss, 0, this.now(), Buffer.from('it was moved while its tap ran')));
    journal.discard();
    const at = this.now();
    this.#journal = new JournalWriter(this.#ingest.db, newJournalKey(at), { ...this.#head, at });
    this.#journal.markLoss();
    return this.#journal;
  }

  #fail(error: unknown): void {
    this.#stopped = true;
    this.#journal?.markLoss();
    this.#onFailure(error);
  }
}

function inTwoParts(first: Buffer, second: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(first.length);
  return Buffer.concat([length, first, second]);
}

/** The part of a journal's head that follows from a tap's options. */
export function headFromOptions(
  protocol: Protocol,
  { name: givenName, mask }: RecordingOptions,
  { db, run, parent }: Destination,
  guessName: () => string,
): Omit<JournalHead, 'at' | 'command' | 'cwd'> {
  const name = givenName ?? guessName();
  const naming = { run: run ?? newRunName(name), protocol, name, nameGuessed: givenName === undefined };
  return {
    format: JOURNAL_FORMAT,
    ...naming,
    parent,
    mask,
    process: ownIdentity(),
    clock: firstClockSetting(db, parent),
  };
}
