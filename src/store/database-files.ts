import { basename, dirname, join } from 'node:path';
import { realPath, startOfFile } from '../os/paths.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { journalFolder } from './journal-format.js';
import { listJournals } from './journal-reader.js';
import { isDefaultDatabase, locateDatabase } from './location.js';
import { fileBehind } from './stand-ins.js';

const SIDE_FILE = /(?:-wal|-shm|-journal|-key|\.journal)$/i;

/** The first bytes of each kind of file, in hexadecimal. This finds them under any name, such as that of a hard link. */
const DATABASE_START = Buffer.from('SQLite format 3\0').toString('hex');
const SIDE_FILE_STARTS = [
  /^377f068[23]/, // SQLite's write-ahead log
  /^(?:18e22d00|002de218)/, // its index
  /^d9d505f920a163d7/, // its rollback journal
  /^f5a70[1-6]0[0-2]/, // a segment of a tap's journal
];

/**
 * Throws if writing to a path would destroy a database, what belongs to one, or the file that one stands in for.
 * `inUse` need not exist yet.
 */
export function refuseToOverwriteDatabase(path: string, inUse: string): void {
  const named = [inUse, locateDatabase(undefined)].map((one) => realPath(one));
  const isDatabase = (file: string): boolean =>
    named.includes(realPath(file)) ||
    isDefaultDatabase(file) ||
    startOf(file) === DATABASE_START ||
    listJournals(journalFolder(file)).length > 0;
  const refuse = (problem: string): never => {
    throw new TapsError('USAGE', `${excerpt(path, 300)} ${problem}, and is never overwritten. Name another file.`);
  };

  const input = fileBehind(inUse);
  if (input !== undefined && realPath(input) === realPath(path)) refuse('is the recording that --file reads');
  // A side file may itself be a link, so the name that was given counts as well as where it leads.
  for (const file of [join(realPath(dirname(path)), basename(path)), realPath(path)]) {
    if (isDatabase(file)) refuse('is a database');
    const owners = [file, dirname(file)].filter((one) => SIDE_FILE.test(one)).map((one) => one.replace(SIDE_FILE, ''));
    if (owners.some(isDatabase) || SIDE_FILE_STARTS.some((start) => start.test(startOf(file))))
      refuse('belongs to a database');
  }
}

function startOf(file: string): string {
  return startOfFile(file, DATABASE_START.length / 2).toString('hex');
}
