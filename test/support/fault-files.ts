import { importRuns, openRecording } from 'agent-taps';
import { fixture, newDb } from './processes.js';

/** The run in a file of `fixtures/faults`, in a database of its own. */
export async function runOfFault(file) {
  const db = newDb();
  await importRuns(fixture(`faults/${file}`), { db });
  return openRecording(db).run();
}
