import { statSync } from 'node:fs';
import { codeOf } from '../text/errors.js';
import { Reader } from './reader.js';

/** A database that may not exist yet, and may be deleted or replaced. No transaction outlasts a call, so it holds no lock. */
export class WatchedDatabase {
  readonly path: string;
  /** Undefined while there is no database. It is another one after the file was replaced. */
  reader: Reader | undefined;
  #identity: string | undefined;

  constructor(path: string) {
    this.path = path;
  }

  /** Ingests what the taps have recorded, and returns a text that differs whenever the content may. */
  refresh(): string {
    if (this.reader && this.#identity !== identityOf(this.path)) this.close();
    try {
      this.reader ??= new Reader(this.path);
    } catch (error) {
      if (codeOf(error) === 'NO_DATABASE') return '';
      throw error;
    }
    this.#identity ??= identityOf(this.path);
    const { reader } = this;
    try {
      reader.refresh();
      const changes = reader.db.prepare('SELECT data_version, total_changes() FROM pragma_data_version').raw().get();
      return JSON.stringify([this.#identity, changes, reader.backlogs]);
    } catch (error) {
      throw reader.explain(error);
    } finally {
      if (reader.db.inTransaction) reader.db.exec('COMMIT');
    }
  }

  close(): void {
    this.reader?.close();
    this.reader = undefined;
    this.#identity = undefined;
  }
}

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}
