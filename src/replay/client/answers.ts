import { chosenKind, updateOf } from '../../protocol/acp.js';
import type { MethodMessage, Notification, Request } from '../../protocol/message.js';
import { emptyToolCall, mergeToolCallUpdate, type ToolCallState } from '../../protocol/tool-calls.js';
import { withPlainMasks } from '../../store/masking/masker.js';
import { asObject, asObjects, canonicalJson, type JsonObject, parseJson } from '../../text/json.js';
import { append } from '../../text/lists.js';
import { acpVersionOf, type Recorded, type RecordedRequest } from '../recorded.js';

export const PERMISSION = 'session/request_permission';

/** The parameters that differ from one run to the next. */
const VOLATILE = new Set(['_meta', 'sessionId', 'toolCallId', 'elicitationId']);

/** Tells what the requests of one agent or server are about, so that a live one can be told from the recorded ones. */
class Subjects {
  readonly #calls = new Map<unknown, ToolCallState>();
  readonly #version: number;

  constructor(version: number) {
    this.#version = version;
  }

  /** Follows the tool calls, since a permission request may name its call by id alone. */
  note(message: MethodMessage): void {
    const update = updateOf(message);
    if (update.toolCallId !== undefined) this.#calls.set(update.toolCallId, this.#callAfter(update));
  }

  keyOf({ method, params }: Request): string {
    if (method !== PERMISSION) return withPlainMasks(canonicalJson([method, steady(params)]));
    const { toolCall: inSubject, ...subject } = asObject(params.subject);
    const { title, name, rawInput } = this.#callAfter(asObject(params.toolCall ?? inSubject));
    return withPlainMasks(canonicalJson([method, params.title, steady(subject), title, name, rawInput]));
  }

  #callAfter(update: JsonObject): ToolCallState {
    const call = { ...(this.#calls.get(update.toolCallId) ?? emptyToolCall()) };
    mergeToolCallUpdate(call, update, this.#version);
    return call;
  }
}

/** What the recorded client answered. An answer is given only to the same question: a yes to another could do harm. */
export class RecordedAnswers {
  readonly #byKey = new Map<string, RecordedRequest[]>();
  readonly #live: Subjects;

  /** `prepare` moves a recorded line to the live working folder. */
  constructor(messages: Recorded[], prepare: (line: string) => string) {
    const version = acpVersionOf(messages);
    const subjects = new Subjects(version);
    this.#live = new Subjects(version);
    for (const message of messages) {
      if (message.fromClient || message.kind === 'response') continue;
      const params = asObject(asObject(parseJson(prepare(message.line))).params);
      subjects.note({ ...message, params });
      if (message.kind !== 'request') continue;
      append(this.#byKey, subjects.keyOf({ ...message, params }), message);
    }
  }

  note(live: Notification): void {
    this.#live.note(live);
  }

  /** Equal requests are answered in recorded order. The last answer is repeated, unless it is a permission. */
  take(live: Request): RecordedRequest | undefined {
    const equals = this.#byKey.get(this.#live.keyOf(live)) ?? [];
    return equals.length > 1 || live.method === PERMISSION ? equals.shift() : equals[0];
  }
}

/** The live option that the recorded client chose, or one of its kind. With no recorded answer, a refusal. */
export function permissionOutcome(live: Request, recorded: RecordedRequest | undefined): JsonObject {
  const kind = (recorded && chosenKind(recorded.params, recorded.response)) ?? 'reject_once';
  const { optionId } = asObject(asObject(recorded?.response?.result).outcome);
  const options = asObjects(live.params.options);
  const ofKind = options.filter((option) => option.kind === kind);
  const chosen = ofKind.find((option) => option.optionId === optionId) ?? ofKind[0];
  return chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' };
}

function steady(params: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(params).filter(([key]) => !VOLATILE.has(key)));
}
