import { NOT_TEXT } from '../../../text/decode.js';
import { messageOf, TapsError } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import { excerpt } from '../../../text/text.js';
import { ExportCheck } from '../../integrity.js';
import { INTERCHANGE_FORMAT, lineSchema } from '../../interchange.js';
import type { Input } from '../input.js';
import { badInput, type ImportRecord } from '../records.js';
import { validated } from './fields.js';

const NOT_OURS = 'is not an agent-taps export: it does not start with a line of "type":"recording"';

export async function* read(input: Input): AsyncGenerator<ImportRecord> {
  const source = input.name;
  let started = false;
  /** Undefined for format 1, which has nothing to check. */
  let check: ExportCheck | undefined;
  for await (const { number, text, garbled, terminated } of input.lines()) {
    // A pasted export may stand in a code fence, below some words.
    if (/^\s*(?:```\w*\s*)?$/.test(text) || (!started && !/[{}]/.test(text))) continue;
    if (garbled) throw badInput(source, number, NOT_TEXT);
    let value: unknown;
    try {
      value = JSON.parse(text.trim());
    } catch (error) {
      if (!started) break;
      if (terminated || !text.trimStart().startsWith('{'))
        throw badInput(source, number, `it is no JSON (${excerpt(messageOf(error))})`);
      yield { type: 'cut-off' };
      return;
    }
    if (!started && asObject(value).type !== 'recording') break;

    const line = validated(lineSchema, value, source, number);
    if (line.type === 'recording' && line.format > INTERCHANGE_FORMAT) {
      const formats = `it has format ${line.format}, and this one reads up to ${INTERCHANGE_FORMAT}`;
      throw new TapsError(
        'NEWER_FORMAT',
        `${source} was written by a newer agent-taps: ${formats}. Upgrade agent-taps to read it.`,
      );
    }
    if (line.type === 'recording') {
      yield* verdictOf(check);
      check = line.format > 1 ? new ExportCheck() : undefined;
    }
    if (check?.admit(line, number) ?? true) yield { lineNumber: number, ...line };
    started = true;
  }
  if (!started) throw new TapsError('NOT_A_RECORDING', `${source} ${NOT_OURS}`);
  yield* verdictOf(check);
}

function verdictOf(check: ExportCheck | undefined): ImportRecord[] {
  return check?.loss === undefined ? [] : [{ type: 'damaged', loss: check.loss }];
}
