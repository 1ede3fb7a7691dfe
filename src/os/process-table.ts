import { execFileSync } from 'node:child_process';
import { attempt } from '../text/errors.js';
import { hasOwnProc, numbersInProc, type ProcessStatus, readStatus, startingVariable } from './proc.js';

const MAX_GENERATIONS = 64;
const PS_TIMEOUT_MS = 2000;

/** All processes, or only those of these pids. Undefined where there is no table, or it is another pid namespace's. */
export function listProcesses(only?: number[]): ProcessStatus[] | undefined {
  if (process.platform === 'linux')
    return hasOwnProc() ? (only ?? numbersInProc('')).flatMap((pid) => readStatus(pid) ?? []) : undefined;
  return ps(['ax'], ['pid', 'ppid', 'pgid', 'stat', 'lstart'])
    ?.map(([pid, parent, group, state = '', ...start]) => {
      const ids = { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(group) };
      return { ...ids, startTime: start.join(' '), isZombie: state.startsWith('Z') };
    })
    .filter(({ pid }) => only?.includes(pid) ?? true);
}

/** Whether a process is in another process group than ours. This is false where the system does not say. */
export function hasLeftOurGroup(pid: number): boolean {
  return new Set(listProcesses([process.pid, pid])?.map(({ group }) => group)).size > 1;
}

/** The value of a variable for the nearest ancestor that started with it. The value must hold no spaces. */
export function ancestorVariable(name: string): string | undefined {
  if (process.platform === 'linux')
    return ancestors(readStatus)
      .map((pid) => startingVariable(pid, name))
      .find(Boolean);
  const table = listProcesses();
  const pids = ancestors((pid) => table?.find((row) => row.pid === pid));
  // `e` adds the environment to the command, and `ww` lifts the limit on its width.
  const rows = ps(['eww', '-p', pids.join()], ['pid', 'command']) ?? [];
  const words = pids.flatMap((pid) => rows.find(([first]) => Number(first) === pid) ?? []);
  return words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** The pids of our ancestors, the nearest first. */
function ancestors(statusOf: (pid: number) => ProcessStatus | undefined): number[] {
  const pids: number[] = [];
  for (let pid = process.ppid; pid && pids.length < MAX_GENERATIONS; pid = statusOf(pid)?.parent ?? 0) pids.push(pid);
  return pids;
}

/** The words of each line that `ps` prints, for macOS and the BSDs. Undefined where it cannot be run. */
function ps(options: string[], columns: string[]): string[][] | undefined {
  if (process.platform === 'win32') return undefined;
  const args = [...options, ...columns.flatMap((column) => ['-o', `${column}=`])];
  const limits = { timeout: PS_TIMEOUT_MS, maxBuffer: 2 ** 26 };
  const output = attempt(() => execFileSync('/bin/ps', args, { encoding: 'utf8', env: {}, stdio: 'pipe', ...limits }));
  return output?.match(/\S.*/g)?.map((line) => line.trimEnd().split(/ +/));
}
