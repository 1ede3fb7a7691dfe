import { sessionIdOf, updateOf } from '../../protocol/acp.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import { describesHttp } from '../../protocol/http.js';
import { asNumber, asObject, asObjects, asString, excerptJson, type JsonObject } from '../../text/json.js';
import type { Handshake } from './handshake.js';

/** One message, with what most rules ask of it worked out once. */
export interface CheckedMessage {
  step: Step;
  frame: Frame;
  kind: Step['kind'];
  fromClient: boolean;
  /** A response has the method and the params of its request. */
  method: string;
  params: JsonObject;
  /** Only a response without an error has a result. */
  result: JsonObject | undefined;
  /** The update is empty unless the message is a `session/update`. */
  update: JsonObject;
  session: string | undefined;
  /** The version of ACP, or 0 if it is not known. */
  version: number;
  /** The revision of MCP, or empty if it is not known. Revisions are dates, and compare as text. */
  revision: string;
}

export function checkedMessageOf(step: Step, frame: Frame, handshake: Handshake): CheckedMessage {
  const { message, kind, exchange } = step;
  const { method = '', params = {} } = (message.kind === 'response' ? exchange?.request : message) ?? {};
  const version = handshake.versionOf(step, frame);
  return {
    step,
    frame,
    kind,
    fromClient: frame.from === 'client',
    method,
    params,
    result: message.kind === 'response' && !message.error ? asObject(message.result) : undefined,
    update: updateOf(message),
    session: sessionIdOf(message, exchange?.request),
    version: asNumber(version) ?? 0,
    revision: asString(version) ?? '',
  };
}

/** An importer has made up the shape of a frame whose payload was not logged. */
export function isMadeUp(frame: Frame): boolean {
  return describesHttp(frame) || (frame.note !== undefined && frame.masked);
}

const CONVERSATION = /^((user|agent)_message_chunk|agent_thought_chunk|tool_call(_update)?)$/;

/** Whether an update of ACP v1 is a part of the conversation, and not of the session's state. */
export function isConversation({ sessionUpdate }: JsonObject): boolean {
  return typeof sessionUpdate === 'string' && CONVERSATION.test(sessionUpdate);
}

/** The tools on one page of a server's list. */
export function toolsIn({ method, result }: CheckedMessage): (JsonObject & { name: string })[] {
  if (method !== 'tools/list') return [];
  return asObjects(result?.tools).filter(
    (tool): tool is JsonObject & { name: string } => typeof tool.name === 'string',
  );
}

const MAX_QUOTED = 80;
const MAX_CHOICES = 12;

/** A recorded value in a finding. Findings that differ only in quoted values are repeats of one. */
export function quote(value: unknown): string {
  if (typeof value !== 'string') return excerptJson(value ?? null, MAX_QUOTED);
  return excerptJson(value.length > MAX_QUOTED ? `${value.slice(0, MAX_QUOTED)}…` : value, Number.POSITIVE_INFINITY);
}

export function quoteChoices(values: Iterable<unknown>): string {
  const shown: string[] = [];
  for (const value of values) if (shown.push(quote(value)) > MAX_CHOICES) return shown.with(-1, '"…"').join(', ');
  return shown.join(', ') || 'none';
}
