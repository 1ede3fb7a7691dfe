import type { PairedFrame } from './exchanges.js';
import type { Connection } from './frame.js';
import { asArray, asObject, asString, type JsonObject } from './json.js';
import { type WireCall, WireCallFold } from './wire-calls.js';

/** What the frames of one MCP connection say. */
export class ServerFold {
  readonly connection: Connection;
  /** The name that the server gives itself. */
  ownName: string | undefined;
  /** The tools that it listed or was asked to run. */
  readonly tools = new Set<string>();
  /** The first frame from the client that we cannot read. It may have been a call. */
  unreadableRequest: number | undefined;
  /** The last frame from the server that we cannot read. It may have been a response. */
  unreadableResponse: number | undefined;
  readonly #wire = new WireCallFold();

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Returns the calls that this frame starts. */
  add({ frame, steps, unreadable }: PairedFrame): WireCall[] {
    if (unreadable && frame.from === 'client') this.unreadableRequest ??= frame.number;
    else if (unreadable) this.unreadableResponse = frame.number;

    const started: WireCall[] = [];
    for (const step of steps) {
      if (step.kind === 'response' && frame.from === 'server') {
        this.#readResult(step.exchange?.request.method, asObject(step.message.result));
      }
      const call = this.#wire.add(step, frame);
      if (!call) continue;
      this.tools.add(call.tool);
      started.push(call);
    }
    return started;
  }

  #readResult(method: string | undefined, result: JsonObject): void {
    const info =
      method === 'initialize' ? result.serverInfo : asObject(result._meta)['io.modelcontextprotocol/serverInfo'];
    this.ownName ??= asString(asObject(info).name);
    if (method !== 'tools/list') return;
    for (const tool of asArray(result.tools)) this.tools.add(asString(asObject(tool).name) ?? '');
  }
}
