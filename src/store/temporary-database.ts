import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeIfKilled } from '../os/watchdog.js';

export interface TemporaryDatabase {
  path: string;
  remove(): void;
}

/** A path in a new folder, which is removed when the process ends, at the latest. */
export function temporaryDatabase(name: string): TemporaryDatabase {
  const folder = mkdtempSync(join(tmpdir(), 'agent-taps-copy-'));
  const callOff = removeIfKilled(folder);
  const remove = (): void => {
    process.off('exit', remove);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    callOff();
  };
  process.on('exit', remove);
  return { path: join(folder, name), remove };
}
