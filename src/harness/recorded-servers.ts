import { setTimeout as sleep } from 'node:timers/promises';
import type { McpServer } from '@agentclientprotocol/sdk';
import { foldRun, type RunModel } from '../model/run.js';
import { RunView } from '../query/run-view.js';
import type { Tap } from '../query/tap-process.js';
import { read } from '../store/reader.js';
import { TapsError } from '../text/errors.js';
import { excerpt } from '../text/text.js';
import { AgentError } from './agent-error.js';

const POLL_MS = 50;
/** An agent may well start a server only when it needs it. */
const QUIET_MS = 1000;
const START_MS = 30_000;
const START_METHODS = ['initialize', 'server/discover', 'tools/list'];

export interface ListedServer {
  names: [string, ...string[]];
  tools: string[];
}

/** The given servers and any other that was recorded, each with the tools that it has listed to the agent. */
export function listedServers(tap: Tap, given: McpServer[]): ListedServer[] {
  const tools = new Map(given.map(({ name }): [string, string[]] => [name, []]));
  for (const { names, fold } of serverSide(tap, 0)?.servers ?? [])
    tools.set(names[0], [...(tools.get(names[0]) ?? []), ...fold.definitions.keys()]);
  return [...tools].map(([name, listed]) => ({ names: [name], tools: listed }));
}

/** `option` names the tool, and would do nothing if that were misspelt. */
export function requireListedTool(option: string, tool: string, servers: ListedServer[]): void {
  const tools = servers.flatMap((server) => server.tools);
  if (tools.includes(tool)) return;
  const listed = tools.length > 0 ? excerpt(tools.join(', '), 2000) : 'none';
  throw new AgentError('NOT_OFFERED', `${option} names the tool ${excerpt(tool)}, and the servers listed ${listed}.`);
}

/** Some agents run their first turn without the tools of a server that is slow to start, so it is waited for here. */
export async function serversStarted(tap: Tap, given: McpServer[], since: number, signal: AbortSignal): Promise<void> {
  const began = performance.now();
  let lastBusy = began;
  while (given.length > 0 && performance.now() - lastBusy < QUIET_MS && performance.now() - began < START_MS) {
    const { connections = [], exchanges = [] } = serverSide(tap, since) ?? {};
    const starts = exchanges.filter(({ method }) => START_METHODS.includes(method));
    const listings = starts.filter(({ method, status }) => method === 'tools/list' && status !== 'pending');
    const listed = connections.filter(({ id }) => listings.some(({ connection }) => connection === id));
    if (given.every(({ name }) => listed.some((connection) => connection.name === name))) return;
    const live = connections.filter((connection) => connection.live).map(({ id }) => id);
    if (starts.some(({ status, connection }) => status === 'pending' && live.includes(connection)))
      lastBusy = performance.now();
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Resolves once a server has been sent a call of this tool. */
export async function callSent(tap: Tap, tool: string, since: number, signal: AbortSignal): Promise<void> {
  const isSent = (): boolean | undefined =>
    serverSide(tap, 0)?.calls.some(({ call }) => call.tool === tool && call.startedAt >= since);
  do await sleep(POLL_MS, undefined, { signal });
  while (!isSent());
}

/** The model of the servers that started since then, or undefined if there is no recording to read. */
function serverSide(tap: Tap, since: number): RunModel | undefined {
  try {
    const { name } = tap.run();
    return read(tap.db, (reader) => {
      const view = RunView.glance(reader, name);
      const servers = view.connections.filter(({ protocol, startedAt }) => protocol === 'mcp' && startedAt >= since);
      return foldRun(servers, servers.length > 0 ? view.frames() : []);
    });
  } catch (error) {
    if (error instanceof TapsError) return undefined;
    throw error;
  }
}
