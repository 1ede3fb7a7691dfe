// What a watchdog becomes if its tap was killed within `spawn`, before it could tell its child's pid. Linux only.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../model/errors.js';
import { ownStatus, readStatus } from '../store/process-identity.js';

void main(Number(process.argv[2]), Number(process.argv[3]));

/**
 * The child is known by four marks together: whoever has adopted us has adopted it, it is in the tap's process group,
 * it is no older than we are, and all three of its standard streams are sockets that lead nowhere. Only the last
 * sets it apart from its host's other children, where the host adopts orphans as pid 1 does.
 */
async function main(tap: number, tapGroup: number): Promise<void> {
  // A dying process closes its pipes before it gives up its children.
  while (process.ppid === tap) await sleep(10);
  const since = Number(ownStatus()?.startTime);
  const cutOff = socketsWithNoPeer();
  for (const pid of readdirSync('/proc').map(Number).filter(Boolean)) {
    const status = readStatus(pid);
    if (status?.parent !== process.ppid || status.group !== tapGroup || !(Number(status.startTime) >= since)) continue;
    const streams = [0, 1, 2].map((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '');
    if (streams.every((target) => cutOff.has(target))) attempt(() => process.kill(pid, 'SIGKILL'));
  }
}

/** A connected socket (state 3) has three references, of which one is its peer's. */
function socketsWithNoPeer(): Set<string> {
  const rows = readFileSync('/proc/net/unix', 'latin1').matchAll(/^\w+: 0*2 \w+ \w+ 0001 03 +(\d+)/gm);
  return new Set([...rows].map(([, inode]) => `socket:[${inode}]`));
}
