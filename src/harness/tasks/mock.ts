import { setTimeout as sleep } from 'node:timers/promises';
import { type CallToolResult, isCallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod/mini';
import { LONGEST_TIMER_MS } from '../../os/waits.js';
import { NAME, validateOptions, wholeNumberFrom } from '../../query/options.js';
import { attempt, messageOf } from '../../text/errors.js';
import { isObject, type JsonObject } from '../../text/json.js';
import type { Mock, MockCall, MockTool } from './types.js';

export const MILLISECONDS = z
  .number(`must be a number of milliseconds from 0 to ${LONGEST_TIMER_MS}`)
  .check(z.gte(0), z.lte(LONGEST_TIMER_MS));

const RESULT_KEYS = ['content', 'structuredContent', 'isError', '_meta'];

/** A value that holds for a number of calls. */
interface Override<Value> {
  value: Value;
  times: number;
}

/** A plain function as a tool, with its calls and what it was told to do. */
export class ServedMock implements Mock {
  readonly calls: MockCall[] = [];
  readonly #tool: MockTool;
  #delay?: Override<number>;
  #failure?: Override<string>;

  constructor(tool: MockTool) {
    this.#tool = tool;
  }

  delay(ms: number, options: { times?: number } = {}): this {
    validateOptions('delay', { ms: ms ?? null }, { ms: MILLISECONDS });
    this.#delay = override('delay', ms, options);
    return this;
  }

  fail(message = 'The tool failed.', options: { times?: number } = {}): this {
    validateOptions('failure', { message }, { message: NAME });
    this.#failure = override('failure', message, options);
    return this;
  }

  restore(): this {
    this.#delay = undefined;
    this.#failure = undefined;
    return this;
  }

  /** A call that `signal` aborts during its delay never runs. */
  async answer(args: JsonObject, signal: AbortSignal): Promise<CallToolResult> {
    const call: MockCall = { arguments: copyOf(args), status: 'pending' };
    this.calls.push(call);
    const [delay, failure] = [take(this.#delay), take(this.#failure)];
    if (delay && !(await sleep(delay, true, { signal }).catch(() => false))) {
      call.status = 'cancelled';
      return errorResult('The call was cancelled.');
    }
    try {
      if (failure !== undefined) throw new Error(failure);
      const returned = await this.#tool.run(args);
      const result = resultOf(returned);
      Object.assign(call, { status: result.isError ? 'error' : 'success', result: copyOf(returned) });
      return result;
    } catch (error) {
      Object.assign(call, { status: 'error', error: messageOf(error) });
      return errorResult(messageOf(error));
    }
  }
}

/** Text stays text and an MCP result stays as it is. Any other value is sent as JSON. */
export function resultOf(value: unknown): CallToolResult {
  if (value === undefined) return { content: [] };
  if (typeof value === 'string') return { content: [{ type: 'text', text: value }] };
  const text: string | undefined = JSON.stringify(value);
  if (text === undefined) throw new Error(`The mock returned a ${typeof value}, which is no JSON.`);
  const json: unknown = JSON.parse(text);
  if (isResult(json)) return json;
  return { content: [{ type: 'text', text }], ...(isObject(json) && { structuredContent: json }) };
}

/** The SDK's test alone would also take a mail whose `content` is an empty list. */
function isResult(json: unknown): json is CallToolResult {
  if (!isObject(json) || !Array.isArray(json.content)) return false;
  return Object.keys(json).every((key) => RESULT_KEYS.includes(key)) && isCallToolResult(json);
}

function errorResult(message: string): CallToolResult {
  return { ...resultOf(message), isError: true };
}

/** Mocks often keep state in the objects that they take and return, and a call must stay as it was. */
function copyOf<Value>(value: Value): Value {
  return attempt(() => structuredClone(value)) ?? value;
}

function override<Value>(what: string, value: Value, options: { times?: number }): Override<Value> {
  validateOptions(what, options, { times: wholeNumberFrom(1) });
  return { value, times: options.times ?? Number.POSITIVE_INFINITY };
}

function take<Value>(from: Override<Value> | undefined): Value | undefined {
  return from && from.times-- > 0 ? from.value : undefined;
}
