import { setTimeout as sleep } from 'node:timers/promises';
import { foldDisk } from '../model/disk/scans.js';
import type { Turn } from '../model/session.js';
import { unlessAborted, within } from '../os/waits.js';
import { RunView } from '../query/run-view.js';
import { read } from '../store/reader.js';
import { attempt } from '../text/errors.js';
import { excerpt, formatDuration } from '../text/text.js';
import type { AgentClient } from './agent-client.js';
import { AgentError, during } from './agent-error.js';
import type { AgentTurn } from './agent-run.js';
import { type CancelAfter, cancelIsDue } from './cancel-after.js';
import type { RunOptions } from './options.js';
import type { StandIns } from './stand-ins.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const MAX_NAMED_CALLS = 5;
const POLL_MS = 10;

/** Starts the agent and takes it through the prompts, unless the time runs out or the run is stopped. */
export async function converse(client: AgentClient, standIns: StandIns, options: RunOptions): Promise<AgentTurn[]> {
  const { prompt, cancelAfter, timeout = DEFAULT_TIMEOUT_MS, signal = new AbortController().signal } = options;
  let stopped = false;
  const takeTurns = async (): Promise<AgentTurn[]> => {
    await client.start();
    // A database that cannot be read is told of now, and not after the model has been paid for.
    client.process.checkRecording();
    const turns: AgentTurn[] = [];
    let scanSince = 0;
    for (const text of [prompt].flat()) {
      await scanned(client, scanSince);
      scanSince = Date.now();
      // A turn that was cancelled ends like any other, and must not lead to the next.
      if (stopped) return turns;
      standIns.beginTurn(client, text);
      const turn = await takeTurn(client, text, cancelAfter);
      standIns.endTurn(client, turn);
      turns.push({ prompt: text, answer: turn.answer, stopReason: turn.stopReason });
    }
    await scanned(client, scanSince);
    standIns.finish();
    return turns;
  };
  try {
    const taking = standIns.model ? unlessAborted(standIns.model.failed, takeTurns()) : takeTurns();
    const turns = await within(timeout, unlessAborted(signal, taking));
    if (turns) return turns;
    throw timedOut(client, timeout);
  } catch (error) {
    if (!signal.aborted || error !== signal.reason) throw error;
    throw new AgentError('ABORTED', `The run was stopped${during(client.activity)}.`, { cause: error });
  } finally {
    stopped = true;
  }
}

function takeTurn(client: AgentClient, text: string, cancelAfter: CancelAfter | undefined): Promise<Turn> {
  if (cancelAfter === undefined) return client.prompt(text);
  const ended = new AbortController();
  cancelIsDue(cancelAfter, client.process.tap, ended.signal).then(
    () => client.cancel(),
    () => {},
  );
  return client.prompt(text).finally(() => ended.abort());
}

/** A call that is still open says more than the agent's last log lines do. */
function timedOut(client: AgentClient, timeout: number): AgentError {
  const calls = attempt(() => client.process.tap.run().calls()) ?? [];
  const open = calls
    .filter(({ status, session }) => status === 'pending' && (session ?? client.sessionId) === client.sessionId)
    .slice(-MAX_NAMED_CALLS)
    .map(({ number, tool, server, startedAt }) => {
      const name = `${excerpt(tool)}${server === null ? '' : ` on ${excerpt(server)}`}`;
      return `\n  Call ${number}, ${name}, had been open for ${formatDuration(Date.now() - startedAt)}.`;
    });
  const problem = `The agent timed out after ${formatDuration(timeout)}${during(client.activity)}.${open.join('')}`;
  return new AgentError('TIMEOUT', problem, { isExplained: open.length > 0 });
}

/** Waits until the tap has scanned the workspace since that time, or cannot. Scans then come exactly between turns. */
async function scanned({ process: { tap }, workspace, sessionId, gone }: AgentClient, since: number): Promise<void> {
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
  while (!gone.aborted && !read(tap.db, (reader) => isDone(RunView.glance(reader, name)))) await sleep(POLL_MS);
}
