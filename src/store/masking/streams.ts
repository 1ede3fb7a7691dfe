// A model streams a token in several chunks, and a private key takes many lines of stderr, so no one frame shows them.
import { MASK, MASK_PATTERN } from '../../model/masks.js';
import type { Frame } from '../../protocol/frame.js';
import { readMessages } from '../../protocol/message.js';
import { asObject, asString } from '../../text/json-shapes.js';
import { applyEdits, type Edit, walkJson } from '../../text/json-walk.js';
import { textOfBytes } from './escapes.js';
import type { Masker } from './masker.js';
import type { Secret } from './secret.js';
import { type Search, secretsInText } from './texts.js';

/** A part of a text that came in many frames: a chunk of a message or of a tool's output, or a line of stderr. */
interface Piece {
  frame: number;
  text: string;
}

/** The pieces of one text, or of a stretch of it. */
export interface Stream {
  isStderr: boolean;
  pieces: Piece[];
}

/** Keeps the start of a message from being read as more of the last word before it. */
const BREAK: Piece = { frame: 0, text: '\n' };

/** Where an update has a piece: of a message, of a tool's output, or of a command's output in ACP 1 and in ACP 2. */
const PIECE_KEYS = [
  ['content', 'text'],
  ['content', 'content', 'text'],
  ['_meta', 'terminal_output', 'data'],
  ['_meta', 'terminal_output_delta', 'data'],
  ['data'],
];
const PIECE_PATHS = PIECE_KEYS.map((keys) => `/params/update/${keys.join('/')}`);
const BASE64_PATH = '/params/update/data';
export const SIGN_OF_PIECE = /_chunk"|"terminal_output/;

/** Matches further lines of a private key, after lines of it that are masked already. */
const MORE_OF_KEY = new RegExp(
  `(?<=${MASK_PATTERN})(?:[A-Za-z\\d+/]{0,76}(?:\\r?\\n(?=\\S*[a-z][A-Z])[A-Za-z\\d+/]{60,76})+(?:\\r?\\n[A-Za-z\\d+/=]*(?=\\r?\\n|$))?|[A-Za-z\\d+/=\\r\\n]{0,160}(?=-----END))(?:\\r?\\n)?(?:-----END [A-Z\\d ]*PRIVATE KEY[A-Z ]*-----)?`,
  'g',
);
const ENDS_WITH_MASK = new RegExp(`${MASK_PATTERN}$`);

/** A text is searched each time that it has grown by so many characters, with the end of what came before. */
const WINDOW = 200_000;
const OVERLAP = 20_000;

/** Joins the pieces that frames hold, and hands on each text in stretches that overlap. */
export class Streams {
  readonly #open = new Map<string, Stream & { unsearched: number }>();
  readonly #onStretch: (stream: Stream) => void;

  constructor(onStretch: (stream: Stream) => void) {
    this.#onStretch = onStretch;
  }

