import type { Entry, PermissionEntry, Session, ToolCallEntry } from '../model/session.js';
import type { JsonObject } from '../text/json.js';

export interface ReadOptions {
  sinceLastRead: boolean;
  includeToolDetails: boolean;
}

interface AskedCall {
  call: ToolCallEntry;
  asked: PermissionEntry | undefined;
}

export interface AgentResponse {
  text: string;
  toolCalls: JsonObject[];
}

/** What an agent has said since the response was last cleared, and how much of that the client has seen. */
export class ResponseReader {
  #firstEntry = 0;
  #seenText = '';
  #seenFrame = 0;

  clear(session: Session | undefined): void {
    this.#firstEntry = session?.entries.length ?? 0;
    this.#seenText = '';
  }

  read(session: Session | undefined, { sinceLastRead, includeToolDetails }: ReadOptions): AgentResponse {
    const entries = session?.entries.slice(this.#firstEntry) ?? [];
    const text = entries
      .flatMap((entry) => (entry.kind === 'message' && entry.role === 'agent' && entry.text) || [])
      .join('\n');
    const calls = callsAmong(entries);
    const changed = calls.filter((call) => lastFrameOf(call) > this.#seenFrame);
    // ACP v2 can replace a message, and then all of it is new.
    const newText = text.startsWith(this.#seenText) ? text.slice(this.#seenText.length) : text;
    this.#seenText = text;
    this.#seenFrame = changed.reduce((last, call) => Math.max(last, lastFrameOf(call)), this.#seenFrame);
    return {
      text: sinceLastRead ? newText : text,
      toolCalls: (sinceLastRead ? changed : calls).map((call) => describe(call, includeToolDetails)),
    };
  }
}

function callsAmong(entries: Entry[]): AskedCall[] {
  const permissions = entries.filter((entry) => entry.kind === 'permission');
  return entries
    .filter((entry) => entry.kind === 'tool-call')
    .map((call) => ({
      call,
      asked: permissions.findLast(({ toolCallId, turn }) => toolCallId === call.toolCallId && turn === call.turn),
    }));
}

function lastFrameOf({ call, asked }: AskedCall): number {
  return Math.max(call.frames.at(-1) ?? 0, asked?.endFrame ?? 0);
}

function describe({ call, asked }: AskedCall, inDetail: boolean): JsonObject {
  const { toolCallId, title, status, name, toolKind: kind, rawInput, rawOutput, content, locations } = call;
  // The permission is null if the agent did not ask. It may leave a denied call `pending`, or say only that it failed.
  const summary = { toolCallId, title, status, permission: asked?.outcome ?? null };
  return inDetail ? { ...summary, name, kind, rawInput, rawOutput, content, locations } : summary;
}
