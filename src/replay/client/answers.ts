import type { Notification, Request } from '../../protocol/message.js';
import { withPlainMasks } from '../../store/masking/stored.js';
import { asArray, asObject, canonicalJson, type JsonObject, parseJson } from '../../text/json.js';
import { chosenKind } from '../agent/outlet.js';
import type { Recorded, RecordedRequest } from '../recorded.js';

export const PERMISSION = 'session/request_permission';

/** These differ from one run to the next. */
const VOLATILE = new Set(['_meta', 'sessionId', 'toolCallId', 'elicitationId']);

/** Tells what the requests of one agent or server are about, so that a live one can be told from the recorded ones. */
class Subjects {
  readonly #calls = new Map<unknown, JsonObject>();

  /** A permission request may name its call by id alone. */
  note({ method, params }: Request | Notification): void {
    const update = asObject(params.update);
    if (method === 'session/update' && update.toolCallId !== undefined)
      this.#calls.set(update.toolCallId, { ...this.#calls.get(update.toolCallId), ...update });
  }

  keyOf({ method, params }: Request): string {
    if (method !== PERMISSION) return withPlainMasks(canonicalJson([method, steady(params)]));
    const { toolCall: inSubject, ...subject } = asObject(params.subject);
    const own = asObject(params.toolCall ?? inSubject);
    const { title, name, rawInput } = { ...this.#calls.get(own.toolCallId), ...own };
    return withPlainMasks(canonicalJson([method, params.title, steady(subject), title, name, { rawInput }]));
  }
}

/** What the recorded client answered. An answer is given only to the same question: a yes to another could do harm. */
export class RecordedAnswers {
  readonly #byKey = new Map<string, RecordedRequest[]>();
  readonly #live = new Subjects();

  /** `prepare` moves a recorded line to the live working folder. */
  constructor(messages: Recorded[], prepare: (line: string) => string) {
    const subjects = new Subjects();
    for (const message of messages) {
      if (message.fromClient || message.kind === 'response') continue;
      const params = asObject(asObject(parseJson(prepare(message.line))).params);
      subjects.note({ ...message, params });
      if (message.kind !== 'request') continue;
      const key = subjects.keyOf({ ...message, params });
      this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), message]);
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
  const options = asArray(live.params.options).map(asObject);
  const ofKind = options.filter((option) => option.kind === kind);
  const chosen = ofKind.find((option) => option.optionId === optionId) ?? ofKind[0];
  return chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' };
}

function steady(params: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(params).filter(([key]) => !VOLATILE.has(key)));
}
