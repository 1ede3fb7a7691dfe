import type { Connection, Observation, Observer } from '../../protocol/frame.js';
import { countWhile, getOrAdd, MAX_COMPARED } from '../../text/lists.js';
import { excerpt } from '../../text/text.js';
import { isBelow, resolvePath } from '../paths.js';
import type { Session, Turn } from '../session.js';
import { type FileRecord, type NamedFile, TICK_MS, type UnwatchedPath } from './records.js';
import { type DiskLog, foldDisk, type Scan } from './scans.js';

/** What the disk shows of one turn. Every path is from the root, below its folder as the client gave it. */
export interface TurnDisk {
  paced: boolean;
  /** The session's own folder, and its real path if that is another. */
  home: string | null;
  realHome: string | undefined;
  /** The folders that were scanned before and after the turn, each also by its real path. */
  watched: string[];
  /** Why the session's other folders were not watched throughout the turn. */
  gaps: Gap[];
  files: Map<string, SeenFile>;
  /** Files and folders in which anything may have happened. */
  unknown: string[];
  /** The paths that were not watched. One with `isGone` was there before the turn and is not after it. */
  unwatched: (UnwatchedPath & { isGone: boolean })[];
  /** The files that the agent named, by the path that it gave. */
  named: Map<string, NamedFile>;
  headMoved: boolean;
  /** The turns of any agent of the run that worked in one of its folders at the same time. */
  overlapping: Turn[];
  /** All scans that these facts were read from. */
  scans: Scan[];
}

export interface Gap {
  reason: string;
  /** `refused` was meant so. `pending` may still be mended by a live tap. */
  cause: 'refused' | 'pending' | 'lost';
}

export interface SeenFile {
  /** The file has one record for each scan that found it changed, in order. */
  records: FileRecord[];
  /** How many of them lie within the turn for certain. A scan raced with the others. */
  within: number;
  /** The other turns during which it may have changed. */
  rivals: Turn[];
}

interface Span {
  turn: Turn;
  start: number;
  end: number;
  folders: string[];
  /** The turns in the same folders that overlap it, or lie within a scan's time of it. */
  neighbours: Span[];
}

interface RecordedRun {
  connections: Connection[];
  sessions: Session[];
  observations: Map<Observer, Observation[]>;
}

/** Whether a file changed during a turn that was running at a frame, or the scan that would show it is still to come. */
export function mayHaveChanged(disks: Map<Turn, TurnDisk>, path: string, frame: number): boolean {
  return [...disks].some(([turn, { files, named, gaps }]) => {
    const wasRunning = turn.frame < frame && frame < (turn.endFrame ?? Number.POSITIVE_INFINITY);
    return wasRunning && (files.has(named.get(path)?.path ?? path) || gaps.some(({ cause }) => cause === 'pending'));
  });
}

/** A path below the session's folder as the client gave it, if the scan shows that it leads there through a link. */
export function behindLink({ home, realHome, named }: TurnDisk, path: string): string | undefined {
  if (!home || isBelow(path, home)) return undefined;
  const found = realHome && isBelow(path, realHome) ? home + path.slice(realHome.length) : named.get(path)?.path;
  return found && isBelow(found, home) ? found : undefined;
}

/** The turns of each agent that had the disk witness. A subagent's turns are a part of the turn above them. */
export function diskOfTurns({ sessions, observations, connections }: RecordedRun): Map<Turn, TurnDisk> {
  const logs = foldDisk(observations.get('disk') ?? []);
  if (logs.size === 0) return new Map();
  const byId = new Map(connections.map((connection) => [connection.id, connection]));
  const spans = sessions
    .filter(({ parent }) => parent === null)
    .flatMap((session) =>
      session.turns.map((turn): Span => {
        const end = turn.endedAt ?? byId.get(turn.connection)?.endedAt ?? Number.POSITIVE_INFINITY;
        const folders = foldersOf(session, turn, logs.get(turn.connection));
        return { turn, start: turn.startedAt, end, folders, neighbours: [] };
      }),
    );
  findNeighbours(spans, logs);
  return new Map(
    spans.flatMap((span): [Turn, TurnDisk][] => {
      const log = logs.get(span.turn.connection);
      return log ? [[span.turn, diskOfTurn(span, log, byId.get(span.turn.connection)?.live ?? false)]] : [];
    }),
  );
}

function foldersOf({ id, cwd }: Session, { startedAt }: Turn, log: DiskLog | undefined): string[] {
  const records = log?.sessions.get(id) ?? [];
  return (records.findLast(({ at }) => at <= startedAt) ?? records[0])?.folders ?? (cwd === null ? [] : [cwd]);
}

function findNeighbours(spans: Span[], logs: Map<string, DiskLog>): void {
  const realOf = (span: Span): string[] =>
    span.folders.map((folder) => {
      const real = logs.get(span.turn.connection)?.scans.get(folder)?.[0]?.realFolder;
      return resolvePath(null, real ?? folder);
    });
  let recent: { span: Span; folders: string[] }[] = [];
  for (const span of spans.toSorted((one, other) => one.start - other.start)) {
    const folders = realOf(span);
    const shares = (others: string[]): boolean =>
      folders.some((one) => others.some((other) => isBelow(one, other) || isBelow(other, one)));
    for (const other of recent.filter((one) => shares(one.folders))) {
      span.neighbours.push(other.span);
      other.span.neighbours.push(span);
    }
    const isKept = ({ span: { end } }: (typeof recent)[number], index: number): boolean =>
      end >= span.start || index >= recent.length - MAX_COMPARED / 8;
    recent = [...recent.filter(isKept), { span, folders }];
  }
}

