import type { Observation } from '../protocol/frame.js';
import { noteWallClockTimes } from './clocks.js';
import { inImportTransaction } from './imports.js';
import { JournalPaths, journalFolder } from './journal-format.js';
import { maskAll } from './masking/earlier-rows.js';
import type { KeptCredentials } from './masking/kept-credentials.js';
import { MaskKey } from './masking/key.js';
import { knownSecretsOfRun, readFingerprints } from './masking/known-files.js';
import { StoredMasker } from './masking/masker.js';
import { ConnectionWriter } from './rows.js';

const SELECT_OPEN_JOURNALS = `SELECT journal FROM journal_cursors
  JOIN connections ON connections.id = connection_id JOIN runs ON runs.id = run_id WHERE runs.name = ?`;

/** Stores what was noted outside a tap, on a connection of a run that is already there. */
export function addObservations(
  path: string,
  run: string,
  connection: string,
  observations: Omit<Observation, 'connection'>[],
  kept: KeptCredentials | undefined,
): void {
  inImportTransaction(path, (db) => {
    const known = knownSecretsOfRun(run);
    const open = db.prepare(SELECT_OPEN_JOURNALS).pluck().all(run) as string[];
    const sources = [
      ...open.map((key) => new JournalPaths(journalFolder(db.name), key)),
      ...(kept ? [kept.paths] : []),
    ];
    for (const fingerprint of sources.flatMap(readFingerprints)) known.add(fingerprint);
    const masker = new StoredMasker(new MaskKey(db.name), known);
    const select = db.prepare(
      'SELECT connections.id, run_id AS runId FROM connections JOIN runs ON runs.id = run_id WHERE runs.name = ? AND label = ?',
    );
    const { id, runId } = select.get(run, connection) as { id: number; runId: number };
    const writer = new ConnectionWriter(db, id, masker);
    for (const { at, from, line } of observations) writer.addObservation(at, from, line);
    maskAll(db, runId, writer.flush(), masker.masker);
    // A fault is matched with its call by time.
    if (observations.some(({ from }) => from === 'faults')) noteWallClockTimes(db, runId);
  });
}
