import { Pairing, type Step } from '../../../protocol/exchanges.js';
import { frameOfLine, type Protocol, peerOf, type Sender } from '../../../protocol/frame.js';
import { describesHttp } from '../../../protocol/http.js';
import { type Message, type RequestId, readMessages } from '../../../protocol/message.js';
import { RunningTurns } from '../../../protocol/turns.js';
import { asObject, asString } from '../../../text/json.js';
import type { LineOf } from '../../interchange.js';
import type { Stage } from '../stage.js';

export type LogFrame = Pick<
  LineOf<'frame'>,
  'at' | 'from' | 'line' | 'masked' | 'cut' | 'unterminated' | 'http' | 'note'
>;

export const START_IS_MISSING = 'the log lacks its start';

/** Writers that share a log overtake each other by less than this. */
const MAX_DISORDER_MS = 1000;

export function messagesOf({ from, line }: LogFrame): Message[] {
  return readMessages(frameOfLine(line, from)).messages;
}

export type LogHead = Pick<LineOf<'connection'>, 'at' | 'timed'> & { name?: string };

/** Another tool's log, which becomes one run. */
export class Log {
  readonly #run: string;
  readonly #protocol: Protocol;
  readonly #connections: LogConnection[] = [];
  readonly #stage: Stage;
  #loss: string | undefined;

  constructor(stage: Stage, run: string, protocol: Protocol) {
    this.#stage = stage;
    this.#run = run;
    this.#protocol = protocol;
  }

