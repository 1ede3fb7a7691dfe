import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath, sizeOf } from '../../os/paths.js';
import type { Protocol } from '../../protocol/frame.js';
import { readVersion } from '../../store/database.js';
import { spareBytes } from '../../store/disk.js';
import { journalFolder } from '../../store/journal-format.js';
import { filesOf, holdsNothing, type Journal, listJournals } from '../../store/journal-reader.js';
import { copyRecording, isReadOnly } from '../../store/read-only-copy.js';
import { after, connect, type Database, explainFailure, retryWhileBusy } from '../../store/sqlite.js';
import { messageOf, TapsError } from '../../text/errors.js';
import { commandLine, plural } from '../../text/text.js';
import { type Finding, type Report, reporter } from './finding.js';
import { findWriteLock } from './write-lock.js';

export interface Recorded {
  protocol: Protocol;
  name: string;
  /** When its newest connection started. */
  at: number;
  /** Set if that one exited with an error and had written nothing to stdout. */
  failure?: { exitCode: number; run: string; db: string };
}

export interface DatabaseState {
  findings: Finding[];
  /** Undefined if it cannot be read. */
  recorded: Recorded[] | undefined;
}

const LARGE_BYTES = 1e9;
const PATIENCE_MS = 2000;

/** Beside `max`, SQLite takes the other columns from the row that has it. */
const SELECT_NEWEST = `
  SELECT protocol, own.name, max(own.started_at) AS at, exit_code AS exitCode, own.id, runs.name AS run
  FROM connections own JOIN runs ON runs.id = run_id WHERE journal IS NOT NULL GROUP BY protocol, own.name`;

const SELECT_ANSWER = `
  SELECT 1 FROM connections own CROSS JOIN frames ON frames.run_id = own.run_id AND at >= own.started_at
  WHERE own.id = ? AND connection_id = own.id AND sender IN ('agent', 'server') LIMIT 1`;

const ADVICE: Partial<Record<TapsError['code'], string>> = {
  LOCKED: 'Close the program that holds it. The taps keep their journals meanwhile.',
  NEWER_FORMAT: 'Upgrade agent-taps.',
  NOT_A_RECORDING: 'Move it away, or name another database with --db.',
};

/** Unlike every other reader, this one creates, migrates and ingests nothing. */
export function checkDatabase(path: string, canRead: boolean): DatabaseState {
  const report = reporter('database', path);
  const real = realPath(path);
  const findings = checkAccess(real, report);
  try {
    const journals = listJournals(journalFolder(real));
    findings.push(...checkJournals(journals, path));
    const waiting = journals.flatMap(({ head }) => head ?? []);
    const stats = existsSync(real) ? statSync(real) : undefined;
    if (stats && !stats.isFile()) throw new TapsError('NOT_A_RECORDING', `${path} is not a file`);
    if (!stats?.size) {
      const none = findings.length === 0 ? [report('ok', `${path} is not there yet: the first tap will make it`)] : [];
      return { findings: [...none, ...findings], recorded: waiting };
    }
    if (!canRead) return { findings, recorded: undefined };

    const lock = findWriteLock(real, PATIENCE_MS);
    if (lock) {
      const holder = lock.pid === undefined ? 'another process' : `process ${lock.pid}`;
      findings.push(report('error', `${path} is locked by ${holder}, so nothing can be ingested`, ADVICE.LOCKED));
    }
    const isInUse = journals.some(({ head, dead }) => head && !dead);
    const { runs, recorded } = peek(real, isInUse, (db) => contentsOf(db, path));
    const bytes = stats.size + sizeOf(`${real}-wal`);
    const summary = `${path} holds ${plural(runs, 'run')}`;
    const size =
      bytes > LARGE_BYTES ? report('warning', summary, 'Delete old runs with taps prune.') : report('ok', summary);
    findings.unshift({ ...size, bytes });
    if (process.platform !== 'win32' && (stats.mode & 0o077) !== 0)
      findings.push(report('warning', `${path} is open to other users`, commandLine(['chmod', '600', path])));
    return { findings, recorded: [...recorded, ...waiting] };
  } catch (error) {
    const failure = explainFailure(error, path);
    if (!(failure instanceof TapsError)) throw failure;
    const advice = ADVICE[failure.code] ?? 'Mend its permissions or, if it is damaged, move it away.';
    return { findings: [report('error', messageOf(failure), advice), ...findings], recorded: undefined };
  }
}

