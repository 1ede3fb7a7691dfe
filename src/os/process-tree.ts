import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../text/errors.js';
import { type ProcessStatus, startingVariable } from './proc.js';
import { listProcesses } from './process-table.js';

const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 5000;
const POLL_MS = 25;

/** Only the root of a tree is given this variable, with a value of its own, and its descendants inherit it. */
export const TREE_VARIABLE = 'TAPS_TREE';

/** A process that leads a session of its own, and its value of `TREE_VARIABLE`. */
export type TreeRoot = Pick<ProcessStatus, 'pid' | 'startTime'> & { marker: string };

/** A process and all that it started, including what has left its session or lost its parent. */
export class ProcessTree {
  readonly #root: TreeRoot;
  /** The start of each process that was ever seen in the tree. */
  readonly #known = new Map<number, string>();

  constructor(root: TreeRoot) {
    this.#root = root;
  }

  /** The pids that are running. They are remembered, so that they are still found once their parent is gone. */
  survey(): number[] {
    const { pid, startTime, marker } = this.#root;
    const rows = listProcesses();
    // A negative pid stands for the process group.
    if (!rows) return [process.platform === 'win32' ? pid : -pid].filter((id) => attempt(() => process.kill(id, 0)));
    const pidWasReused = rows.some((row) => row.pid === pid && row.startTime !== startTime);
    const belongs = (row: ProcessStatus): boolean =>
      this.#known.get(row.pid) === row.startTime ||
      (row.session === pid && !pidWasReused) ||
      (Number(row.startTime) >= Number(startTime) && startingVariable(row.pid, TREE_VARIABLE) === marker);

    const members = new Set(rows.filter(belongs));
    for (const member of members) {
      this.#known.set(member.pid, member.startTime);
      for (const row of rows) if (row.parent === member.pid) members.add(row);
    }
    return [...members].filter(({ isZombie }) => !isZombie).map((row) => row.pid);
  }

  /** Gives the tree some time to end by itself, then asks it to, and then kills it. */
  async end(graceMs: number): Promise<void> {
    if (await this.#endsWithin(graceMs)) return;
    for (const pid of this.survey()) send(pid, 'SIGTERM');
    if (await this.#endsWithin(TERM_GRACE_MS)) return;
    await this.#endsWithin(KILL_GRACE_MS, 'SIGKILL');
  }

  async #endsWithin(ms: number, signal?: NodeJS.Signals): Promise<boolean> {
    let pids: number[] = [];
    for (const deadline = performance.now() + ms; ; await sleep(POLL_MS)) {
      // The whole table is costly to read, so it is read again only when those that we know of have gone.
      if (!listProcesses(pids)?.some(({ isZombie }) => !isZombie)) pids = this.survey();
      if (signal) for (const pid of this.survey()) send(pid, signal);
      if (pids.length === 0 || performance.now() >= deadline) return pids.length === 0;
    }
  }
}

/** The process may have ended by itself meanwhile. */
function send(pid: number, signal: NodeJS.Signals): void {
  if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
  else attempt(() => process.kill(pid, signal));
}
