/** `error`: something does not work. `warning`: it works, or may, but wants a look. */
export type Level = 'ok' | 'warning' | 'error';

export interface Finding {
  check: 'node' | 'addon' | 'installation' | 'database' | 'journals' | 'config' | 'entry';
  level: Level;
  message: string;
  /** How to mend it. */
  fix: string | null;
  /** The database or config that it is about. */
  file: string | null;
  /** The size of the database, or of the journals that wait. */
  bytes: number | null;
}

export type Report = (level: Level, message: string, fix?: string) => Finding;

export function reporter(check: Finding['check'], file: string | null = null): Report {
  return (level, message, fix) => ({ check, level, message, fix: fix ?? null, file, bytes: null });
}
