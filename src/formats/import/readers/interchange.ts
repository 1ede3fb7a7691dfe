import { NOT_TEXT } from '../../../text/decode.js';
import { TapsError } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import { ExportCheck } from '../../integrity.js';
import { INTERCHANGE_FORMAT, lineSchema } from '../../interchange.js';
import type { ReadingJob } from '../stage.js';
import { noJson, parseBySchema } from './fields.js';

const NOT_OURS = 'is not an agent-taps export: it does not start with a line of "type":"recording"';

export async function read({ input, stage }: ReadingJob): Promise<void> {
  let started = false;
  /** Format 1 has nothing to check, so this stays undefined for it. */
  let check: ExportCheck | undefined;
  for await (const { number, text, garbled, terminated } of input.lines()) {
    // A pasted export may stand in a code fence, below some words.
    if (/^\s*(?:```\w*\s*)?$/.test(text) || (!started && !/[{}]/.test(text))) continue;
    if (garbled) throw input.refusal(NOT_TEXT, number);
    let value: unknown;
    try {
      value = JSON.parse(text.trim());
    } catch (error) {
      if (!started) break;
      if (terminated || !text.trimStart().startsWith('{')) throw input.refusal(noJson(error), number);
      return stage.markCutOff();
    }
    if (!started && asObject(value).type !== 'recording') break;

    const line = parseBySchema(lineSchema, value, input, number);
    if (line.type === 'recording' && line.format > INTERCHANGE_FORMAT) {
      const formats = `it has format ${line.format}, and this one reads up to ${INTERCHANGE_FORMAT}`;
      throw new TapsError(
        'NEWER_FORMAT',
        `${input.name} was written by a newer agent-taps: ${formats}. Upgrade agent-taps to read it.`,
      );
    }
    if (line.type === 'recording') {
      if (check?.loss) stage.markDamaged(check.loss);
      check = line.format > 1 ? new ExportCheck() : undefined;
    }
    if (check?.admit(line, number) ?? true) stage.add(line, number);
    started = true;
  }
  if (!started) throw new TapsError('NOT_A_RECORDING', `${input.name} ${NOT_OURS}`);
  if (check?.loss) stage.markDamaged(check.loss);
}
