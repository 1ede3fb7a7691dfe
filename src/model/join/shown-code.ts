// A report may show its command only as code in its title, or in an input whose form we do not know.

import { asString } from '../../text/json.js';
import { mentions } from '../../text/words.js';
import type { Report } from '../acp/reports.js';
import type { ReportedCommand } from '../agents/profile.js';
import { asValues } from '../arguments/values.js';
import { TAKE_DATA } from '../program-names.js';
import type { TerminalEntry } from '../session.js';
import { commandsWithin, coreOf, runExactly, withoutQuotes } from './command-lines.js';
import type { ReportedCall } from './sides.js';

const CODE_KEY = /((?<!sub)command|cmd|(?<!tran)script)(_?line)?$/i;
/** One word of code may be any name, unless the title says no more than that it is run. */
const CODE_IN_TITLE = /(?<=^(run|ran|exec)\w*:? `)[^`]+(?=`$)/i;
const TITLE_OF_RUN = /^(?:run|ran|exec)\w*:?(?:$| `([^`]+)`)/i;

/** Whether a report's code is all that tells its command. ACP lets a command come with no kind, like any other tool. */
export function mayRunShownCode({ claims }: ReportedCall): boolean {
  return claims.command?.source === 'title' || (claims.role === undefined && !claims.isMcp && !claims.mayDelegate);
}

/** The command that a report's code stands for, unless that code is only something which its terminals were given. */
export function commandInCode(report: Report, terminals: TerminalEntry[]): ReportedCommand | undefined {
  const ran = terminals.map(({ command }) => command);
  const pieces = codeOf(report).filter((code) => !/…|\.\.\./.test(code));
  const isCommand = (code: string): boolean =>
    ran.some((line) => commandsWithin(coreOf(line)).includes(coreOf(code))) ||
    !terminals.some((one) => hasAsArgument(one, code) && (!isSaidToRun(report, code) || mayOnlyRun(one, code)));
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

/** Other code may be a text that the call searches for, or the name of a file. */
function isSaidToRun({ entry: { rawInput, title } }: Report, code: string): boolean {
  const [start, first = code] = TITLE_OF_RUN.exec(title ?? '') ?? [];
  const isInInput = Object.values(asValues(rawInput) ?? {}).some((value) => asString(value)?.trim() === code);
  return isInInput || (start !== undefined && first === code);
}

/** Whether a line is one command or pipeline that can run its argument, as `npm run test` can and `echo test` cannot. */
function mayOnlyRun({ command }: TerminalEntry, code: string): boolean {
  const line = coreOf(/\s/.test(code) ? withoutQuotes(command).replace(withoutQuotes(code), 'code') : command);
  const programs = line.split('|').map((part) => part.trim().split(' ', 1).join(''));
  return (
    !/;|&&|\|\|| #|^command -v /i.test(line) &&
    programs.some((one) => one === code || !TAKE_DATA.split(' ').includes(one))
  );
}

/** A line may search for a text, or run a script by its name. */
function hasAsArgument({ command, argv }: TerminalEntry, code: string): boolean {
  if (!/\s/.test(code)) return mentions(command, code);
  const texts = argv ?? [command];
  return texts.some((text) => text === code || text.includes(`"${code}"`) || text.includes(`'${code}'`));
}
