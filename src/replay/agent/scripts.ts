import type { Session, Turn } from '../../model/session.js';
import { OPENS_SESSION, sessionIdOf, updateOf } from '../../protocol/acp.js';
import { givesStopReason } from '../../protocol/turns.js';
import { getOrAdd } from '../../text/lists.js';
import type { Party } from '../choose.js';
import type { Script } from '../playback.js';
import {
  acpVersionOf,
  isClientRequest,
  messagesOf,
  type Recorded,
  type RecordedRequest,
  type RecordedRun,
  rootSessionOf,
} from '../recorded.js';

/** What an agent did about a request other than a prompt. */
export interface RequestScript extends Script {
  request: RecordedRequest;
}

export interface TurnScript extends Script {
  session: RecordedSession;
  prompt: string;
  /** The turn's last message ends it. Otherwise the recording stops within the turn. */
  ended: boolean;
  /** What the agent sent between this turn's end and the next turn. */
  after: Recorded[];
}

export interface RecordedSession {
  model: Session;
  /** The requests that created, loaded or resumed it. */
  openings: RequestScript[];
  turns: TurnScript[];
}

export interface RecordedAgent {
  name: string;
  version: number;
  /** The sessions with a turn to play. A subagent's session plays within its parent's. */
  sessions: RecordedSession[];
  requests: RequestScript[];
}

const CONVERSATION = /^(?:agent_|tool_call|plan)/;

/** Cuts an agent's messages into scripts, one for each turn and each other request. */
export function recordedAgent(run: RecordedRun, party: Party): RecordedAgent {
  const messages = messagesOf(run, party.connections);
  const cutter = new Cutter(run.model.sessions);
  for (const message of messages) cutter.add(message);
  const sessions = [...cutter.tracks.values()].map(({ session }) => session).filter(({ turns }) => turns.length > 0);
  const requests = cutter.requests.filter(({ request }) => request.response);
  return { name: party.name, version: acpVersionOf(messages), sessions, requests };
}

/** Follows one session through the frames. */
interface Track {
  session: RecordedSession;
  /** The model's turns that have not begun yet. */
  coming: Turn[];
  running?: { script: TurnScript; connection: string; endFrame: number | null };
  /** The list that takes the messages between turns. */
  between?: Recorded[];
}

/** Gives each message to the turn or request in whose course it was sent. */
class Cutter {
  readonly requests: RequestScript[] = [];
  readonly tracks = new Map<Session, Track>();
  readonly #models: Session[];
  readonly #open = new Set<RequestScript>();
  /** The messages among which each request stands, and so its response too. */
  readonly #homes = new Map<Recorded | undefined, Recorded[] | undefined>();
  /** The latest track of each connection, which takes the messages that name no session. */
  readonly #latestTracks = new Map<string, Track | undefined>();
  #latestRequest: RequestScript | undefined;

  constructor(sessions: Session[]) {
    this.#models = sessions;
  }

  add(message: Recorded): void {
    const own = this.#trackOf(message);
    const track = own ?? this.#latestTracks.get(message.frame.connection);
    this.#latestTracks.set(message.frame.connection, track);
    if (track) begin(track, message);

    if (isClientRequest(message)) {
      if (message.method !== 'session/prompt') this.#requested(message);
    } else if (message.kind === 'response' && this.#homes.has(message.request)) {
      this.#homes.get(message.request)?.push(message);
      this.#answered(message.request, message.error === null ? own : undefined);
    } else if (message.fromClient) {
      if (message.kind === 'notification' && message.method === 'session/cancel')
        own?.running?.script.messages.push(message);
    } else {
      const home = this.#homeOf(message, own, track);
      home?.push(message);
      if (message.kind === 'request') this.#homes.set(message, home);
    }
    if (track) end(track, message);
  }

  #requested(request: RecordedRequest): void {
    const script: RequestScript = { request, at: request.at, messages: [] };
    this.requests.push(script);
    this.#homes.set(request, script.messages);
    if (request.response) this.#open.add(script);
    this.#latestRequest = script;
  }

  #answered(request: RecordedRequest | undefined, track: Track | undefined): void {
    const script = [...this.#open].find((open) => open.request === request);
    if (!script) return;
    this.#open.delete(script);
    if (!track || !OPENS_SESSION.test(script.request.method)) return;
    track.session.openings.push(script);
    track.between = script.messages;
  }

  #homeOf(message: Recorded, own: Track | undefined, track: Track | undefined): Recorded[] | undefined {
    if (message.kind === 'response') {
      const ofPrompt = message.request !== undefined || givesStopReason(message);
      const ofWaiting =
        track?.running?.endFrame !== message.frame.number &&
        message.request?.frame.number === track?.coming[0]?.frame &&
        message.request !== undefined;
      return ofPrompt && !ofWaiting ? track?.running?.script.messages : undefined;
    }
    if (track?.running) return track.running.script.messages;
    const id = own?.session.model.id;
    const asking = [...this.#open].findLast(
      ({ request }) => !own || (request.response && sessionIdOf(request.response)) === id,
    );
    if (asking) return asking.messages;
    if (!own) return track?.between ?? this.#latestRequest?.messages;
    // A log may start within a turn.
    if (!own.between && CONVERSATION.test(String(updateOf(message).sessionUpdate)))
      return startTurn(own, message, '', null).messages;
    return own.between;
  }

  #trackOf(message: Recorded): Track | undefined {
    const model = rootSessionOf(this.#models, message);
    if (!model) return undefined;
    const session = { model, openings: [], turns: [] };
    return getOrAdd(this.tracks, model, () => ({ session, coming: [...model.turns] }));
  }
}

function begin(track: Track, message: Recorded): void {
  const { connection, number } = message.frame;
  // An agent that died within a turn may have had its session loaded by the next.
  if (track.running?.connection !== connection) track.running = undefined;
  // A prompt that comes within a turn waits for its end.
  if (track.running?.endFrame) return;
  while (track.coming[0] && track.coming[0].frame <= number) {
    const turn = track.coming.shift();
    if (!turn || turn.connection !== connection || (turn.endFrame ?? number) < number) continue;
    // In v2 an agent may take up work by itself, which no live prompt should have to ask for.
    const prompted = turn.prompt !== '' || message.fromClient || !track.between;
    if (prompted) return void startTurn(track, message, turn.prompt, turn.endFrame);
  }
}

function startTurn(track: Track, { at, frame }: Recorded, prompt: string, endFrame: number | null): TurnScript {
  const script: TurnScript = { session: track.session, prompt, at, messages: [], ended: false, after: [] };
  track.session.turns.push(script);
  track.running = { script, connection: frame.connection, endFrame };
  return script;
}

function end(track: Track, message: Recorded): void {
  if (!track.running) return;
  const { script, endFrame } = track.running;
  const stops = script.messages.at(-1) === message && !message.fromClient && givesStopReason(message);
  if (endFrame === null ? !stops : message.frame.number < endFrame) return;
  script.ended = script.messages.at(-1) === message;
  track.between = script.after;
  track.running = undefined;
}
