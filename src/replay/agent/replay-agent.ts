import { configIdOf } from '../../model/acp/settings.js';
import { modeIdsOf, OPENS_SESSION, signInIdsOf } from '../../protocol/acp.js';
import { ERROR } from '../../protocol/error-codes.js';
import type { MethodMessage, Request, RequestId } from '../../protocol/message.js';
import { TapsError } from '../../text/errors.js';
import { asObject, asObjects, asString, canonicalJson, excerptJson, type JsonObject } from '../../text/json.js';
import { excerpt, plural } from '../../text/text.js';
import type { Party } from '../choose.js';
import type { Peer } from '../peer.js';
import { Playback, type ReplayOptions, type Reporter } from '../playback.js';
import type { RecordedRun } from '../recorded.js';
import { LiveSession } from './live-session.js';
import { type LiveClient, Outlet } from './outlet.js';
import { refusalsOf, type SessionOffers } from './refusals.js';
import {
  type RecordedAgent,
  type RecordedSession,
  type RequestScript,
  recordedAgent,
  type TurnScript,
} from './scripts.js';

export interface AgentReplayOptions extends ReplayOptions {
  /** Recorded writes and commands reach the client. */
  sideEffects: boolean;
}

interface Binding {
  live: LiveSession;
  recorded: RecordedSession;
  turns: TurnScript[];
  played: number;
  /** The id of the session's latest prompt. */
  prompt?: unknown;
}

/** Methods that change nothing in a replay, and an empty result is a whole answer to them. */
const ACKNOWLEDGED = /^(?:authenticate|logout|auth\/log(?:in|out)|session\/(?:set_mode|set_model|close|delete))$/;
const NEEDS_SESSION = /^session\/(?:prompt|set_mode|set_config_option)$/;

/** Stands in for a recorded ACP agent. */
export class AgentReplay {
  readonly #agent: RecordedAgent;
  readonly #client: LiveClient;
  readonly #reporter: Reporter;
  readonly #bindings = new Map<unknown, Binding>();
  /** Resolves once each answer that was begun has been played. */
  #answered: Promise<unknown> = Promise.resolve();
  /** The recorded sessions that no live one has taken yet. */
  #untaken: RecordedSession[];

  constructor(
    run: RecordedRun,
    party: Party,
    peer: Peer,
    { speed, sideEffects, session, reporter }: AgentReplayOptions,
  ) {
    const agent = recordedAgent(run, party);
    const sessions = agent.sessions.filter(({ model }) => model.id === (session ?? model.id));
    if (sessions.length === 0) {
      const where = session === undefined ? `Run ${excerpt(run.name)}` : `Session ${excerpt(session)}`;
      throw new TapsError('UNREADABLE', `${where} has no turn of agent ${excerpt(party.name)} to play.`);
    }
    this.#agent = { ...agent, sessions };
    this.#untaken = [...sessions];
    this.#reporter = reporter;
    this.#client = { peer, version: agent.version, speed, sideEffects, capabilities: {}, warn: reporter.warn };
  }

