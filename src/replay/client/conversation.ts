import { setTimeout as delay } from 'node:timers/promises';
import { LATEST_PROTOCOL_VERSION } from '@modelcontextprotocol/sdk/types.js';
import { describeError } from '../../model/error-words.js';
import type { Turn } from '../../model/session.js';
import { packageVersion } from '../../os/package-files.js';
import { within } from '../../os/waits.js';
import { chosenKind, OPENS_SESSION, sessionIdOf } from '../../protocol/acp.js';
import { ERROR } from '../../protocol/error-codes.js';
import type { MethodMessage, Notification, Response } from '../../protocol/message.js';
import { givesStopReason, RunningTurns } from '../../protocol/turns.js';
import { asObject, type JsonObject } from '../../text/json.js';
import { excerpt, formatDuration } from '../../text/text.js';
import type { Answer, Peer } from '../peer.js';
import {
  acpVersionOf,
  isClientRequest,
  type Recorded,
  type RecordedNotification,
  type RecordedRequest,
} from '../recorded.js';
import { setValues } from '../rewrite.js';
import { describe, versionOf } from '../server/matching.js';
import { isSubscription } from '../server/scripts.js';
import { PERMISSION, permissionOutcome, RecordedAnswers } from './answers.js';
import { LiveValues } from './live-values.js';
import type { Plan } from './plan.js';

/** The rest of the recording cannot be sent. The message completes a sentence that starts "The server" or "The agent". */
export class BrokenOff extends Error {}

export type TurnEnds = [recorded: RecordedNotification, live: Notification];

interface SentRequest {
  at: number;
  answer: Answer;
}

/** The recorded frames from a request to its response, or those of a turn. */
type Span = Pick<Turn, 'frame' | 'endFrame'>;

const DEFAULT_POLL_MS = 200;
/** Servers send these on timers, so whether the recording has one is chance. */
const ROUTINE_ANSWERS = new Map([
  ['ping', {}],
  ['roots/list', { roots: [] }],
]);

/** Plays the client of one connection. Each message waits for the responses that came before it in the recording. */
export class Conversation {
  /** The live response to each recorded request that got one. */
  readonly responses = new Map<RecordedRequest, Response>();
  /** What the live side asked that the recording does not answer. */
  readonly surprises: string[] = [];
  readonly #plan: Plan;
  readonly #messages: Recorded[];
  readonly #peer: Peer;
  readonly #timeoutMs: number;
  readonly #answers: RecordedAnswers;
  readonly #values = new LiveValues();
  readonly #turns = new RunningTurns();
  /** Resolves when the live side's output ends. */
  readonly #left: Promise<undefined>;
  readonly #sent = new Map<RecordedRequest, SentRequest>();
  readonly #liveTurnEnds: Notification[] = [];
  /** The recorded turns of ACP v2 that the live side has ended too. They go on after their prompt's response. */
  readonly #endedTurns: Turn[] = [];
  /** The recorded requests that the live side has made again. */
  readonly #askedAgain = new Set<RecordedRequest>();
  /** The recorded frame that is being sent or waited for. */
  #position = 0;

  constructor(plan: Plan, messages: Recorded[], peer: Peer, timeoutMs: number) {
    this.#plan = plan;
    this.#messages = messages;
    this.#peer = peer;
    this.#timeoutMs = timeoutMs;
    this.#answers = new RecordedAnswers(messages, plan.prepare);
    peer.observe = ({ steps }) => {
      for (const step of steps) this.#turns.add(step);
    };
    // A banner on stdout gets no error response: it is recorded, and for `taps check` to find.
    const ignore = (): undefined => undefined;
    this.#left = peer.listen((live) => this.#receive(live), ignore).then(ignore, ignore);
  }

