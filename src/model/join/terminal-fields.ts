import { spell } from '../../text/json.js';
import type { ReportedCommand } from '../agents/profile.js';
import { compareMasked } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { TerminalEntry } from '../session.js';

// An agent may take the start of a line apart, and give it to the editor as a terminal's `cwd` and `env`.

/** A word that a shell does not expand. */
const WORD = /('[^']*'|"[^"$`\\]*"|[^\s'"$`\\;&|<>()*?~]+)/.source;
const CD = new RegExp(`^\\s*cd ${WORD} *&&\\s*`);
const ASSIGNMENT = new RegExp(`^(\\w+)=${WORD} +`);
/** A terminal's variable would also reach a second command, and the line's own words. */
const SEES_VARIABLE = /[;|$`\n]|(?<!>)&/;

/** What is left of a reported command without the `cd` and the variables that this terminal was given in their place. */
export function leftForTerminal(
  command: ReportedCommand,
  terminal: TerminalEntry,
  cwd: string | null,
): ReportedCommand {
  let { line, folder } = command;
  if (typeof line !== 'string') return command;
  const cd = CD.exec(line);
  const entered = cd && resolvePath(resolvePath(cwd, folder ?? '.'), unquoted(cd[1]));
  if (cd && entered === resolvePath(cwd, terminal.cwd ?? '.')) [line, folder] = [line.slice(cd[0].length), entered];
  const isGiven = ([, variable, word]: RegExpExecArray): boolean => {
    const given = terminal.env.findLast(({ name }) => name === variable);
    return given !== undefined && compareMasked(spell(given.value), unquoted(word)) === 'equal';
  };
  const mayBeMoved = !SEES_VARIABLE.test(line);
  for (let next = ASSIGNMENT.exec(line); mayBeMoved && next && isGiven(next); next = ASSIGNMENT.exec(line))
    line = line.slice(next[0].length);
  return line === command.line ? command : { ...command, line, folder };
}

function unquoted(word = ''): string {
  return word.replace(/^['"]|['"]$/g, '');
}
