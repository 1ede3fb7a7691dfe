import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { isGone, NODE, start } from '../support/processes.js';

export const scriptOf = (name, ...args) => [NODE, join(import.meta.dirname, name), ...args];

/** Starts a command in a network namespace of its own, with nothing but loopback. It fails if it tries to leave. */
export function startOffline(command, options) {
  const namespace = ['unshare', '-rn', 'sh', join(import.meta.dirname, 'offline.sh')];
  const started = start([...namespace, ...command], { ...options, detached: true });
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