  async play(): Promise<void> {
    await this.#supplyOpening();
    const turns = this.#plan.run.model.sessions.flatMap((session) => session.turns);
    const endings = new Map(turns.map((turn) => [turn.endFrame, turn]));
    for (const message of this.#messages) {
      this.#position = message.frame.number;
      const ending = message.kind === 'notification' && !message.fromClient && endings.get(message.frame.number);
      if (ending) {
        await this.#inTime(this.#turnEnded(ending.session), `end turn ${ending.number}`);
        this.#endedTurns.push(ending);
      } else if (message.kind === 'response') await this.#settle(message.fromClient ? undefined : message.request);
      else if (message.fromClient) await this.#send(message);
    }
    for (const request of this.#sent.keys()) if (!isSubscription(request)) await this.#settle(request);
  }

  /** Pairs the updates that ended a turn of ACP v2, in their order within each session. */
  turnEnds(): TurnEnds[] {
    const unpaired = [...this.#liveTurnEnds];
    return this.#messages.flatMap((recorded) => {
      if (recorded.kind !== 'notification' || !givesStopReason(recorded)) return [];
      const session = this.#values.sessionOf(recorded.params.sessionId);
      const index = unpaired.findIndex(({ params }) => params.sessionId === session);
      return index < 0 ? [] : unpaired.splice(index, 1).map((live): TurnEnds => [recorded, live]);
    });
  }

