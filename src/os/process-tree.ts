import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, type ProcessRow, wasStartedWith } from './process-table.js';

const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 5000;
const POLL_MS = 25;

export interface TreeRoot {
  /** It leads a session of its own. */
  pid: number;
  /** Its `started` in the process table. */
  started: string;
  /** A `NAME=value` that only it was given, and that its descendants inherit. */
  marker: string;
}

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
    const { pid, started, marker } = this.#root;
    const rows = listProcesses();
    // A negative pid stands for the process group.
    if (!rows) return [process.platform === 'win32' ? pid : -pid].filter(exists);
    const pidWasReused = rows.some((row) => row.pid === pid && row.started !== started);
    const belongs = (row: ProcessRow): boolean =>
      this.#known.get(row.pid) === row.started ||
      (row.leader === pid && !pidWasReused) ||
      (Number(row.started) >= Number(started) && wasStartedWith(row.pid, marker));

    const members = new Set(rows.filter(belongs));
    for (const member of members) {
      this.#known.set(member.pid, member.started);
      for (const row of rows) if (row.parent === member.pid) members.add(row);
    }
    return [...members].filter(({ zombie }) => !zombie).map((row) => row.pid);
  }

  /** Gives the tree some time to end by itself, then asks it to, and then kills it. */
  async end(patienceMs: number): Promise<void> {
    if (await this.#endsWithin(patienceMs)) return;
    for (const pid of this.survey()) send(pid, 'SIGTERM');
    if (await this.#endsWithin(TERM_GRACE_MS)) return;
    await this.#endsWithin(KILL_GRACE_MS, 'SIGKILL');
  }

  async #endsWithin(ms: number, signal?: NodeJS.Signals): Promise<boolean> {
    let pids: number[] = [];
    for (const deadline = performance.now() + ms; ; await sleep(POLL_MS)) {
      // The whole table is costly to read, so it is read again only when those that we know of have gone.
      if (!listProcesses(pids)?.some(({ zombie }) => !zombie)) pids = this.survey();
      if (signal) for (const pid of this.survey()) send(pid, signal);
      if (pids.length === 0 || performance.now() >= deadline) return pids.length === 0;
    }
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
    else process.kill(pid, signal);
  } catch {
    // It ended by itself.
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
