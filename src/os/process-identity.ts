import { codeOf } from '../text/errors.js';
import { hasOwnProc, readProc, readProcLink, readStatus } from './proc.js';

/** What is needed to tell later whether a process is gone, though pids are reused. Only Linux gives all fields. */
export interface ProcessIdentity {
  pid: number;
  platform: string;
  boot?: string;
  pidNamespace?: string;
  /** When the process started, in clock ticks since boot. */
  startTime?: string;
}

let own: ProcessIdentity | undefined;

export function ownIdentity(): ProcessIdentity {
  own ??= {
    pid: process.pid,
    platform: process.platform,
    boot: readProc('sys/kernel/random/boot_id')?.trim(),
    pidNamespace: readProcLink('self/ns/pid'),
    startTime: hasOwnProc() ? readStatus(process.pid)?.startTime : undefined,
  };
  return own;
}

/** Whether there is proof that a process has ended. One in another pid namespace cannot be judged from here. */
export function isDead(other: ProcessIdentity): boolean {
  if (!sharesBoot(other)) return true;
  if (!sharesPidNamespace(other)) return false;
  try {
    process.kill(other.pid, 0);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return true;
  }
  const now = other.startTime && hasOwnProc() ? readStatus(other.pid) : undefined;
  return now !== undefined && (now.isZombie || now.startTime !== other.startTime);
}

/** Whether a process may have run since this machine last started. This is false only with proof that it did not. */
export function sharesBoot({ platform, boot }: ProcessIdentity): boolean {
  const here = ownIdentity();
  return platform === here.platform && !(boot && here.boot && boot !== here.boot);
}

/** Whether `isDead` can tell for this process. */
export function sharesPidNamespace({ pidNamespace }: ProcessIdentity): boolean {
  return pidNamespace === ownIdentity().pidNamespace;
}
