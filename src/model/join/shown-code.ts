// A report may show its command only as code in its title, or in an input whose form we do not know.

import { asString } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import type { ReportedCommand } from '../agents/profile.js';
import { asValues } from '../arguments/values.js';
import type { TerminalEntry } from '../session.js';
import { runExactly, runsOnly } from './command-lines.js';
import type { ReportedCall } from './sides.js';

const CODE_KEY = /(command|cmd|(?<!tran)script)(_?line)?$/i;
/** One word of code may be any name, unless the title says no more than that it is run. */
const CODE_IN_TITLE = /(?<=^(run|ran|exec)\w*:? `)[^`]+(?=`$)/i;

/** The command that a report's code stands for, unless that code is only something which its terminals were given. */
export function commandInCode(reported: ReportedCall, terminals: TerminalEntry[]): ReportedCommand | undefined {
  const ran = terminals.map(({ command }) => command);
  // A terminal that the report does not show may be that of another call.
  const isShared = (code: string): boolean =>
    ran.some((line) => runsOnly(line, code)) &&
    reported.requests.every((one) => one.kind === 'file' || runsOnly(one.command, code));
  const pieces = codeOf(reported).filter((code) => !/…|\.\.\./.test(code));
  const isRun = (code: string): boolean => isShared(code) || terminals.some((one) => hasAsArgument(one, code));
  const line = pieces.join('\n');
  const isListed = [' && ', '; '].some((operator) => runExactly(ran, pieces.join(operator)));
  return pieces.every(isRun) || isListed ? undefined : { line, source: 'title' };
}

function codeOf({ report: { entry } }: ReportedCall): string[] {
  const values = asValues(entry.rawInput);
  const given = values
    ? Object.keys(values)
        .filter((key) => CODE_KEY.test(key))
        .map((key) => values[key])
    : [entry.rawInput];
  const inInput = given.flatMap((value) => asString(value)?.trim() || []);
  if (inInput.length > 0) return inInput;
  const title = entry.title ?? '';
  const spans = title
    .split('`')
    .slice(0, -1)
    .filter((_, index) => index % 2 === 1);
  return CODE_IN_TITLE.test(title) ? spans : spans.filter((span) => /\S\s+\S/.test(span));
}

/** A line may search for a text, or run a script by its name. */
function hasAsArgument({ command, argv }: TerminalEntry, code: string): boolean {
  if (!/\s/.test(code)) return mentions(command, code);
  const texts = argv ?? [command];
  return texts.some((text) => text === code || text.includes(`"${code}"`) || text.includes(`'${code}'`));
}
