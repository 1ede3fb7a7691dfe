import { NOT_TEXT } from '../../../text/decode.js';
import type { Input, TextLine } from '../input.js';
import { badInput, CUT_OFF, type ImportRecord } from '../records.js';
import type { Log } from './log.js';
import { withoutPasteMarks } from './pasted-text.js';

export interface TextLog {
  log: Log;
  /** Is in every line that holds a frame. */
  marker: RegExp;
  /** How each of the log's own lines starts, however little of it there is. */
  lineStart: RegExp;
  /** True for a line that it knows and that is whole. */
  readLine(line: TextLine): boolean;
  /** After the last line. */
  finish?(): void;
}

export const START_OF_DATE = /^\s*\d{1,4}(?:-|$)/;

export function damageIn(line: number): string {
  return `line ${line} of the log is damaged`;
}

/** What is left of a line that lost its start. JSON that is printed over several lines is indented, and ends alone. */
function isEndOfJson(text: string): boolean {
  return (
    /^[^\s}]/.test(text) && text.endsWith('}') && text.includes('"') && text.split('}').length > text.split('{').length
  );
}

/** Passes over unrelated lines, but not over a damaged one that may have held a frame. */
export async function* readTextLog(input: Input, reader: TextLog): AsyncGenerator<ImportRecord> {
  const { log, marker, lineStart } = reader;
  for await (const line of input.lines()) {
    line.text = withoutPasteMarks(line.text);
    if (line.garbled && marker.test(line.text)) throw badInput(input.name, line.number, NOT_TEXT);
    if (!reader.readLine(line)) {
      if (!line.terminated && lineStart.test(line.text)) log.lose(CUT_OFF);
      else if (marker.test(line.text) || isEndOfJson(line.text)) log.lose(damageIn(line.number));
    }
    yield* log.take();
  }
  reader.finish?.();
  yield* log.finish();
}
