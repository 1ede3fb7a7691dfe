import { TapsError } from '../../text/errors.js';
import type { InterchangeLine, LineOf } from '../interchange.js';

/** What a log may reveal about a connection only after its first frames. */
export type LateDetails = Partial<Pick<LineOf<'connection'>, 'name' | 'nameGuessed' | 'command' | 'cwd' | 'at'>>;

/** What every reader yields: the lines of an interchange file, and the news that the input was cut off or damaged. */
export type ImportRecord = { lineNumber?: number } & (
  | InterchangeLine
  | { type: 'details'; connection: string; details: LateDetails }
  | { type: 'cut-off' }
  | { type: 'damaged'; loss: string }
);

export interface ReaderOptions {
  /** The time zone of a log that names none, as luxon knows it. */
  zone: string | undefined;
  /** The format's first sign. In a JSON document, it matches where the document starts. */
  start: RegExp;
}

export const CUT_OFF = 'the file that it came from was cut off';

/** `place` is a line's number, or other words for where the problem is. */
export function badInput(source: string, place: number | string | undefined, problem: string): TapsError {
  const where = place === undefined ? '' : `, ${typeof place === 'number' ? `line ${place}` : place}`;
  return new TapsError('UNREADABLE', `${source}${where}: ${problem}. Nothing was imported.`);
}
