import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { onTestFinished } from 'vitest';

/** Reads as an outside program would: with no ingest. */
export function query(db, sql, ...parameters) {
  const connection = new Database(db, { fileMustExist: true });
  try {
    const statement = connection.prepare(sql);
    return statement.reader ? statement.all(...parameters) : statement.run(...parameters);
  } finally {
    connection.close();
  }
}

/** Holds the write lock until the returned function is called. */
export function lock(db) {
  const connection = new Database(db);
  connection.exec('BEGIN EXCLUSIVE');
  const release = () => void connection.close();
  onTestFinished(release);
  return release;
}

export const linesOf = (db, filter, run?) =>
  openRecording(db)
    .run(run)
    .frames(filter)
    .map((frame) => frame.line);

/** The stream that frames were cut from. */
export function streamOf(frames) {
  return Buffer.concat(
    frames.flatMap(({ line, base64, unterminated }) => [
      base64 === undefined ? Buffer.from(line) : Buffer.from(base64, 'base64'),
      Buffer.from(unterminated ? '' : '\n'),
    ]),
  );
}

export const journalFiles = (db) =>
  existsSync(`${db}.journal`) ? readdirSync(`${db}.journal`).map((name) => join(`${db}.journal`, name)) : [];

/** All bytes in a folder and below it. */
export const bytesIn = (folder) =>
  Buffer.concat(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name))),
  );