  /** Resolves when the client's input has ended and all that it asked has been answered. */
  async serve(): Promise<void> {
    await this.#client.peer.listen((message) => this.#receive(message));
    await Promise.all([this.#answered, ...[...this.#bindings.values()].map(({ live }) => live.finish())]);
  }

  #receive(message: MethodMessage): void {
    const { method, params } = message;
    const binding = this.#bindings.get(params.sessionId);
    if (method === 'session/cancel' || method === 'session/close') binding?.live.cancel();
    if (method === '$/cancel_request')
      [...this.#bindings.values()].find(({ prompt }) => prompt === params.requestId)?.live.cancel();
    if (message.kind !== 'request') return;
    if (method === 'initialize') this.#greet(params);
    if (!OPENS_SESSION.test(method) && method !== 'session/prompt') this.#answer(message, binding);
    else if (this.#refuses(message, binding)) return;
    else if (binding && method === 'session/prompt') this.#prompt(message.id, binding);
    else this.#open(message);
  }

  /** Answers a request with an error if its params are wrong, and returns whether it did. */
  #refuses(request: Request, binding: Binding | undefined): boolean {
    const refusal =
      !binding && NEEDS_SESSION.test(request.method)
        ? `There is no session ${excerptJson(request.params.sessionId ?? null)}.`
        : this.#refusalOf(request, binding);
    if (refusal !== undefined) this.#client.peer.fail(request.id, ERROR.invalidParams, refusal);
    return refusal !== undefined;
  }

  /** What the recorded agent let its client get away with, the live client may do too. */
  #refusalOf(request: Request, binding: Binding | undefined): string | undefined {
    const { version, requests } = this.#agent;
    const greeting = this.#scriptFor({ method: 'initialize', params: {} })?.request.response?.result;
    const offers = { version, signIns: signInIdsOf(asObject(greeting)), ...(binding && offersOf(binding.recorded)) };
    const accepted = requests.filter(
      ({ request: { method, response } }) => method === request.method && !response?.error,
    );
    const tolerated = accepted.flatMap((script) => refusalsOf(script.request, offers));
    return refusalsOf(request, offers).find((refusal) => !tolerated.includes(refusal));
  }

  #greet({ protocolVersion, clientCapabilities }: JsonObject): void {
    const { version } = this.#client;
    this.#client.capabilities = asObject(clientCapabilities);
    if (protocolVersion !== version)
      this.#reporter.warn(
        `The client asks for ACP version ${excerptJson(protocolVersion ?? null)}; the recording is of ${version}.`,
      );
  }

  #open(request: Request): void {
    const wanted = /\/(?:load|resume)$/.test(request.method) ? asString(request.params.sessionId) : undefined;
    const binding = this.#bindings.get(wanted) ?? this.#bind(wanted, asString(request.params.cwd) ?? '');
    binding.live.open(binding.recorded, request);
  }

  /** A new session takes the next recorded one. When all are taken, they start over. */
  #bind(wanted: string | undefined, cwd: string): Binding {
    const { sessions } = this.#agent;
    if (this.#untaken.length === 0) this.#untaken = [...sessions];
    const recorded = sessions.find(({ model }) => model.id === wanted) ?? (this.#untaken[0] as RecordedSession);
    this.#untaken = this.#untaken.filter((session) => session !== recorded);
    let id = wanted ?? recorded.model.id;
    for (let copy = 2; this.#bindings.has(id); copy++) id = `${recorded.model.id}-${copy}`;
    const live = new LiveSession(this.#client, { id, cwd });
    const binding = { live, recorded, turns: [...recorded.turns], played: 0 };
    this.#bindings.set(id, binding);
    return binding;
  }

  /** A session that has run out of turns goes on with those of a recorded one that is not taken. */
  #prompt(id: RequestId, binding: Binding): void {
    if (binding.played === binding.turns.length) binding.turns.push(...(this.#untaken.shift()?.turns ?? []));
    const turn = binding.turns[binding.played];
    if (turn) {
      binding.played++;
      binding.prompt = id;
      void binding.live.playTurn(turn, id);
    } else {
      const message = `The recording is over after ${plural(binding.played, 'turn')}. A new session plays it again.`;
      this.#reporter.miss(message);
      this.#client.peer.fail(id, ERROR.internal, message);
    }
  }

  /** Any other request gets its recorded answer, if there is one. */
  #answer(request: Request, binding: Binding | undefined): void {
    const script = this.#scriptFor(request);
    if (script) this.#playAnswer(script, request.id, binding);
    else if (!this.#refuses(request, binding)) this.#improvise(request, binding);
  }

  /** The script of an equal request, by preference of one that succeeded. */
  #scriptFor(request: Pick<Request, 'method' | 'params'>): RequestScript | undefined {
    const keyOf = ({ method, params: { sessionId: _id, _meta, ...rest } }: typeof request): string =>
      canonicalJson([method, method === 'initialize' ? null : rest]);
    const equals = this.#agent.requests.filter((script) => keyOf(script.request) === keyOf(request));
    const succeeded = equals.filter((each) => !each.request.response?.error);
    return succeeded.at(request.method === 'initialize' ? -1 : 0) ?? equals[0];
  }

  #playAnswer(script: RequestScript, id: RequestId, binding: Binding | undefined): void {
    const recorded = this.#agent.sessions.find(({ model }) => model.id === script.request.params.sessionId);
    const outlet = new Outlet(this.#client, recorded, binding?.live.address);
    // The answer is played with no pauses, since a request such as a sign-in took as long as a person needed.
    const playback = new Playback(script, 0);
    const played = playback.play((message) => outlet.send(message, id, playback));
    this.#answered = this.#answered.then(() => played);
  }

  #improvise({ id, method, params }: Request, binding: Binding | undefined): void {
    const { peer, version } = this.#client;
    if (method === 'initialize') {
      const info = { name: this.#agent.name, version: 'unknown' };
      const identity =
        version >= 2 ? { info, capabilities: { session: {} } } : { agentInfo: info, agentCapabilities: {} };
      peer.respond(id, { protocolVersion: version, ...identity });
    } else if (method === 'session/set_config_option') {
      const configOptions = asObjects(binding?.recorded.model.configOptions).map((option) =>
        configIdOf(option) === params.configId ? { ...option, currentValue: params.value } : option,
      );
      peer.respond(id, { configOptions });
    } else if (method === 'session/list') peer.respond(id, { sessions: [] });
    else if (ACKNOWLEDGED.test(method)) peer.respond(id, {});
    else peer.fail(id, ERROR.methodNotFound, `The recording has no answer to ${excerpt(method)}.`);
  }
}

/** What the recording shows of a session's modes and options. A log that starts late may show none. */
function offersOf({ openings, model }: RecordedSession): SessionOffers {
  const results = openings.map(({ request }) => asObject(request.response?.result));
  const modes = results.flatMap(modeIdsOf);
  const configOptions = [...results, model].flatMap((each) => asObjects(each.configOptions));
  // A new session is told all that it has. A mode that came about all the same was of a list that we do not know.
  const isListed = results.some(({ sessionId }) => sessionId !== undefined);
  return {
    modes: modes.length > 0 || (isListed && model.mode === null) ? modes : undefined,
    configOptions: configOptions.length > 0 || isListed ? configOptions : undefined,
  };
}
