// An agent may take the `cd` off the start of a line, and give its folder to the editor as a terminal's `cwd`.

import type { ReportedCommand } from '../agents/profile.js';
import { resolvePath } from '../paths.js';
import type { TerminalEntry } from '../session.js';

/** Matches a `cd` to a folder that a shell does not expand. */
const FIRST_CD = /^\s*cd (?:'([^']*)'|"([^"$`\\]*)"|([^\s'"$`\\;&|<>()*?~]+)) *&&\s*/;

/** A reported command without its first `cd`, if the terminal starts in the folder that this leads to. */
export function leftForTerminal(
  command: ReportedCommand,
  terminal: TerminalEntry,
  cwd: string | null,
): ReportedCommand {
  const cd = typeof command.line === 'string' && FIRST_CD.exec(command.line);
  if (!cd) return command;
  const folder = resolvePath(resolvePath(cwd, command.folder ?? '.'), cd.slice(1).join(''));
  const startsThere = folder === resolvePath(cwd, terminal.cwd ?? '.');
  return startsThere ? { ...command, line: command.line.slice(cd[0].length), folder } : command;
}
