import { closeSync, constants, openSync } from 'node:fs';

type Descriptors = [stdin: number, stdout: number, stderr: number];

/** Real pipes for a child's three streams. On Linux, `/dev/stderr` cannot be opened if it is one of Node's sockets. */
export interface ChildPipes {
  ours: Descriptors;
  theirs: Descriptors;
}

/** Opens both ends of the pipes that a process holds as descriptors 4 to 6. Undefined if the system forbids it. */
export function openLentPipes(lender: number): ChildPipes | undefined {
  const opened: number[] = [];
  const open = (fd: number, access: 'r' | 'w'): number => {
    const end = openSync(`/proc/${lender}/fd/${fd}`, access === 'r' ? constants.O_RDONLY : constants.O_WRONLY);
    opened.push(end);
    return end;
  };
  try {
    return { ours: [open(4, 'w'), open(5, 'r'), open(6, 'r')], theirs: [open(4, 'r'), open(5, 'w'), open(6, 'w')] };
  } catch {
    for (const fd of opened) closeSync(fd);
    return undefined;
  }
}
