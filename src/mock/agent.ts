import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { textOf } from '../model/call.js';
import { clientOffers } from '../protocol/acp.js';
import { ERROR } from '../protocol/error-codes.js';
import type { MethodMessage, Request } from '../protocol/message.js';
import type { LiveClient } from '../replay/agent/outlet.js';
import type { Peer } from '../replay/peer.js';
import { packageVersion } from '../shim/version.js';
import { TapsError } from '../text/errors.js';
import { asObject, asString } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { PERFORM } from './actions.js';
import { ACTIONS, type Action, FORMS, MODES } from './forms.js';
import type { LoadedLog } from './log.js';
import { MockSession } from './session.js';
import type { Fields, MockEvent, MockState } from './state.js';
import { Traffic } from './traffic.js';

/** An ACP agent that does nothing by itself. */
export class MockAgent {
  readonly #client: LiveClient;
  readonly #sessions = new Map<unknown, MockSession>();
  readonly #pages = new EventEmitter<{ event: [MockEvent] }>().setMaxListeners(0);
  readonly #traffic = new Traffic((rows) => this.#pages.emit('event', { rows }));
  #clientName: string | null = null;
  #log: LoadedLog | undefined;
  #replay: MockState['replay'] = null;

  constructor(peer: Peer) {
    const warn = (text: string): void => this.#traffic.note(text);
    this.#client = { peer, version: 1, speed: 1, sideEffects: false, capabilities: {}, warn };
    peer.observe = (paired) => this.#traffic.add(paired);
  }

  /** Resolves when the client's input ends. `url` is the page's address. */
  async serve(url: string): Promise<void> {
    await this.#client.peer.listen((message) => {
      this.#receive(message, `Steer this agent at ${url}\n\n`);
      this.publish();
    });
    this.stopReplay();
  }

  /** Sends a page everything so far, and then each change. Returns the function that stops it. */
  watch(send: (event: MockEvent) => void): () => void {
    this.#pages.on('event', send);
    send({ state: this.#state() });
    send({ rows: this.#traffic.rows });
    return () => void this.#pages.off('event', send);
  }

  publish(): void {
    this.#pages.emit('event', { state: this.#state() });
  }

  session(id: unknown): MockSession {
    const session = this.#sessions.get(id);
    if (!session) throw new TapsError('USAGE', 'The client has no such session open.');
    return session;
  }

  perform(sessionId: unknown, action: Action, fields: Fields): void {
    if (this.#unoffered().includes(action))
      throw new TapsError('USAGE', `The client does not offer ${FORMS[action].needs}.`);
    PERFORM[action](this.session(sessionId), fields);
  }

  load(log: LoadedLog): void {
    this.stopReplay();
    this.#log = log;
  }

  startReplay(session: number, options: Pick<LiveClient, 'speed' | 'sideEffects'>): void {
    const chosen = this.#log?.state.sessions[session];
    if (!chosen || chosen.problem) throw new TapsError('USAGE', chosen?.problem ?? 'The log has no such session.');
    this.stopReplay();
    Object.assign(this.#client, options);
    this.#replay = { session, played: 0 };
  }

  stopReplay(): void {
    this.#replay = null;
    for (const session of this.#sessions.values()) session.stopReplay();
  }

  #receive(message: MethodMessage, address: string): void {
    const { peer } = this.#client;
    const { method, params } = message;
    const session = this.#sessions.get(params.sessionId);
    if (method === 'session/cancel') session?.cancel();
    if (message.kind !== 'request') return;

    const { id } = message;
    if (method === 'initialize') this.#greet(message);
    else if (method === 'authenticate') peer.respond(id, {});
    else if (method === 'session/new') this.#open(message).say(address);
    else if (method !== 'session/prompt' && method !== 'session/set_mode')
      peer.fail(id, ERROR.methodNotFound, `The mock agent has no method ${excerpt(method)}.`);
    else if (!session) peer.fail(id, ERROR.invalidParams, 'There is no such session.');
    else if (method === 'session/prompt') {
      // Some clients show nothing that comes outside a turn.
      if (this.#pages.listenerCount('event') === 0 && !this.#replay) session.say(address);
      void this.#prompt(session, message);
    } else {
      session.setMode(String(params.modeId));
      peer.respond(id, {});
    }
  }

  #greet({ id, params }: Request): void {
    const { title, name } = asObject(params.clientInfo ?? params.info);
    this.#clientName = asString(title ?? name) ?? 'a client';
    this.#client.capabilities = asObject(params.clientCapabilities);
    this.#client.peer.respond(id, {
      protocolVersion: 1,
      agentInfo: { name: 'taps-mock', version: packageVersion() },
      agentCapabilities: { promptCapabilities: { image: true, audio: true, embeddedContext: true } },
    });
  }

  #open({ id, params }: Request): MockSession {
    const sessionId = `mock-${randomUUID().slice(0, 8)}`;
    const session = new MockSession(this.#client, sessionId, asString(params.cwd) ?? process.cwd(), () =>
      this.publish(),
    );
    this.#sessions.set(sessionId, session);
    const availableModes = MODES.map((mode) => ({ id: mode, name: mode.charAt(0).toUpperCase() + mode.slice(1) }));
    this.#client.peer.respond(id, { sessionId, modes: { currentModeId: session.state().mode, availableModes } });
    return session;
  }

  async #prompt(session: MockSession, { id, params }: Request): Promise<void> {
    const replay = this.#replay;
    const turns = (replay && this.#log?.sessions[replay.session]?.turns) || [];
    const script = replay ? turns[replay.played] : undefined;
    if (replay && script) replay.played++;
    await session.prompted(id, textOf({ content: params.prompt }), script);
    if (script && script === turns.at(-1) && this.#replay === replay) {
      this.#replay = null;
      this.#traffic.note('That was the last recorded turn. The agent is steered by hand again.');
    }
    this.publish();
  }

  #unoffered(): Action[] {
    return ACTIONS.filter((action) => !clientOffers(this.#client.capabilities, FORMS[action].needs ?? ''));
  }

  #state(): MockState {
    const sessions = [...this.#sessions.values()].map((session) => session.state());
    const log = this.#log?.state ?? null;
    return { client: this.#clientName, unoffered: this.#unoffered(), sessions, log, replay: this.#replay };
  }
}
