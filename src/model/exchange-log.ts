import { ERROR } from '../protocol/error-codes.js';
import type { Exchange, PairedFrame, Step } from '../protocol/exchanges.js';
import type { Frame, Protocol, Sender } from '../protocol/frame.js';
import type { RequestId, Response } from '../protocol/message.js';
import { asObject, asString, type JsonObject, spell } from '../text/json.js';
import { utf8Length } from '../text/text.js';
import { sessionOf } from './acp/sessions.js';
import { problemOfToolResult } from './mcp/calls.js';
import { Rounds } from './mcp/rounds.js';

export const EXCHANGE_STATUSES = ['success', 'error', 'cancelled', 'pending', 'interim'] as const;

/** For each thing that a client fetches: the method, the parameter that names it, its result's list, and our word. */
export const FETCHES = {
  resource: { method: 'resources/read', key: 'uri', list: 'contents', noun: 'read' },
  prompt: { method: 'prompts/get', key: 'name', list: 'messages', noun: 'use' },
};

/** A request with its response, as recorded. */
export interface ExchangeRecord {
  connection: string;
  protocol: Protocol;
  from: Sender;
  /** A request within an `input_required` result has its key there as its id. */
  id: RequestId;
  method: string;
  params: JsonObject;
  /** The ACP session that it names. */
  session: string | null;
  frame: number;
  startedAt: number;
  responseFrame: number | null;
  endedAt: number | null;
  result: unknown;
  error: JsonObject | null;
  /** A result with `isError` is an error, and so is an invalid one of a call or a fetch. `interim` asks for input, or is the handle of a task. */
  status: (typeof EXCHANGE_STATUSES)[number];
  /** A later request took this round up. */
  retried: boolean;
  /** The size of the exchange's frames. 0 for a request within another's result. */
  bytes: number;
  masked: boolean;
}

/** Keeps the exchanges of one connection. */
export class ExchangeLog {
  readonly records: ExchangeRecord[] = [];
  /** The exchanges whose id was shared with another open request. */
  readonly ambiguous = new Set<ExchangeRecord>();
  readonly #protocol: Protocol;
  readonly #open = new WeakMap<Exchange, ExchangeRecord>();
  readonly #rounds = new Rounds<{ round: ExchangeRecord; inputs: ExchangeRecord[] }>();
  readonly #taskInputs = new Map<string, ExchangeRecord>();

  constructor(protocol: Protocol) {
    this.#protocol = protocol;
  }

  add({ frame, steps }: PairedFrame): void {
    for (const step of steps) {
      const record = step.exchange && this.#open.get(step.exchange);
      if (step.kind === 'request') this.#requested(step, frame);
      else if (step.kind === 'notification') this.#notified(step.message.params, record, frame);
      else if (record && step.exchange) this.#answered(record, step.exchange, step, frame);
    }
  }

  #requested(step: Step & { kind: 'request' }, frame: Frame): void {
    const { id, method, params } = step.message;
    const record = this.#start(id, method, params, frame);
    record.bytes = utf8Length(frame.line);
    this.#open.set(step.exchange, record);
    if (this.#protocol === 'acp') return;

    const earlier = this.#rounds.take(params);
    if (earlier) earlier.round.retried = true;
    for (const [key, result] of Object.entries(asObject(params.inputResponses))) {
      const input =
        earlier?.inputs.find((asked) => asked.id === key) ?? this.#taskInputs.get(`${spell(params.taskId)} ${key}`);
      if (input) end(input, { result, error: null }, 'success', frame);
    }
  }

  #notified(params: JsonObject, cancelled: ExchangeRecord | undefined, frame: Frame): void {
    if (cancelled) Object.assign(cancelled, { status: 'cancelled', endedAt: frame.at });
    if (this.#protocol === 'mcp') this.#askedByTask(params, frame);
  }

  #answered(record: ExchangeRecord, exchange: Exchange, step: Step & { kind: 'response' }, frame: Frame): void {
    const result = asObject(step.message.result);
    if (exchange.ambiguous) this.ambiguous.add(record);
    if (this.#protocol === 'acp') record.session = sessionOf(step) ?? null;
    record.bytes += utf8Length(frame.line);
    end(record, step.message, statusOfResponse(record, step.message), frame);
    if (this.#protocol === 'acp') return;
    if (result.resultType !== 'input_required') this.#askedByTask(result, frame);
    else this.#rounds.await(record.params, result, { round: record, inputs: this.#inputsOf(result, frame) });
  }

  /** From 2026-07-28 on, a server asks for sampling, elicitation and roots within a result. */
  #inputsOf({ inputRequests }: JsonObject, frame: Frame, isNew = (_key: string) => true): ExchangeRecord[] {
    return Object.entries(asObject(inputRequests))
      .filter(([key]) => isNew(key))
      .map(([key, value]) =>
        this.#start(key, asString(asObject(value).method) ?? '', asObject(asObject(value).params), frame),
      );
  }

  /** Each poll of a task repeats what it is waiting for. */
  #askedByTask(task: JsonObject, frame: Frame): void {
    if (task.taskId === undefined) return;
    for (const input of this.#inputsOf(task, frame, (key) => !this.#taskInputs.has(`${spell(task.taskId)} ${key}`)))
      this.#taskInputs.set(`${spell(task.taskId)} ${input.id}`, input);
  }

  #start(id: RequestId, method: string, params: JsonObject, frame: Frame): ExchangeRecord {
    const record: ExchangeRecord = {
      connection: frame.connection,
      protocol: this.#protocol,
      from: frame.from,
      id,
      method,
      params,
      session: this.#protocol === 'acp' ? (asString(params.sessionId) ?? null) : null,
      frame: frame.number,
      startedAt: frame.at,
      responseFrame: null,
      endedAt: null,
      result: null,
      error: null,
      status: 'pending',
      retried: false,
      bytes: 0,
      masked: frame.masked,
    };
    this.records.push(record);
    return record;
  }
}

/** A late response does not undo a cancellation. */
function statusOfResponse({ status, method, params }: ExchangeRecord, response: Response): ExchangeRecord['status'] {
  const result = asObject(response.result);
  if (status === 'cancelled' || response.error?.code === ERROR.cancelled) return 'cancelled';
  if (response.error || result.isError || (method === 'mcp/message' && result.error)) return 'error';
  const isInterim = ['input_required', 'task'].includes(spell(result.resultType)) || (params.task && result.task);
  if (isInterim) return 'interim';
  const fetch = Object.values(FETCHES).find((one) => one.method === method);
  if (fetch && !Array.isArray(result[fetch.list])) return 'error';
  return method === 'tools/call' && problemOfToolResult(response.result) ? 'error' : 'success';
}

function end(
  record: ExchangeRecord,
  { result, error }: Pick<Response, 'result' | 'error'>,
  status: ExchangeRecord['status'],
  frame: Frame,
): void {
  Object.assign(record, { result: result ?? null, error, status, responseFrame: frame.number });
  record.endedAt ??= frame.at;
  record.masked ||= frame.masked;
}
