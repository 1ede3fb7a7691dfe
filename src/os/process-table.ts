import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { attempt } from '../text/errors.js';
import { ownStatus, readStatus } from './process-identity.js';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Its session on Linux, and its process group elsewhere. */
  leader: number;
  /** Tells it from a later process with the same pid. On Linux, clock ticks since boot. */
  started: string;
  zombie: boolean;
}

/** All processes, or only those of these pids. Undefined where there is no table, or it is another pid namespace's. */
export function listProcesses(only?: number[]): ProcessRow[] | undefined {
  if (process.platform === 'linux') return ownStatus() ? fromProc(only) : undefined;
  try {
    return fromPs().filter(({ pid }) => only?.includes(pid) ?? true);
  } catch {
    return undefined;
  }
}

/** Whether a process was started with this `NAME=value`. Only Linux tells. */
export function wasStartedWith(pid: number, variable: string): boolean {
  const environment = process.platform === 'linux' && attempt(() => readFileSync(`/proc/${pid}/environ`, 'latin1'));
  return environment ? environment.split('\0').includes(variable) : false;
}

function fromProc(only: number[] | undefined): ProcessRow[] {
  return (only ?? readdirSync('/proc').map(Number).filter(Boolean)).flatMap((pid) => {
    const status = readStatus(pid);
    if (!status) return [];
    return {
      pid,
      parent: status.parent,
      leader: status.session,
      started: status.startTime,
      zombie: status.state === 'Z',
    };
  });
}

function fromPs(): ProcessRow[] {
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]);
  const output = execFileSync('/bin/ps', ['ax', ...columns], { encoding: 'utf8', env: {}, maxBuffer: 2 ** 26 });
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S)\S* +(.*)$/gm)].map(
    ([, pid, parent, group, state, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      leader: Number(group),
      started: started ?? '',
      zombie: state === 'Z',
    }),
  );
}
