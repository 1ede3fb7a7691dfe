import { existsSync } from 'node:fs';
import { lockHolders } from '../../os/proc.js';
import { after, connect, type Database, isBusy, retryWhileBusy } from '../../store/sqlite.js';

/** The byte of a database's `-shm` file that SQLite locks in order to write. */
const WRITE_BYTE = 120;

/** A writer that keeps the database for all of the given time. Only Linux says which process it is. */
export function findWriteLock(database: string, patienceMs: number): { pid: number | undefined } | undefined {
  const index = `${database}-shm`;
  if (!existsSync(index)) return undefined;
  // Trying for the lock rebuilds an index that nobody has open, so it is spared where the system knows of no writer.
  if (lockHolders(index, WRITE_BYTE)?.length === 0 || canLock(database, patienceMs)) return undefined;
  return { pid: lockHolders(index, WRITE_BYTE)?.find((pid) => pid > 0) };
}

function canLock(database: string, patienceMs: number): boolean {
  const open: Database[] = [];
  try {
    // The last writable connection to close would fold the log into the database, so a reader stays longer.
    const [reader, writer] = [connect(database, true), connect(database)];
    open.push(writer, reader);
    retryWhileBusy(() => reader.pragma('user_version') && writer.exec('BEGIN IMMEDIATE; ROLLBACK'), after(patienceMs));
    return true;
  } catch (error) {
    // Any other fault is for the other checks to name.
    return !isBusy(error);
  } finally {
    for (const db of open) db.close();
  }
}
