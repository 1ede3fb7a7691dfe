// Describes the judged files of a turn as the changes that users get.
import { mergedRecords, patchOf } from '../../model/disk/patch.js';
import type { ChangeKind, FileRecord, WhyNoPatch } from '../../model/disk/records.js';
import type { TurnDisk } from '../../model/disk/turn-disk.js';
import { relativePath, resolvePath } from '../../model/paths.js';
import { getOrAdd } from '../../text/lists.js';
import { describeTurn } from '../idle-runs.js';
import type { Edit } from './edits.js';
import type { ChangeVerdict } from './judge-file.js';
import type { JudgedFile, TurnChanges } from './judge-turns.js';
import type { Command } from './turn-work.js';

/** One file that was added, modified or deleted during one turn, or that the agent says was. */
export interface Change {
  session: string;
  turn: number;
  /** The path is relative to the session's folder. */
  path: string;
  change: ChangeKind;
  verdict: ChangeVerdict;
  /** The numbers of the calls that report it. For `disk-only`, those of the calls that may have caused it. */
  calls: number[];
  /** What else a reader should know, such as who may have changed it. */
  note: string | null;
  /** A unified diff. Null if the disk does not show the change, or its text was not kept. */
  patch: string | null;
  /** The commands of its turn. */
  commands: Command[];
}

const WHY_NO_PATCH: Record<WhyNoPatch, string> = {
  ignored: 'it is ignored',
  binary: 'it is binary',
  large: 'it is over 1 MiB',
  'private-key': 'it holds a private key',
  unreadable: 'it cannot be read',
  quota: 'the quota for texts was used up',
};
const MAX_NAMED_WRITERS = 3;

/** What a file's records add up to. A file that was added and deleted again gives undefined. */
export function kindOfRecords(records: FileRecord[]): ChangeKind | undefined {
  const [wasAdded, isGone] = [records[0]?.change === 'added', records.at(-1)?.change === 'deleted'];
  return wasAdded ? (isGone ? undefined : 'added') : isGone ? 'deleted' : 'modified';
}

/** The changes of a turn as users get them. */
export function listChanges(work: TurnChanges): Change[] {
  const commands = work.commands.map(({ frame: _, ...command }) => command);
  return work.files.flatMap((file): Change[] => {
    const change = describeFile(work, file);
    return change ? [{ ...change, patch: patchOfFile(file, change.path), commands }] : [];
  });
}

/** How a file changed in a turn, or undefined if it is no change of that turn. */
export function kindOfFile({ disk }: TurnChanges, file: JudgedFile): ChangeKind | undefined {
  const records = recordsOf(file);
  return file.verdict && (records ? kindOfRecords(records) : kindOfEdits(file.edits, disk));
}

/** A change without its long parts. */
export function describeFile(work: TurnChanges, file: JudgedFile): Omit<Change, 'patch' | 'commands'> | undefined {
  const { session, turn } = work;
  const { verdict, edits } = file;
  const change = kindOfFile(work, file);
  if (!verdict || !change) return undefined;
  const calls = edits.flatMap(({ evidence }) => evidence?.call.number ?? []);
  if (verdict === 'disk-only') calls.push(...work.writers.flatMap(({ call }) => call ?? []));
  const noPatch = recordsOf(file)?.find((record) => record.noPatch)?.noPatch;
  const notes = [
    file.note,
    file.agreement === 'not-compared' && 'how it changed was not compared with the report',
    file.fault?.rule === 'ran-after-denial' && 'a call about it was denied',
    verdict === 'disk-only' && describeCandidates(work, file),
    noPatch && `no patch, since ${WHY_NO_PATCH[noPatch]}`,
  ];
  return {
    session: session.id,
    turn: turn.number,
    path: pathOfFile(work, file),
    change,
    verdict,
    calls: [...new Set(calls)].sort((one, other) => one - other),
    note: notes.filter(Boolean).join('; ') || null,
  };
}

export function pathOfFile({ disk, session }: TurnChanges, { path }: JudgedFile): string {
  return relativePath(disk?.home ?? session.cwd, path);
}

export function patchOfFile(file: JudgedFile, path: string): string | null {
  const patches = recordsOf(file)?.map((record) => patchOf(record, path));
  return patches?.every((one) => one !== undefined) ? patches.join('') : null;
}

/** The patches of some turns, as one text that `git apply` takes in either direction. */
export function patchesOfTurns(turns: TurnChanges[]): string[] {
  const byFile = new Map<string, { path: string; records: FileRecord[] }>();
  for (const work of turns)
    for (const file of work.files) {
      const records = (kindOfFile(work, file) && recordsOf(file)) || [];
      const known = getOrAdd(byFile, file.path, () => ({ path: pathOfFile(work, file), records: [] }));
      // Turns that ran at the same time share their changes.
      if (records.every(({ hunks }) => hunks))
        known.records.push(...records.filter((one) => !known.records.includes(one)));
    }
  return [...byFile.values()].flatMap(({ path, records }) =>
    mergedRecords(records).flatMap((one) => patchOf(one, path) ?? []),
  );
}

function recordsOf({ verdict, seen }: JudgedFile): FileRecord[] | undefined {
  return verdict === 'reported-only' ? undefined : seen?.records;
}

function kindOfEdits(edits: Edit[], disk: TurnDisk | undefined): ChangeKind {
  const [first, last] = [edits[0], edits.at(-1)];
  if (last?.isRemoval) return 'deleted';
  const named = disk?.named.get(first?.path ?? '');
  // Without the disk, a file that was written whole is taken to be new.
  return first?.content !== undefined && (named?.size ?? null) === null ? 'added' : 'modified';
}

function describeCandidates({ writers, disk }: TurnChanges, { seen, fault }: JudgedFile): string | undefined {
  if (fault?.rule === 'ran-after-denial' && fault.doubt === undefined) return undefined;
  const named = [
    ...writers.slice(0, MAX_NAMED_WRITERS).map(({ label }) => label),
    writers.length > MAX_NAMED_WRITERS && `${writers.length - MAX_NAMED_WRITERS} more calls`,
    ...(seen?.rivals.map(describeTurn) ?? []),
    disk?.headMoved && "a move of git's HEAD",
    writers.length === 0 && 'the agent',
    'a person',
  ];
  return `may be from ${named.filter(Boolean).join('; or ')}`;
}

/** Whether a file may have changed during the turn, or just outside it. Then it is no change of the turn. */
export function hasRaced({ verdict, seen }: JudgedFile): boolean {
  return seen !== undefined && (verdict === undefined || verdict === 'reported-only');
}

export function racedPaths({ files, disk, session }: TurnChanges): string[] {
  const raced = files.filter(hasRaced);
  const home = disk?.home ?? resolvePath(session.cwd, '.');
  return [...raced.map(({ path }) => path), ...(disk?.unknown ?? [])].map((path) => relativePath(home, path));
}

/** The `change` of a phantom is only what the agent claimed, so a reader is told what the disk shows. */
export function changeToShow({ change, verdict }: Pick<Change, 'change' | 'verdict'>): Change['change'] | 'unchanged' {
  return verdict === 'phantom' ? 'unchanged' : change;
}