function checkAccess(real: string, report: Report): Finding[] {
  let folder = dirname(real);
  while (!existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder);
  const writable = folder === dirname(real) ? !isReadOnly(real) : isWritable(folder);
  if (!writable || !statSync(folder).isDirectory())
    return [
      report('error', `the taps cannot write to ${real}`, `Make ${folder} a writable folder, and its files too.`),
    ];
  return spareBytes(folder) > 0
    ? []
    : [report('error', `the disk of ${real} is nearly full, so the taps do not record`, 'Free some space.')];
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function checkJournals(journals: Journal[], path: string): Finding[] {
  const report = reporter('journals', path);
  const bytesOf = ({ paths }: Journal): number => filesOf(paths).reduce((sum, file) => sum + sizeOf(file), 0);
  // A tap that is just starting has an empty head for a moment.
  const findings = journals.flatMap((journal) =>
    journal.fault && !holdsNothing(journal.paths)
      ? report('error', journal.fault.reason, `Upgrade agent-taps, or delete ${journal.paths.file('*')}`)
      : [],
  );
  const live = journals.filter(({ head, dead }) => head && !dead);
  if (live.length > 0) findings.push(report('ok', `${plural(live.length, 'tap')} recording to ${path} now`));
  const left = journals.filter(({ dead }) => dead);
  if (left.length === 0) return findings;
  const bytes = left.reduce((sum, journal) => sum + bytesOf(journal), 0);
  const message = `${plural(left.length, 'journal')} waiting, unmasked, in ${left[0]?.paths.folder}`;
  return [
    ...findings,
    { ...report('warning', message, `Any reader ingests them: ${commandLine(['taps', 'ls', '--db', path])}`), bytes },
  ];
}

/**
 * A read-only connection leaves side files behind, and the last writable one folds an existing log into the database.
 * So a database with no log is opened writable, one that taps hold open read-only, and any other as a copy.
 */
function peek<Result>(real: string, isInUse: boolean, read: (db: Database) => Result): Result {
  const hasLog = existsSync(`${real}-wal`) || existsSync(`${real}-journal`);
  const copy = isReadOnly(real) || (hasLog && !isInUse) ? copyRecording(real) : undefined;
  let db: Database | undefined;
  try {
    const open = connect(copy?.path ?? real, hasLog && !copy);
    db = open;
    return retryWhileBusy(() => read(open), after(PATIENCE_MS));
  } finally {
    db?.close();
    copy?.remove();
  }
}

function contentsOf(db: Database, path: string): { runs: number; recorded: Recorded[] } {
  if (readVersion(db, path) === 0) return { runs: 0, recorded: [] };
  const verdict = String(db.pragma('quick_check(1)', { simple: true }));
  if (verdict !== 'ok') throw new TapsError('UNREADABLE', `${path} is damaged: ${verdict.replaceAll('\n', ' ')}`);
  const newest = db.prepare(SELECT_NEWEST).all() as (Recorded & { exitCode: number | null; id: number; run: string })[];
  const answered = db.prepare(SELECT_ANSWER);
  return {
    runs: db.prepare('SELECT count(*) FROM runs').pluck().get() as number,
    recorded: newest.map(({ exitCode, id, run, ...recorded }) =>
      exitCode && !answered.get(id) ? { ...recorded, failure: { exitCode, run, db: path } } : recorded,
    ),
  };
}
