import { quote } from 'shlex';
import type { ReportedCommand } from '../../model/agents/profile.js';
import { isBelow, relativePath, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { type Edit, editsOfCall } from '../../query/changes/edits.js';
import { escapeRegExp } from '../../text/text.js';
import { WORKSPACE_REFERENCE } from '../scripted/actions.js';
import type { Action } from '../scripted/script.js';

/** Signs of a path that leaves the workspace. A bare `~` is the agent's throw-away home, and programs and devices do no harm. */
const WAYS_OUT = [
  /(?<![\w.:/~}$*)-])\/(?!(?:dev|bin|usr\/bin)\/)[\w.]/,
  /(?:^|\s)(?:\/\*?(?=\s|$)|~\w+\/)/,
  /(?<![\w.])\.\.(?![\w.])/,
  /\b[A-Z]:[\\/]/,
];

/**
 * The steps that repeat a call of one of the agent's own tools, in a scenario's workspace. There are none for a call
 * that did not run, that no step can express, or that names a file outside the session's folder.
 */
export function builtInStepsOf(evidence: CallEvidence): Action[] {
  const { unsent, session } = evidence;
  if (unsent?.ran !== 'certain' || !session?.cwd) return [];
  const { role, command, files } = unsent.claims;
  const folder = resolvePath(session.cwd, '.');
  if (command?.source === 'typed') return stepsOfCommand(command, session.cwd, folder);
  const within = (path: string): string[] => {
    const whole = resolvePath(folder, path);
    return isBelow(whole, folder) ? [relativePath(folder, whole)] : [];
  };
  if (role === 'write')
    return editsOfCall(evidence).flatMap((edit) => within(edit.path).flatMap((path) => stepsOfEdit(edit, path)));
  // Codex shows a command that only reads as a read of its file.
  const isRead = role === 'read' || evidence.call.kind === 'read';
  return isRead ? files.flatMap(({ path }) => within(path)).map((read) => ({ read })) : [];
}

/** Whether its step would be a line that the agent wrote. */
export function isTypedCommand({ unsent }: CallEvidence): boolean {
  return unsent?.claims.command?.source === 'typed';
}

function stepsOfCommand({ line, folder: ranIn = '.' }: ReportedCommand, cwd: string, folder: string): Action[] {
  const start = relativePath(folder, resolvePath(folder, ranIn));
  const typed = typeof line === 'string' ? line : line.map(quote).join(' ');
  const named = new RegExp(`(?<![\\w./-])${escapeRegExp(cwd.replace(/(?<=.)\/$/, ''))}(?![\\w.-])`, 'g');
  const shell = (start === '.' ? typed : `cd ${quote(start)} && ${typed}`).replace(named, () => WORKSPACE_REFERENCE);
  return WAYS_OUT.some((way) => way.test(shell)) ? [] : [{ shell }];
}

function stepsOfEdit({ isRemoval, content, replacements }: Edit, path: string): Action[] {
  if (isRemoval) return [{ shell: `rm -- ${quote(path)}` }];
  if (content !== undefined) return [{ write: path, content }];
  return replacements.map(({ before, after }) =>
    before === '' ? { write: path, content: after } : { edit: path, old: before, new: after },
  );
}
