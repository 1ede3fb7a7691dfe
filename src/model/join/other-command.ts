import { commandInTitle } from '../agents/labels.js';
import { type ReportedCommand, textOfCommand } from '../agents/profile.js';
import type { Disagreement } from '../arguments/values.js';
import { hasMask } from '../masks.js';
import { resolvePath } from '../paths.js';
import type { TerminalEntry } from '../session.js';
import { commandsWithin, coreOf, folderEnteredBefore, operatorAfter, runExactly, runsOnly } from './command-lines.js';
import { quotesOtherwise } from './quoting.js';
import { commandInCode, mayRunShownCode } from './shown-code.js';
import { editorRequestsOf, type ReportedCall } from './sides.js';
import { leftForTerminal } from './terminal-folder.js';

/** Where the editor got another command than the report says. An honest agent may rewrite one. */
export function otherCommandOf(reported: ReportedCall, mayHaveStopped: boolean): Disagreement | undefined {
  const { report } = reported;
  const terminals = editorRequestsOf(reported).filter((one) => one.kind === 'terminal');
  const ran = terminals.map((one) => one.command);
  const command = commandFor(reported, terminals);
  const line = command?.source === 'guess' ? '' : textOfCommand(command);
  const isPart = (one: string): boolean => commandsWithin(line).includes(coreOf(one));
  const isSplit = terminals.some((one) => command && line && quotesOtherwise(one, command, report.session.cwd));
  if (
    isSplit ||
    repeatsSuccess(reported, line) ||
    goesOnAfterFailure(terminals, line) ||
    forgetsFolder(terminals, report.session.cwd) ||
    (line !== '' && !runExactly(ran, line) && !(mayHaveStopped && ran.every(isPart)))
  )
    return { path: 'command', reported: line, wire: ran.join('\n') };
  const elsewhere = terminals.find((one) => runsElsewhere(command, one, report.session.cwd));
  return elsewhere && { path: 'folder', reported: command?.folder, wire: elsewhere.cwd };
}

/** The command that a call's terminals must run between them. */
function commandFor(reported: ReportedCall, terminals: TerminalEntry[]): ReportedCommand | undefined {
  const { claims, report } = reported;
  const ran = terminals.map((one) => one.command);
  // A title may be words about a command, unless a terminal ran just those words.
  const mayBeWords = mayRunShownCode(reported) && !ran.some((line) => runsOnly(line, textOfCommand(claims.command)));
  const whole = mayBeWords ? (commandInTitle(report.entry.title) ?? commandInCode(report, terminals)) : claims.command;
  if (!whole || runExactly(ran, textOfCommand(whole))) return whole;
  const [left = whole, ...others] = terminals.map((one) => leftForTerminal(whole, one, report.session.cwd));
  return others.every(({ line }) => line === left.line) ? left : whole;
}

/** A command that failed may be tried again. One that had succeeded is a second call, which the report does not show. */
function repeatsSuccess({ requests, start, end }: ReportedCall, line: string): boolean {
  const attempts = requests.filter(
    (one): one is TerminalEntry =>
      one.kind === 'terminal' && !one.error && start < one.frame && one.frame < end && runsOnly(one.command, line),
  );
  return attempts.slice(0, -1).some(({ exitCode }) => exitCode === 0);
}

/** Whether the command after an `&&` got a terminal although the one before it had failed. */
function goesOnAfterFailure(terminals: TerminalEntry[], line: string): boolean {
  const [first = ''] = line.split(/\n|&&|;/, 1);
  return terminals.some(({ command, exitCode, signal }, index) => {
    const next = terminals[index + 1];
    const isLeftFailed = Boolean(exitCode || signal) && next !== undefined && coreOf(next.command) !== coreOf(command);
    // An agent may start the whole list again.
    return isLeftFailed && operatorAfter(command, line) === '&&' && !runsOnly(next.command, first);
  });
}

/** A `cd` ends with its terminal, so the next command of a split list must be given that folder again. */
function forgetsFolder(terminals: TerminalEntry[], cwd: string | null): boolean {
  const startOf = (one: TerminalEntry): string => resolvePath(cwd, one.cwd ?? '.');
  return terminals.some((one, index) => {
    const [next, folder] = [terminals[index + 1], /^cd ([^;&|]+)$/.exec(coreOf(one.command))?.[1]];
    if (!next || folder === undefined || one.exitCode || one.error) return false;
    const entered = folderEnteredBefore(next.command, coreOf(next.command)) ?? '.';
    // Only a shell knows what a variable or `~` stands for.
    if (/^~|[$%]/.test(folder)) return entered === '.' && startOf(next) === startOf(one);
    return resolvePath(startOf(next), entered) !== resolvePath(startOf(one), folder);
  });
}

/** Whether a terminal is in another folder than its report names, also after any `cd` that the agent put before the line. */
export function runsElsewhere(
  command: ReportedCommand | undefined,
  terminal: TerminalEntry,
  cwd: string | null,
): boolean {
  // Only a shell knows what a variable or `~` stands for.
  if (!command?.folder || /^~|[$%]/.test(command.folder) || hasMask(command.folder)) return false;
  const named = resolvePath(cwd, command.folder);
  const start = resolvePath(cwd, terminal.cwd ?? '.');
  const entered = folderEnteredBefore(terminal.command, textOfCommand(command));
  if (entered === undefined) return start !== named;
  return entered !== command.folder.replaceAll('\\', '') && resolvePath(start, entered) !== named;
}
