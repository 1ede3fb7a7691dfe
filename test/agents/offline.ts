import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { isGone, NODE, start } from '../support/processes.js';

/** Starts a script of this folder in a network namespace of its own, with nothing but loopback. */
export function startOffline(script, args) {
  const namespace = ['unshare', '-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', '-'];
  const started = start([...namespace, NODE, join(import.meta.dirname, script), ...args], { detached: true });
  // If the test fails early, an agent that ignores the end of its input would stay forever.
  onTestFinished(() => {
    try {
      process.kill(-started.child.pid, 'SIGKILL');
    } catch {
      // Its group is already empty.
    }
  });
  return started;
}

/** The processes below one, as they are now. Any that outlives the test is killed. */
export function descendantsOf(pid) {
  const table = execFileSync('ps', ['ax', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' });
  const pairs = [...table.matchAll(/(\d+) +(\d+)/g)].map(([, child, parent]) => [Number(child), Number(parent)]);
  const below = (parent) => pairs.filter((pair) => pair[1] === parent).flatMap(([child]) => [child, ...below(child)]);
  const found = below(pid);
  onTestFinished(() => {
    for (const child of found) if (!isGone(child)) process.kill(child, 'SIGKILL');
  });
  return found;
}
