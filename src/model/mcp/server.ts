import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Exchange, PairedFrame } from '../../protocol/exchanges.js';
import type { Connection, Frame } from '../../protocol/frame.js';
import { hasWholeSessions } from '../../protocol/frame.js';
import { asObject, asString, type JsonObject } from '../../text/json.js';
import { ExchangeLog } from '../exchange-log.js';
import { GARBAGE } from '../garbage.js';
import { type Listing, type McpCall, McpCallFold } from './calls.js';

/** MCP 2026-07-28 has no handshake, and carries what it said under these keys of `_meta`. */
export const META_PREFIX = 'io.modelcontextprotocol/';

/** Follows whether the recording has all of a server's present tools. */
class ToolList {
  /** The cursors that pages since the first have given. */
  readonly #cursors = new Set<unknown>();
  readonly #listedSinceChange = new Set<string>();
  #changeFrame = 0;
  #isWhole = false;

  changed({ number }: Frame): void {
    this.#changeFrame = number;
    this.#isWhole = false;
    this.#cursors.clear();
    this.#listedSinceChange.clear();
  }

  /** Takes one page. A client may have the earlier ones in its cache, so the last does not make a list whole. */
  listed({ request, frame }: Exchange, nextCursor: unknown, names: string[]): void {
    if (frame < this.#changeFrame) return;
    for (const name of names) this.#listedSinceChange.add(name);
    // An empty string is a cursor too.
    const isFirst = typeof request.params.cursor !== 'string';
    if (!isFirst && !this.#cursors.has(request.params.cursor)) return;
    this.#isWhole = typeof nextCursor !== 'string';
    if (!this.#isWhole) this.#cursors.add(nextCursor);
  }

  listingOf(tool: string, everListed: boolean): Listing {
    return {
      unlisted: this.#isWhole && !everListed,
      changed: this.#changeFrame > 0 && !this.#listedSinceChange.has(tool),
    };
  }
}

/** What the frames between one MCP client and its server say. */
export class ServerFold {
  connection: Connection;
  /** The id is set if the server is reached over an ACP connection. */
  readonly serverId: string | null;
  /** The names that the two give themselves. */
  ownName: string | undefined;
  clientName: string | undefined;
  /** Every tool that the server listed, on any page, with its latest definition. */
  readonly definitions = new Map<string, Tool>();
  /** The tools that the server listed or was asked to run. */
  readonly tools = new Set<string>();
  readonly calls: McpCall[] = [];
  readonly log = new ExchangeLog('mcp');
  /** The first frame from the client that we cannot read. It may have been a call. */
  unreadableRequest: number | undefined;
  /** The last frame from the server that we cannot read. It may have been a response, unless the server cut it off. */
  unreadableResponse: number | undefined;
  /** The last such frame that may have held a result. Injected garbage is known to hold none. */
  unreadableResult: number | undefined;
  readonly #list = new ToolList();
  readonly #wire = new McpCallFold();

  constructor(connection: Connection, serverId: string | null = null) {
    this.connection = connection;
    this.serverId = serverId;
  }

  get mayLackRequests(): boolean {
    return !hasWholeSessions(this.connection) || this.unreadableRequest !== undefined;
  }

  add(paired: PairedFrame): void {
    const { frame, steps, unreadable } = paired;
    if (unreadable && frame.from === 'client') this.unreadableRequest ??= frame.number;
    else if (unreadable && !frame.unterminated) this.unreadableResponse = frame.number;
    if (this.unreadableResponse === frame.number && !frame.line.includes(GARBAGE)) this.unreadableResult = frame.number;
    this.log.add(paired);
    this.#wire.noteBreak(frame);

    for (const step of steps) {
      if (step.kind === 'response' && frame.from === 'server') {
        this.#readResult(step.exchange, asObject(step.message.result));
      } else if (step.kind === 'notification' && step.message.method === 'notifications/tools/list_changed') {
        this.#list.changed(frame);
      } else if (step.kind === 'request' && frame.from === 'client') {
        const { clientInfo, _meta } = step.message.params;
        this.clientName ??= asString(asObject(clientInfo ?? asObject(_meta)[`${META_PREFIX}clientInfo`]).name);
      }
      const call = this.#wire.add(step, frame);
      if (!call) continue;
      call.definition = this.definitions.get(call.tool);
      call.listing = this.#list.listingOf(call.tool, call.definition !== undefined);
      this.tools.add(call.tool);
      this.calls.push(call);
    }
  }

  #readResult(exchange: Exchange | undefined, result: JsonObject): void {
    const method = exchange?.request.method;
    const info = method === 'initialize' ? result.serverInfo : asObject(result._meta)[`${META_PREFIX}serverInfo`];
    this.ownName ??= asString(asObject(info).name);
    if (!exchange || method !== 'tools/list' || !Array.isArray(result.tools)) return;
    const tools = result.tools.map(asObject).filter(({ name }) => typeof name === 'string') as Tool[];
    for (const tool of tools) {
      this.definitions.set(tool.name, tool);
      this.tools.add(tool.name);
    }
    const names = tools.map(({ name }) => name);
    this.#list.listed(exchange, result.nextCursor, names);
  }
}
