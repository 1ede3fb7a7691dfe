import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../model/errors.js';
import { journalFolder } from './journal-format.js';
import { KEY_SUFFIX } from './masking/key.js';

export interface TemporaryCopy {
  path: string;
  remove(): void;
}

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
export function copyRecording(database: string): TemporaryCopy {
  const folder = mkdtempSync(join(tmpdir(), 'agent-taps-copy-'));
  const path = join(folder, basename(database));
  const remove = (): void => {
    process.off('exit', remove);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on('exit', remove);
  try {
    // The journal goes first: what is ingested meanwhile is then in the database that follows.
    const journal = journalFolder(database);
    if (existsSync(journal)) {
      mkdirSync(journalFolder(path));
      for (const name of readdirSync(journal)) copyWritable(join(journal, name), join(journalFolder(path), name));
    }
    for (const suffix of ['', '-wal', KEY_SUFFIX]) copyWritable(database + suffix, path + suffix);
  } catch (error) {
    remove();
    throw error;
  }
  return { path, remove };
}

function copyWritable(from: string, to: string): void {
  try {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    chmodSync(to, 0o600);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}
