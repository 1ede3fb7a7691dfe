import type { TaskServer, TaskServerOptions } from './types.js';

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
} from './types.js';

/** Serves tasks and mock tools over MCP's Streamable HTTP, behind a tap. */
export async function startTaskServer<Tool extends string = never>(
  options: TaskServerOptions<Tool> = {},
): Promise<TaskServer<Tool>> {
  // The SDK takes 100 ms to load, which those who only read recordings should not pay.
  const { start } = await import('./start.js');
  return start(options);
}