  add(frame: Frame): void {
    const [key, text] = pieceOf(frame) ?? [];
    if (key === undefined || text === undefined) {
      if (this.#open.size > 0) this.#open.get(messageEndedBy(frame) ?? '')?.pieces.push(BREAK);
      return;
    }
    const held = this.#open.get(key) ?? { isStderr: frame.from === 'stderr', pieces: [], unsearched: 0 };
    this.#open.set(key, held);
    held.pieces.push({ frame: frame.number, text });
    held.unsearched += text.length;
    if (held.unsearched < WINDOW) return;
    this.#onStretch(held);
    this.#open.set(key, { ...held, pieces: lastOf(held.pieces), unsearched: 0 });
  }

  /** Hands on what has not been searched yet. More frames may follow. */
  flush(): void {
    for (const [key, held] of this.#open) {
      if (held.unsearched > 0) this.#onStretch(held);
      this.#open.set(key, { ...held, pieces: lastOf(held.pieces), unsearched: 0 });
    }
  }
}

/** The joined text, and its secrets. Of stderr, these are only the keys: each line is searched by itself. */
export function secretsInStream({ isStderr, pieces }: Stream, search: Search): [text: string, secrets: Secret[]] {
  const text = pieces.map((piece) => piece.text).join('');
  if (pieces.length < 2) return [text, []];
  const secrets = secretsInText(text, search).filter(
    ({ start, end }) => !isStderr || text.slice(start, end).includes('\n'),
  );
  if (!text.includes('[masked')) return [text, secrets];

  // The start of a secret was stored, and so masked, before its end came.
  for (const { index, 0: more } of text.matchAll(MORE_OF_KEY)) {
    const start = index + (/^\r?\n/.exec(more)?.[0].length ?? 0);
    secrets.push({ start, end: index + more.trimEnd().length, kind: 'private key', value: MASK });
  }
  let offset = 0;
  for (const piece of pieces) {
    offset += piece.text.length;
    const more =
      ENDS_WITH_MASK.test(piece.text.slice(-32)) &&
      /^[\w+/=-]+(?:\.[\w+/=-]+)*/.exec(text.slice(offset, offset + OVERLAP));
    if (more) secrets.push({ start: offset, end: offset + more[0].length, kind: 'token', value: MASK });
  }
  return [text, secrets];
}

/** The edits that mask the secrets which came in pieces, by frame number. */
export function editsOfPieces(frames: Iterable<Frame>, masker: Masker): Map<number, Edit[]> {
  const edits = new Map<number, Edit[]>();
  const streams = new Streams((stream) => {
    for (const [number, own] of editsOfStream(stream, masker))
      edits.set(number, [...own, ...(edits.get(number) ?? [])]);
  });
  for (const frame of frames) streams.add(frame);
  streams.flush();
  return edits;
}

/**
 * The edits to the pieces of a stream, by frame number. The first piece of a secret gets its mask and the others lose
 * their part, so that the joined text reads as if it had come whole.
 */
function editsOfStream(stream: Stream, masker: Masker): Map<number, Edit[]> {
  const { pieces, isStderr } = stream;
  const [text, secrets] = secretsInStream(stream, masker.search);
  const found = new Map<number, Edit[]>();
  const plain = secrets.map((secret) => ({ ...secret, isPlain: secret.value === MASK }));
  let first = 0;
  let offset = 0;
  for (const { start, end, text: mask } of masker.editsFor(text, plain)) {
    for (let piece = pieces[first]; piece && offset + piece.text.length <= start; piece = pieces[++first])
      offset += piece.text.length;
    for (let index = first, at = offset; at < end; index++) {
      const piece = pieces[index] as Piece;
      const part = { start: Math.max(0, start - at), end: Math.min(piece.text.length, end - at) };
      const edits = found.get(piece.frame) ?? [];
      if (piece.text !== '') found.set(piece.frame, edits);
      edits.push({ ...part, text: index === first ? mask : isStderr ? MASK : '' });
      at += piece.text.length;
    }
  }
  return found;
}

/** Makes in a frame's line the edits that `editsOfPieces` found for its piece. */
export function editPiece({ from, line }: Pick<Frame, 'from' | 'line'>, edits: Edit[]): string {
  if (from === 'stderr') return applyEdits(line, edits);
  const inLine: Edit[] = [];
  walkJson<string>(line, '', {
    enter: (path, key) =>
      PIECE_PATHS.some((one) => `${one}/`.startsWith(`${path}/${key}/`)) ? `${path}/${key}` : undefined,
    leave(path, { kind, start, end }) {
      if (!PIECE_PATHS.includes(path) || kind !== 'string' || inLine.length > 0) return;
      const value: string = JSON.parse(line.slice(start, end));
      const [text, encoding] = path === BASE64_PATH ? textOfBytes(Buffer.from(value, 'base64')) : [value];
      const edited = applyEdits(text, edits);
      inLine.push({
        start,
        end,
        text: JSON.stringify(encoding ? Buffer.from(edited, encoding).toString('base64') : edited),
      });
    },
  });
  return applyEdits(line, inLine);
}

function pieceOf(frame: Frame): [key: string, text: string] | undefined {
  if (frame.base64 !== undefined) return undefined;
  if (frame.from === 'stderr') return [textKey(frame), `${frame.line}\n`];
  if (frame.from !== 'agent' || !SIGN_OF_PIECE.test(frame.line)) return undefined;
  const { messages } = readMessages(frame);
  if (messages[0]?.kind !== 'notification' || messages.length > 1) return undefined;
  const { sessionId, update } = messages[0].params;
  const { sessionUpdate, toolCallId, terminalId, data } = asObject(update);
  const values = PIECE_KEYS.map((keys) => keys.reduce((value, key) => asObject(value)[key], update));
  const text =
    typeof data === 'string'
      ? textOfBytes(Buffer.from(data, 'base64'))[0]
      : values.find((value) => typeof value === 'string');
  return text === undefined ? undefined : [textKey(frame, sessionId, toolCallId ?? terminalId ?? sessionUpdate), text];
}

function messageEndedBy(frame: Frame): string | undefined {
  const [message] = /prompt"|"tool_call"/.test(frame.line) ? readMessages(frame).messages : [];
  return message && 'params' in message ? textKey(frame, message.params.sessionId, 'agent_message_chunk') : undefined;
}

function textKey({ connection }: Frame, session?: unknown, kind?: unknown): string {
  return `${connection} ${asString(session)} ${asString(kind)}`;
}

function lastOf(pieces: Piece[]): Piece[] {
  let start = pieces.length;
  for (let length = 0; start > 0 && length < OVERLAP; ) length += pieces[--start]?.text.length ?? 0;
  return pieces.slice(start);
}
