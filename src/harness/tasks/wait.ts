import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../os/waits.js';
import { validateOptions } from '../../query/options.js';
import type { HttpTap } from '../../query/tap-process.js';
import { TapsError } from '../../text/errors.js';
import { commandLine, excerpt, formatDuration, plural } from '../../text/text.js';
import { MILLISECONDS } from './mock.js';
import type { TaskList } from './task-list.js';
import { TASK_TOOLS } from './tools.js';
import type { Task } from './types.js';

const DEFAULT_TIMEOUT_MS = 30_000;
const LAST_RESPONSE_TIMEOUT_MS = 5000;
const TASKS_SHOWN = 20;

interface Watched {
  tasks: TaskList;
  tap: HttpTap;
  closed: AbortSignal;
}

export async function waitForAllCompleted(watched: Watched, options: { timeout?: number }): Promise<Task[]> {
  validateOptions('wait options', options, { timeout: MILLISECONDS });
  const { tasks, tap, closed } = watched;
  if (tasks.all().length === 0) throw new TapsError('USAGE', 'There is no task to wait for: add one first.');
  const timeout = options.timeout ?? DEFAULT_TIMEOUT_MS;
  const deadline = performance.now() + timeout;
  const isDecided = (): boolean =>
    withStatus(tasks.all(), 'failed').length > 0 || withStatus(tasks.all(), 'open').length === 0;
  // While the last response is on its way, a task may still be added or given up.
  while (await until(isDecided, tasks, Math.max(0, deadline - performance.now()), closed).catch(() => false)) {
    await untilAnswered(watched);
    if (isDecided()) break;
  }
  const outcome = tasks.all();
  if (outcome.every(({ status }) => status === 'completed')) return outcome;
  const when = closed.aborted ? 'when the server was closed' : `after ${formatDuration(timeout)}`;
  throw unfinished(outcome, when, wayToEvidence(tap));
}

/** The call that decided the wait is still being answered. The test must neither find it pending nor cut it off. */
async function untilAnswered({ tap, closed }: Watched): Promise<void> {
  const deadline = performance.now() + LAST_RESPONSE_TIMEOUT_MS;
  const isPending = (tool: string): boolean => tap.run().calls({ tool, status: 'pending' }).length > 0;
  try {
    while (!closed.aborted && performance.now() < deadline && [TASK_TOOLS.complete, TASK_TOOLS.fail].some(isPending))
      await sleep(10);
  } catch (error) {
    // The tasks and the mocks hold without a recording, and `run()` says what is wrong with it.
    if (!(error instanceof TapsError)) throw error;
  }
}

function unfinished(tasks: Task[], when: string, evidence: string): TapsError {
  const [failed, open] = [withStatus(tasks, 'failed'), withStatus(tasks, 'open')];
  const outOf = (some: Task[]): string => `${some.length} of ${plural(tasks.length, 'task')}`;
  const lines = [...failed, ...open].slice(0, TASKS_SHOWN).map(({ id, status, description, reason }) => {
    const line = `  Task ${excerpt(id)}, ${status}: ${excerpt(description)}`;
    return reason ? `${line}\n    The agent's reason: ${excerpt(reason, 400)}` : line;
  });
  const more = failed.length + open.length - lines.length;
  if (more > 0) lines.push(`  … and ${more} more`);
  const details = `\n\n${lines.join('\n')}\n\n  ${evidence}`;
  return failed.length > 0
    ? new TapsError('TASK_FAILED', `The agent marked ${outOf(failed)} as failed${details}`)
    : new TapsError('TASKS_OPEN', `${outOf(open)} still open ${when}${details}`);
}

function wayToEvidence(tap: HttpTap): string {
  try {
    const run = tap.run();
    const [firstFrame] = run.eachFrame();
    if (!firstFrame) return `Nothing was recorded. Did the agent connect to ${tap.url}?`;
    return `See it: ${commandLine(['taps', 'calls', '--db', run.db, '--run', run.name])}`;
  } catch (error) {
    if (error instanceof TapsError) return error.message;
    throw error;
  }
}

function withStatus(tasks: Task[], status: Task['status']): Task[] {
  return tasks.filter((task) => task.status === status);
}
