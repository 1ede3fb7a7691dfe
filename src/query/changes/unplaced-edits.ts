// Finds reports that look like an edit and do not say so for certain, so that no file's verdict covers them.

import { editInputOf, replacementsIn, wholeContentOf } from '../../model/agents/edit-input.js';
import { looseReplacementsIn } from '../../model/agents/loose-replacements.js';
import { textOfCommand } from '../../model/agents/profile.js';
import { isBelow, resolvePath } from '../../model/paths.js';
import type { CallEvidence } from '../../model/run.js';
import { append, getOrAdd } from '../../text/lists.js';
import { compareEdits } from './compare-edits.js';
import { type Edit, editsOfFiles, fileNameOf } from './edits.js';
import { SIGN_OF_TAKING_AWAY } from './programs.js';
import type { TurnWork } from './turn-work.js';

const FILE_IN_TITLE = /[\w./-]*\w\.[a-z]\w*/gi;

/** The edits with no certain path that the disk does not bear out, each with the path that it may mean. */
export function unplacedEdits(work: TurnWork): { evidence: CallEvidence; path: string; hasChanged: boolean }[] {
  const { calls, disk, session, writers } = work;
  if (!disk) return [];
  const byName = new Map<string, string[]>();
  for (const path of disk.files.keys()) append(byName, fileNameOf(path), path);
  const isWatched = (path: string): boolean => disk.watched.some((folder) => isBelow(path, folder));
  // A title may give only the end of a path, and a path from outside may lead in by a link.
  const changedAs = (given: string): string[] => {
    const path = resolvePath(session.cwd, given);
    const real = disk.named.get(path)?.path ?? path;
    if (disk.files.has(real)) return [real];
    return (byName.get(fileNameOf(path)) ?? []).filter((one) => !isWatched(path) || one.endsWith(`/${given}`));
  };
  const reports = calls.map((evidence) => {
    const paths = pathsOf(evidence).map((path) => resolvePath(session.cwd, path));
    const changed = [...new Set(pathsOf(evidence).flatMap(changedAs))];
    const content = changed.length === 1 ? wholeContentOf(editInputOf(evidence.report?.rawInput)) : undefined;
    const files = changed.map((path) => ({ path, content, isRemoved: false }));
    return { evidence, paths, edits: editsOfFiles(evidence, files) };
  });
  const byPath = new Map<string, Edit[]>();
  const all = [...work.edits, ...reports.flatMap(({ edits }) => edits)].sort((one, other) => one.frame - other.frame);
  for (const edit of all) if (edit.ran !== 'ruled-out' && !edit.isDenied) append(byPath, edit.path, edit);
  const own = new Set<number | null>(reports.flatMap(({ evidence, edits }) => edits.map(() => evidence.call.number)));
  const hasOtherWork = writers.some(({ call }) => !own.has(call));
  const lacking = new Map<string, boolean>();
  const lacksEdits = (path: string): boolean => {
    const agreement = compareEdits(byPath.get(path) ?? [], { records: disk.files.get(path)?.records ?? [] });
    return agreement === 'absent' || agreement === 'partial' || (agreement === 'differs' && !hasOtherWork);
  };
  return reports.slice(calls.findLastIndex(mayTakeAway) + 1).flatMap(({ evidence, paths, edits }) => {
    const hasChanged = edits.length > 0;
    const path = hasChanged
      ? edits.find((edit) => getOrAdd(lacking, edit.path, () => lacksEdits(edit.path)))?.path
      : paths.find(isWatched);
    return path === undefined ? [] : { evidence, path, hasChanged };
  });
}

function pathsOf({ unsent, report, call }: CallEvidence): string[] {
  if (!unsent || !report || call.status !== 'success' || unsent.requests.length > 0) return [];
  const { role, kind, files, paths, isMcp, stated } = unsent.claims;
  if (isMcp !== undefined || stated || files.length > 0) return [];
  if (role === 'write' && kind === 'edit') return paths.length > 0 ? paths : (report.title?.match(FILE_IN_TITLE) ?? []);
  const input = editInputOf(report.rawInput);
  const hasText = (path: string): boolean =>
    wholeContentOf(input) !== undefined ||
    replacementsIn(input).length > 0 ||
    looseReplacementsIn(report.rawInput, path, true).length > 0;
  return role === undefined && paths.some(hasText) ? paths : [];
}

/** A file that was made for the moment is gone by the end of the turn. */
function mayTakeAway({ unsent }: CallEvidence): boolean {
  const { kind, command } = unsent?.claims ?? {};
  return (
    kind === 'delete' || kind === 'move' || (command !== undefined && SIGN_OF_TAKING_AWAY.test(textOfCommand(command)))
  );
}
