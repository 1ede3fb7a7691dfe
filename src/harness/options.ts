import type { PermissionOption } from '@agentclientprotocol/sdk';

export interface StdioServer {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** Where it runs. The caller's folder, unless given. */
  cwd?: string;
}

export interface HttpServer {
  url: string;
  headers?: Record<string, string>;
  /** Streamable HTTP, unless `sse`. */
  type?: 'http' | 'sse';
}

export type McpServerOptions = StdioServer | HttpServer;

/** What an agent asks to be allowed. */
export interface PermissionRequest {
  sessionId: string;
  toolCallId: string | null;
  title: string | null;
  /** ACP's kind of tool: `read`, `edit`, `execute`, `other` and so on. */
  kind: string;
  /** Both are null unless it is for certain a call of that MCP tool. */
  server: string | null;
  tool: string | null;
  /** As the agent reported it, if it did. */
  rawInput: unknown;
  options: PermissionOption[];
}

export type PermissionAnswer = boolean | 'allow' | 'deny' | { optionId: string };

/** `signal` aborts when the answer is no longer wanted. */
export type PermissionCallback = (
  request: PermissionRequest,
  signal: AbortSignal,
) => PermissionAnswer | Promise<PermissionAnswer>;

/** A list allows only what it names: `server:tool`, `server:*` or `builtin:kind`. */
export type PermissionPolicy = 'allow' | 'deny' | string[] | PermissionCallback;

/** How to start an agent and set up its session. */
export interface AgentOptions {
  command: string;
  args?: string[];
  /** Added to a minimal environment. `${NAME}` is taken from the caller's. */
  env?: Record<string, string>;
  mcpServers?: Record<string, McpServerOptions>;
  /** By default the tools of `mcpServers` are allowed, and all else is denied. */
  permissions?: PermissionPolicy;
  /** The id of a way to sign in that the agent offers. */
  authMethod?: string;
  mode?: string;
  /** Session config options, by id. */
  configOptions?: Record<string, string | boolean>;
  /** Speak only this version of ACP. By default 2 is offered, and 1 is accepted. */
  acpVersion?: 1 | 2;
}

export interface RecordingOptions {
  /** A new database in a temporary folder, unless given. */
  db?: string;
  /** A new run, unless given. */
  run?: string;
  /** What to call the agent in the recording. */
  name?: string;
  /** False stores credentials as they are. */
  mask?: boolean;
}

export interface RunAgentOptions extends AgentOptions, RecordingOptions {
  /** Several are sent one after another, in one session. */
  prompt: string | string[];
  /** The folder that the agent works in. A new temporary one, unless given. */
  workspace?: string;
  /** A folder whose content the temporary workspace starts with. */
  copyFrom?: string;
  /** Relative paths in these options start here. The current folder, unless given. */
  baseDir?: string;
  /** For the whole run, in milliseconds. Five minutes, unless given. */
  timeout?: number;
  signal?: AbortSignal;
}

export interface AgentTurn {
  prompt: string;
  /** The text of the agent's messages. */
  answer: string;
  stopReason: string | null;
}
