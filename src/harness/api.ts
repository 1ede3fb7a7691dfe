import type { AgentRun } from './agent-run.js';
import type { RunAgentOptions } from './options.js';
import type { TaskServer, TaskServerOptions } from './tasks/types.js';

export type { OfferedTool } from '../model/model-side.js';
export type { AgentErrorCode } from '../text/errors.js';
export { AgentError } from './agent-error.js';
export type { AgentTurn } from './agent-run.js';
export type { CancelAfter } from './cancel-after.js';
export type { Fault, FaultKind } from './faults/faults.js';
export type { HttpServer, McpServerOptions, StdioServer } from './options.js';
export type { PermissionAnswer, PermissionCallback, PermissionPolicy, PermissionRequest } from './permissions.js';
export type { ModelScript, ModelStep } from './scripted/script.js';
export type {
  Mock,
  MockCall,
  MockFunction,
  MockTool,
  NewTask,
  Task,
  TaskServer,
  TaskServerOptions,
  TaskStatus,
} from './tasks/types.js';
export type { AgentRun, RunAgentOptions };

/**
 * Starts an ACP agent behind the taps, sends the prompts, ends it, and returns the run. Throws an `AgentError` unless
 * every turn ended. The SDK is loaded on first use.
 */
export async function runAgent(options: RunAgentOptions): Promise<AgentRun> {
  const { driveAgent } = await import('./run-agent.js');
  return (await driveAgent(options)).run;
}

/** Serves tasks and mock tools over MCP's Streamable HTTP, behind a tap. */
export async function startTaskServer<Tool extends string = never>(
  options: TaskServerOptions<Tool> = {},
): Promise<TaskServer<Tool>> {
  // The SDK takes 100 ms to load, which those who only read recordings should not pay.
  const { start } = await import('./tasks/start.js');
  return start(options);
}