function diskOfTurn(span: Span, log: DiskLog, isLive: boolean): TurnDisk {
  const [home] = span.folders;
  const realHome = log.scans.get(home ?? '')?.[0]?.realFolder;
  const disk: TurnDisk = {
    paced: log.paced,
    home: home === undefined ? null : resolvePath(null, home),
    realHome: realHome && resolvePath(null, realHome),
    watched: [],
    gaps: [],
    files: new Map(),
    unknown: [],
    unwatched: [],
    named: new Map(),
    headMoved: false,
    overlapping: span.neighbours.filter((other) => overlaps(span, other)).map(({ turn }) => turn),
    scans: [],
  };
  for (const folder of span.folders) {
    const scans = scansOf(span, log.scans.get(folder) ?? []);
    const gap = gapIn(scans, span, log, isLive);
    if (gap) disk.gaps.push({ ...gap, reason: `${excerpt(folder, 200)} ${gap.reason}` });
    else disk.watched.push(...[folder, scans.at(-1)?.realFolder ?? []].flat().map((one) => resolvePath(null, one)));
    addFolder(disk, folder, scans, span);
  }
  if (span.folders.length === 0) disk.gaps.push({ reason: 'its session has no folder', cause: 'refused' });
  return disk;
}

/** The scans from the first that may have run into the turn, up to the first that began after it. */
function scansOf(span: Span, all: Scan[]): Scan[] {
  const first = countWhile(all, ({ endedAt }) => endedAt < span.start);
  return all.slice(first, countWhile(all, (scan) => !closes(scan, span)) + 1);
}

function closes({ after, isLast }: Scan, { turn }: Span): boolean {
  return isLast === true || (turn.endedAt !== null && after >= turn.endedAt);
}

function gapIn(scans: Scan[], span: Span, { failure }: DiskLog, isLive: boolean): Gap | undefined {
  const refused = scans.find(({ refusal }) => refusal !== undefined);
  if (refused) return { reason: `was not watched: ${excerpt(refused.refusal ?? '')}`, cause: 'refused' };
  const last = scans.at(-1);
  if (!last || !closes(last, span)) {
    if (isLive && failure === undefined) return { reason: 'has not been scanned after the turn yet', cause: 'pending' };
    return { reason: `was not scanned after the turn${failure ? `: ${excerpt(failure)}` : ''}`, cause: 'lost' };
  }
  // With no scan at its start, a turn's changes show in the first scan after it, which is compared with an earlier one.
  const isBroken = scans.some(({ since }, index) => index > 0 && since !== scans[index - 1]?.after);
  const lacksFirst = (scans[0]?.since ?? 0) >= span.start;
  const missedTurn = !scans.every(({ from }) => from <= span.start);
  return isBroken || lacksFirst || missedTurn ? { reason: 'lacks a scan', cause: 'lost' } : undefined;
}

function addFolder(disk: TurnDisk, folder: string, scans: Scan[], span: Span): void {
  const fromRoot = (path: string): string => resolvePath(folder, `./${path}`);
  // A folder within another of the session's is scanned twice.
  const seenBefore = new Set(disk.files.keys());
  const unwatched = new Map<string, TurnDisk['unwatched'][number]>();
  for (const scan of scans) {
    disk.scans.push(scan);
    disk.headMoved ||= scan.headMoved === true && (disk.paced || (scan.since ?? 0) >= span.start);
    for (const one of scan.gone) unwatched.set(one.path, { ...one, isGone: true });
    for (const one of scan.unwatched) unwatched.set(one.path, { ...one, isGone: false });
    for (const one of scan.named) disk.named.set(one.named, { ...one, path: fromRoot(one.path) });
    for (const record of scan.records) {
      const path = fromRoot(record.path);
      if (!mayBeDuring(record, scan, span) || seenBefore.has(path)) continue;
      if (record.change === 'unknown') disk.unknown.push(path);
      else addRecord(disk, path, record, scan, span);
    }
  }
  for (const { path, why, to, isGone } of unwatched.values())
    disk.unwatched.push({ path: fromRoot(path), why, isGone, to: typeof to === 'string' ? fromRoot(to) : undefined });
}

function addRecord({ files, paced }: TurnDisk, path: string, record: FileRecord, scan: Scan, span: Span): void {
  const file = getOrAdd(files, path, () => ({ records: [], within: 0, rivals: [] }));
  const rivals = span.neighbours.filter((other) => mayBeDuring(record, scan, other));
  const isBetweenScans = (scan.since ?? 0) >= span.start && (record.by <= span.end || scan.isLast === true);
  file.records.push(record);
  if ((paced || isBetweenScans) && rivals.every((other) => overlaps(span, other))) file.within++;
  for (const { turn } of rivals) if (!file.rivals.includes(turn)) file.rivals.push(turn);
}

/** A change came after the scan before its own began, and before both its file's time and the end of its own scan. */
function mayBeDuring({ by, isEmpty }: FileRecord, { since, endedAt }: Scan, { start, end }: Span): boolean {
  return (isEmpty ? endedAt : Math.min(by + TICK_MS, endedAt)) >= start && (since ?? 0) < end;
}

function overlaps(one: Span, other: Span): boolean {
  return one.start < other.end && other.start < one.end;
}
