import type { Secret } from './secret.js';

const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_MATERIAL = /[A-Za-z\d+/]{16}/;
/** With the line break before it, and maybe a line number. */
const KEY_LINE = /(?:\\{1,4}[nrt]|[^A-Za-z"\\]){0,16}[A-Za-z\d+/=]{24}[A-Za-z\d+/=]*/gy;
/** The last lines of a key whose start is not there. */
const LAST_LINES = /(?:^|(?<=\n))(?:[A-Za-z\d+/]{64,76}\r?\n){1,200}(?:[A-Za-z\d+/=]{1,76}\r?\n)?$/;
const MAX_KEY_LENGTH = 16_384;

/** A key ends at its END line or, if it was cut short, with its last whole line. Code that names the marker has none. */
export function* privateKeysIn(text: string): Generator<Secret> {
  if (!text.includes('PRIVATE KEY')) return;
  const markers = [...text.matchAll(MARKER)];
  for (const [place, { index: start, 0: marker, 1: side }] of markers.entries()) {
    const [previous, next] = [markers[place - 1], markers[place + 1]];
    if (side === 'END') {
      const before =
        previous?.[1] === 'BEGIN' ? '' : text.slice(Math.max(previous?.index ?? 0, start - MAX_KEY_LENGTH), start);
      const length = LAST_LINES.exec(before)?.[0].length;
      if (length) yield { start: start - length, end: start + marker.length, kind: 'private key' };
      continue;
    }
    const body = text.slice(start + marker.length, next?.index);
    if (next?.[1] === 'END' && !body.includes('"') && KEY_MATERIAL.test(body)) {
      yield { start, end: next.index + next[0].length, kind: 'private key' };
      continue;
    }
    let length = 0;
    for (const { 0: line } of body.matchAll(KEY_LINE)) length += line.length;
    if (length > 0) yield { start, end: start + marker.length + length, kind: 'private key' };
  }
}
