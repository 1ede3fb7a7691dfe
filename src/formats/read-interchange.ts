import { messageOf, TapsError } from '../model/errors.js';
import { asObject } from '../model/json.js';
import { excerpt, excerptJson } from '../model/text.js';
import { INTERCHANGE_FORMAT, type InterchangeLine, lineSchema } from './interchange.js';
import { readTextLines } from './text-lines.js';

/** A line of the file, or the news that the file ends in the middle of one. */
export type ImportEvent = { number: number } & (InterchangeLine | { type: 'cut-off' });

const NOT_OURS = 'is not an agent-taps export: it does not start with {"type":"recording","format":1}';

export function badLine(source: string, number: number, problem: string): TapsError {
  return new TapsError('UNREADABLE', `${source}, line ${number}: ${problem}. Nothing was imported.`);
}

export async function* readInterchange(
  input: AsyncIterable<Buffer | string>,
  source: string,
): AsyncGenerator<ImportEvent> {
  let started = false;
  for await (const { number, text, terminated } of readTextLines(input, source)) {
    if (text.trim() === '') continue;
    let value: unknown;
    try {
      value = JSON.parse(text.trim());
    } catch (error) {
      if (!started) break;
      if (terminated || !text.trimStart().startsWith('{'))
        throw badLine(source, number, `it is no JSON (${excerpt(messageOf(error))})`);
      yield { type: 'cut-off', number };
      return;
    }
    if (!started && asObject(value).type !== 'recording') break;

    const line = validate(value, source, number);
    if (line.type === 'recording' && line.format > INTERCHANGE_FORMAT) {
      const formats = `it has format ${line.format}, and this one reads up to ${INTERCHANGE_FORMAT}`;
      throw new TapsError(
        'NEWER_FORMAT',
        `${source} was written by a newer agent-taps: ${formats}. Upgrade agent-taps to read it.`,
      );
    }
    if (started) yield { ...line, number };
    started = true;
  }
  if (!started) throw new TapsError('NOT_A_RECORDING', `${source} ${NOT_OURS}`);
}

function validate(value: unknown, source: string, number: number): InterchangeLine {
  const { data, error } = lineSchema.safeParse(value);
  if (data) return data;
  const [field] = error.issues[0]?.path ?? [];
  if (typeof field !== 'string') throw badLine(source, number, 'it is no JSON object');
  const received = asObject(value)[field];
  const problem =
    received === undefined ? 'is missing' : `cannot be ${excerptJson(received, 60)} (${error.issues[0]?.message})`;
  throw badLine(source, number, `"${field}" ${problem}`);
}
