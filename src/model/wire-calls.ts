import type { Exchange, Step } from './exchanges.js';
import type { Frame } from './frame.js';
import { asObject, asString, canonicalJson, isObject, type JsonObject } from './json.js';
import type { RequestId, Response } from './message.js';

/** One logical `tools/call`: all its rounds of input, and the task that it may have become. */
export interface WireCall {
  tool: string;
  arguments: unknown;
  /** That of the first round. Null for a call sent as a notification. */
  requestId: RequestId;
  status: 'success' | 'error' | 'cancelled' | 'pending';
  result: JsonObject | null;
  error: JsonObject | null;
  startedAt: number;
  endedAt: number | null;
  /** The numbers of its frames; the first is the request. */
  frames: [number, ...number[]];
  masked: boolean;
  /** Its id was shared with another open request, so the outcome may be the other's. */
  ambiguous: boolean;
  /** Its task is over, whether or not the result was seen. */
  taskCompleted?: boolean;
}

interface AwaitedInput {
  call: WireCall;
  keys: string[];
}

/** Folds the messages of one MCP connection into calls. */
export class WireCallFold {
  readonly #byExchange = new WeakMap<Exchange, WireCall>();
  readonly #byTask = new Map<string, WireCall>();
  readonly #awaitingInput = new Map<string, AwaitedInput[]>();

  /** Returns the call that this step starts, if it starts one. */
  add(step: Step, frame: Frame): WireCall | undefined {
    const fromClient = frame.from === 'client';
    if (step.kind === 'response') {
      if (step.exchange) this.#respond(step.exchange, step.message, frame);
      return undefined;
    }
    const { method, params } = step.message;
    if (fromClient && method === 'tools/call') return this.#request(step, params, frame);

    const call = this.#byTask.get(asString(params.taskId) ?? '');
    if (step.kind === 'request') {
      if (call && fromClient && method.startsWith('tasks/')) this.#attach(call, step.exchange, frame);
    } else if (step.exchange?.request.method === 'tools/call') {
      const cancelled = this.#byExchange.get(step.exchange);
      if (cancelled) settle(note(cancelled, frame), 'cancelled', frame);
    } else if (call && !fromClient && method.startsWith('notifications/tasks')) {
      updateTask(note(call, frame), params, frame);
    }
    return undefined;
  }

  #request(step: Step, params: JsonObject, frame: Frame): WireCall | undefined {
    const continued = this.#takeAwaiting(params);
    const call: WireCall = continued ?? {
      tool: asString(params.name) ?? '',
      arguments: params.arguments ?? {},
      requestId: step.kind === 'request' ? step.message.id : null,
      status: 'pending',
      result: null,
      error: null,
      startedAt: frame.at,
      endedAt: null,
      frames: [frame.number],
      masked: frame.masked,
      ambiguous: false,
    };
    if (step.exchange) this.#attach(call, step.exchange, frame);
    return continued ? undefined : call;
  }

  #attach(call: WireCall, exchange: Exchange, frame: Frame): void {
    this.#byExchange.set(exchange, note(call, frame));
  }

  /** No field links a retry to the round before it: only its name, arguments, state and input keys do. */
  #takeAwaiting(params: JsonObject): WireCall | undefined {
    if (params.inputResponses === undefined && params.requestState === undefined) return undefined;
    const waiting = this.#awaitingInput.get(roundKey(params, params.requestState)) ?? [];
    const answered = Object.keys(asObject(params.inputResponses));
    const index = waiting.findIndex(({ keys }) => answered.every((key) => keys.includes(key)));
    return waiting.splice(Math.max(index, 0), 1)[0]?.call;
  }

  #respond(exchange: Exchange, response: Response, frame: Frame): void {
    const call = this.#byExchange.get(exchange);
    if (!call) return;
    note(call, frame).ambiguous ||= exchange.ambiguous;
    const { method, params } = exchange.request;
    const result = asObject(response.result);
    const taskId = asString(result.resultType === 'task' ? result.taskId : params.task && asObject(result.task).taskId);

    if (method !== 'tools/call' && method !== 'tasks/result') {
      updateTask(call, result, frame);
    } else if (result.resultType === 'input_required') {
      const key = roundKey(params, result.requestState);
      const waiting = this.#awaitingInput.get(key) ?? [];
      waiting.push({ call, keys: Object.keys(asObject(result.inputRequests)) });
      this.#awaitingInput.set(key, waiting);
    } else if (taskId) {
      this.#byTask.set(taskId, call);
      updateTask(call, result.resultType === 'task' ? result : asObject(result.task), frame);
    } else if ((result.resultType ?? 'complete') === 'complete') {
      finish(call, response.result, response.error, frame);
    }
  }
}

function roundKey(params: JsonObject, state: unknown): string {
  return canonicalJson([params.name, params.arguments ?? {}, state]);
}

function note(call: WireCall, frame: Frame): WireCall {
  if (call.frames.at(-1) !== frame.number) call.frames.push(frame.number);
  call.masked ||= frame.masked;
  return call;
}

/** `completed` alone settles nothing: the result that comes with it, or after it, may be an error. */
function updateTask(call: WireCall, task: JsonObject, frame: Frame): void {
  if (task.status === 'cancelled') settle(call, 'cancelled', frame);
  else if (task.status !== 'completed' && task.status !== 'failed') return;
  else if (isObject(task.error)) finish(call, undefined, task.error, frame);
  else if (task.result !== undefined) finish(call, task.result, null, frame);
  else if (task.status === 'failed') settle(call, 'error', frame);
  else call.taskCompleted = true;
}

function finish(call: WireCall, result: unknown, error: JsonObject | null, frame: Frame): void {
  if (call.status === 'cancelled' || call.result || call.error) return;
  call.result = isObject(result) ? result : null;
  call.error = error;
  settle(call, call.result && !call.result.isError ? 'success' : 'error', frame);
}

function settle(call: WireCall, status: WireCall['status'], frame: Frame): void {
  if (call.status !== 'pending') return;
  call.status = status;
  call.endedAt = frame.at;
}
