import { accessSync, chmodSync, constants, copyFileSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../text/errors.js';
import { JournalPaths, journalFolder } from './journal-format.js';
import { replaceProgress, TapState } from './journal-progress.js';
import { type Journal, listJournals } from './journal-reader.js';
import { KEY_SUFFIX } from './masking/key.js';
import { type TemporaryDatabase, temporaryDatabase } from './temporary-database.js';
import { journalFoldersOf } from './traces.js';

/** The mode counts also for root, who could ignore it. */
export function isReadOnly(database: string): boolean {
  return [database, dirname(database), journalFolder(database)].some((path) => {
    try {
      accessSync(path, constants.W_OK);
      return (statSync(path).mode & 0o200) === 0;
    } catch (error) {
      return codeOf(error) !== 'ENOENT';
    }
  });
}

/** SQLite cannot open a WAL database where it cannot write, and ingest must write, so such a recording is read from a copy. */
export function copyRecording(database: string): TemporaryDatabase {
  const { path, remove } = temporaryDatabase(basename(database));
  try {
    // The journal goes first: what is ingested meanwhile is then in the database that follows.
    for (const folder of journalFoldersOf(database).filter(existsSync)) copyJournals(folder, journalFolder(path));
    for (const suffix of ['', '-wal', KEY_SUFFIX]) copyWritable(database + suffix, path + suffix);
  } catch (error) {
    remove();
    throw error;
  }
  return { path, remove };
}

function copyJournals(from: string, to: string): void {
  const journals = listJournals(from);
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from)) copyWritable(join(from, name), join(to, name));
  for (const journal of journals) vouchForCopy(journal, to);
}

/** A copy of a journal reads as incomplete, but ours is to read as its source does at this moment. */
function vouchForCopy({ paths, progress, copied, dead }: Journal, folder: string): void {
  const copy = new JournalPaths(folder, paths.key);
  if (progress && !copied && existsSync(copy.progress))
    replaceProgress(copy, { ...progress, state: dead ? TapState.killed : TapState.snapshot });
}

function copyWritable(from: string, to: string): void {
  try {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    chmodSync(to, 0o600);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}
