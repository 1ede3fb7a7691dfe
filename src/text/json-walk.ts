import { attempt } from './errors.js';

/** Where one JSON value stands in a text. */
export interface Span {
  kind: 'object' | 'array' | 'string' | 'scalar';
  start: number;
  end: number;
}

export interface JsonVisitor<State> {
  /** The state for a member of an object or array. `undefined` skips the member and all below it. */
  enter(parent: State, key: string | number): State | undefined;
  leave(state: State, span: Span): void;
}

/** Replaces `start` up to `end` with `text`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

interface Container<State> {
  state: State;
  kind: 'object' | 'array';
  start: number;
  /** The next index of an array; in an object, the key that waits for its value. */
  key: string | number | undefined;
}

/** Deeper values are skipped, which bounds memory. */
const MAX_VISITED_DEPTH = 256;

/**
 * Visits the values of a JSON text with their positions, so that a caller can change some and keep every other byte.
 * It takes linear time and never throws: text that is cut off or is not JSON is read as far as it makes sense.
 */
export function walkJson<State>(text: string, root: State, visitor: JsonVisitor<State>): void {
  const open: Container<State>[] = [];
  const token = /[{}[\]"]|[^\s{}[\]",:]+/g;
  let skippedDepth = 0;

  for (let match = token.exec(text); match; match = token.exec(text)) {
    const start = match.index;
    const first = text[start];
    if (first === '"') token.lastIndex = endOfString(text, start);
    const end = token.lastIndex;
    const opens = first === '{' || first === '[';
    const closes = first === '}' || first === ']';
    const parent = open.at(-1);

    if (skippedDepth > 0) {
      skippedDepth += Number(opens) - Number(closes);
    } else if (closes) {
      open.pop();
      if (parent) visitor.leave(parent.state, { kind: parent.kind, start: parent.start, end });
    } else if (parent && parent.key === undefined && !opens) {
      parent.key = decodeKey(text.slice(start, end));
    } else {
      const state = parent ? visitor.enter(parent.state, takeKey(parent)) : root;
      if (!opens) {
        if (state !== undefined) visitor.leave(state, { kind: first === '"' ? 'string' : 'scalar', start, end });
      } else if (state === undefined || open.length === MAX_VISITED_DEPTH) {
        skippedDepth = 1;
      } else {
        open.push(
          first === '{' ? { state, kind: 'object', start, key: undefined } : { state, kind: 'array', start, key: 0 },
        );
      }
    }
  }
}

/** Values are parsed only to this depth, so that code which walks them may recurse. */
const MAX_PARSED_DEPTH = 500;
/** A value takes up to some hundred bytes once parsed, where its text took three. */
const MAX_PARSED_VALUES = 2_000_000;

/** Whether a JSON text nests too deep, or has too many values, to be parsed in bounded memory. */
export function isTooComplex(text: string): boolean {
  if (text.length <= 2 * MAX_PARSED_DEPTH) return false;
  let depth = 0;
  let values = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index) - 1;
    else if (character === '[' || character === '{') depth++;
    else if (character === ']' || character === '}') depth--;
    // Each member of an object or list is followed by one of these characters.
    if (character === ',' || character === ']' || character === '}') values++;
    if (depth > MAX_PARSED_DEPTH || values > MAX_PARSED_VALUES) return true;
  }
  return false;
}

/** Parses a text, or gives undefined if it is no JSON or is too complex. */
export function parseIfPossible(text: string): unknown {
  return isTooComplex(text) ? undefined : attempt(() => JSON.parse(text));
}

/** Applies edits to a text. Where two overlap, the earlier one also covers the later one's range. */
export function applyEdits(text: string, edits: Edit[]): string {
  let result = '';
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start >= position) result += text.slice(position, edit.start) + edit.text;
    position = Math.max(position, edit.end);
  }
  return result + text.slice(position);
}

/** The position after the closing quote, or the end of the text. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function takeKey<State>(container: Container<State>): string | number {
  const key = container.key ?? '';
  container.key = typeof key === 'number' ? key + 1 : undefined;
  return key;
}

function decodeKey(raw: string): string {
  return raw.includes('\\') ? (attempt(() => String(JSON.parse(raw))) ?? raw) : raw.slice(1, -1);
}
