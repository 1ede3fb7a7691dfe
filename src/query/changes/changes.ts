import { mergedRecords, patchOf } from '../../model/disk/patch.js';
import type { ChangeKind, FileRecord, WhyNoPatch } from '../../model/disk/records.js';
import type { SeenFile, TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow, relativePath, resolvePath } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { append, getOrAdd } from '../../text/lists.js';
import { describeTurn } from '../idle-runs.js';
import { differsInPart } from './compare-edits.js';
import { deniedCommandBehind } from './denied-commands.js';
import { type Edit, hasText } from './edits.js';
import { type ChangeVerdict, type FileJudgement, judgeChanged, judgeUnchanged } from './judge-file.js';
import { type Command, type TurnWork, workOfTurns } from './turn-work.js';

/** One file that was added, modified or deleted during one turn, or that the agent says was. */
export interface Change {
  session: string;
  turn: number;
  /** Relative to the session's folder. */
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

/** What became of one file that was edited, changed, or both. */
export interface JudgedFile extends FileJudgement {
  /** From the root. */
  path: string;
  seen: SeenFile | undefined;
}

export interface TurnChanges extends TurnWork {
  files: JudgedFile[];
}

/** With one of these before it, an agent may work on the disk of another machine. */
const REMOTE_STARTERS = /(^|[/\\])(ssh|docker|podman|nerdctl|kubectl|devcontainer|wsl|lima|limactl|orb|gh)(\.exe)?$/;
const WHY_NO_PATCH: Record<WhyNoPatch, string> = {
  ignored: 'it is ignored',
  binary: 'it is binary',
  large: 'it is over 1 MiB',
  'private-key': 'it holds a private key',
  unreadable: 'it cannot be read',
  quota: 'the quota for texts was used up',
};
const MAX_NAMED_WRITERS = 3;
/** No person sees a new file and removes it in less time. */
const REACTION_MS = 250;

const computed = new WeakMap<RunModel['calls'], TurnChanges[]>();

/** Every turn of the run, in order, with its files. It is worked out once for each model. */
export function changesOfTurns(model: RunModel): TurnChanges[] {
  const known = computed.get(model.calls);
  if (known) return known;
  const connections = new Map(model.connections.map((connection) => [connection.id, connection]));
  const unreadable = new Set(
    model.agents.flatMap((agent) => ((agent.unreadableUpdate ?? agent.unreadableRequest) ? agent.connection.id : [])),
  );
  const turns: TurnChanges[] = [];
  const latest = new Map<string, TurnChanges>();
  const provenLocal = new Set<string>();
  for (const work of workOfTurns(model)) {
    const { connection: id, session } = work.turn;
    const connection = connections.get(id);
    if (work.edits.some(({ path }) => work.disk?.files.has(path))) provenLocal.add(id);
    const doubt = unreadable.has(id)
      ? 'a line of the agent cannot be read'
      : doubtAboutAgent(connection, provenLocal.has(id));
    const files = work.disk ? judgeFiles(work, work.disk, doubt, latest.get(session)) : listReported(work);
    turns.push({ ...work, files: files.sort((one, other) => (one.path < other.path ? -1 : 1)) });
    latest.set(session, turns.at(-1) as TurnChanges);
  }
  dropWhatOthersExplain(turns);
  computed.set(model.calls, turns);
  return turns;
}

function doubtAboutAgent(connection: Connection | undefined, isProvenLocal: boolean): string | undefined {
  if (!connection || !hasWholeSessions(connection)) return 'the recording of the agent is incomplete';
  const mayBeRemote =
    !isProvenLocal && connection.command?.some((word) => REMOTE_STARTERS.test(word.split(' ')[0] ?? ''));
  return mayBeRemote ? 'the agent may work on another disk' : undefined;
}

function listReported({ edits }: TurnWork): JudgedFile[] {
  const byPath = new Map<string, Edit[]>();
  for (const edit of edits) if (edit.ran === 'certain' && !edit.isDenied) append(byPath, edit.path, edit);
  return [...byPath].map(([path, own]) => ({ path, seen: undefined, verdict: 'reported-only', edits: own }));
}

function judgeFiles(
  work: TurnWork,
  disk: TurnDisk,
  agentDoubt: string | undefined,
  before: TurnChanges | undefined,
): JudgedFile[] {
  const { turn, writers } = work;
  const byPath = editsByPath(work.edits, disk);
  const folders = new Set([...disk.files.keys()].map(folderOf));
  const unexplained = new Set(before?.files.flatMap(({ path, edits }) => (edits.length === 0 ? path : [])));
  const denied = work.calls.filter(({ call }) => call.status === 'denied');
  const [other] = disk.overlapping;
  const turnDoubt =
    disk.gaps.find(({ cause }) => cause !== 'refused')?.reason ??
    agentDoubt ??
    (other && `${describeTurn(other)} ran at the same time`) ??
    (disk.headMoved ? "git's HEAD moved during the turn" : undefined);

  return [...new Set([...disk.files.keys(), ...byPath.keys()])].map((path) => {
    const [edits = [], seen] = [byPath.get(path), disk.files.get(path)];
    const named = edits.map((edit) => disk.named.get(edit.path)).findLast(Boolean);
    const isLate = edits.some(
      ({ evidence }) => (evidence?.reportEnd ?? 0) > (turn.endFrame ?? Number.POSITIVE_INFINITY),
    );
    const isUnwatched = !seen && !named && !disk.gaps.some(({ cause }) => cause !== 'refused');
    const doubt =
      turnDoubt ??
      (edits.length > 0 && disk.unknown.some((one) => isBelow(path, one))
        ? 'the first scan came too late to know its past'
        : undefined) ??
      (isLate ? 'its report ended after the turn' : undefined) ??
      (!seen && unexplained.has(path) ? 'it changed in the turn before' : undefined);
    // A scan before the turn's end may have looked at the file before it was edited.
    const final = disk.gaps.length === 0 || disk.watched.some((folder) => isBelow(path, folder)) ? named : undefined;
    const sinceEdit = (turn.endedAt ?? Number.POSITIVE_INFINITY) - (edits[0]?.evidence?.report?.at ?? 0);
    const facts = {
      edits,
      seen,
      named: final,
      disk,
      writers,
      doubt: isUnwatched ? undefined : doubt,
      isFolderExplained: folders.has(folderOf(path)) && sinceEdit < REACTION_MS,
      mayBeTakenAway: named?.size === null && mayBeTakenAway(path, edits, work, disk),
      deniedCommand: deniedCommandBehind(path, denied, writers, disk),
    };
    return { path, seen, ...(seen ? judgeChanged({ ...facts, seen }) : judgeUnchanged(facts)) };
  });
}

/** Whether a file that was made during the turn may have left again by a move, or with its folder. */
function mayBeTakenAway(path: string, own: Edit[], { edits, writers }: TurnWork, { files, named }: TurnDisk): boolean {
  const since = own[0]?.frame ?? 0;
  return edits.some((edit) => {
    if (edit.ran === 'ruled-out' || edit.frame < since) return false;
    const real = named.get(edit.path)?.path ?? edit.path;
    const isMove = edit.evidence?.unsent?.claims.kind === 'move';
    if (isBelow(path, real))
      return (isMove || edit.isRemoval) && (edit.frame > since || writers.some(({ start }) => start < since));
    // Codex names only the target of a move, and shows it as a change of a file that was not there.
    return (
      edit.frame > since &&
      edit.content === undefined &&
      files.get(real)?.records[0]?.change === 'added' &&
      !edits.some((one) => one.path === edit.path && one.frame < edit.frame)
    );
  });
}

/** An edit goes by the file that its path leads to. That of a folder, such as a move, is one of each changed file within. */
function editsByPath(edits: Edit[], { named, files }: TurnDisk): Map<string, Edit[]> {
  const byPath = new Map<string, Edit[]>();
  const realOf = ({ path }: Edit): string => (files.has(path) ? path : (named.get(path)?.path ?? path));
  const placed = edits.map((edit) => {
    const path = realOf(edit);
    const within = hasText(edit) || files.has(path) ? [] : [...files.keys()].filter((one) => isBelow(one, path));
    return { edit, path, changed: files.has(path) ? [path] : within };
  });
  const hasEffect = new Set(placed.filter(({ changed }) => changed.length > 0).map(({ edit }) => edit.evidence));
  for (const { edit, path, changed } of placed) {
    // A call's locations may name files that it only looked at.
    if (changed.length === 0 && !hasText(edit) && !edit.isRemoval && hasEffect.has(edit.evidence)) continue;
    for (const one of changed.length > 0 ? changed : [path]) append(byPath, one, edit);
  }
  return byPath;
}

/** A change that may be of two turns is of the one that reported it. */
function dropWhatOthersExplain(turns: TurnChanges[]): void {
  const explained = new Map<Turn, Map<string, JudgedFile>>();
  for (const { turn, files } of turns)
    for (const file of files)
      if (file.seen?.rivals.length && file.verdict === 'confirmed' && !differsInPart(file.agreement))
        getOrAdd(explained, turn, () => new Map()).set(file.path, file);
  for (const one of turns) {
    // Where the texts were not compared, a command of this turn may have changed the file too.
    const isAll = (other: JudgedFile | undefined): boolean =>
      other !== undefined && (other.agreement === 'shown' || one.writers.length === 0);
    one.files = one.files.filter(
      ({ path, seen, edits }) =>
        edits.length > 0 || !seen?.rivals.some((rival) => isAll(explained.get(rival)?.get(path))),
    );
  }
}

/** Undefined for a file that was added and deleted again. */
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

/** Undefined for a file that is no change of the turn. */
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
  const own = edits.map(({ evidence }) => evidence?.call.number);
  const calls = [...own, ...(verdict === 'disk-only' ? work.writers.map(({ call }) => call) : [])].flatMap(
    (call) => call ?? [],
  );
  const noPatch = recordsOf(file)?.find((record) => record.noPatch)?.noPatch;
  const notes = [
    file.note,
    describeFault(file),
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

function describeFault({ fault }: JudgedFile): string | undefined {
  return fault?.rule === 'ran-after-denial' ? 'a call about it was denied' : undefined;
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

/** The files that may have changed during a turn, or just outside it. They are no changes of the turn. */
export function racedPaths({ files, disk, session }: TurnChanges): string[] {
  const raced = files.filter(({ verdict, seen }) => seen && (verdict === undefined || verdict === 'reported-only'));
  const home = disk?.home ?? resolvePath(session.cwd, '.');
  return [...raced.map(({ path }) => path), ...(disk?.unknown ?? [])].map((path) => relativePath(home, path));
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/'));
}

/** The `change` of a phantom is only what the agent claimed, so a reader is told what the disk shows. */
export function changeToShow({ change, verdict }: Pick<Change, 'change' | 'verdict'>): Change['change'] | 'unchanged' {
  return verdict === 'phantom' ? 'unchanged' : change;
}
