// What Linux tells through /proc. Where there is none, each function finds nothing.
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { attempt } from '../text/errors.js';

export interface ProcessStatus {
  pid: number;
  parent: number;
  group: number;
  /** The process's session. `ps` does not tell it, so without /proc the process group stands in. */
  session: number;
  /** Tells the process from a later one with the same pid. On Linux, clock ticks since boot. */
  startTime: string;
  isZombie: boolean;
}

export function readProc(file: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${file}`, 'utf8'));
}

export function readProcLink(link: string): string | undefined {
  return attempt(() => readlinkSync(`/proc/${link}`));
}

/** The pids or descriptors that a folder of /proc lists. */
export function numbersInProc(folder: string): number[] {
  return (attempt(() => readdirSync(`/proc/${folder}`)) ?? []).map(Number).filter(Number.isInteger);
}

export function readStatus(pid: number): ProcessStatus | undefined {
  const stat = readProc(`${pid}/stat`);
  // The command's name, in brackets, may itself hold spaces and brackets.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? [];
  const { 0: state, 1: parent, 2: group, 3: session, 19: startTime } = fields;
  if (!startTime) return undefined;
  const ids = { pid, parent: Number(parent), group: Number(group), session: Number(session) };
  return { ...ids, startTime, isZombie: state === 'Z' };
}

let isOwnProc: boolean | undefined;

/** Whether /proc exists and is that of our pid namespace. In that of another, our pids name other processes. */
export function hasOwnProc(): boolean {
  isOwnProc ??= process.platform === 'linux' && readProcLink('self') === String(process.pid);
  return isOwnProc;
}

/** Whether a process may react to a signal. This is false only if it has no handler and waits for no signal. */
export function mayHandleSignals(pid: number | undefined): boolean {
  const status = hasOwnProc() ? readProc(`${pid}/status`) : undefined;
  return !['SigBlk', 'SigCgt'].every((mask) => status?.includes(`${mask}:\t${'0'.repeat(16)}\n`));
}

/** The value of a variable in the environment that a process started with. Another user's process shows none. */
export function startingVariable(pid: number, name: string): string | undefined {
  return `\0${readProc(`${pid}/environ`)}`.split(`\0${name}=`)[1]?.split('\0', 1)[0];
}

/** The bytes of our own arguments or variables as we got them, each ended by a zero. */
export function startingWords(list: 'cmdline' | 'environ'): Buffer {
  return attempt(() => readFileSync(`/proc/self/${list}`)) ?? Buffer.alloc(0);
}

/** The pids that have a write lock which starts at this byte of a file. Undefined where the system does not say. */
export function lockHolders(file: string, byte: number): number[] | undefined {
  const [locks, inode] = [readProc('locks'), attempt(() => statSync(file, { bigint: true }).ino)];
  if (locks === undefined || inode === undefined) return undefined;
  const lock = new RegExp(`WRITE +(-?\\d+) +\\w+:\\w+:${inode} +${byte} `, 'g');
  return [...locks.matchAll(lock)].map(([, pid]) => Number(pid));
}

/**
 * The rest of a child's `stdio` after its three streams: each descriptor that our host gave us, under its own number.
 * Node would keep them from the child. Call this before opening anything.
 */
export function extraDescriptors(): (number | 'ignore')[] {
  const targets: (string | undefined)[] = [];
  // The descriptor that listed the folder is closed by now. Asking first is quicker than an exception.
  for (const fd of numbersInProc('self/fd'))
    if (fd > 2 && existsSync(`/proc/self/fd/${fd}`)) targets[fd] = readProcLink(`self/fd/${fd}`);
  // Node's own are those of its event loops, among them pipes of which it holds both ends.
  const isNodesOwn = (target: string): boolean =>
    target.startsWith('anon_inode:') ||
    (target.startsWith('pipe:') && targets.indexOf(target) !== targets.lastIndexOf(target));
  const stdio = Array.from(targets, (target, fd) => (target === undefined || isNodesOwn(target) ? 'ignore' : fd));
  return stdio.slice(3, stdio.findLastIndex((entry) => entry !== 'ignore') + 1);
}
