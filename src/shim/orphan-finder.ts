// What a watchdog becomes if its tap was killed within `spawn`, before it could tell its child's pid. Linux only.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, codeOf } from '../model/errors.js';
import { ownStatus, readStatus } from '../store/process-identity.js';

/** A program that is starting may for a moment have a library open in the place of a closed stream. */
const LOOKS = 8;
const PAUSE_MS = 30;

void main(Number(process.argv[2]), Number(process.argv[3]));

/**
 * The child is known by four marks together: whoever has adopted us has adopted it, it is in the tap's process group,
 * it is no older than we are, and none of its three standard streams leads anywhere. Only the last sets it apart from
 * its host's other children, where the host adopts orphans as pid 1 does.
 */
async function main(tap: number, tapGroup: number): Promise<void> {
  // A dying process closes its pipes before it gives up its children.
  while (process.ppid === tap) await sleep(10);
  const since = Number(ownStatus()?.startTime);
  const isSuspect = (pid: number): boolean => {
    const status = readStatus(pid);
    return status?.parent === process.ppid && status.group === tapGroup && Number(status.startTime) >= since;
  };
  let suspects = readdirSync('/proc').map(Number).filter(Boolean).filter(isSuspect);
  for (let look = 0; look < LOOKS && suspects.length > 0; look++) {
    const cutOff = socketsWithNoPeer();
    for (const pid of suspects)
      if ([0, 1, 2].every((fd) => leadsNowhere(pid, fd, cutOff))) attempt(() => process.kill(pid, 'SIGKILL'));
    await sleep(PAUSE_MS);
    suspects = suspects.filter(isSuspect);
  }
}

/** A child may close its streams once its input has ended. */
function leadsNowhere(pid: number, fd: number, cutOff: Set<string>): boolean {
  try {
    return cutOff.has(readlinkSync(`/proc/${pid}/fd/${fd}`));
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/** A connected socket (state 3) has three references, of which one is its peer's. */
function socketsWithNoPeer(): Set<string> {
  const rows = readFileSync('/proc/net/unix', 'latin1').matchAll(/^\w+: 0*2 \w+ \w+ 0001 03 +(\d+)/gm);
  return new Set([...rows].map(([, inode]) => `socket:[${inode}]`));
}
