import type { Frame } from '../model/frame.js';
import { asObject, asString } from '../model/json.js';
import { applyEdits, type Edit, walkJson } from '../model/json-walk.js';
import { readMessages } from '../model/message.js';
import type { Range } from '../store/secrets.js';
import { maskRanges, tokensIn } from './export-tokens.js';

/** A part of a text that came in many frames: a chunk of a message or of a tool's output, or a line of stderr. */
interface Piece {
  frame: number;
  text: string;
}

/** Keeps the start of a message from being read as more of the last word before it. */
const BREAK: Piece = { frame: 0, text: '\n' };

/** Where an update has a piece: of a message, of a tool's output, or of a command's output as ACP 1 agents stream it. */
const PIECE_KEYS = [
  ['content', 'text'],
  ['content', 'content', 'text'],
  ['_meta', 'terminal_output', 'data'],
  ['_meta', 'terminal_output_delta', 'data'],
];
const CHUNK_TEXT_PATHS = PIECE_KEYS.map((keys) => `/params/update/${keys.join('/')}`);
const SIGN_OF_PIECE = /_chunk"|"terminal_output/;

/** A text is searched each time that it has grown by so many characters, with the end of what came before. */
const WINDOW = 200_000;
const OVERLAP = 20_000;

/**
 * A model streams a token in several chunks, and a private key takes many lines of stderr, so no one frame shows them.
 * Returns the parts of such secrets by frame number, as ranges in the text of the frame's piece.
 */
export function findSplitTokens(frames: Iterable<Frame>): Map<number, Range[]> {
  const found = new Map<number, Range[]>();
  const texts = new Map<string, { pieces: Piece[]; unsearched: number }>();
  for (const frame of frames) {
    const [key, text] = pieceOf(frame) ?? [];
    if (key === undefined || text === undefined) {
      texts.get(messageEndedBy(frame) ?? '')?.pieces.push(BREAK);
      continue;
    }
    const held = texts.get(key) ?? { pieces: [], unsearched: 0 };
    texts.set(key, held);
    held.pieces.push({ frame: frame.number, text });
    held.unsearched += text.length;
    if (held.unsearched < WINDOW) continue;
    search(held.pieces, found);
    texts.set(key, { pieces: lastOf(held.pieces), unsearched: 0 });
  }
  for (const { pieces } of texts.values()) search(pieces, found);
  return found;
}

/** Masks what `findSplitTokens` found in a frame's line. */
export function maskPiece({ from, line }: Pick<Frame, 'from' | 'line'>, ranges: Range[]): string {
  if (from === 'stderr') return maskRanges(line, ranges);
  const edits: Edit[] = [];
  walkJson<string>(line, '', {
    enter: (path, key) =>
      CHUNK_TEXT_PATHS.some((one) => `${one}/`.startsWith(`${path}/${key}/`)) ? `${path}/${key}` : undefined,
    leave(path, { kind, start, end }) {
      if (!CHUNK_TEXT_PATHS.includes(path) || kind !== 'string') return;
      edits.push({ start, end, text: JSON.stringify(maskRanges(JSON.parse(line.slice(start, end)), ranges)) });
    },
  });
  return applyEdits(line, edits);
}

function pieceOf(frame: Frame): [key: string, text: string] | undefined {
  if (frame.from === 'stderr') return frame.base64 === undefined ? [textKey(frame), `${frame.line}\n`] : undefined;
  if (frame.from !== 'agent' || frame.base64 !== undefined || !SIGN_OF_PIECE.test(frame.line)) return undefined;
  const { messages } = readMessages(frame);
  if (messages[0]?.kind !== 'notification' || messages.length > 1) return undefined;
  const { sessionId, update } = messages[0].params;
  const { sessionUpdate, toolCallId } = asObject(update);
  const values = PIECE_KEYS.map((keys) => keys.reduce((value, key) => asObject(value)[key], update));
  const text = values.find((value) => typeof value === 'string');
  return text === undefined ? undefined : [textKey(frame, sessionId, toolCallId ?? sessionUpdate), text];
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

function search(pieces: Piece[], found: Map<number, Range[]>): void {
  const tokens = tokensIn(pieces.map(({ text }) => text).join('')).sort(([a], [b]) => a - b);
  let first = 0;
  let offset = 0;
  for (const [start, end] of tokens) {
    for (let piece = pieces[first]; piece && offset + piece.text.length <= start; piece = pieces[++first])
      offset += piece.text.length;
    // One that lies within a piece is found in its line, where escapes are understood.
    if (end <= offset + (pieces[first]?.text.length ?? 0)) continue;
    for (let index = first, at = offset; at < end; index++) {
      const { frame, text } = pieces[index] as Piece;
      const part: Range = [Math.max(0, start - at), Math.min(text.length, end - at)];
      if (text !== '') found.set(frame, [...(found.get(frame) ?? []), part]);
      at += text.length;
    }
  }
}
