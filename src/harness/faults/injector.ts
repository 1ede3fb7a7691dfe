import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { InjectedFault } from '../../model/injected-faults.js';
import { startsMcpTap } from '../../model/program-names.js';
import { packageFile } from '../../os/package-files.js';
import { bareUrl, throughProxy } from '../../os/web/address.js';
import { type HttpServer, startHttpServer } from '../../os/web/http-server.js';
import { TapsError } from '../../text/errors.js';
import { asObject, parseJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { type ListedServer, requireListedTool } from '../recorded-servers.js';
import type { Fault, FaultKind } from './faults.js';
import { startHttpRelay } from './http-relay.js';
import { type PassingCall, Saboteur } from './saboteur.js';

export const STDIO_RELAY = packageFile('dist', 'harness', 'faults', 'stdio-relay.js');

/** Puts a relay between each server and its tap, and decides which calls go wrong. The taps know nothing of it. */
export class FaultInjector {
  readonly #faults: { fault: Fault; hits: number }[];
  readonly #injected: { at: number; note: InjectedFault }[] = [];
  readonly #listeners: HttpServer[] = [];

  constructor(faults: Fault[]) {
    this.#faults = faults.map((fault) => ({ fault, hits: 0 }));
  }

  /** The entries to give the agent in place of these. */
  async behindRelays(servers: McpServer[]): Promise<McpServer[]> {
    const names = servers.map(({ name }) => name);
    for (const { fault } of this.#faults) {
      if (fault.server === undefined ? names.length > 0 : names.includes(fault.server)) continue;
      const lacking = fault.server === undefined ? 'a server' : `the server ${excerpt(fault.server)}`;
      throw new TapsError('USAGE', `The fault of ${excerpt(fault.tool)} needs ${lacking} in mcpServers.`);
    }
    const entries: McpServer[] = [];
    for (const server of servers) {
      const isMeant = this.#faults.some(({ fault }) => (fault.server ?? server.name) === server.name);
      entries.push(isMeant ? await this.#behindRelay(server) : server);
    }
    return entries;
  }

  /** A fault with a misspelt tool would hit nothing, and the test would pass without it. */
  requireKnownTools(servers: ListedServer[]): void {
    for (const { fault, hits } of this.#faults) {
      const meant = servers.filter(({ names }) => fault.server === undefined || names.includes(fault.server));
      if (hits === 0) requireListedTool('A fault', fault.tool, meant);
    }
  }

  notes(): { at: number; note: InjectedFault }[] {
    return this.#injected;
  }

  async close(): Promise<void> {
    await Promise.all(this.#listeners.map((listener) => listener.close()));
  }

  async #behindRelay(server: McpServer): Promise<McpServer> {
    if ('url' in server) {
      const url = new URL(server.url);
      const saboteur = new Saboteur(async (call) => this.#faultFor(server.name, call));
      const relay = await startHttpRelay(bareUrl(url), server.type === 'sse', saboteur);
      this.#listeners.push(relay);
      // The tap must see the credentials in the URL, to mask their repeats.
      return { ...server, url: throughProxy(url, relay.origin) };
    }
    if (!('command' in server)) return server;
    const { name, command, args } = server;
    if (startsMcpTap([command, ...args])) {
      const problem = `The server ${excerpt(name)} has a tap of its own, which would not see a fault.`;
      throw new TapsError('USAGE', `${problem} Give its command without mcp-tap.`);
    }
    const path = `/${randomUUID()}`;
    const listener = await startHttpServer({ name: 'fault relay' }, async (request, response) => {
      if (request.url !== path) return response.writeHead(404).end();
      const { tool, requestId } = asObject(parseJson(await text(request)));
      return response.end(JSON.stringify(this.#faultFor(name, { tool: String(tool), requestId })));
    });
    this.#listeners.push(listener);
    return { ...server, command: process.execPath, args: [STDIO_RELAY, listener.origin + path, command, ...args] };
  }

  /** The first fault of the tool that is not used up. */
  #faultFor(server: string, call: PassingCall): FaultKind | null {
    const due = this.#faults.find(
      ({ fault, hits }) =>
        fault.tool === call.tool && (fault.server ?? server) === server && hits < (fault.times ?? Infinity),
    );
    if (!due) return null;
    due.hits++;
    const { fault } = due.fault;
    const kind = typeof fault === 'string' ? fault : 'delay' in fault ? 'delay' : 'oversize';
    this.#injected.push({ at: Date.now(), note: { server, ...call, fault: kind } });
    return fault;
  }
}
