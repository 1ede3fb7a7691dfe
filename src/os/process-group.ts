import { execFileSync } from 'node:child_process';
import { attempt } from '../text/errors.js';
import { ownStatus, readStatus } from './process-identity.js';

/** False where we cannot tell. */
export function hasLeftOurGroup(pid: number): boolean {
  const [ours, theirs] = [process.pid, pid].map(groupOf);
  return Boolean(ours && theirs && ours !== theirs);
}

function groupOf(pid: number): number | undefined {
  if (ownStatus()) return readStatus(pid)?.group;
  const args = ['-o', 'pgid=', '-p', String(pid)];
  return attempt(() => Number(execFileSync('/bin/ps', args, { stdio: ['ignore', 'pipe', 'ignore'], timeout: 2000 })));
}
