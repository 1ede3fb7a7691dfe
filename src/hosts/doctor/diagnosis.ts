/** `error`: something does not work. `warning`: it works, or may, but wants a look. */
export type Level = 'ok' | 'warning' | 'error';

/** What one check of `taps doctor` found. */
export interface Diagnosis {
  check: 'node' | 'addon' | 'installation' | 'database' | 'journals' | 'config' | 'entry';
  level: Level;
  message: string;
  /** How to mend the problem. */
  fix: string | null;
  /** The database or config that it is about. */
  file: string | null;
  /** The size of the database, or of the journals that wait. */
  bytes: number | null;
}

export type Diagnose = (level: Level, message: string, fix?: string) => Diagnosis;

export function diagnoser(check: Diagnosis['check'], file: string | null = null): Diagnose {
  return (level, message, fix) => ({ check, level, message, fix: fix ?? null, file, bytes: null });
}
