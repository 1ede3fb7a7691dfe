// The second level: what never leaves the database, in an export, a snapshot or a message.
import { isUtf8 } from 'node:buffer';
import type { FileRecord } from '../../model/disk/records.js';
import { hasMask } from '../../model/masks.js';
import type { Connection, Frame, Observation } from '../../protocol/frame.js';
import { attempt } from '../../text/errors.js';
import { parseJson, stringifyJson } from '../../text/json.js';
import type { Edit } from '../../text/json-walk.js';
import { maskCommand } from './command-lines.js';
import { credentialsInCommand, credentialsOf, isInLabels } from './credentials.js';
import { maskExcerpts } from './excerpts.js';
import { maskHttp } from './http.js';
import type { MaskKey } from './key.js';
import { KnownSecrets } from './known-secrets.js';
import { mayHoldSecret, secretsInLine } from './lines.js';
import { Masker } from './masker.js';
import { secretsInHunks } from './patches.js';
import type { Secret } from './secret.js';
import { editPiece, editsOfPieces, Streams, secretsInStream } from './streams.js';
import type { Search } from './texts.js';

const MAX_LABELS = 1000;
const MAX_VALUES = 100_000;

/** The secrets of one run. It is shown all of the run first, since a value may be used before it is named. */
export class RunSecrets {
  readonly #key: MaskKey;
  readonly #redacted: string[];
  readonly #survey: Search = { level: 'outgoing', known: new KnownSecrets(), redacted: [] };
  readonly #values = new Set<string>();
  readonly #labels = new Set<string>();
  readonly #streams = new Streams((stream) => this.#note(...secretsInStream(stream, this.#survey)));
  #masker: Masker | undefined;

  constructor(key: MaskKey, redacted: string[] = []) {
    this.#key = key;
    // A text may have been typed or saved in another Unicode form than it was recorded in.
    this.#redacted = [...new Set(redacted.flatMap((text) => [text, text.normalize('NFKC'), text.normalize('NFD')]))];
  }

  include(connections: Connection[]): this {
    for (const { name, cwd, command } of connections) {
      this.#labels.add(name).add(cwd ?? '');
      for (const value of credentialsInCommand(command ?? [])) this.#values.add(value);
    }
    return this;
  }

  add(frame: Frame): void {
    this.#addLine(frame.line);
    this.#streams.add(frame);
    this.#masker = undefined;
  }

  addObservation({ line }: Observation): void {
    this.#addLine(line);
    if (line.includes('"namedElsewhere"') || (line.includes('"same"') && mayHoldSecret(line, this.#survey)))
      for (const value of attempt(() => secretsOfPatch(line)) ?? [])
        if (this.#values.size < MAX_VALUES) this.#values.add(value);
    this.#masker = undefined;
  }

  /** Hands on the frames that it is shown. */
  *watch(frames: Iterable<Frame>): Generator<Frame> {
    for (const frame of frames) {
      this.add(frame);
      yield frame;
    }
  }

  /** Takes a value that is no part of the run and may be shown with it, such as an expectation. */
  addValue(value: unknown): void {
    this.#addLine(asPayload(value));
    this.#masker = undefined;
  }

  get masker(): Masker {
    if (this.#masker) return this.#masker;
    this.#streams.flush();
    const known = new KnownSecrets();
    for (const value of this.#hiddenValues()) known.learn(value);
    this.#masker = new Masker({ level: 'outgoing', known, redacted: this.#redacted }, this.#key);
    return this.#masker;
  }

  /** Masks a message of our own, which may quote recorded values in excerpts. */
  maskMessage(message: string): string {
    const { masker } = this;
    return masker.text(maskExcerpts(message, this.#hiddenValues(), (value) => this.#key.maskOf(value)));
  }

  maskValue<Value>(value: Value): Value {
    const line = asPayload(value);
    const masked = this.masker.line(line);
    return masked === line ? value : (parseJson(masked) as { arguments: Value }).arguments;
  }

  maskConnection(connection: Connection): Connection {
    const { name, command, cwd, url, loss } = connection;
    const mask = (text: string | null): string | null => text && this.masker.text(text);
    const words = command && maskCommand(command).map((word) => this.masker.text(word));
    return { ...connection, name: mask(name) ?? '', command: words, cwd: mask(cwd), url: mask(url), loss: mask(loss) };
  }

  /** `frames` is read twice: a secret that came in pieces shows only after its first frame. */
  *maskFrames(frames: () => Iterable<Frame>): Generator<Frame> {
    const edits = editsOfPieces(frames(), this.masker);
    for (const frame of frames()) yield this.#maskFrame(frame, edits.get(frame.number));
  }

  #maskFrame(frame: Frame, edits: Edit[] | undefined): Frame {
    const [line, base64] = this.#maskBytes(edits ? editPiece(frame, edits) : frame.line, frame.base64);
    const [sent, sentBase64] = frame.sent === undefined ? [] : this.#maskBytes(frame.sent, frame.sentBase64);
    const http = frame.http && this.maskValue(maskHttp(frame.http));
    const note = frame.note && this.masker.text(frame.note);
    const isSameHttp = !http || stringifyJson(http) === stringifyJson(frame.http);
    if (line === frame.line && sent === frame.sent && isSameHttp && note === frame.note) return frame;
    return { ...frame, line, base64, sent, sentBase64, http, note, masked: true };
  }

  /** Latin-1 maps bytes to characters one to one, so bytes that are no UTF-8 survive. */
  #maskBytes(text: string, base64: string | undefined): [text: string, base64?: string] {
    if (base64 === undefined) return [this.masker.line(text)];
    const bytes = Buffer.from(this.masker.line(Buffer.from(base64, 'base64').toString('latin1')), 'latin1');
    return [bytes.toString(), isUtf8(bytes) ? undefined : bytes.toString('base64')];
  }

  #addLine(line: string): void {
    if (!mayHoldSecret(line, this.#survey)) return;
    const { secrets, encoded, labels } = secretsInLine(line, this.#survey);
    this.#note(line, secrets);
    for (const inner of encoded) this.#note(inner.text, inner.secrets);
    for (const label of labels) if (this.#labels.size < MAX_LABELS) this.#labels.add(label);
  }

  #note(text: string, secrets: Secret[]): void {
    for (const value of secrets.flatMap((secret) => credentialsOf(secret, text)))
      if (this.#values.size < MAX_VALUES) this.#values.add(value);
  }

  #hiddenValues(): string[] {
    return [...this.#values].filter((value) => !isInLabels(value, this.#labels));
  }
}

/** Throws for a line that is no record of a file. */
function secretsOfPatch(line: string): string[] {
  const { hunks = [], namedElsewhere = [] } = parseJson(line) as FileRecord;
  return [...secretsInHunks(hunks), ...namedElsewhere.filter((value) => !hasMask(value))];
}

function asPayload(value: unknown): string {
  return stringifyJson({ arguments: value });
}
