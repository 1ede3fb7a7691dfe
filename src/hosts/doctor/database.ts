import { constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { foldersUpFrom, mayAccess, realPath, sizeOf } from '../../os/paths.js';
import { spareBytes } from '../../store/disk.js';
import { findWriteLock, inspectDatabase, type Recorded } from '../../store/inspect.js';
import { journalFolder } from '../../store/journal-format.js';
import { filesOf, holdsNothing, type Journal, listJournals } from '../../store/journal-reader.js';
import { isReadOnly } from '../../store/read-only-copy.js';
import { explainFailure } from '../../store/sqlite.js';
import { messageOf, TapsError } from '../../text/errors.js';
import { commandLine, plural } from '../../text/text.js';
import { type Diagnose, type Diagnosis, diagnoser } from './diagnosis.js';

export interface DatabaseState {
  diagnoses: Diagnosis[];
  /** This is undefined if the database cannot be read. */
  recorded: Recorded[] | undefined;
}

const LARGE_BYTES = 1e9;

const ADVICE: Partial<Record<TapsError['code'], string>> = {
  LOCKED: 'Close the program that holds it. The taps keep their journals meanwhile.',
  NEWER_FORMAT: 'Upgrade agent-taps.',
  NOT_A_RECORDING: 'Move it away, or name another database with --db.',
};

/** Unlike every other reader, this one creates, migrates and ingests nothing. */
export function checkDatabase(path: string, canRead: boolean): DatabaseState {
  const say = diagnoser('database', path);
  const real = realPath(path);
  const diagnoses = checkAccess(real, say);
  try {
    const journals = listJournals(journalFolder(real));
    diagnoses.push(...checkJournals(journals, path));
    const waiting = journals.flatMap(({ head }) => head ?? []);
    const stats = existsSync(real) ? statSync(real) : undefined;
    if (stats && !stats.isFile()) throw new TapsError('NOT_A_RECORDING', `${path} is not a file`);
    if (!stats?.size) {
      const none = diagnoses.length === 0 ? [say('ok', `${path} is not there yet: the first tap will make it`)] : [];
      return { diagnoses: [...none, ...diagnoses], recorded: waiting };
    }
    if (!canRead) return { diagnoses, recorded: undefined };

    const lock = findWriteLock(real);
    if (lock) {
      const holder = lock.pid === undefined ? 'another process' : `process ${lock.pid}`;
      diagnoses.push(say('error', `${path} is locked by ${holder}, so nothing can be ingested`, ADVICE.LOCKED));
    }
    const isInUse = journals.some(({ head, dead }) => head && !dead);
    const { runs, recorded } = inspectDatabase(real, path, isInUse);
    const bytes = stats.size + sizeOf(`${real}-wal`);
    const summary = `${path} holds ${plural(runs, 'run')}`;
    const size = bytes > LARGE_BYTES ? say('warning', summary, 'Delete old runs with taps prune.') : say('ok', summary);
    diagnoses.unshift({ ...size, bytes });
    if (process.platform !== 'win32' && (stats.mode & 0o077) !== 0)
      diagnoses.push(say('warning', `${path} is open to other users`, commandLine(['chmod', '600', path])));
    return { diagnoses, recorded: [...recorded, ...waiting] };
  } catch (error) {
    const failure = explainFailure(error, path);
    if (!(failure instanceof TapsError)) throw failure;
    const advice = ADVICE[failure.code] ?? 'Mend its permissions or, if it is damaged, move it away.';
    return { diagnoses: [say('error', messageOf(failure), advice), ...diagnoses], recorded: undefined };
  }
}

function checkAccess(real: string, say: Diagnose): Diagnosis[] {
  const folder = foldersUpFrom(dirname(real)).find(existsSync) ?? dirname(real);
  const writable = folder === dirname(real) ? !isReadOnly(real) : mayAccess(folder, constants.W_OK | constants.X_OK);
  if (!writable || !statSync(folder).isDirectory())
    return [say('error', `the taps cannot write to ${real}`, `Make ${folder} a writable folder, and its files too.`)];
  return spareBytes(folder) > 0
    ? []
    : [say('error', `the disk of ${real} is nearly full, so the taps do not record`, 'Free some space.')];
}

function checkJournals(journals: Journal[], path: string): Diagnosis[] {
  const say = diagnoser('journals', path);
  // A tap that is just starting has an empty head for a moment.
  const diagnoses = journals.flatMap((journal) =>
    journal.fault && !holdsNothing(journal.paths)
      ? say('error', journal.fault.reason, `Upgrade agent-taps, or delete ${journal.paths.file('*')}`)
      : [],
  );
  const live = journals.filter(({ head, dead }) => head && !dead);
  if (live.length > 0) diagnoses.push(say('ok', `${plural(live.length, 'tap')} recording to ${path} now`));
  const left = journals.filter(({ dead }) => dead);
  if (left.length === 0) return diagnoses;
  const bytes = left.flatMap(({ paths }) => filesOf(paths)).reduce((sum, file) => sum + sizeOf(file), 0);
  const message = `${plural(left.length, 'journal')} waiting, unmasked, in ${left[0]?.paths.folder}`;
  const advice = `Any reader ingests them: ${commandLine(['taps', 'ls', '--db', path])}`;
  return [...diagnoses, { ...say('warning', message, advice), bytes }];
}
