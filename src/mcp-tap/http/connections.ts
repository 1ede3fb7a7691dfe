import type { Protocol } from '../../protocol/frame.js';
import type { Recorder } from '../../shim/recorder.js';
import { type Account, failure, HttpConnection } from './connection.js';

/** Most clients never end their session, and each open connection holds files. */
export const MAX_OPEN_CONNECTIONS = 100;

const SESSION_OVER = failure('the session ended with no answer');

/** Decides which connection a request belongs to, and when a connection is over. One is always open. */
export class Connections {
  readonly protocol: Protocol;
  readonly #openRecorder: () => Recorder;
  readonly #mask: boolean;
  /** The open connections, ordered so that the most recently used is last. */
  readonly #open = new Set<HttpConnection>();
  readonly #retired = new Set<HttpConnection>();
  readonly #bySession = new Map<string, HttpConnection>();
  /** Takes the traffic that has no session. Until some of that has succeeded, the next session may take it over. */
  #shared: HttpConnection | undefined;
  #sharedIsUsed = false;
  /** The server's last handshake gave no session. */
  #stateless = false;

  /** The first connection opens at once, so that a server that nobody calls is still on record. */
  constructor(protocol: Protocol, openRecorder: () => Recorder, mask: boolean) {
    this.protocol = protocol;
    this.#openRecorder = openRecorder;
    this.#mask = mask;
    this.#shared = this.#create();
  }

  get hasSessionlessClients(): boolean {
    return this.#sharedIsUsed;
  }

  has(session: string): boolean {
    return this.#bySession.has(session);
  }

  /** Each `enter` method counts the request as under way, until `leave`. */
  enterSession(session: string): HttpConnection {
    const connection = this.#bySession.get(session) ?? this.#fresh();
    this.#bySession.set(session, connection);
    return this.#enter(connection);
  }

  enterShared(): HttpConnection {
    this.#shared ??= this.#create();
    return this.#enter(this.#shared);
  }

  /** Gives the connection for a request that may start a session. `endHandshake` must follow. */
  enterHandshake(isInitialize: boolean): HttpConnection {
    return isInitialize && this.#stateless ? this.enterShared() : this.#enter(this.#fresh());
  }

  endHandshake(connection: HttpConnection, session: string | undefined): void {
    if (session !== undefined) {
      this.#bySession.set(session, connection);
      if (connection !== this.#shared) return;
      [this.#shared, this.#sharedIsUsed, this.#stateless] = [undefined, false, false];
    } else {
      this.#shared ??= connection;
      if (connection !== this.#shared) this.retire(connection);
    }
  }

  /** Notes that the server accepted a message with no session. */
  acceptedWithoutSession(isInitialize: boolean): void {
    this.#sharedIsUsed = true;
    this.#stateless ||= isInitialize;
  }

  /** Has the connection end as soon as its requests have ended. */
  retire(connection: HttpConnection): void {
    this.#retired.add(connection);
  }

  leave(connection: HttpConnection): void {
    connection.active--;
    if (connection.active === 0 && this.#retired.has(connection)) connection.abandon(SESSION_OVER);
    this.#tidy();
  }

  close(account: Account): void {
    for (const connection of this.#open) this.#end(connection, account);
  }

  #enter(connection: HttpConnection): HttpConnection {
    connection.active++;
    this.#open.delete(connection);
    this.#open.add(connection);
    this.#tidy();
    return connection;
  }

  #fresh(): HttpConnection {
    const spare = this.#shared;
    if (!spare || this.#sharedIsUsed || spare.active > 0) return this.#create();
    this.#shared = undefined;
    return spare;
  }

  #create(): HttpConnection {
    const connection = new HttpConnection(this.protocol, this.#openRecorder(), this.#mask);
    // A connection with no journal leaves no trace, so the others must say that the run lacks something.
    if (!connection.recorder.isRecording)
      for (const { recorder } of this.#open) recorder.markLoss('the tap could not record another HTTP session');
    this.#open.add(connection);
    return connection;
  }

  /** Ends retired and surplus connections. The last that records stays open: it shows that the tap is live, and can be told of a loss. */
  #tidy(): void {
    for (const connection of this.#open) {
      const surplus = this.#open.size > MAX_OPEN_CONNECTIONS && connection !== this.#shared;
      if (connection.active > 0 || !(surplus || this.#retired.has(connection))) continue;
      const isLast = ![...this.#open].some((other) => other !== connection && other.recorder.isRecording);
      if (!isLast || !connection.recorder.isRecording) this.#end(connection, SESSION_OVER);
    }
  }

  #end(connection: HttpConnection, account: Account): void {
    connection.abandon(account);
    connection.recorder.end(0);
    this.#open.delete(connection);
    this.#retired.delete(connection);
    for (const [session, owner] of this.#bySession) if (owner === connection) this.#bySession.delete(session);
  }
}
