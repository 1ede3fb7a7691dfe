import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Exchange, Step } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import { describesHttp, httpRequestOf, tellsOfBreak } from '../../protocol/http.js';
import type { RequestId, Response } from '../../protocol/message.js';
import { asNumber, asObject, asString, isObject, type JsonObject, spell } from '../../text/json.js';
import { append } from '../../text/lists.js';
import type { Progress } from '../call.js';
import { Rounds } from './rounds.js';

/** How far what a server has listed can be held against a call. */
export interface Listing {
  /** No page of a whole list had the tool. */
  unlisted: boolean;
  /** The server has said that its tools changed, and has not listed this one since. */
  changed: boolean;
}

/** One logical `tools/call`: all its rounds of input, and the task that it may have become. */
export interface McpCall {
  tool: string;
  arguments: unknown;
  meta: JsonObject;
  /** The id of the first round. Null for a call sent as a notification. */
  requestId: RequestId;
  status: 'success' | 'error' | 'cancelled' | 'pending';
  result: JsonObject | null;
  error: JsonObject | null;
  startedAt: number;
  endedAt: number | null;
  endFrame: number | null;
  progress: Progress[];
  /** The numbers of its frames; the first is the request. */
  frames: [number, ...number[]];
  masked: boolean;
  /** The request's id was shared with another open request, so the outcome may be the other's. */
  ambiguous: boolean;
  /** What a pending call waits for: the answer to a request, the end of its task, or input from its client. */
  waitsFor: 'response' | 'task' | 'input';
  /** The response has a form that the MCP SDKs drop, so the client may never have had the result. */
  droppable?: boolean;
  /** Why its result is no tool result. One client refuses such a result, and another takes it for an empty one. */
  invalid?: string;
  /** The tap's account of how its HTTP request broke, unless an answer came after that. */
  httpBreak?: Frame | undefined;
  /** The id of the task that it became. */
  taskId?: string;
  /** The call's task is over, whether or not the result was seen. */
  taskCompleted?: boolean;
  /** The tool, as the server had last listed it. */
  definition?: Tool;
  listing?: Listing;
}

/** Folds the messages of one MCP connection into calls. */
export class McpCallFold {
  readonly #byExchange = new WeakMap<Exchange, McpCall>();
  readonly #byTask = new Map<string, McpCall>();
  readonly #byHttpRequest = new Map<number | undefined, McpCall[]>();
  readonly #byProgressToken = new Map<unknown, McpCall>();
  /** The calls whose only error is the answer to a `tasks/result`, which may be the fetch's and not the task's. */
  readonly #failedFetches = new WeakSet<McpCall>();
  readonly #rounds = new Rounds<McpCall>();

