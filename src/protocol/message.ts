import { attempt } from '../text/errors.js';
import { asObject, isObject, type JsonObject, parseJson } from '../text/json.js';
import { isTooComplex } from '../text/json-walk.js';
import type { Frame } from './frame.js';
import { describesHttp } from './http.js';

export type RequestId = string | number | bigint | null;

export interface Request {
  kind: 'request';
  id: RequestId;
  method: string;
  params: JsonObject;
}

export interface Notification {
  kind: 'notification';
  method: string;
  params: JsonObject;
}

export interface Response {
  kind: 'response';
  id: RequestId;
  result: unknown;
  /** The error is null unless the request failed. */
  error: JsonObject | null;
  /** Beside its result, the response has more members than `jsonrpc` and `id`. */
  hasExtraMembers?: boolean;
}

/** A message that names a method. */
export type MethodMessage = Request | Notification;
export type Message = MethodMessage | Response;

export interface Reading {
  /**
   * A frame has one message as a rule, and several in a batch. A blank line, stderr, and a frame that describes HTTP
   * have none.
   */
  messages: Message[];
  /** Some of the line is no JSON-RPC to us, though a more lenient peer may have acted on it. */
  unreadable: boolean;
  /** The parsed line, if it is JSON. */
  json?: unknown;
}

/** Reads the JSON-RPC messages in a frame, as its receiver got them. */
export function readMessages(frame: Frame): Reading {
  const line = frame.sent ?? frame.line;
  if (frame.from === 'stderr' || describesHttp(frame) || line.trim() === '') return { messages: [], unreadable: false };
  const value = isTooComplex(line) ? undefined : attempt(() => parseJson(line));
  if (value === undefined) return { messages: [], unreadable: true };
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const messages = items.map(classify).filter((message) => message !== undefined);
  return { messages, unreadable: frame.cut || messages.length < items.length, json: value };
}

export function asRequestId(value: unknown): RequestId {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint' ? value : null;
}

function classify(value: unknown): Message | undefined {
  if (!isObject(value)) return undefined;
  const { method, error } = value;
  const id = asRequestId(value.id);
  if (typeof method === 'string') {
    const params = asObject(value.params);
    return 'id' in value ? { kind: 'request', id, method, params } : { kind: 'notification', method, params };
  }
  if (error !== undefined && error !== null) {
    return { kind: 'response', id, result: undefined, error: isObject(error) ? error : { message: error } };
  }
  if (!('result' in value)) return undefined;
  return { kind: 'response', id, result: value.result, error: null, hasExtraMembers: Object.keys(value).length > 3 };
}
