// These types are public, so they stay apart from the code that needs SQLite's.
import type { ImportFormat } from './readers/table.js';

export interface ImportOptions {
  /** The default is `TAPS_DB`, or else the default database. */
  db?: string;
  /** Adds everything to this run. Otherwise each run of the input becomes a new one, unless it was imported before. */
  run?: string;
  /** If this is false, credentials are stored as they are. */
  mask?: boolean;
  /** The format is detected from the content unless it is given. */
  format?: ImportFormat;
  /** The time zone of a log that names none, such as `Europe/Berlin`, `UTC` or `+02:00`. This machine's unless given. */
  tz?: string;
  onProgress?: (progress: ImportProgress) => void;
}

export interface ImportedRun {
  name: string;
  /** What the input was read as. */
  format: ImportFormat;
  /** How many connections and frames this import added. */
  connections: number;
  frames: number;
  /** The frames of the input that the run had already. */
  knownFrames: number;
  complete: boolean;
  /** Why the run is incomplete, each reason once. */
  losses: string[];
}

export interface ImportProgress {
  phase: 'reading' | 'writing';
  /** The frames that this phase has dealt with. */
  frames: number;
  /** How much of the phase is done, from 0 to 1. Null where the size is not known, as for a pipe. */
  share: number | null;
}
