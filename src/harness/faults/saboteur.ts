import { setTimeout as sleep } from 'node:timers/promises';
import { GARBAGE } from '../../model/garbage.js';
import { META_PREFIX } from '../../model/mcp/server.js';
import { LONGEST_TIMER_MS } from '../../os/waits.js';
import { attempt } from '../../text/errors.js';
import { asArray, asObject, type JsonObject, parseJson, stringifyJson } from '../../text/json.js';
import type { FaultKind } from './faults.js';

/** A call that is on its way to a server. */
export interface PassingCall {
  tool: string;
  requestId: unknown;
}

/** What becomes of a message to the server. With `answer`, that line is sent back in place of the server's response. */
export type Fate = 'forward' | 'drop' | 'crash' | { answer: string };

const ERROR_TEXT = 'The tool failed: this fault was injected by agent-taps.';
const FILLER = 'This filler was injected by agent-taps.\n';

/** Applies faults to the messages of one server, whatever carries them. */
export class Saboteur {
  readonly #faultFor: (call: PassingCall) => Promise<FaultKind | null>;
  /** The size that the result of each open request must reach, by its id. */
  readonly #sizes = new Map<unknown, number>();
  /** The fate of each call that is being held back, by its id. */
  readonly #held = new Map<unknown, Promise<Fate>>();

  constructor(faultFor: (call: PassingCall) => Promise<FaultKind | null>) {
    this.#faultFor = faultFor;
  }

  /** Only a call of a tool takes time to decide, and its cancellation waits behind it. All else keeps its order. */
  fateOf(line: string): Fate | Promise<Fate> {
    const message = messageIn(line);
    const { method, id, params } = message;
    if (method === 'notifications/cancelled')
      return this.#held.get(asObject(params).requestId)?.then((): Fate => 'forward') ?? 'forward';
    if (method !== 'tools/call' || id === undefined) return 'forward';
    const fate = this.#fateOfCall(message).finally(() => this.#held.delete(id));
    this.#held.set(id, fate);
    return fate;
  }

  /** A message of the server as the client is to get it. */
  reshaped(line: string): string {
    const message = this.#sizes.size > 0 ? messageIn(line) : {};
    const size = 'method' in message ? undefined : this.#sizes.get(message.id);
    if (size === undefined) return line;
    this.#sizes.delete(message.id);
    if (message.result === undefined) return line;
    const result = asObject(message.result);
    const content = [...asArray(result.content), { type: 'text', text: ''.padEnd(size, FILLER) }];
    return stringifyJson({ ...message, result: { ...result, content } });
  }

  async #fateOfCall({ id, params }: JsonObject): Promise<Fate> {
    const { name, _meta } = asObject(params);
    const fault = await this.#faultFor({ tool: String(name), requestId: id });
    if (fault === 'hang') return 'drop';
    if (fault === 'crash') return 'crash';
    if (fault === 'garbage') return { answer: GARBAGE };
    if (fault === 'error') {
      // From MCP 2026-07-28 on, a request names its revision, and a result its type.
      const type = `${META_PREFIX}protocolVersion` in asObject(_meta) && { resultType: 'complete' };
      const result = { ...type, content: [{ type: 'text', text: ERROR_TEXT }], isError: true };
      return { answer: stringifyJson({ jsonrpc: '2.0', id, result }) };
    }
    if (fault && 'oversize' in fault) this.#sizes.set(id, Number(fault.oversize));
    else if (fault) await sleep(Math.min(Number(fault.delay), LONGEST_TIMER_MS), undefined, { ref: false });
    return 'forward';
  }
}

function messageIn(line: string): JsonObject {
  return asObject(attempt(() => parseJson(line)));
}
