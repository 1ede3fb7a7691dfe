import { existsSync, statSync } from 'node:fs';
import { sharesPidNamespace } from '../os/process-identity.js';
import { attempt, messageOf } from '../text/errors.js';
import type { OpenDatabase } from './database.js';
import { withinSpareDisk } from './disk.js';
import {
  findOpenConnection,
  ingestStep,
  noteAlive,
  type OpenConnection,
  type StepOutcome,
  saveCursor,
  setDoubt,
} from './ingest-step.js';
import { endMarkBytes, type JournalHead, JournalPaths, journalFolder, removeFile } from './journal-format.js';
import { DOUBTS, doubtAbout } from './journal-loss.js';
import {
  filesOf,
  holdsNothing,
  type Journal,
  listJournals,
  oldestFirst,
  readJournal,
  removeJournal,
} from './journal-reader.js';
import { searchEarlierRows } from './late-search.js';
import { selectRunOfJournal } from './queries.js';
import { withChecksums } from './row-checksums.js';
import { addConnection, setParent } from './rows.js';
import { after, type Database, explainFailure, isBusy, retryWhileBusy } from './sqlite.js';
import { journalFoldersOf } from './traces.js';
import { isUnattended, wipeIngested } from './unattended-journals.js';

export interface IngestOptions {
  /** How long to wait for a locked database while no process makes progress. */
  timeoutMs: number;
  /** This is asked before each transaction. */
  shouldStop?: () => boolean;
  /** The part of the disk's reserve to leave free. The default is a tenth, since someone is waiting for these rows. */
  reserveShare?: number;
  /** Chooses whose frames to ingest; the default is everyone's. Every connection is registered regardless. */
  wants?: (run: string | undefined, isAbandoned: boolean) => boolean;
  /**
   * The caller ingests again and again. A long run is then searched for a late credential only at its connection's end.
   */
  isPolling?: boolean;
}

/** A journal that holds more than the database shows. */
export interface Backlog {
  /** The name of the journal's run, unless even that cannot be read. */
  run: string | undefined;
  /** Whether the database has the journal's connection. */
  registered: boolean;
  /** The journal's tap has marked a loss, or the journal cannot be read at all. The database may not show that yet. */
  lost: boolean;
  reason: string;
  /** Trying again soon may help. */
  isTransient: boolean;
}

class Stopped extends Error {}

/** A tap that was killed while it made its files leaves empty ones. */
const LITTER_AGE_MS = 60_000;
const MICROSECOND = 0.001;

const awaitingCheckpoint = new WeakSet<Database>();

/** Turns what the journals held when it was called into rows, exactly once. Returns what it had to leave. */
export function ingest(database: OpenDatabase, options: IngestOptions): Backlog[] {
  const { db, path } = database;
  const backlogs: Backlog[] = [];
  const leave = (journal: Journal, error: unknown): void => {
    const registered = connectionId(db, journal.paths.key) !== undefined;
    backlogs.push({
      run: journal.head?.run,
      registered,
      lost: !existsSync(journal.paths.intact),
      reason: messageOf(explainFailure(error, path)),
      isTransient: isBusy(error) || error instanceof Stopped,
    });
  };
  const timeout = lockTimeout(options);
  const journals = findJournals(database, backlogs);

  try {
    register(db, journals, timeout);
  } catch (error) {
    for (const journal of journals) if (connectionId(db, journal.paths.key) === undefined) leave(journal, error);
  }
  // Servers go before their agent, so that a turn never looks finished while its calls are missing.
  for (const journal of journals.toReversed()) {
    const run = journal.head?.run;
    const isAbandoned = journal.dead || isUnattended(journal);
    const wanted = connectionId(db, journal.paths.key) !== undefined && (options.wants?.(run, isAbandoned) ?? true);
    if (!wanted || backlogs.some((backlog) => backlog.isTransient && backlog.run === run)) continue;
    try {
      drain(database, journal, timeout, options);
    } catch (error) {
      leave(journal, error);
    }
  }
  return backlogs;
}

type LockTimeout = ReturnType<typeof lockTimeout>;

