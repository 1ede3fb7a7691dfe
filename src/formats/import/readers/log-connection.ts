import type { Sender } from '../../../protocol/frame.js';
import { asRequestId, type Message, type RequestId, readMessages } from '../../../protocol/message.js';
import { asObject, asString } from '../../../text/json.js';
import type { LineOf } from '../../interchange.js';
import type { ImportRecord, LateDetails } from '../records.js';

export type LogFrame = Pick<
  LineOf<'frame'>,
  'at' | 'from' | 'line' | 'masked' | 'cut' | 'unterminated' | 'http' | 'note'
>;

export const START_IS_MISSING = 'the log lacks its start';

export function messagesOf({ at, from, line }: LogFrame): Message[] {
  const frame = { number: 0, connection: '', at, from, line, masked: false, cut: false, unterminated: false };
  return readMessages(frame).messages;
}

/** One connection of a log. A log does not say what it lacks, so this looks for the signs. */
export class LogConnection {
  /** It has a frame that is JSON-RPC. */
  hasTraffic = false;
  /** Why it is incomplete if it never has traffic. */
  lossIfSilent: string | undefined;
  readonly #head: LineOf<'connection'>;
  readonly #records: ImportRecord[];
  /** How many requests with each id are unanswered. */
  readonly #open = new Map<string, number>();
  /** The requests that are sure to get an answer, and the sessions whose turn is sure to end. */
  readonly #awaited = new Set<string>();
  #lastAt = Number.NEGATIVE_INFINITY;
  #endedAt = Number.NEGATIVE_INFINITY;
  #closed = false;
  #loss: string | undefined;

  constructor(head: LineOf<'connection'>, records: ImportRecord[]) {
    this.#head = head;
    this.#records = records;
    records.push({ ...head });
  }

  add(frame: LogFrame, messages = messagesOf(frame)): void {
    // Frames are read in order of time, and the order of the log is the true one.
    const at = Math.max(frame.at, this.#lastAt);
    const notes = frame.note ? [frame.note] : [];
    if (at > frame.at) notes.push("the log's clock stepped back; its time is that of the frame before");
    let lines = frame.line.split('\n');
    if (lines.length > 1 && frame.from !== 'stderr') {
      lines = [lines.join(' ')];
      notes.push('its line breaks were made spaces');
    }
    const note = notes.join('; ') || undefined;
    const { from, masked, cut, unterminated, http } = frame;
    const connection = this.#head.id;
    for (const line of lines)
      this.#records.push({ type: 'frame', connection, at, from, line, masked, cut, unterminated, http, note });
    this.#lastAt = at;
    if (from === 'stderr') return;
    this.hasTraffic ||= messages.length > 0;
    this.#closed = false;
    if (cut) this.lose('the log has only part of a frame');
    for (const message of messages) this.#follow(message, from);
  }

  /** Whether a response with this id, from this sender, would have its request here. */
  expects(from: Sender, id: RequestId): boolean {
    return this.#open.has(keyOf(from !== 'client', id));
  }

  /** The log shows that it was over, so a request that is still open was never answered. */
  close(at = Math.max(this.#lastAt, this.#endedAt)): void {
    this.#closed = true;
    this.#endedAt = at;
  }

  describe(details: LateDetails): void {
    Object.assign(this.#head, details);
    this.#records.push({ type: 'details', connection: this.#head.id, details });
  }

  /** The first reason stands, unless a later one `outranks` it. */
  lose(reason: string, { outranks = false } = {}): void {
    if (outranks || this.#loss === undefined) this.#loss = reason;
  }

  end(lossOfLog: string | undefined): void {
    const unfinished =
      !this.#closed && this.#awaited.size > 0 ? 'the log ends in the middle of an exchange' : undefined;
    const loss = this.#loss ?? (this.hasTraffic ? undefined : this.lossIfSilent) ?? lossOfLog ?? unfinished;
    this.#records.push({
      type: 'end',
      connection: this.#head.id,
      at: Math.max(this.#head.at, this.#lastAt, this.#endedAt),
      loss,
    });
  }

  #follow(message: Message, from: Sender): void {
    if (message.kind === 'request') {
      const key = keyOf(from === 'client', message.id);
      this.#open.set(key, (this.#open.get(key) ?? 0) + 1);
      if (message.method !== 'subscriptions/listen') this.#awaited.add(key);
    } else if (message.kind === 'response') {
      if (message.id !== null) this.#answer(keyOf(from !== 'client', message.id));
      const name = asString(asObject(asObject(message.result).agentInfo).name);
      if (name && from === 'agent' && this.#head.nameGuessed) this.describe({ name });
    } else if (message.method === 'notifications/cancelled') {
      this.#awaited.delete(keyOf(from === 'client', asRequestId(message.params.requestId)));
    } else {
      // From ACP 2 on, a turn outlasts the response to its prompt.
      const { sessionUpdate, state } = asObject(message.params.update);
      if (sessionUpdate !== 'state_update') return;
      const turn = `turn ${asString(message.params.sessionId)}`;
      if (state === 'idle') this.#awaited.delete(turn);
      else this.#awaited.add(turn);
    }
  }

  #answer(key: string): void {
    const count = this.#open.get(key) ?? 0;
    if (count === 0) this.lose('the log has a response without its request');
    if (count > 1) {
      this.#open.set(key, count - 1);
    } else {
      this.#open.delete(key);
      this.#awaited.delete(key);
    }
  }
}

function keyOf(byClient: boolean, id: RequestId): string {
  return `${byClient ? '>' : '<'}${id}`;
}
