import type { TapRecording, TapServerOptions } from '../../query/tap-process.js';
import type { JsonObject } from '../../text/json.js';

export type TaskStatus = 'open' | 'completed' | 'failed';

export interface Task {
  id: string;
  description: string;
  status: TaskStatus;
  /** What the agent said when it completed the task. */
  result?: string;
  /** Why the agent gave the task up. */
  reason?: string;
}

/** A description, or one with an id of your choice. Other ids are `1`, `2` and so on. */
export type NewTask = string | { id?: string; description: string };

export interface MockTool {
  /** Returns text, any JSON value or a whole MCP result. What it throws becomes a tool error. */
  run(args: JsonObject): unknown;
  description?: string;
  /** A JSON Schema or a Zod 4 object. Without one, the tool takes any arguments. */
  inputSchema?: object;
}

/** The type is that of a method, so that a function may declare narrower arguments. */
export type MockFunction = MockTool['run'];

export interface MockCall {
  arguments: JsonObject;
  status: 'pending' | 'success' | 'error' | 'cancelled';
  /** What the function returned. */
  result?: unknown;
  /** The message that the agent got instead. */
  error?: string;
}

export interface Mock {
  /** The calls, in the order of their arrival. */
  readonly calls: readonly MockCall[];
  /** Later calls wait before they run: all of them, or the next `times`. */
  delay(ms: number, options?: { times?: number }): this;
  /** Later calls get a tool error, and the function is not run: all of them, or the next `times`. */
  fail(message?: string, options?: { times?: number }): this;
  /** Ends delays and failures for later calls. `calls` stays. */
  restore(): this;
}

export interface TaskServerOptions<Tool extends string = string> extends TapServerOptions {
  tasks?: readonly NewTask[];
  tools?: Record<Tool, MockFunction | MockTool>;
  /** The default is `127.0.0.1`. */
  host?: string;
  /** The default is any free port. */
  port?: number;
}

export interface TaskServer<Tool extends string = string> extends Readonly<TapRecording> {
  /** The address for the agent. It is the tap's, so all that is sent there is recorded. */
  readonly url: string;
  readonly tools: Record<Tool, Mock>;
  addTask(task: NewTask): Task;
  /** The tasks as they stand. */
  tasks(): Task[];
  /** Resolves once every task is completed. Rejects when one fails, or after `timeout` ms (30 s unless given). */
  waitForAllCompleted(options?: { timeout?: number }): Promise<Task[]>;
  /** Stops serving. `run()` still gives the recording. */
  close(): Promise<void>;
}
