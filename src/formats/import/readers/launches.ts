import type { Message, Response } from '../../../protocol/message.js';
import { isInitialize } from '../../../protocol/proxy.js';
import { asObject, asString } from '../../../text/json.js';
import { tryParse } from './fields.js';
import { type Log, type LogConnection, type LogFrame, type LogHead, messagesOf, START_IS_MISSING } from './log.js';

/** How many launches back a late response may find its request. */
const RECENT_LAUNCHES = 8;
/** The methods that may name a session that an earlier process had. */
const FROM_STORAGE = /^session\/(?:load|resume|fork|delete)$/;
const GUESS = 'given to an earlier launch by its request or session id';

/** What the line that announces a launch proves: that all its frames follow, or only that the process began. */
type Announcement = 'logged' | 'started';

/** Assigns each frame of a log without connection ids to one launch of the logged program. */
export class Launches {
  readonly #log: Log;
  readonly #head: Omit<LogHead, 'at'>;
  /** The recent connections, the newest first. */
  #recent: LogConnection[] = [];
  readonly #bySession = new Map<string, LogConnection>();
  /** Responses that two launches waited for, with the launch that got them. */
  readonly #contested = new Map<string, LogConnection>();
  #announcement: Announcement | undefined;
  #initialized = false;

  constructor(log: Log, head: Omit<LogHead, 'at'> = {}) {
    this.#log = log;
    this.#head = head;
  }

  get current(): LogConnection | undefined {
    return this.#recent[0];
  }

  start(at: number, announcement?: Announcement): LogConnection {
    this.current?.close();
    const connection = this.#log.connect({ ...this.#head, at });
    this.#recent = [connection, ...this.#recent.slice(0, RECENT_LAUNCHES)];
    this.#announcement = announcement;
    this.#initialized = false;
    return connection;
  }

  /** A line that is no JSON was damaged in the log, unless it may be `noise` that the program printed. */
  add(frame: LogFrame, noise = false): LogConnection {
    const messages = messagesOf(frame);
    const [message] = messages;
    if (!message && !noise && tryParse(frame.line) === undefined) frame.cut = true;
    const method = frame.from === 'client' && message?.kind === 'request' ? message.method : undefined;
    const current = isInitialize(method) && this.#initialized ? undefined : this.current;
    const newest = current ?? this.start(frame.at);
    const connection = (message && this.#ownerOf(message, frame)) ?? newest;

    if (connection === newest && message && !this.#initialized) this.#begin(newest, message, method);
    if (connection !== newest) frame.note ??= GUESS;
    connection.add(frame, messages);
    const session = message?.kind === 'response' ? asObject(message.result).sessionId : message?.params.sessionId;
    if (typeof session === 'string') this.#bySession.set(session, connection);
    return connection;
  }

  /** MCP from 2026-07-28 on has no `initialize`: a client may probe first, or just send its first request. */
  #begin(connection: LogConnection, message: Message, method: string | undefined): void {
    if (method === 'server/discover') this.#announcement = 'logged';
    if (method === 'server/discover' || (this.#announcement && message.kind !== 'request')) return;
    const isFirst = isInitialize(method) || (this.#announcement && message.kind === 'request' && message.id === 1);
    if (!isFirst && this.#announcement !== 'logged') connection.lose(START_IS_MISSING);
    this.#initialized = true;
  }

  #ownerOf(message: Message, frame: LogFrame): LogConnection | undefined {
    if (message.kind === 'response') return this.#askerOf(message, frame);
    const session = asString(message.params.sessionId);
    return session === undefined || FROM_STORAGE.test(message.method) ? undefined : this.#bySession.get(session);
  }

  /** The newest launch that waits for this response. If an older one is answered too, both were alive, and either may be wrong. */
  #askerOf({ id, result }: Response, { from }: LogFrame): LogConnection | undefined {
    const [asker, rival] = this.#recent.filter((connection) => connection.expects(from, id));
    const key = `${from} ${id}`;
    const winner = this.#contested.get(key);
    if (asker && winner && this.#recent.indexOf(winner) < this.#recent.indexOf(asker))
      for (const one of [asker, winner]) one.lose('two launches ran at once, and their responses cannot be told apart');
    // It makes no difference which copy of a program answered `initialize`.
    if (asker && rival && asObject(result).protocolVersion === undefined) this.#contested.set(key, asker);
    return asker;
  }
}
