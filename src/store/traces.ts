// A tap that cannot write beside its database leaves a trace in a temporary folder: a journal with a loss and no traffic.
// Ingest makes an incomplete connection of it, so that neither an older run nor the rest of its own is judged instead.
import { lstatSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt, messageOf } from '../text/errors.js';
import { checksumOf, checksumText } from './checksum.js';
import { type JournalHead, journalFolder, RecordKind } from './journal-format.js';
import { JournalWriter } from './journal-writer.js';

/** The folders that may hold journals of a database, its own first. */
export function journalFoldersOf(database: string): string[] {
  const ofTraces = userFolders().filter(isPrivate);
  return [database, ...ofTraces.map((folder) => placeIn(folder, database))].map(journalFolder);
}

/**
 * Notes in a temporary folder that a tap could not record. Returns undefined if no such folder can be written either.
 */
export function leaveTrace(
  database: string,
  key: string,
  head: JournalHead,
  error: unknown,
): JournalWriter | undefined {
  for (const folder of userFolders()) {
    attempt(() => mkdirSync(folder, 0o700));
    if (!isPrivate(folder)) continue;
    const trace = attempt(
      () => new JournalWriter(placeIn(folder, database), key, { ...head, command: null, url: undefined }),
    );
    if (!trace) continue;
    // The mark needs no room on the disk, and the reason does.
    trace.markLoss();
    const reason = `its tap could not record: ${messageOf(error)}`;
    attempt(() => trace.append(RecordKind.loss, 0, head.at, Buffer.from(reason)));
    return trace;
  }
  return undefined;
}

/** A host may keep `TMPDIR` from its taps, so their reader looks in `/tmp` too. */
function userFolders(): string[] {
  const own = resolve(process.getBuiltinModule('node:os').tmpdir());
  const user = process.geteuid?.();
  if (user === undefined) return [join(own, 'agent-taps-traces')];
  return [...new Set([own, '/tmp'])].map((folder) => join(folder, `agent-taps-traces-${user}`));
}

/** Another user may have made the folder, or a link of its name. On Windows, each user has a temporary folder. */
function isPrivate(folder: string): boolean {
  const stats = attempt(() => lstatSync(folder, { throwIfNoEntry: false }));
  if (!stats?.isDirectory()) return false;
  return !process.geteuid || (stats.uid === process.geteuid() && (stats.mode & 0o077) === 0);
}

/** Every reader works this out, and `node:crypto` is slow to load. */
function placeIn(folder: string, database: string): string {
  return join(folder, checksumText(checksumOf(database)));
}
