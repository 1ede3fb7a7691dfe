import type { SeenFile, TurnDisk } from '../../model/disk/turn-disk.js';
import { isBelow } from '../../model/paths.js';
import type { RunModel } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { type Connection, hasWholeSessions } from '../../protocol/frame.js';
import { append, getOrAdd } from '../../text/lists.js';
import { describeTurn } from '../idle-runs.js';
import { differsInPart } from './compare-edits.js';
import { deniedCommandBehind } from './denied-commands.js';
import { type Edit, hasText, isMove } from './edits.js';
import { judgeChanged } from './judge-changed.js';
import type { FileCase, FileJudgement } from './judge-file.js';
import { judgeUnchanged } from './judge-unchanged.js';
import { asIfUnmoved, halfDoneCalls } from './moves.js';
import { newFoldersOf } from './new-folders.js';
import { type TurnWork, workOfTurns } from './turn-work.js';

/** What became of one file that was edited, changed, or both. */
export interface JudgedFile extends FileJudgement {
  /** The file's absolute path. */
  path: string;
  seen: SeenFile | undefined;
}

export interface TurnChanges extends TurnWork {
  files: JudgedFile[];
}

/** With one of these programs before it, an agent may work on the disk of another machine. */
const REMOTE_STARTERS = /(^|[/\\])(ssh|docker|podman|nerdctl|kubectl|devcontainer|wsl|lima|limactl|orb|gh)(\.exe)?$/;
/** No person sees a new file and removes it in less time than this. */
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
  for (const edit of edits) if (edit.ran === 'certain') append(byPath, edit.path, edit);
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
  const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));
  const folders = new Set([...disk.files.keys()].map(folderOf));
  const cameOrWent = [...disk.files].flatMap(([path, { records }]) => (records[0]?.change === 'modified' ? [] : path));
  const newTimes = [...new Set([...cameOrWent, ...newFoldersOf(work)].map(folderOf))];
  // The time of a missing folder is that of the nearest one above it, and a new folder sets the time of its parent.
  const mayHaveSetTime = (folder: string): boolean =>
    newTimes.some((one) => isBelow(folder, one) || isBelow(one, folder));
  const unexplained = new Set(before?.files.flatMap(({ path, edits }) => (edits.length === 0 ? path : [])));
  const denied = work.calls.filter(({ call }) => call.status === 'denied');
  const halfDone = halfDoneCalls(work, disk);
  const [other] = disk.overlapping;
  const gap = disk.gaps.find(({ cause }) => cause !== 'refused');
  const turnDoubt =
    gap?.reason ??
    agentDoubt ??
    (other && `${describeTurn(other)} ran at the same time`) ??
    (disk.headMoved ? "git's HEAD moved during the turn" : undefined);

  return [...new Set([...disk.files.keys(), ...byPath.keys()])].map((path): JudgedFile => {
    const [edits = [], seen] = [byPath.get(path), disk.files.get(path)];
    const named = edits.map((edit) => disk.named.get(edit.path)).findLast(Boolean);
    const isLate = edits.some(
      ({ evidence }) => (evidence?.reportEnd ?? 0) > (turn.endFrame ?? Number.POSITIVE_INFINITY),
    );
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
      named: final,
      disk,
      writers,
      doubt: seen || named || gap ? doubt : undefined,
      isFolderExplained: folders.has(folderOf(path)) || (named?.size === null && mayHaveSetTime(folderOf(path))),
      endedAtOnce: sinceEdit < REACTION_MS,
      mayBeTakenAway: named?.size === null && mayBeTakenAway(path, edits, work, disk),
      deniedCommand: deniedCommandBehind(path, denied, writers, disk),
    };
    const judged = seen ? judgeChanged(facts, seen) : judgeUnchanged(facts);
    const fault = !judged.fault && faultBehindMove(facts, asIfUnmoved(path, edits, work, disk));
    const evidence = judged.edits.findLast((edit) => edit.evidence && halfDone.has(edit.evidence))?.evidence;
    const note = seen && !judged.fault && evidence && halfDone.get(evidence);
    if (note) return { path, seen, ...judged, note, fault: { rule: 'contradicted-edit', evidence, doubt: note } };
    return { path, seen, ...judged, ...(fault && { fault }) };
  });
}

/** What the target of a move shows of the edits before it. It only adds a doubt, since the target is a guess. */
function faultBehindMove(file: FileCase, targets: SeenFile[]): FileJudgement['fault'] {
  const edits = file.edits.filter(hasText);
  const faults = targets.map((seen) => judgeChanged({ ...file, edits, named: undefined }, seen).fault);
  const [fault] = faults;
  return fault && faults.every(Boolean)
    ? { ...fault, doubt: 'it was moved, and its target is not as reported' }
    : undefined;
}

/** Whether a file that was made during the turn may have left again by a move, or with its folder. */
function mayBeTakenAway(path: string, own: Edit[], { edits, writers }: TurnWork, { files, named }: TurnDisk): boolean {
  const since = (own.findLast((edit) => hasText(edit) && edit.ran === 'certain') ?? own[0])?.frame ?? 0;
  return edits.some((edit) => {
    if (edit.ran === 'ruled-out' || edit.frame < since) return false;
    const real = named.get(edit.path)?.path ?? edit.path;
    if (isBelow(path, real))
      return (isMove(edit) || edit.isRemoval) && (edit.frame > since || writers.some(({ start }) => start < since));
    // Codex names only the target of a move, and shows it as a change of a file that was not there.
    return (
      edit.frame > since &&
      edit.content === undefined &&
      files.get(real)?.records[0]?.change === 'added' &&
      !edits.some((one) => one.path === edit.path && one.frame < edit.frame)
    );
  });
}

/** Groups edits by the file that their path leads to. An edit of a folder, such as a move, counts for each changed file in it. */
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
    const claimsChange = hasText(edit) || edit.isRemoval || edit.looseReplacements.length > 0;
    if (changed.length === 0 && !claimsChange && hasEffect.has(edit.evidence)) continue;
    for (const one of changed.length > 0 ? changed : [path]) append(byPath, one, edit);
  }
  return byPath;
}

/** Where turns ran at the same time, a change belongs only to the one that reported it. */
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
