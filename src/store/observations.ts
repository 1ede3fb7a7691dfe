import type { Observation } from '../protocol/frame.js';
import { inImportTransaction } from './imports.js';
import { ConnectionWriter } from './rows.js';

/** Stores what was noted outside a tap, on the connections of a run that are already there. */
export function addObservations(path: string, run: string, observations: Observation[]): void {
  inImportTransaction(path, (db) => {
    const select = db.prepare(
      'SELECT connections.id FROM connections JOIN runs ON runs.id = run_id WHERE runs.name = ? AND label = ?',
    );
    for (const label of new Set(observations.map(({ connection }) => connection))) {
      const writer = new ConnectionWriter(db, select.pluck().get(run, label) as number);
      for (const { connection, at, from, line } of observations)
        if (connection === label) writer.addObservation(at, from, line);
    }
  });
}
