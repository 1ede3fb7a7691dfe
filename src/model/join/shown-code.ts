// A report may show its command only as code in its title, or in an input whose form we do not know.

import { asString } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import type { Report } from '../acp/reports.js';
import type { ReportedCommand } from '../agents/profile.js';
import { asValues } from '../arguments/values.js';
import type { TerminalEntry } from '../session.js';
import { commandsWithin, coreOf, runExactly } from './command-lines.js';

const CODE_KEY = /((?<!sub)command|cmd|(?<!tran)script)(_?line)?$/i;
/** One word of code may be any name, unless the title says no more than that it is run. */
const CODE_IN_TITLE = /(?<=^(run|ran|exec)\w*:? `)[^`]+(?=`$)/i;

/** The command that a report's code stands for, unless that code is only something which its terminals were given. */
export function commandInCode(report: Report, terminals: TerminalEntry[]): ReportedCommand | undefined {
  const ran = terminals.map(({ command }) => command);
  const pieces = codeOf(report).filter((code) => !/…|\.\.\./.test(code));
  const isCommand = (code: string): boolean =>
    ran.some((line) => commandsWithin(coreOf(line)).includes(coreOf(code))) ||
    !terminals.some((one) => hasAsArgument(one, code));
  const commands = pieces.filter(isCommand);
  // The words between several pieces may stand for either operator.
  const isListed = commands.length > 1 && [' && ', '; '].some((operator) => runExactly(ran, commands.join(operator)));
  return commands.length === 0 || isListed ? undefined : { line: commands.join('\n'), source: 'title' };
}

export function codeOf({ entry }: Report): string[] {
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
