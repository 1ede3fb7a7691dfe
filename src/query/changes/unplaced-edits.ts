// Finds reports that look like an edit and do not say so for certain, so that no file's verdict covers them.
import { editInputOf, wholeContentOf } from '../../model/agents/edit-input.js';
import { textOfCommand } from '../../model/agents/profile.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { replacementsIn } from './edits.js';
import type { TurnWork } from './turn-work.js';

const FILE_IN_TITLE = /[\w./-]*\w\.[a-z]\w*/gi;
const TAKES_AWAY = /\b(rm|mv|checkout|restore|stash)\b/;

/** Those whose turn changed no file of such a name, each with the first path that it may mean. */
export function unplacedEdits({ calls, disk, session }: TurnWork): { evidence: CallEvidence; path: string }[] {
  if (!disk) return [];
  const changed = new Set([...disk.files.keys()].map(nameOf));
  const lastUndoer = calls.findLastIndex(mayTakeAway);
  return calls.slice(lastUndoer + 1).flatMap((evidence) => {
    const paths = pathsOf(evidence).map((path) => resolvePath(session.cwd, path));
    const path = paths.find((one) => disk.watched.some((folder) => isBelow(one, folder)));
    return path === undefined || paths.some((one) => changed.has(nameOf(one))) ? [] : { evidence, path };
  });
}

function pathsOf({ unsent, report, call }: CallEvidence): string[] {
  if (!unsent || !report || call.status !== 'success' || unsent.requests.length > 0) return [];
  const { role, kind, files, paths, isMcp, stated } = unsent.claims;
  if (isMcp !== undefined || stated || files.length > 0) return [];
  if (role === 'write' && kind === 'edit') return paths.length > 0 ? paths : (report.title?.match(FILE_IN_TITLE) ?? []);
  const input = editInputOf(report.rawInput);
  const hasText = wholeContentOf(input) !== undefined || replacementsIn(input).length > 0;
  return role === undefined && hasText ? paths : [];
}

/** A file that was made for the moment is gone by the end of the turn. */
function mayTakeAway({ unsent }: CallEvidence): boolean {
  const { kind, command } = unsent?.claims ?? {};
  return kind === 'delete' || kind === 'move' || (command !== undefined && TAKES_AWAY.test(textOfCommand(command)));
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
