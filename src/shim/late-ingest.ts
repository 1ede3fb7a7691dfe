// What a watchdog becomes when its tap is gone and has left a journal, which is unmasked until it is ingested.
import { setTimeout as sleep } from 'node:timers/promises';
import { sharesPidNamespace } from '../os/process-identity.js';
import { journalFolder } from '../store/journal-format.js';
import { listJournals } from '../store/journal-reader.js';
import { isReadOnly } from '../store/read-only-copy.js';
import { after } from '../store/sqlite.js';
import { closeDatabase, ingestPass } from './ingest-pass.js';

/** A database that stays locked for longer is left to the next tap or reader. */
const TIMEOUT_MS = 10 * 60_000;
const RETRY_MS = 500;

const [db = '', run = '', tap = ''] = process.argv.slice(2);
void main(Number(tap));

async function main(tapPid: number): Promise<void> {
  const hasJournal = (): boolean =>
    listJournals(journalFolder(db)).some(
      ({ head }) => head?.process.pid === tapPid && sharesPidNamespace(head.process),
    );
  const timeIsUp = after(TIMEOUT_MS);
  // A journal outlasts a pass if the database is locked, or if its tap cannot yet be proved dead.
  while (hasJournal() && !isReadOnly(db) && !timeIsUp()) {
    const result = ingestPass(db, run, () => false);
    closeDatabase();
    if (result === 'failed' || !hasJournal()) return;
    await sleep(RETRY_MS);
  }
}
