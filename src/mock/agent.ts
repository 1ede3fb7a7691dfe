import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { packageVersion } from '../os/package-files.js';
import { clientOffers, sessionIdOf } from '../protocol/acp.js';
import { ERROR } from '../protocol/error-codes.js';
import type { PairedFrame } from '../protocol/exchanges.js';
import type { MethodMessage, Request } from '../protocol/message.js';
import { refusalsOf } from '../replay/agent/refusals.js';
import type { Peer } from '../replay/peer.js';
import { TapsError } from '../text/errors.js';
import { asObject, asString, excerptJson, type JsonObject } from '../text/json.js';
import { excerpt } from '../text/text.js';
import { PERFORM } from './actions.js';
import { ACTIONS, type Action, actionsOf, FORMS } from './forms.js';
import { MockReplay } from './replay.js';
import { ANSWER, MockSession } from './session.js';
import type { Fields, MockEvent, MockState } from './state.js';
import { Traffic } from './traffic.js';

const V1_METHODS = /^(?:initialize|authenticate|session\/(?:new|prompt|set_mode|set_config_option))$/;
const V2_METHODS = /^(?:initialize|session\/(?:new|prompt|list|resume|close|set_config_option))$/;

/** An ACP agent that does nothing by itself. */
export class MockAgent {
  readonly traffic = new Traffic(() => this.publish());
  readonly replay = new MockReplay({
    sessions: () => [...this.#sessions.values()],
    version: () => this.#client?.version,
    note: (text, session) => this.traffic.note(text, session),
    changed: () => this.publish(),
  });
  readonly #peer: Peer;
  readonly #onlyVersion: number | undefined;
  readonly #sessions = new Map<unknown, MockSession>();
  readonly #pages = new EventEmitter<{ event: [MockEvent] }>().setMaxListeners(0);
  #client: MockState['client'] = null;
  #capabilities: JsonObject = {};
  #url = '';
  #isPublishing = false;

  constructor(peer: Peer, onlyVersion?: number) {
    this.#peer = peer;
    this.#onlyVersion = onlyVersion;
    peer.observe = (paired) => this.#observe(paired);
  }

  /** Resolves when the client's input ends. `url` is the page's address. */
  async serve(url: string): Promise<void> {
    this.#url = url;
    await this.#peer.listen((message) => this.#receive(message));
    this.replay.stop();
  }

  /** Sends a page everything so far, and then each change. Returns the function that stops it. */
  watch(send: (event: MockEvent) => void): () => void {
    this.#pages.on('event', send);
    send({ state: this.#state(), rows: this.traffic.rows });
    return () => void this.#pages.off('event', send);
  }

  /** A turn that is played with no pauses reaches the page as one event, and not as thousands. */
  publish(): void {
    if (this.#isPublishing) return;
    this.#isPublishing = true;
    setImmediate(() => {
      this.#isPublishing = false;
      this.#pages.emit('event', { state: this.#state(), rows: this.traffic.takeChanges() });
    });
  }

  session(id: unknown): MockSession {
    const session = this.#sessions.get(id);
    if (!session || session.closed) throw new TapsError('USAGE', 'The client has no such session open.');
    return session;
  }

  perform(sessionId: unknown, action: Action, fields: Fields): void {
    if (!actionsOf(this.#version).includes(action))
      throw new TapsError('USAGE', `ACP v${this.#version} has no such action.`);
    if (this.#unoffered().includes(action))
      throw new TapsError('USAGE', `The client does not offer ${FORMS[action].needs}.`);
    PERFORM[action](this.session(sessionId), fields);
  }

  get #version(): number {
    return this.#client?.version ?? this.#onlyVersion ?? 1;
  }

  #observe(paired: PairedFrame): void {
    this.traffic.add(paired);
    if (paired.frame.from === 'client') return;
    for (const step of paired.steps)
      this.#sessions.get(sessionIdOf(step.message, step.exchange?.request))?.observe(step);
  }

  #receive(message: MethodMessage): void {
    const { method, params } = message;
    const session = this.#sessions.get(params.sessionId);
    if (method === 'session/cancel') session?.cancel();
    if (method === '$/cancel_request')
      [...this.#sessions.values()].find(({ turns }) => turns.awaitsAnswer(params.requestId))?.cancel();
    if (message.kind !== 'request') return;

    const { id } = message;
    const [refusal] = refusalsOf(message, { version: this.#version, signIns: [], ...session?.channel.offers() });
    if (!(this.#version < 2 ? V1_METHODS : V2_METHODS).test(method))
      this.#peer.fail(
        id,
        ERROR.methodNotFound,
        `The mock agent has no method ${excerpt(method)} in ACP v${this.#version}.`,
      );
    else if (refusal) this.#peer.fail(id, ERROR.invalidParams, refusal);
    else if (method === 'initialize') this.#greet(message);
    else if (method === 'session/new') this.#open(message);
    else if (method === 'session/list') this.#list(message);
    else if (!session || (session.closed && method !== 'session/resume'))
      this.#peer.fail(id, ERROR.invalidParams, `There is no open session ${excerptJson(params.sessionId ?? null)}.`);
    else if (method === 'session/prompt') this.#prompt(session, message);
    else ANSWER[method]?.(session, message);
    this.replay.review();
  }

  #greet({ id, params }: Request): void {
    const { title, name } = asObject(params.clientInfo ?? params.info);
    const version = this.#onlyVersion ?? (Number(params.protocolVersion) >= 2 ? 2 : 1);
    this.#client = { name: asString(title ?? name) ?? 'a client', version };
    this.#capabilities = version < 2 ? asObject(params.clientCapabilities) : {};
    const info = { name: 'taps-mock', version: packageVersion() };
    const identity =
      version < 2
        ? {
            agentInfo: info,
            agentCapabilities: { promptCapabilities: { image: true, audio: true, embeddedContext: true } },
          }
        : { info, capabilities: { session: { prompt: { image: {}, audio: {}, embeddedContext: {} } } } };
    this.#peer.respond(id, { protocolVersion: version, ...identity });
  }

  #open({ id, params }: Request): void {
    const sessionId = `mock-${randomUUID().slice(0, 8)}`;
    const session = new MockSession(
      {
        peer: this.#peer,
        version: this.#version,
        capabilities: this.#capabilities,
        speed: 1,
        sideEffects: false,
        warn: (text) => this.traffic.note(text, sessionId),
      },
      { id: sessionId, cwd: String(params.cwd) },
    );
    this.#sessions.set(sessionId, session);
    this.#peer.respond(id, { sessionId, ...session.channel.settings() });
    this.#sendLink(session);
  }

  #list({ id, params }: Request): void {
    const all = [...this.#sessions.values()].map(({ channel }) => ({ sessionId: channel.id, cwd: channel.cwd }));
    this.#peer.respond(id, { sessions: all.filter(({ cwd }) => cwd === (params.cwd ?? cwd)) });
  }

  #prompt(session: MockSession, prompt: Request): void {
    if (session.turns.answersRetry(prompt) || this.replay.answers(prompt, session)) return;
    session.turns.openByHand(prompt);
    // Some clients show nothing that comes outside a turn.
    if (this.#pages.listenerCount('event') === 0) this.#sendLink(session);
  }

  /** The link opens the page on this session. */
  #sendLink({ channel }: MockSession): void {
    channel.say(`Steer this agent at ${this.#url}#${channel.id}\n\n`);
  }

  #unoffered(): Action[] {
    return ACTIONS.filter((action) => !clientOffers(this.#capabilities, FORMS[action].needs ?? ''));
  }

  #state(): MockState {
    const sessions = [...this.#sessions.values()].map((session) => session.state());
    return { client: this.#client, unoffered: this.#unoffered(), sessions, ...this.replay.state() };
  }
}