  connect({ name, at, timed }: LogHead): LogConnection {
    const head: LineOf<'connection'> = {
      type: 'connection',
      id: String(this.#connections.length + 1),
      run: this.#run,
      protocol: this.#protocol,
      name: name || peerOf(this.#protocol),
      nameGuessed: !name,
      at,
      timed,
    };
    const connection = new LogConnection(head, this.#stage);
    this.#connections.push(connection);
    return connection;
  }

  /** Notes a loss that may be any connection's. */
  lose(reason: string): void {
    this.#loss ??= reason;
  }

  finish(): void {
    if (!this.#connections.some(({ hasTraffic }) => hasTraffic)) this.lose('the log has no frames');
    for (const connection of this.#connections) connection.end(this.#loss);
  }
}

/** One connection of a log. A log does not say what it lacks, so this looks for the signs. */
export class LogConnection {
  /** At least one frame of this connection is JSON-RPC. */
  hasTraffic = false;
  /** Why the connection is incomplete if it never has traffic. */
  lossIfSilent: string | undefined;
  readonly #head: LineOf<'connection'>;
  readonly #stage: Stage;
  readonly #pairing: Pairing;
  readonly #turns = new RunningTurns();
  #lastAt = Number.NEGATIVE_INFINITY;
  #endedAt = Number.NEGATIVE_INFINITY;
  #closed = false;
  #exitCode: number | undefined;
  #hasFailed = false;
  #loss: string | undefined;

  constructor(head: LineOf<'connection'>, stage: Stage) {
    this.#head = head;
    this.#stage = stage;
    this.#pairing = new Pairing(head.protocol);
    stage.add(head);
  }

  add(frame: LogFrame, messages = messagesOf(frame)): void {
    // Frames are read in order of time, and the order of the log is the true one.
    const at = Math.max(frame.at, this.#lastAt);
    const notes = frame.note ? [frame.note] : [];
    if (at > frame.at) notes.push("the log's clock stepped back; its time is that of the frame before");
    // Until the clock has caught up, every call would seem to take no time.
    if (at > frame.at + MAX_DISORDER_MS) this.describe({ timed: false });
    let lines = frame.line.split('\n');
    if (lines.length > 1 && frame.from !== 'stderr') {
      lines = [lines.join(' ')];
      notes.push('its line breaks were made spaces');
    }
    const note = notes.join('; ') || undefined;
    const { from, masked, cut, unterminated, http } = frame;
    const connection = this.#head.id;
    for (const line of lines)
      this.#stage.add({ type: 'frame', connection, at, from, line, masked, cut, unterminated, http, note });
    this.#lastAt = at;
    if (from === 'stderr') return;
    this.hasTraffic ||= messages.length > 0;
    this.#closed = this.#hasFailed = false;
    if (cut) this.lose('the log has only part of a frame');
    const asFrame = { ...frameOfLine(frame.line, from), http };
    const steps = describesHttp(asFrame)
      ? this.#pairing.add(asFrame).steps
      : this.#pairing.addMessages(messages, asFrame);
    for (const step of steps) this.#follow(step);
  }

  /** Whether a response with this id, from this sender, would have its request here. */
  expects(from: Sender, id: RequestId): boolean {
    return this.#pairing.expects(from, id);
  }

  /** The log shows that the connection ended, so a request that is still open was never answered. */
  close(at = Math.max(this.#lastAt, this.#endedAt)): void {
    this.#closed = true;
    this.#endedAt = at;
  }

  /** The log shows that the process ended by itself, maybe with its exit code. */
  fail(at: number, exitCode?: number): void {
    this.close(at);
    this.#hasFailed = true;
    this.#exitCode ??= exitCode;
  }

  /** Adds what the log reveals about the connection only after its first frames. */
  describe(
    details: Partial<Pick<LineOf<'connection'>, 'name' | 'nameGuessed' | 'command' | 'cwd' | 'url' | 'at' | 'timed'>>,
  ): void {
    Object.assign(this.#head, details);
  }

  /** The first reason stands, unless a later one `outranks` it. */
  lose(reason: string, { outranks = false } = {}): void {
    if (outranks || this.#loss === undefined) this.#loss = reason;
  }

  end(lossOfLog: string | undefined): void {
    const unfinished = !this.#closed && this.#awaitsMore() ? 'the log ends in the middle of an exchange' : undefined;
    const loss =
      this.#loss ?? (this.hasTraffic ? undefined : this.lossIfSilent) ?? lossOfLog ?? unfinished ?? this.#unknownEnd();
    const at = Math.max(this.#head.at, this.#lastAt, this.#endedAt);
    this.#stage.add({ type: 'end', connection: this.#head.id, at, exitCode: this.#exitCode, loss });
  }

  /** Without an exit code, nothing else would show that the server may have crashed in a call. */
  #unknownEnd(): string | undefined {
    const isInCall = this.#pairing.awaited().some(({ request }) => request.method === 'tools/call');
    const isUnknown = this.#hasFailed && this.#exitCode === undefined && isInCall;
    return isUnknown ? 'the log does not say how the server ended, which it did with a call open' : undefined;
  }

  /** A subscription is never answered. From ACP v2 on, a turn outlasts the response to its prompt. */
  #awaitsMore(): boolean {
    const awaitsResponse = this.#pairing.awaited().some(({ request }) => request.method !== 'subscriptions/listen');
    return awaitsResponse || this.#turns.isAnyRunning;
  }

  #follow(step: Step): void {
    this.#turns.add(step);
    if (step.kind !== 'response') return;
    if (!step.exchange && step.message.id !== null) this.lose('the log has a response without its request');
    const name = asString(asObject(asObject(step.message.result).agentInfo).name);
    if (name && this.#head.protocol === 'acp' && this.#head.nameGuessed) this.describe({ name });
  }
}

/** Checks that the numbers of a log's entries are 1, 2, 3 and so on, in whatever order they come. */
export class Sequence {
  count = 0;
  #highest = 0;
  #sum = 0;

  add(number: number): void {
    this.count++;
    this.#highest = Math.max(this.#highest, number);
    this.#sum += number;
  }

  get loss(): string | undefined {
    if (this.count < this.#highest)
      return `the log lacks ${this.#highest - this.count} of its ${this.#highest} entries`;
    const whole = this.count === this.#highest && this.#sum === (this.count * (this.count + 1)) / 2;
    return whole ? undefined : 'the log has some of its entries twice';
  }
}
