// A journal's fingerprints are deleted with it. A process that stores more of the run afterwards has ingest keep them.
import { randomBytes } from 'node:crypto';
import { readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { makeFolder, realPath } from '../../os/paths.js';
import { removeIfKilled } from '../../os/watchdog.js';
import { attempt } from '../../text/errors.js';
import { checksumOf, checksumText } from '../checksum.js';
import { JournalPaths, journalFolder, removeFile } from '../journal-format.js';
import { knownFileOf } from './known-files.js';

/** The key has a second `-`, so that the file is never taken for a part of a journal. */
function keyPrefixOf(run: string): string {
  return `kept-${checksumText(checksumOf(run))}-`;
}

/** Gets the fingerprints of each connection of a run that ends from now on. */
export class KeptCredentials {
  readonly paths: JournalPaths;
  readonly #callOff: () => void;

  constructor(database: string, run: string) {
    this.paths = new JournalPaths(journalFolder(realPath(database)), keyPrefixOf(run) + randomBytes(6).toString('hex'));
    makeFolder(this.paths.folder);
    writeFileSync(knownFileOf(this.paths), '', { mode: 0o600 });
    this.#callOff = removeIfKilled(knownFileOf(this.paths));
  }

  remove(): void {
    removeFile(knownFileOf(this.paths));
    // This fails while the folder holds a journal.
    attempt(() => rmdirSync(this.paths.folder));
    this.#callOff();
  }
}

export function keepersOfRun(folder: string, run: string): JournalPaths[] {
  return (attempt(() => readdirSync(folder)) ?? [])
    .filter((name) => name.startsWith(keyPrefixOf(run)))
    .map((name) => new JournalPaths(folder, name.replace(/\..*/, '')));
}