/** Ends the wait for a locked database, unless progress restarts it. */
function lockTimeout({ timeoutMs, shouldStop = () => false }: IngestOptions) {
  let hasExpired = after(timeoutMs);
  const restart = (): void => {
    hasExpired = after(timeoutMs);
  };
  return { restart, shouldStop, giveUp: () => hasExpired() || shouldStop() };
}

function findJournals({ db, path }: OpenDatabase, backlogs: Backlog[]): Journal[] {
  const folder = journalFolder(path);
  // The database is read before the folder: a connection that is open here had its head by then.
  const selectOpen = db.prepare('SELECT journal FROM journal_cursors CROSS JOIN connections ON id = connection_id');
  const open = selectOpen.pluck().all() as string[];
  const all = journalFoldersOf(path).flatMap(listJournals).sort(oldestFirst);
  const journals = new Map(all.map((journal) => [journal.paths.key, journal]));
  for (const key of open) {
    const paths = journals.get(key)?.paths ?? new JournalPaths(folder, key);
    const listed = journals.get(key) ?? { paths, head: undefined, segments: [], lastSegment: -1, lastSegmentBytes: 0 };
    if (!existsSync(paths.head)) journals.set(key, { ...listed, fault: undefined, dead: true });
  }

  return [...journals.values()].filter(({ paths, fault }) => {
    if (!fault) return true;
    const registered = connectionId(db, paths.key) !== undefined;
    if (registered && !findOpenConnection(db, paths.key)) return true;
    const files = filesOf(paths).flatMap((file) => statSync(file, { throwIfNoEntry: false }) ?? []);
    // The head may have been unfinished a moment ago, in a tap that started after this ingest did.
    if (readJournal(paths).head) return false;
    if (registered || !holdsNothing(paths))
      backlogs.push({
        ...fault,
        run: selectRunOfJournal(db, paths.key) ?? fault.run,
        registered,
        lost: true,
        isTransient: false,
      });
    else if (files.every(({ mtimeMs }) => Date.now() - mtimeMs > LITTER_AGE_MS)) removeJournal(paths);
    return false;
  });
}

function connectionId(db: Database, key: string | null): number | undefined {
  return db.prepare('SELECT id FROM connections WHERE journal = ?').pluck().get(key) as number | undefined;
}

function register(db: Database, journals: Journal[], timeout: LockTimeout): void {
  const isNew = ({ head, paths }: Journal): boolean =>
    head !== undefined && connectionId(db, paths.key) === undefined && existsSync(paths.head);
  const addNew = (): void => {
    let latestStart = Number.NEGATIVE_INFINITY;
    for (const journal of journals) {
      if (!journal.head || !isNew(journal)) continue;
      addFromHead(db, journal.paths.key, journal.head);
      latestStart = Math.max(latestStart, journal.head.at);
    }
    // A killed tap leaves no time of death, so that it outlived this start must be noted now.
    const alive = journals
      .filter(({ head, dead }) => head && !dead && head.at < latestStart && sharesPidNamespace(head.process))
      .map(({ paths }) => paths.key);
    if (alive.length > 0) noteAlive(db, alive, latestStart + MICROSECOND);
  };
  const addAll = db.transaction(() => withChecksums(db, addNew));
  const hasNewLiveTap = journals.some((journal) => !journal.dead && isNew(journal));
  retryWhileBusy(() => journals.some(isNew) && addAll.immediate(), timeout.giveUp);
  // After a checkpoint, a copy of the main file alone also shows that a connection was open.
  if (hasNewLiveTap) awaitingCheckpoint.add(db);
  if (awaitingCheckpoint.has(db) && attempt(() => checkpoint(db))) awaitingCheckpoint.delete(db);
  timeout.restart();
}

/** Copies the log into the main file. Returns false if a reader of an earlier instant kept some of it out. */
function checkpoint(db: Database): boolean {
  const [busy, inLog, moved] = db.prepare('PRAGMA wal_checkpoint(PASSIVE)').raw().get() as number[];
  return busy === 0 && moved === inLog;
}

