import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readStatus } from './process-identity.js';

const MAX_GENERATIONS = 64;

/** The value of a variable in the environment that the nearest ancestor with it started with. It must hold no spaces. */
export function ancestorVariable(name: string): string | undefined {
  if (process.platform === 'win32') return undefined;
  return process.platform === 'linux' ? fromProc(name) : fromPs(name);
}

function fromProc(name: string): string | undefined {
  for (const pid of ancestors((child) => readStatus(child)?.parent)) {
    try {
      const entry = readFileSync(`/proc/${pid}/environ`, 'utf8')
        .split('\0')
        .find((variable) => variable.startsWith(`${name}=`));
      if (entry) return entry.slice(name.length + 1);
    } catch {
      // Another user's process; one further up may still be ours.
    }
  }
  return undefined;
}

/** For macOS and the BSDs. `e` adds the environment to the command, and `ww` lifts the limit on its width. */
function fromPs(name: string): string | undefined {
  try {
    const parents = ps(['ax', '-o', 'pid=', '-o', 'ppid=']);
    const pids = [...ancestors((child) => Number(parents.get(child)))];
    const commands = ps(['eww', '-o', 'pid=', '-o', 'command=', '-p', pids.join()]);
    const assignment = new RegExp(`(?:^| )${name}=(\\S+)`);
    return pids.map((pid) => assignment.exec(commands.get(pid) ?? '')?.[1]).find(Boolean);
  } catch {
    return undefined;
  }
}

/** The rest of each line of output, by the pid that starts it. */
function ps(args: string[]): Map<number, string> {
  const output = execFileSync('/bin/ps', args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 2000,
    maxBuffer: 2 ** 26,
  });
  return new Map([...output.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, rest = '']) => [Number(pid), rest]));
}

function* ancestors(parentOf: (pid: number) => number | undefined): Generator<number> {
  let pid: number | undefined = process.ppid;
  for (let generation = 0; pid && generation < MAX_GENERATIONS; generation++) {
    yield pid;
    pid = parentOf(pid);
  }
}
