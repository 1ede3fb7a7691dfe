import { closeSync, constants, lstatSync, openSync, statSync } from 'node:fs';
import { readStatus } from './proc.js';
import { sleepSync } from './sleep.js';

type Descriptors = [stdin: number, stdout: number, stderr: number];

/** Real pipes for a child's three streams. On Linux, `/dev/stderr` cannot be opened if it is one of Node's sockets. */
export interface ChildPipes {
  ours: Descriptors;
  theirs: Descriptors;
}

/**
 * Node cannot make a pipe, so a shell makes three, as descriptors 4 to 6: bash by process substitution, dash and BusyBox
 * as empty here-documents. Descriptor 9 says that it has tried. It keeps them until a line says that the child has started.
 *
 * If the tap dies before that line, whoever has one of these pipes as a standard stream is its child or a descendant,
 * and is killed. Descriptor 7 keeps the child's input from ending meanwhile.
 */
export const LEND_PIPES = `
exec 4<&- 5<&- 6<&-
if [ "$BASH_VERSION" ]; then set +o posix; eval 'exec 4< <(:) 5< <(:) 6< <(:)'
else command exec 4<<END 5<<END 6<<END
END
END
END
fi
[ -p /proc/$$/fd/4 ] && command exec 7>/proc/$$/fd/4
exec 9<&0
read started || for pipe in /proc/$$/fd/[456]; do
  [ -p $pipe ] && for stream in /proc/[0-9]*/fd/[012]; do
    [ $stream -ef $pipe ] && holder=\${stream#/proc/} && kill -9 \${holder%%/*}
  done
done
exec 4<&- 5<&- 6<&- 7>&- 9<&-`;

/** The shell is nearly always ready by the time we look. One that is not within about five seconds is stuck. */
const PAUSE_MS = 0.2;
const MAX_LOOKS = 20_000;

/** Opens both ends of the pipes of a shell that runs `LEND_PIPES`. Undefined if it has none, or the system forbids it. */
export function openLentPipes(lender: number): ChildPipes | undefined {
  const opened: number[] = [];
  const open = (fd: number, flags: number): number => {
    const end = openSync(pathOf(lender, fd), flags);
    opened.push(end);
    return end;
  };
  const reader = (fd: number): number => open(fd, constants.O_RDONLY);
  const writer = (fd: number): number => open(fd, constants.O_WRONLY);
  try {
    // Other shells keep a here-document in a file.
    if (!waitUntilReady(lender) || ![4, 5, 6].every((fd) => statSync(pathOf(lender, fd)).isFIFO())) return undefined;
    return { ours: [writer(4), reader(5), reader(6)], theirs: [reader(4), writer(5), writer(6)] };
  } catch {
    for (const fd of opened) closeSync(fd);
    return undefined;
  }
}

/** This blocks, since an answer through a stream would make a tap's start 5% slower, and there is no traffic yet. */
function waitUntilReady(lender: number): boolean {
  for (let looks = 1; !lstatSync(pathOf(lender, 9), { throwIfNoEntry: false }); looks++) {
    if (looks === MAX_LOOKS || readStatus(lender)?.isZombie) return false;
    sleepSync(PAUSE_MS);
  }
  return true;
}

function pathOf(pid: number, fd: number): string {
  return `/proc/${pid}/fd/${fd}`;
}
