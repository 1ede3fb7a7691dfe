import { describeError } from '../../model/error-words.js';
import { META_PREFIX } from '../../model/mcp/server.js';
import { ERROR } from '../../protocol/error-codes.js';
import type { PairedFrame } from '../../protocol/exchanges.js';
import type { MethodMessage, Request } from '../../protocol/message.js';
import { TapsError } from '../../text/errors.js';
import { asObject, type JsonObject } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { framesOfOtherSessions, type Party } from '../choose.js';
import type { Peer } from '../peer.js';
import { isCancelling, Playback, type ReplayOptions } from '../playback.js';
import { isClientRequest, messagesOf, type Recorded, type RecordedRequest, type RecordedRun } from '../recorded.js';
import { setValues } from '../rewrite.js';
import { describe, ScriptMatcher, versionOf } from './matching.js';
import { cutServerScripts, isFalseStart, isOpening, isSubscription, type ServerScript } from './scripts.js';

/** What a server says of itself, for a client that opens in a way that the recording does not hold. */
interface Greeting extends Record<'capabilities' | 'serverInfo' | 'instructions', unknown> {
  /** The revisions without a handshake in which requests were answered. */
  modernVersions: unknown[];
}

/** These methods are requests. A live server may run one that has no id all the same. */
const ASKS_FOR_WORK = /^(?:tools|resources|prompts)\//;

/** Stands in for a recorded MCP server. */
export class ServerReplay {
  readonly #peer: Peer;
  readonly #options: ReplayOptions;
  readonly #matcher: ScriptMatcher;
  readonly #greeting: Greeting;
  /** Whether the recorded client sent this very line. */
  readonly #wasRecorded: (line: string) => boolean;
  readonly #playing = new Map<Playback, Promise<unknown>>();
  readonly #unanswered = new Map<unknown, Playback>();

  constructor(run: RecordedRun, party: Party, peer: Peer, options: ReplayOptions) {
    const foreign = framesOfOtherSessions(run, options.session);
    const scripts = party.connections
      .flatMap((connection) => cutServerScripts(messagesOf(run, [connection])))
      .filter(({ cause }) => !foreign.has(cause.frame.number))
      .filter(({ cause }) => cause.kind !== 'request' || !isFalseStart(cause))
      .sort((a, b) => a.cause.frame.number - b.cause.frame.number);
    const requests = scripts.map(({ cause }) => cause).filter(isClientRequest);
    if (requests.length === 0)
      throw new TapsError('UNREADABLE', `Run ${excerpt(run.name)} has no request to server ${excerpt(party.name)}.`);
    this.#peer = peer;
    this.#options = options;
    this.#matcher = new ScriptMatcher(scripts, run.masks);
    this.#greeting = greetingOf(party.name, requests);
    const ids = new Set(party.connections.map(({ id }) => id));
    this.#wasRecorded = (line) =>
      run.frames.some((frame) => frame.line === line && frame.from === 'client' && ids.has(frame.connection));
  }

  /** Resolves when the client's input has ended and all that it asked has been answered. */
  async serve(): Promise<void> {
    await this.#peer.listen(
      (message) => this.#receive(message),
      (paired) => this.#refuse(paired),
    );
    for (const playback of this.#playing.keys()) playback.hurry();
    await Promise.all(this.#playing.values());
  }

  #receive(live: MethodMessage): void {
    if (live.method === 'notifications/cancelled') {
      this.#unanswered.get(live.params.requestId)?.cancel();
      return;
    }
    const script = this.#matcher.take(live);
    if (script && this.#matcher.isAmbiguous(live))
      this.#options.reporter.warn(
        `Recorded requests of ${excerpt(live.method)} differ only in masked secrets, so they are played in order.`,
      );
    if (script) this.#play(script, live);
    else if (live.kind === 'request') this.#improvise(live);
    else if (ASKS_FOR_WORK.test(live.method))
      this.#options.reporter.miss(`The client sent ${describe(live)} with no id, so it cannot be answered.`);
  }

  /** A line that cannot be read may have been meant as any request. */
  #refuse(paired: PairedFrame): void {
    const { line } = paired.frame;
    if (!this.#wasRecorded(line))
      this.#options.reporter.miss(`The client sent a line that is no JSON-RPC message: ${excerpt(line)}`);
    this.#peer.refuse(paired);
  }

