import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { realPath } from '../os/paths.js';
import { unlessAborted, within } from '../os/waits.js';
import { formatDuration } from '../text/text.js';
import { AgentClient } from './agent-client.js';
import { AgentError, during } from './agent-error.js';
import type { AgentRun, AgentTurn } from './agent-run.js';
import { existingFolder, planLaunch } from './launch.js';
import { type RunAgentOptions, readRunOptions } from './options.js';
import { callbackFor } from './permissions.js';
import { scanned } from './scans.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

export async function runAgent(given: RunAgentOptions): Promise<AgentRun> {
  const options = readRunOptions(given);
  const decide = callbackFor(options.permissions, Object.keys(options.mcpServers ?? {}));
  const baseDir = existingFolder(resolve(options.baseDir ?? ''), 'The baseDir');
  const template = options.copyFrom && existingFolder(resolve(baseDir, options.copyFrom), 'The folder to copy,');
  const temporary = options.workspace === undefined;
  const workspace = temporary
    ? realPath(mkdtempSync(join(tmpdir(), 'agent-taps-workspace-')))
    : existingFolder(resolve(baseDir, options.workspace ?? ''), 'The workspace');

  const removeWorkspace = (): void => {
    if (temporary) rmSync(workspace, { recursive: true, force: true, maxRetries: 3 });
  };

  let client: AgentClient | undefined;
  try {
    if (options.signal?.aborted) throw new AgentError('ABORTED', 'The run was stopped before it began.');
    // Without `verbatimSymlinks` a relative link would point at the original, which the agent could then change.
    if (template) cpSync(template, workspace, { recursive: true, verbatimSymlinks: true });
    const db = options.db && !options.db.startsWith('~') ? resolve(baseDir, options.db) : options.db;
    client = new AgentClient(
      planLaunch(options, workspace, baseDir),
      workspace,
      { ...options, db, tapFiles: true },
      decide,
    );
    const turns = await converseInTime(client, options);
    await client.close();
    const { tap } = client.process;
    const remove = (): void => {
      tap.remove();
      removeWorkspace();
    };
    const answer = turns.at(-1)?.answer ?? '';
    return Object.assign(tap.run(), { sessionId: client.sessionId, turns, answer, workspace, remove });
  } catch (error) {
    await client?.close();
    removeWorkspace();
    throw client ? client.explain(error) : error;
  }
}

async function converseInTime(client: AgentClient, options: RunAgentOptions): Promise<AgentTurn[]> {
  const { prompt, timeout = DEFAULT_TIMEOUT_MS, signal = new AbortController().signal } = options;
  let stopped = false;
  const converse = async (): Promise<AgentTurn[]> => {
    await client.start();
    // A database that cannot be read is told of now, and not after the model has been paid for.
    client.process.checkRecording();
    const turns: AgentTurn[] = [];
    let scanSince = 0;
    for (const text of [prompt].flat()) {
      await scanned(client, scanSince);
      scanSince = Date.now();
      // A turn that was cancelled ends like any other, and must not lead to the next.
      if (stopped) break;
      const { answer, stopReason } = await client.prompt(text);
      turns.push({ prompt: text, answer, stopReason });
    }
    await scanned(client, scanSince);
    return turns;
  };
  try {
    const turns = await within(timeout, unlessAborted(signal, converse()));
    if (turns) return turns;
    throw new AgentError('TIMEOUT', `The agent timed out after ${formatDuration(timeout)}${during(client.activity)}.`);
  } catch (error) {
    if (!signal.aborted || error !== signal.reason) throw error;
    throw new AgentError('ABORTED', `The run was stopped${during(client.activity)}.`, { cause: error });
  } finally {
    stopped = true;
  }
}
