import type { ToolCallContent, ToolCallLocation } from '@agentclientprotocol/sdk';
import { asArray, asObject, asString, isObject, type JsonObject } from '../text/json.js';

/** An ACP tool call, as its updates so far describe it. */
export interface ToolCallState {
  title: string | null;
  name: string | null;
  toolKind: string;
  status: string;
  rawInput: unknown;
  rawOutput: unknown;
  content: ToolCallContent[];
  locations: ToolCallLocation[];
  meta?: JsonObject | null;
}

export function emptyToolCall(): ToolCallState {
  return {
    title: null,
    name: null,
    toolKind: 'other',
    status: 'pending',
    rawInput: null,
    rawOutput: null,
    content: [],
    locations: [],
  };
}

/** Changes the call in place. Null leaves a field as it is in v1, and clears it in v2. An array replaces the old one. */
export function mergeToolCallUpdate(call: ToolCallState, update: JsonObject, version: number): void {
  if (update.sessionUpdate === 'tool_call_content_chunk') {
    call.content.push(update.content as ToolCallContent);
    return;
  }
  const changes = (key: string): boolean => update[key] !== undefined && (update[key] !== null || version >= 2);
  if (changes('title')) call.title = asString(update.title) ?? null;
  if (changes('name')) call.name = asString(update.name) ?? null;
  if (changes('kind')) call.toolKind = asString(update.kind) ?? 'other';
  if (changes('status')) call.status = asString(update.status) ?? 'pending';
  if (changes('rawInput')) call.rawInput = update.rawInput;
  if (changes('rawOutput')) call.rawOutput = update.rawOutput;
  if (changes('content')) call.content = [...asArray(update.content)] as ToolCallContent[];
  if (changes('locations')) call.locations = asArray(update.locations) as ToolCallLocation[];
  if (changes('_meta')) {
    const kept = version >= 2 ? call.meta : null;
    const members = Object.entries({ ...kept, ...asObject(update._meta) });
    call.meta = isObject(update._meta) ? Object.fromEntries(members.filter(([, value]) => value !== null)) : null;
  }
}
