import type { Observation } from '../protocol/frame.js';
import { inImportTransaction } from './imports.js';
import { JournalPaths, journalFolder } from './journal-format.js';
import { MaskKey } from './masking/key.js';
import { knownSecretsOfRun, readFingerprints } from './masking/known-files.js';
import type { Fingerprint } from './masking/known-secrets.js';
import { StoredMasker } from './masking/masker.js';
import { ConnectionWriter } from './rows.js';

/** The fingerprints of the credentials that a run's taps have seen so far. They are gone once its last tap has ended. */
export function credentialsOfLiveRun(path: string, run: string): Fingerprint[] {
  return inImportTransaction(path, (db) => {
    const select = db.prepare(`SELECT journal FROM journal_cursors
      JOIN connections ON connections.id = connection_id JOIN runs ON runs.id = run_id WHERE runs.name = ?`);
    const journals = select.pluck().all(run) as string[];
    return journals.flatMap((key) => readFingerprints(new JournalPaths(journalFolder(db.name), key)));
  });
}

/** Stores what was noted outside a tap, on the connections of a run that are already there. */
export function addObservations(
  path: string,
  run: string,
  observations: Observation[],
  credentials: Fingerprint[],
): void {
  inImportTransaction(path, (db) => {
    const known = knownSecretsOfRun(run);
    for (const fingerprint of credentials) known.add(fingerprint);
    const masker = new StoredMasker(new MaskKey(db.name), known);
    const select = db.prepare(
      'SELECT connections.id FROM connections JOIN runs ON runs.id = run_id WHERE runs.name = ? AND label = ?',
    );
    for (const label of new Set(observations.map(({ connection }) => connection))) {
      const writer = new ConnectionWriter(db, select.pluck().get(run, label) as number, masker);
      for (const { connection, at, from, line } of observations)
        if (connection === label) writer.addObservation(at, from, line);
    }
  });
}
