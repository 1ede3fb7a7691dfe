// Holds the text that a report gives for a read against what the editor answered.

import { lastWhile } from '../../../text/lists.js';
import { hasMask } from '../../masks.js';
import { resolvePath } from '../../paths.js';
import type { Entry, FileEntry } from '../../session.js';
import type { ReportedCall } from '../sides.js';
import { withoutMeasures } from './remarks.js';
import { CUT_MARK, isAccountOf } from './reshapings.js';
import { resultTextOf } from './result-text.js';
import { spacedTokensOf, withOpenEnd, wordsWithoutNumbers } from './tokens.js';

const LINE_NUMBER = /^\s*L?\d+(?:\t|\s*[:|│→]|\s|$)/;
const NOTE_ON_READ = /\b(?:read|files?|lines?)\b/i;
const MAX_NOTE_LENGTH = 300;
/** Matches what an agent adds for its model, such as a reminder. */
const SYSTEM_NOTE = /<(system[\w-]{0,20})>.*?(?:<\/\1>|$)/gs;
const TAG_OR_FENCE = /^\s*(?:```.*|<\/?\w+>)\s*$/;
/** An agent may take the text out of a file that is none, such as a PDF. */
const BINARY = /[\0\ufffd]/;

/** What the editor answered to a read, if it gave a text for each of the call's files. */
export function readTextOf({ claims, report, requests, start, end }: ReportedCall): string | undefined {
  if (claims.role !== 'read' || requests.length === 0) return undefined;
  const pathOf = ({ path }: FileEntry): string => resolvePath(report.session.cwd, path);
  const isItsRead = (one: Entry): one is FileEntry =>
    one.kind === 'file' && one.action === 'read' && one.frame < end && claims.paths.includes(pathOf(one));
  // Calls that read one file at once cannot be told apart, so each may have had any of the answers.
  const during = lastWhile(report.session.entries, ({ frame }) => frame < end).filter(({ frame }) => frame > start);
  const reads = [...new Set([...requests, ...during])].filter(isItsRead);
  const isKnown =
    reads.every(({ status }) => status === 'success') && new Set(reads.map(pathOf)).size === claims.paths.length;
  const text = [...new Set(reads.map(({ content }) => content))].join('\n');
  return isKnown && text.trim() !== '' && !BINARY.test(text) ? text : undefined;
}

/** What a report gives as a file's text, if that is neither the editor's, nor a part or a reshaping of it. */
export function otherReadText(reported: ReportedCall): string | undefined {
  const { claims, requests, cancelled } = reported;
  const text = claims.status === 'completed' && !cancelled ? readTextOf(reported) : undefined;
  const given = text && resultTextOf(reported, requests.at(-1)?.frame ?? 0);
  if (!text || !given || text.includes(given) || hasMask(given) || hasMask(text)) return undefined;

  const ofFile = text.split(/\r\n?|\n/);
  const [known, shapes] = [new Set(ofFile.map(spacedTokensOf)), new Set(ofFile.map(wordsWithoutNumbers))];
  const whole = [...known].join('\n');
  const names = claims.paths.map((path) => path.slice(path.lastIndexOf('/') + 1));
  const isOfFile = (line: string): boolean => {
    const cut = line.search(CUT_MARK);
    if (known.has(spacedTokensOf(line)) || spacedTokensOf(line) === ' ') return true;
    return cut > 0 && whole.includes(withOpenEnd(spacedTokensOf(line.slice(0, cut))));
  };
  // A line of the file with other numbers is no note, whatever its words.
  const isNote = (line: string): boolean =>
    line.length <= MAX_NOTE_LENGTH &&
    !shapes.has(wordsWithoutNumbers(line)) &&
    (NOTE_ON_READ.test(line) || line.search(CUT_MARK) !== -1 || names.some((name) => line.includes(name)));
  const lines = given
    .replace(SYSTEM_NOTE, '')
    .split('\n')
    .filter((line) => !TAG_OR_FENCE.test(line));
  const unnumbered = lines.flatMap((line) => {
    if (isOfFile(line)) return line;
    const bare = line.replace(LINE_NUMBER, '');
    // Words after a number and a mere space may be a count, as in `20 lines`.
    const isNumbered = bare !== line && !/^\s*\d+ \w/.test(line);
    return isOfFile(bare) || isNumbered ? bare : isNote(line) ? [] : line;
  });
  if (unnumbered.every(isOfFile)) return undefined;
  const result = { content: [{ type: 'text', text }] };
  const isAccount = [given, unnumbered.join('\n')].some((one) => isAccountOf(one, result, withoutMeasures));
  return isAccount ? undefined : given;
}
