import { readFileSync, readlinkSync } from 'node:fs';
import { attempt, codeOf } from '../text/errors.js';

/** Enough to tell later whether a process is gone, though pids are reused. Linux has all fields. */
export interface ProcessIdentity {
  pid: number;
  platform: string;
  boot?: string;
  pidNamespace?: string;
  /** In clock ticks since boot. */
  startTime?: string;
}

export interface ProcessStatus {
  state: string;
  parent: number;
  group: number;
  session: number;
  startTime: string;
}

let own: ProcessIdentity | undefined;
let status: ProcessStatus | undefined;

export function ownIdentity(): ProcessIdentity {
  own ??= {
    pid: process.pid,
    platform: process.platform,
    boot: attempt(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()),
    pidNamespace: attempt(() => readlinkSync('/proc/self/ns/pid')),
    startTime: ownStatus()?.startTime,
  };
  return own;
}

/** As of the first call. Undefined with a /proc of another pid namespace, which describes other processes than our pids name. */
export function ownStatus(): ProcessStatus | undefined {
  status ??= attempt(() => readlinkSync('/proc/self')) === String(process.pid) ? readStatus('self') : undefined;
  return status;
}

/** True only with proof. A process in another pid namespace cannot be judged from here. */
export function isDead(other: ProcessIdentity): boolean {
  const here = ownIdentity();
  if (!sharesBoot(other)) return true;
  if (!sharesPidNamespace(other)) return false;
  try {
    process.kill(other.pid, 0);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return true;
  }
  const now = other.startTime && here.startTime ? readStatus(other.pid) : undefined;
  return now !== undefined && (now.state === 'Z' || now.startTime !== other.startTime);
}

/** False only with proof that it ran on another machine, or before this one last started. */
export function sharesBoot({ platform, boot }: ProcessIdentity): boolean {
  const here = ownIdentity();
  return platform === here.platform && !(boot && here.boot && boot !== here.boot);
}

/** Whether `isDead` can tell for this process. */
export function sharesPidNamespace({ pidNamespace }: ProcessIdentity): boolean {
  return pidNamespace === ownIdentity().pidNamespace;
}

/** From /proc, where there is one. */
export function readStatus(pid: number | 'self'): ProcessStatus | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  // The command's name, in brackets, may itself hold spaces and brackets.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? [];
  const { 0: state, 1: parent, 2: group, 3: session, 19: startTime } = fields;
  if (!state || !startTime) return undefined;
  return { state, parent: Number(parent), group: Number(group), session: Number(session), startTime };
}