  /** Returns the call that this step starts, if it starts one. */
  add(step: Step, frame: Frame): McpCall | undefined {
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
    } else if (!fromClient && method === 'notifications/progress') {
      this.#progress(params, frame);
    } else if (call && !fromClient && method.startsWith('notifications/tasks')) {
      updateTask(note(call, frame), params, frame);
    }
    return undefined;
  }

  /** Takes each frame before its steps, since one that only interrupts a stream has none. */
  noteBreak(frame: Frame): void {
    if (!tellsOfBreak(frame)) return;
    for (const call of this.#byHttpRequest.get(httpRequestOf(frame)) ?? [])
      if (call.status === 'pending' && call.waitsFor === 'response') call.httpBreak ??= frame;
  }

  #request(step: Step, params: JsonObject, frame: Frame): McpCall | undefined {
    const continued = this.#rounds.take(params);
    const call: McpCall = continued ?? {
      tool: asString(params.name) ?? '',
      arguments: params.arguments ?? {},
      meta: asObject(params._meta),
      requestId: step.kind === 'request' ? step.message.id : null,
      status: 'pending',
      result: null,
      error: null,
      startedAt: frame.at,
      endedAt: null,
      endFrame: null,
      progress: [],
      frames: [frame.number],
      masked: frame.masked,
      ambiguous: false,
      waitsFor: 'response',
    };
    call.waitsFor = 'response';
    const { progressToken } = asObject(params._meta);
    if (progressToken !== undefined) this.#byProgressToken.set(progressToken, call);
    if (step.exchange) this.#attach(call, step.exchange, frame);
    if (step.exchange?.httpRequest) append(this.#byHttpRequest, step.exchange.httpRequest, call);
    return continued ? undefined : call;
  }

  #progress({ progressToken, progress, total, message }: JsonObject, frame: Frame): void {
    const call = this.#byProgressToken.get(progressToken);
    if (call?.status !== 'pending') return;
    note(call, frame).progress.push({
      at: frame.at,
      progress: asNumber(progress) ?? 0,
      total: asNumber(total) ?? null,
      message: asString(message) ?? null,
    });
  }

  #attach(call: McpCall, exchange: Exchange, frame: Frame): void {
    this.#byExchange.set(exchange, note(call, frame));
  }

  #respond(exchange: Exchange, response: Response, frame: Frame): void {
    const call = this.#byExchange.get(exchange);
    if (!call) return;
    note(call, frame).ambiguous ||= exchange.ambiguous;
    if (call.httpBreak && !describesHttp(frame)) call.httpBreak = undefined;
    const { method, params } = exchange.request;
    const result = asObject(response.result);
    const taskId = asString(result.resultType === 'task' ? result.taskId : params.task && asObject(result.task).taskId);

    if (method !== 'tools/call' && method !== 'tasks/result') {
      updateTask(call, result, frame);
    } else if (result.resultType === 'input_required') {
      call.waitsFor = 'input';
      this.#rounds.await(params, result, call);
    } else if (taskId) {
      call.waitsFor = 'task';
      call.taskId = taskId;
      this.#byTask.set(taskId, call);
      updateTask(call, result.resultType === 'task' ? result : asObject(result.task), frame);
    } else if ((result.resultType ?? 'complete') === 'complete') {
      if (!response.error && this.#failedFetches.delete(call)) Object.assign(call, { status: 'pending', error: null });
      if (response.error && method === 'tasks/result' && call.status === 'pending') this.#failedFetches.add(call);
      finish(call, response.result, response.error, frame);
      call.droppable = call.status === 'success' && response.hasExtraMembers;
    }
  }
}

function note(call: McpCall, frame: Frame): McpCall {
  if (call.frames.at(-1) !== frame.number) call.frames.push(frame.number);
  call.masked ||= frame.masked;
  return call;
}

/** `completed` alone settles nothing: the result that comes with it, or after it, may be an error. */
function updateTask(call: McpCall, task: JsonObject, frame: Frame): void {
  if (task.status === 'cancelled') settle(call, 'cancelled', frame);
  else if (task.status !== 'completed' && task.status !== 'failed') return;
  else if (isObject(task.error)) finish(call, undefined, task.error, frame);
  else {
    if (task.status === 'failed') settle(call, 'error', frame);
    if (task.result !== undefined) finish(call, task.result, null, frame);
    else if (task.status === 'completed') call.taskCompleted = true;
  }
}

function finish(call: McpCall, result: unknown, error: JsonObject | null, frame: Frame): void {
  if (call.status === 'cancelled' || call.result || call.error) return;
  call.result = isObject(result) ? result : null;
  call.error = error;
  const isFailure = error !== null || Boolean(call.result?.isError);
  const problem = isFailure ? undefined : problemOfToolResult(result);
  if (problem) call.invalid = problem;
  settle(call, isFailure || problem ? 'error' : 'success', frame);
}

function settle(call: McpCall, status: McpCall['status'], frame: Frame): void {
  if (call.status !== 'pending') return;
  call.status = status;
  call.endedAt = frame.at;
  call.endFrame = frame.number;
}

/** The texts that each type of content must have. */
const REQUIRED = new Map([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
]);

/** Why a result is no tool result in any revision of MCP. */
export function problemOfToolResult(result: unknown): string | undefined {
  if (!isObject(result)) return 'it is no object';
  if (!Array.isArray(result.content)) return 'it has no list of content';
  const index = result.content.findIndex((block) => !isContentBlock(block));
  return index === -1 ? undefined : `content[${index}] is no content block`;
}

function isContentBlock(block: unknown): boolean {
  const hasTexts = (value: unknown, keys: string[] | undefined): boolean =>
    keys?.every((key) => typeof asObject(value)[key] === 'string') ?? false;
  const { type, resource } = asObject(block);
  if (type === 'resource') return hasTexts(resource, ['uri', 'text']) || hasTexts(resource, ['uri', 'blob']);
  return hasTexts(block, REQUIRED.get(spell(type)));
}
