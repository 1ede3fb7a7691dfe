import { existsSync, statSync } from 'node:fs';
import { messageOf } from '../model/errors.js';
import type { OpenDatabase } from './database.js';
import { withinSpareDisk } from './growth-limit.js';
import { findOpenConnection, ingestStep, noteAlive, type OpenConnection, saveCursor } from './ingest-step.js';
import { type JournalHead, JournalPaths, journalFolder, removeFile } from './journal-format.js';
import { filesOf, type Journal, listJournals, readJournal, removeJournal } from './journal-reader.js';
import { Patience, type PatienceOptions } from './patience.js';
import { sharesPidNamespace } from './process-identity.js';
import { addConnection, setParent } from './rows.js';
import { type Database, explainFailure, isBusy, retryWhileBusy } from './sqlite.js';

export interface IngestOptions extends PatienceOptions {
  /** The part of the disk's reserve to leave free. A tenth unless given: someone is waiting for these rows. */
  reserveShare?: number;
  /** Whose frames to ingest; everyone's unless given. Every connection is registered regardless. */
  wants?: (run: string | undefined, dead: boolean) => boolean;
}

/** A journal that holds more than the database shows. */
export interface Backlog {
  /** Undefined if even that cannot be read. */
  run: string | undefined;
  /** Whether the database has its connection. */
  registered: boolean;
  /** Its tap has marked a loss, which the database may not show yet. */
  lost: boolean;
  reason: string;
  /** Trying again soon may help. */
  passing: boolean;
}

class Stopped extends Error {}

/** A tap that was killed while it made its files leaves empty ones. */
const LITTER_AGE_MS = 60_000;
const MICROSECOND = 0.001;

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
      passing: isBusy(error) || error instanceof Stopped,
    });
  };
  const patience = new Patience(options);
  const journals = findJournals(database, backlogs);

  try {
    register(db, journals, patience);
  } catch (error) {
    for (const journal of journals) if (connectionId(db, journal.paths.key) === undefined) leave(journal, error);
  }
  // Servers go before their agent, so that a turn never looks finished while its calls are missing.
  for (const journal of journals.toReversed()) {
    const run = journal.head?.run;
    const wanted = connectionId(db, journal.paths.key) !== undefined && (options.wants?.(run, journal.dead) ?? true);
    if (!wanted || backlogs.some((backlog) => backlog.passing && backlog.run === run)) continue;
    try {
      drain(database, journal, patience, options.reserveShare ?? 0.1);
    } catch (error) {
      leave(journal, error);
    }
  }
  return backlogs;
}

function findJournals({ db, path }: OpenDatabase, backlogs: Backlog[]): Journal[] {
  const folder = journalFolder(path);
  // Read before the folder: a connection that is open here had its head by then.
  const open = db
    .prepare('SELECT journal FROM journal_cursors CROSS JOIN connections ON id = connection_id')
    .pluck()
    .all() as string[];
  const journals = new Map(listJournals(folder).map((journal) => [journal.paths.key, journal]));
  for (const key of open) {
    const paths = new JournalPaths(folder, key);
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
    if (registered || files.some(({ size }) => size > 0))
      backlogs.push({ ...fault, registered, lost: false, passing: false });
    else if (files.every(({ mtimeMs }) => Date.now() - mtimeMs > LITTER_AGE_MS)) removeJournal(paths);
    return false;
  });
}

function connectionId(db: Database, key: string | null): number | undefined {
  return db.prepare('SELECT id FROM connections WHERE journal = ?').pluck().get(key) as number | undefined;
}

function register(db: Database, journals: Journal[], patience: Patience): void {
  const isNew = ({ head, paths }: Journal): boolean =>
    head !== undefined && connectionId(db, paths.key) === undefined && existsSync(paths.head);
  const addAll = db.transaction(() => {
    let latestStart = Number.NEGATIVE_INFINITY;
    for (const journal of journals) {
      if (!journal.head || !isNew(journal)) continue;
      addFromHead(db, journal.paths.key, journal.head);
      latestStart = Math.max(latestStart, journal.head.at);
    }
    // A killed tap leaves no time of death, so that it outlived this start must be noted now.
    const alive = journals.filter(
      ({ head, dead }) => head && !dead && head.at < latestStart && sharesPidNamespace(head.process),
    );
    if (alive.length > 0)
      noteAlive(
        db,
        alive.map(({ paths }) => paths.key),
        latestStart + MICROSECOND,
      );
  });
  retryWhileBusy(() => journals.some(isNew) && addAll.immediate(), patience.giveUp);
  patience.renew();
}

function addFromHead(db: Database, key: string, head: JournalHead): void {
  const id = addConnection(db, { ...head, startedAt: head.at, journal: key });
  const parentId = connectionId(db, head.parent);
  if (parentId !== undefined) setParent(db, id, parentId);
  saveCursor(db, id, { segment: 0, offset: 0, at: head.at, partials: [null, null, null] });
}

function drain(database: OpenDatabase, journal: Journal, patience: Patience, reserveShare: number): void {
  const { db, isStillAtPath } = database;
  const { paths } = journal;
  const step = db.transaction(() => {
    const connection = findOpenConnection(db, paths.key);
    if (!connection || !isBehind(connection, journal)) return undefined;
    return withinSpareDisk(database, reserveShare, () => ingestStep(db, journal, connection));
  });
  let position: string | undefined;
  const attempt = (): ReturnType<typeof step> => {
    const connection = findOpenConnection(db, paths.key);
    if (!connection || !isBehind(connection, journal)) return undefined;
    const now = `${connection.cursor.segment}:${connection.cursor.offset}`;
    if (position !== undefined && position !== now) patience.renew();
    position = now;
    if (patience.mustStop(Math.max(...connection.cursor.partials.map((partial) => partial?.length ?? 0))))
      throw new Stopped('ingest was told to stop');
    return step.immediate();
  };

  for (let caughtUp = false; !caughtUp; ) {
    const outcome = retryWhileBusy(attempt, patience.giveUp);
    if (!isStillAtPath()) throw new Error('the database was deleted or replaced');
    if (outcome) patience.renew();
    for (const file of outcome?.spent ?? []) removeFile(file);
    caughtUp = outcome?.caughtUp ?? true;
  }

  const cursor = findOpenConnection(db, paths.key)?.cursor;
  if (!cursor) removeJournal(paths);
  // An ingest that was killed between its commit and its tidying leaves spent segments.
  else for (const segment of journal.segments) if (segment < cursor.segment) removeFile(paths.segment(segment));
}

function isBehind({ cursor, loss }: OpenConnection, journal: Journal): boolean {
  if (journal.dead || cursor.segment < journal.lastSegment) return true;
  if (cursor.segment === journal.lastSegment && cursor.offset < journal.lastSegmentBytes) return true;
  return loss === null && !existsSync(journal.paths.intact);
}