  /** The recorded questions that did not come again, though the request or turn that they were asked within has ended. */
  unasked(): RecordedRequest[] {
    // A question that has changed is a surprise already.
    if (this.surprises.length > 0) return [];
    const spans = [...[...this.responses.keys()].map(spanOf), ...this.#endedTurns];
    const isWithin = ({ frame }: RecordedRequest): boolean => spans.some((span) => holds(span, frame.number));
    return this.#messages
      .filter((message) => message.kind === 'request')
      .filter((one) => !one.fromClient && this.#isQuestion(one) && !this.#askedAgain.has(one) && isWithin(one));
  }

  /** A question that comes during another request or turn than in the recording is not the same question. */
  #isDue({ frame }: RecordedRequest): boolean {
    const turns = this.#plan.run.model.sessions.flatMap((session) => session.turns);
    return [...[...this.#sent.keys()].map(spanOf), ...turns].some(
      (span) => holds(span, frame.number) && holds(span, this.#position),
    );
  }

  /** An agent is free to do without the editor's files and terminals, but not to pass the user by. */
  #isQuestion({ method }: RecordedRequest): boolean {
    if (this.#plan.party.protocol === 'acp') return method === PERMISSION || method === 'elicitation/create';
    return !ROUTINE_ANSWERS.has(method) && !method.startsWith('tasks/');
  }

  /** A log may start after the handshake, and within a session. This sends what must have come before it. */
  async #supplyOpening(): Promise<void> {
    const requests = this.#messages.filter(isClientRequest);
    // Requests of the revisions without a handshake name their version too.
    if (requests.some((request) => request.method === 'initialize' || versionOf(request) !== undefined)) return;
    const ask = (method: string, params: JsonObject): Promise<Response> =>
      this.#inTime(this.#peer.request(method, params), `answer ${method}`);
    const info = { name: 'taps-replay', version: packageVersion() };
    if (this.#plan.party.protocol === 'mcp') {
      await ask('initialize', { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo: info });
      return this.#peer.notify('notifications/initialized', {});
    }

    const protocolVersion = acpVersionOf(this.#messages);
    const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
    const identity = protocolVersion >= 2 ? { info, capabilities: {} } : { clientInfo: info, clientCapabilities };
    await ask('initialize', { protocolVersion, ...identity });
    const openings = requests.filter(({ method }) => OPENS_SESSION.test(method));
    const opened = new Set(openings.map((request) => sessionIdOf(request.response ?? request)));
    for (const sessionId of new Set(requests.map((request) => sessionIdOf(request)))) {
      if (sessionId === undefined || opened.has(sessionId)) continue;
      this.#values.learn({ sessionId }, (await ask('session/new', { cwd: this.#plan.cwd, mcpServers: [] })).result);
    }
  }

  async #send(message: RecordedRequest | RecordedNotification): Promise<void> {
    if (message.kind === 'notification') await this.#timeCancelling(message);
    const values = this.#values.valuesFor(message.params);
    if (!values || this.#isNeedlessRound(message)) return;
    const answer = this.#peer.forward(message, setValues(this.#plan.prepare(message.line), values));
    if (!answer || message.kind !== 'request') return;
    this.#sent.set(message, { at: performance.now(), answer });
  }

  /** Resolves with true when the live session's turn ends, or with undefined if the agent leaves first. */
  async #turnEnded(recordedSession: unknown): Promise<true | undefined> {
    const ended = this.#turns.ended(this.#values.sessionOf(recordedSession));
    return (await Promise.race([ended, this.#left.then(() => 'left')])) === 'left' ? undefined : true;
  }

  /** Where the live server asked for no input, a second round would run the call again. */
  #isNeedlessRound({ method, params }: RecordedRequest | RecordedNotification): boolean {
    if (params.inputResponses === undefined || method.startsWith('tasks/')) return false;
    const asking = ({ resultType }: Record<string, unknown>): boolean => resultType === 'input_required';
    const earlier = [...this.responses].findLast(
      ([request]) =>
        request.method === method && request.params.name === params.name && asking(asObject(request.response?.result)),
    );
    return earlier !== undefined && !asking(asObject(earlier[1].result));
  }

  /** The work gets as long as it had in the recording before it is cancelled. */
  async #timeCancelling({ method, params, request, at }: RecordedNotification): Promise<void> {
    const isPrompt = (sent: RecordedRequest): boolean =>
      sent.method === 'session/prompt' && sent.params.sessionId === params.sessionId;
    const target = method === 'session/cancel' ? [...this.#sent.keys()].findLast(isPrompt) : request;
    const sent = target && this.#sent.get(target);
    if (!target || !sent) return;
    const over = method === 'session/cancel' ? this.#turnEnded(params.sessionId) : sent.answer;
    await within<unknown>(Math.max(0, Math.min(at - target.at, this.#timeoutMs) - (performance.now() - sent.at)), over);
  }

  async #settle(request: RecordedRequest | undefined): Promise<void> {
    const sent = request && this.#sent.get(request);
    if (!request || !sent || request.cancelled || this.responses.has(request)) return;
    const response = await this.#inTime(this.#followTask(request, sent.answer), `answer ${describe(request)}`);
    if (response.error && !request.response?.error && request.method === 'initialize')
      throw new BrokenOff(`refused initialize: ${excerpt(describeError(response.error), 500)}`);
    this.responses.set(request, response);
    this.#values.learn(request.response?.result, response.result);
  }

  /** A live task may need more polls than the recorded one. */
  async #followTask(request: RecordedRequest, first: Answer): Answer {
    const isWorking = (response: Response | undefined): boolean => asObject(response?.result).status === 'working';
    let response = await first;
    while (request.method === 'tasks/get' && !isWorking(request.response) && isWorking(response)) {
      const { pollInterval, pollIntervalMs, taskId } = asObject(response?.result);
      await delay(Number(pollInterval ?? pollIntervalMs) || DEFAULT_POLL_MS, undefined, { ref: false });
      response = await this.#peer.request(request.method, { ...request.params, taskId });
    }
    return response;
  }

  /** Throws if the wait times out or yields nothing. `what` is the live side's task, such as "answer ping". */
  async #inTime<Value>(wait: Promise<Value | undefined>, what: string): Promise<Value> {
    const outcome = await within(
      this.#timeoutMs,
      wait.then((value) => ({ value })),
    );
    if (outcome?.value !== undefined) return outcome.value;
    throw new BrokenOff(
      outcome ? `ended, and did not ${what}` : `did not ${what} within ${formatDuration(this.#timeoutMs)}`,
    );
  }

  #receive(live: MethodMessage): void {
    if (live.kind === 'notification') {
      this.#answers.note(live);
      if (givesStopReason(live)) this.#liveTurnEnds.push(live);
      return;
    }
    const { id, method, params } = live;
    const recorded = this.#answers.take(live);
    if (recorded && this.#isQuestion(recorded) && this.#isDue(recorded)) this.#askedAgain.add(recorded);
    const routine = ROUTINE_ANSWERS.get(method);
    if (!recorded && !routine) this.surprises.push(describe(live));
    // The recorded request was withdrawn before it had an answer.
    if (recorded && !recorded.response && recorded.cancelled) return;
    if (method === PERMISSION) {
      if (recorded && chosenKind(recorded.params, recorded.response) === 'cancelled')
        this.#peer.notify('session/cancel', { sessionId: params.sessionId });
      this.#peer.respond(id, { outcome: permissionOutcome(live, recorded) });
    } else if (recorded?.response) this.#peer.write(setValues(this.#plan.prepare(recorded.response.line), { id }));
    else if (routine) this.#peer.respond(id, routine);
    else this.#peer.fail(id, ERROR.internal, `The recording has no answer to this ${excerpt(method)}.`);
  }
}

function spanOf({ frame, response }: RecordedRequest): Span {
  return { frame: frame.number, endFrame: response?.frame.number ?? null };
}

function holds({ frame, endFrame }: Span, number: number): boolean {
  return frame <= number && number <= (endFrame ?? number);
}
