import { setTimeout as sleep } from 'node:timers/promises';
import { foldDisk } from '../model/disk/scans.js';
import { RunView } from '../query/run-view.js';
import { read } from '../store/reader.js';
import type { AgentClient } from './agent-client.js';

const POLL_MS = 10;

/** Waits until the tap has scanned the workspace since that time, or cannot. Scans then come exactly between turns. */
export async function scanned(
  { process: { tap }, workspace, sessionId, gone }: AgentClient,
  since: number,
): Promise<void> {
  const { name } = tap.run();
  const isDone = (view: RunView): boolean => {
    const logs = foldDisk(view.observations());
    // Other agents may be adding to the same run.
    const waitedFor = view.connections.filter(({ id, live, complete, cwd }) => {
      const log = logs.get(id);
      const isOurs = log?.paced && cwd === workspace && (log.sessions.size === 0 || log.sessions.has(sessionId));
      return live && complete && isOurs && log.failure === undefined;
    });
    return waitedFor.every(({ id }) => (logs.get(id)?.scans.get(workspace)?.at(-1)?.after ?? -1) >= since);
  };
  while (!gone.aborted && !read(tap.db, (reader) => isDone(RunView.open(reader, name)))) await sleep(POLL_MS);
}
