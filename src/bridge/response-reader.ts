import type { Entry, PermissionEntry, Session, ToolCallEntry } from '../model/session.js';

export interface ReadOptions {
  sinceLastRead: boolean;
  includeToolDetails: boolean;
}

interface Summary extends Pick<ToolCallEntry, 'toolCallId' | 'title' | 'status'> {
  /** Null if the agent did not ask. An agent may leave a denied call `pending`, or say only that it failed. */
  permission: PermissionEntry['outcome'] | null;
}
type Details = Pick<ToolCallEntry, 'name' | 'rawInput' | 'rawOutput' | 'content' | 'locations'> & { kind: string };

interface AskedCall {
  call: ToolCallEntry;
  asked: PermissionEntry | undefined;
}

export interface AgentResponse {
  text: string;
  toolCalls: (Summary & Partial<Details>)[];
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

function describe({ call, asked }: AskedCall, inDetail: boolean): Summary & Partial<Details> {
  const { toolCallId, title, status, name, toolKind: kind, rawInput, rawOutput, content, locations } = call;
  const summary = { toolCallId, title, status, permission: asked?.outcome ?? null };
  return inDetail ? { ...summary, name, kind, rawInput, rawOutput, content, locations } : summary;
}