  #play(script: ServerScript, live: MethodMessage): void {
    const { cause } = script;
    // A request that was cancelled takes its recorded time, so that the live client can cancel it too.
    const playback = new Playback(script, this.#options.speed || Number(script.messages.some(isCancelling)));
    if (live.kind === 'request') this.#unanswered.set(live.id, playback);
    const played = playback
      .play((message) => this.#send(message, live))
      .then((finished) => {
        this.#playing.delete(playback);
        if (!finished || live.kind !== 'request' || cause.kind !== 'request') return;
        if (cause.response || isSubscription(cause)) return;
        const unanswered = `The recorded server never answered ${describe(live)} (frame ${cause.frame.number})`;
        if (cause.cancelled) this.#options.reporter.warn(`${unanswered}; it stays open until it is cancelled.`);
        else this.#miss(live, `${unanswered}.`);
      });
    this.#playing.set(playback, played);
  }

  #send(message: Recorded, live: MethodMessage): Promise<unknown> | undefined {
    const id = live.kind === 'request' ? live.id : undefined;
    if (message.kind === 'response') {
      this.#unanswered.delete(id);
      this.#peer.write(setValues(message.line, { id, [`result._meta.${META_PREFIX}subscriptionId`]: id }));
      return undefined;
    }
    const { progressToken } = asObject(live.params._meta);
    if (message.method === 'notifications/progress' && progressToken === undefined) return undefined;
    const line = setValues(message.line, {
      'params.progressToken': progressToken,
      [`params._meta.${META_PREFIX}subscriptionId`]: id,
      'params.requestId': message.method === 'notifications/cancelled' ? id : undefined,
    });
    return this.#peer.forward(message, line)?.then((answer) => {
      if (answer?.error && message.kind === 'request' && !message.response?.error)
        this.#options.reporter.warn(
          `The client refused ${excerpt(message.method)}; the replay goes on as recorded. It said: ${excerpt(describeError(answer.error), 500)}`,
        );
    });
  }

  /** What any client may send by itself is no miss. */
  #improvise(live: Request): void {
    const { id, method } = live;
    const { modernVersions: modern, capabilities, serverInfo, instructions } = this.#greeting;
    if (method === 'ping' || method === 'logging/setLevel') {
      this.#peer.respond(id, {});
    } else if (method === 'initialize') {
      if (modern.length > 0)
        this.#options.reporter.warn(
          `The client speaks an older revision than the recording's ${excerpt(modern.join())}.`,
        );
      this.#peer.respond(id, { protocolVersion: live.params.protocolVersion, capabilities, serverInfo, instructions });
    } else if (method !== 'server/discover') {
      const { message, nearest } = this.#matcher.explain(live);
      this.#miss(live, message, { nearest });
    } else if (modern.length > 0) {
      this.#peer.respond(id, {
        resultType: 'complete',
        supportedVersions: modern,
        capabilities,
        instructions,
        ttlMs: 0,
        cacheScope: 'private',
        _meta: { [`${META_PREFIX}serverInfo`]: serverInfo },
      });
    } else {
      this.#peer.fail(id, ERROR.methodNotFound, 'The recorded server speaks a revision that starts with initialize.');
    }
  }

  #miss({ id }: Request, message: string, data?: unknown): void {
    this.#options.reporter.miss(message);
    this.#peer.fail(id, ERROR.internal, message, data);
  }
}

function greetingOf(name: string, requests: RecordedRequest[]): Greeting {
  const answered = requests.filter(({ response }) => response?.error === null);
  const resultOf = (request: RecordedRequest | undefined): JsonObject => asObject(request?.response?.result);
  const opening = resultOf(answered.find(isOpening));
  const used = ['tools', 'prompts', 'resources'].filter((kind) =>
    answered.some(({ method }) => method.startsWith(`${kind}/`)),
  );
  const signed = answered.map((request) => asObject(resultOf(request)._meta)[`${META_PREFIX}serverInfo`]).find(Boolean);
  const modern = answered.filter((request) => resultOf(request).resultType !== undefined);
  return {
    modernVersions: [...new Set(modern.map(versionOf))].filter(Boolean),
    capabilities: opening.capabilities ?? Object.fromEntries(used.map((kind) => [kind, {}])),
    serverInfo: opening.serverInfo ?? signed ?? { name, version: 'unknown' },
    instructions: opening.instructions,
  };
}
