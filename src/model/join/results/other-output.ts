// Holds the output that a report gives for a command against what the editor's terminal gave.

import { asString } from '../../../text/json.js';
import { textOfCommand } from '../../agents/profile.js';
import { hasMask } from '../../masks.js';
import type { TerminalEntry } from '../../session.js';
import { editorRequestsOf, type ReportedCall } from '../sides.js';
import { withoutMeasures } from './remarks.js';
import { isAccountOf } from './reshapings.js';
import { spacedTokensOf, tokensIn, withoutColours } from './tokens.js';

const EXIT_CODE = /\b(?:exit(?:ed)?|return)(?: with)?(?:[ _]?(?:code|status))?\W{1,4}\d+/gi;
const LINE_COUNT = /\d+ lines?\b/gi;
const NOTE_ON_CUT = /truncated|omitted|\bmore (?:lines|char)/i;
/** A longer line with an exit code may hold the output too. */
const MAX_NOTE_LENGTH = 60;

/** What the editor's terminals printed for a call, if the agent fetched all of it. */
export function terminalOutputOf(reported: ReportedCall): string | undefined {
  const terminals = editorRequestsOf(reported).filter(
    (one): one is TerminalEntry => one.kind === 'terminal' && !one.error,
  );
  const isKnown = (one: TerminalEntry): boolean => reported.requests.includes(one) && !one.truncated;
  if (terminals.length === 0 || !terminals.every(isKnown)) return undefined;
  return withoutColours(terminals.map((one) => one.output).join('\n'));
}

/** What a report gives as its command's output, if that is neither the terminal's, nor a part or a reshaping of it. */
export function otherOutput(reported: ReportedCall): string | undefined {
  const { claims, report } = reported;
  const given = claims.output?.text || asString(report.entry.rawOutput);
  if (!given || claims.role !== 'shell' || reported.cancelled || reported.runsInBackground || claims.wasKilled)
    return undefined;
  const output = terminalOutputOf(reported);
  if (output === undefined || given === output || hasMask(given) || hasMask(output)) return undefined;

  const command = textOfCommand(claims.command);
  const printed = new Set(output.split(/[\r\n]/).map(spacedTokensOf));
  const isPrinted = (line: string): boolean => printed.has(spacedTokensOf(line)) || tokensIn(line).length === 0;
  const isNote = (line: string): boolean =>
    NOTE_ON_CUT.test(line) ||
    (line.length <= MAX_NOTE_LENGTH && !line.startsWith('{') && line.search(EXIT_CODE) !== -1) ||
    (claims.command?.source === 'typed' && spacedTokensOf(line) === spacedTokensOf(command));
  const lines = withoutColours(given)
    .split('\n')
    .filter((line) => isPrinted(line) || !(isNote(line) || line.startsWith('```')));
  // A report may give stdout and stderr apart, so the lines may come in another order.
  if (lines.every(isPrinted)) return undefined;

  const text = lines.join('\n');
  const dropRemarks = (words: string): string =>
    withoutMeasures(
      [command, report.session.cwd ?? '', EXIT_CODE, LINE_COUNT].reduce<string>(
        (rest, remark) => rest.replace(remark, ' '),
        words,
      ),
    );
  if (isAccountOf(text, { content: [{ type: 'text', text: output }] }, dropRemarks)) return undefined;
  // Beside the terminal itself, or in the place of an empty output, a text may only describe the call.
  const isBeside = report.terminalIds.size > 0 && claims.output?.isWhole === false && claims.output.text === given;
  const mayDescribe = isBeside || output.trim() === '';
  const known = new Set(tokensIn(output));
  const addsNumber = tokensIn(dropRemarks(text)).some((token) => /\d/.test(token) && !known.has(token));
  return mayDescribe && !addsNumber ? undefined : given;
}
