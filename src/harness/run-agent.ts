import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { realPath } from '../os/paths.js';
import { OptionError, oneOf, validateOptions } from '../query/options.js';
import { attempt } from '../text/errors.js';
import { AgentClient } from './agent-client.js';
import { AgentError } from './agent-error.js';
import type { AgentRun, AgentTurn } from './agent-run.js';
import { converse } from './conversation.js';
import { existingFolder } from './launch.js';
import { RUN_OPTIONS, type RunAgentOptions, type RunOptions } from './options.js';
import { callbackFor } from './permissions.js';
import { PRESET_NAMES, presetNamed, withPreset } from './presets.js';
import { requireTurnForEachPrompt, validateScript } from './scripted/script.js';
import { StandIns } from './stand-ins.js';

/** A test asserts on the run's turns, which are as they were said. A report, which may end in a CI log, shows the masked ones. */
export async function driveAgent(given: RunAgentOptions): Promise<{ run: AgentRun; maskedTurns: AgentTurn[] }> {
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

  const standIns = new StandIns(options, workspace);
  let client: AgentClient | undefined;
  try {
    if (options.signal?.aborted) throw new AgentError('ABORTED', 'The run was stopped before it began.');
    // Without `verbatimSymlinks` a relative link would point at the original, which the agent could then change.
    if (template) cpSync(template, workspace, { recursive: true, verbatimSymlinks: true });
    const db = options.db && !options.db.startsWith('~') ? resolve(baseDir, options.db) : options.db;
    client = new AgentClient(await standIns.start(baseDir), workspace, { ...options, db, tapFiles: true }, decide);
    const turns = await converse(client, standIns, options);
    standIns.learnCredentials();
    await client.close();
    standIns.record(client);
    const { tap } = client.process;
    const remove = (): void => {
      tap.remove();
      removeWorkspace();
    };
    const answer = turns.at(-1)?.answer ?? '';
    const run = Object.assign(tap.run(), { sessionId: client.sessionId, turns, answer, workspace, remove });
    return { run, maskedTurns: client.maskTurns(turns) };
  } catch (error) {
    // A recording that cannot be written to must not hide why the run failed.
    attempt(() => standIns.learnCredentials());
    await client?.close();
    attempt(() => client && standIns.record(client));
    removeWorkspace();
    throw client ? client.explain(error) : error;
  } finally {
    await standIns.close();
  }
}

function readRunOptions(given: RunAgentOptions): RunOptions {
  const what = 'runAgent options';
  const options = validateOptions(what, given, { ...RUN_OPTIONS, agent: oneOf(PRESET_NAMES) }, { needed: ['prompt'] });
  const { agent, command, model, prompt, acpVersion } = options;
  if (agent === undefined && command === undefined)
    throw new OptionError(what, `command is missing; or give an agent: ${PRESET_NAMES.join(', ')}`);
  if (options.workspace !== undefined && options.copyFrom !== undefined)
    throw new OptionError(what, 'copyFrom fills a temporary workspace, so it cannot go with workspace');
  if (model === undefined) return { ...options, ...withPreset(options) };

  validateScript(model);
  requireTurnForEachPrompt(model, [prompt].flat().length);
  const ofPreset = acpVersion === 2 ? undefined : presetNamed(agent)?.scripted.clientCapabilities;
  return {
    ...options,
    ...withPreset(options, true),
    // The model asks for nothing but what the user has written.
    permissions: options.permissions ?? 'allow',
    clientCapabilities: options.clientCapabilities ?? ofPreset,
  };
}