function addFromHead(db: Database, key: string, head: JournalHead): void {
  const id = addConnection(db, { ...head, startedAt: head.at, journal: key });
  const parentId = connectionId(db, head.parent);
  if (parentId !== undefined) setParent(db, id, parentId);
  saveCursor(db, id, { format: head.format, segment: 0, offset: 0, at: head.at, partials: [null, null, null] });
}

function drain(
  database: OpenDatabase,
  journal: Journal,
  timeout: LockTimeout,
  { reserveShare = 0.1, isPolling }: IngestOptions,
): void {
  const { db, isStillAtPath } = database;
  const { paths } = journal;
  let hasSearched = false;
  const step = db.transaction(() => {
    const connection = findOpenConnection(db, paths.key);
    if (!connection || !needsStep(connection, journal)) return undefined;
    return withinSpareDisk(database, reserveShare, () =>
      withChecksums(db, () => stepAndJudge(db, journal, connection, hasSearched), connection.run),
    );
  });
  let position: string | undefined;
  const tryStep = (): ReturnType<typeof step> => {
    const connection = findOpenConnection(db, paths.key);
    if (!connection || !needsStep(connection, journal)) return undefined;
    const now = `${connection.cursor.segment}:${connection.cursor.offset}`;
    if (position !== undefined && position !== now) timeout.restart();
    position = now;
    if (timeout.shouldStop()) throw new Stopped('ingest was told to stop');
    return step.immediate();
  };
  const search = (): void =>
    searchEarlierRows(db, paths, (transaction) => {
      if (timeout.shouldStop()) throw new Stopped('ingest was told to stop');
      timeout.restart();
      return retryWhileBusy(transaction, timeout.giveUp);
    });

  for (let caughtUp = false; !caughtUp; ) {
    const outcome = retryWhileBusy(tryStep, timeout.giveUp);
    if (!isStillAtPath()) throw new Error('the database was deleted or replaced');
    if (outcome) timeout.restart();
    for (const file of outcome?.spent ?? []) removeFile(file);
    caughtUp = outcome?.caughtUp ?? true;
    hasSearched ||= outcome?.awaitsSearch === true;
    if (outcome?.awaitsSearch || (caughtUp && !isPolling)) search();
  }

  const cursor = findOpenConnection(db, paths.key)?.cursor;
  if (!cursor) removeJournal(paths);
  // An ingest that was killed between its commit and its tidying leaves spent segments.
  else for (const segment of journal.segments) if (segment < cursor.segment) removeFile(paths.segment(segment));
  if (cursor && isUnattended(journal)) attempt(() => wipeIngested(journal, cursor));
}

/** A doubt is taken back first, so that a loss that the step finds takes its place. */
function stepAndJudge(db: Database, journal: Journal, connection: OpenConnection, hasSearched: boolean): StepOutcome {
  if (connection.loss !== null) setDoubt(db, connection.id, undefined);
  const outcome = isBehind(connection, journal)
    ? ingestStep(db, journal, connection, hasSearched)
    : { caughtUp: true, spent: [] };
  const open = findOpenConnection(db, journal.paths.key);
  const doubt = open && doubtAbout(journal, outcome.caughtUp ? open.cursor : undefined);
  if (doubt) setDoubt(db, connection.id, doubt);
  return outcome;
}

function needsStep(connection: OpenConnection, journal: Journal): boolean {
  if (isBehind(connection, journal)) return true;
  const { loss, cursor } = connection;
  return isOpenToChange(loss) && loss !== (doubtAbout(journal, cursor) ?? null);
}

function isOpenToChange(loss: string | null): boolean {
  return loss === null || DOUBTS.includes(loss);
}

function isBehind({ cursor, loss }: OpenConnection, journal: Journal): boolean {
  if (journal.dead || cursor.segment < journal.lastSegment) return true;
  const recordBytes = journal.lastSegmentBytes - endMarkBytes(cursor.format);
  if (cursor.segment === journal.lastSegment && cursor.offset < recordBytes) return true;
  return isOpenToChange(loss) && !existsSync(journal.paths.intact);
}
