import { stripVTControlCharacters } from 'node:util';
import { NOT_TEXT } from '../../../text/decode.js';
import type { Input, TextLine } from '../input.js';
import { CUT_OFF } from '../stage.js';
import type { Log } from './log.js';

export interface TextLog {
  log: Pick<Log, 'lose'>;
  /** Matches every line that holds a frame. */
  marker: RegExp;
  /** How each of the log's own lines starts, however little of it there is. The default is a date. */
  lineStart?: RegExp;
  /** An example of each prefix that a frame's line may have. Its numbers and spaces may be any. */
  prefixes?: string[];
  /** Returns true for a line that the reader knows and that is whole. */
  readLine(line: TextLine): boolean;
}

export const START_OF_DATE = /^\s*\d{1,4}(?:-|$)/;

/** A crash or a rotation leaves zeros where lines were. Single ones may be a server's own output in UTF-16. */
const HOLE = '\0'.repeat(16);

/** A line of a log with a no-break space in its prefix, where no log writes one. */
const RESPACED = /^[ \t\u00a0]*\d{4}-\d\d-\d\d[^{"\r\n\u00a0]{0,60}\u00a0[^\r\n]*/gm;

/** Undoes what a terminal or a web page did to lines of a log. JSON has no colour codes of its own: it escapes them. */
export function withoutPasteMarks(text: string): string {
  // A JSON string may hold U+009B as it is, which would be taken for the start of a colour code.
  const plain = text.split('\u009b').map(stripVTControlCharacters).join('\u009b');
  return plain.replace(RESPACED, (line) => line.replaceAll('\u00a0', ' '));
}

export function damageIn(line: number): string {
  return `line ${line} of the log is damaged`;
}

/** Whether a line is the rest of one that lost its start. JSON that is printed over several lines is indented, and ends alone. */
function isEndOfJson(text: string): boolean {
  const isUnbalanced = text.split('}').length > text.split('{').length;
  return (
    isUnbalanced && text.endsWith('}') && (/^\S*[}\]]\}$/.test(text) || (/^[^\s}]/.test(text) && text.includes('"')))
  );
}

/** The form of a text, whatever its numbers and spaces. */
export function shapeOf(text: string): string {
  return text.replace(/\d+/g, '0').replace(/\s+/g, '');
}

/** Whether a text is only the start of a prefix. It must go beyond the year, since a number alone may be anything. */
export function isStartOfPrefix(text: string, shapes: Iterable<string>): boolean {
  return /^\s*\d{4}-/.test(text) && [...shapes].some((shape) => shape.startsWith(shapeOf(text)));
}

/** Whether a line was cut within a frame's prefix, so that it has only the start of that, or only its end and the frame. */
function isCutInPrefix(text: string, shapes: string[]): boolean {
  const brace = text.indexOf('{');
  // A log that has a prefix for every line leaves no other source for the start of a year.
  if (brace === -1) return isStartOfPrefix(text, shapes) || (shapes.length > 0 && /^2(?:0\d{0,2})?$/.test(text));
  return text.includes('"jsonrpc"') && shapes.some((shape) => shape.endsWith(shapeOf(text.slice(0, brace))));
}

/** Passes over unrelated lines, but not over a damaged one that may have held a frame. */
export async function readTextLog(input: Input, reader: TextLog): Promise<void> {
  const { log, marker, lineStart = START_OF_DATE, prefixes = [] } = reader;
  const shapes = prefixes.map(shapeOf);
  for await (const line of input.lines()) {
    line.text = withoutPasteMarks(line.text);
    if (line.garbled && marker.test(line.text)) throw input.refusal(NOT_TEXT, line.number);
    if (line.text.includes(HOLE)) log.lose(damageIn(line.number));
    if (!reader.readLine(line)) {
      if (!line.terminated && lineStart.test(line.text)) log.lose(CUT_OFF);
      else if (marker.test(line.text) || isEndOfJson(line.text) || isCutInPrefix(line.text, shapes))
        log.lose(damageIn(line.number));
    }
  }
}
