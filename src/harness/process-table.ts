import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Its session on Linux, and its process group elsewhere. */
  leader: number;
  /** Tells it from a later process with the same pid. On Linux, clock ticks since boot. */
  started: string;
}

/** The processes that are running. A zombie is not. */
export function listProcesses(): ProcessRow[] {
  return process.platform === 'linux' ? fromProc() : fromPs();
}

/** Whether a process was started with this `NAME=value`. Only Linux tells. */
export function wasStartedWith(pid: number, variable: string): boolean {
  return process.platform === 'linux' && readProc(`${pid}/environ`).split('\0').includes(variable);
}

function fromProc(): ProcessRow[] {
  return readdirSync('/proc').flatMap((name) => {
    const stat = /^\d+$/.test(name) ? readProc(`${name}/stat`) : '';
    const { 0: state, 1: parent, 3: session, 19: started } = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (!started || state === 'Z') return [];
    return { pid: Number(name), parent: Number(parent), leader: Number(session), started };
  });
}

function fromPs(): ProcessRow[] {
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]);
  const output = execFileSync('/bin/ps', ['ax', ...columns], { encoding: 'utf8', maxBuffer: 2 ** 26 });
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, group, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(group),
    started: started ?? '',
  }));
}

/** A process may end, or be another user's. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return '';
  }
}
