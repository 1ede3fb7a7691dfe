// A temporary database may stand in for a file that a user named. It is gone when they try a command that we print.

const files = new Map<string, string>();

export function noteStandIn(db: string, file: string): void {
  files.set(db, file);
}

export function fileBehind(db: string): string | undefined {
  return files.get(db);
}

/** The flags with which a later command reads the same recording. */
export function flagsToRead(db: string): string[] {
  const file = files.get(db);
  return file === undefined ? ['--db', db] : ['--file', file];
}
