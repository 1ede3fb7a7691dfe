import type { Session } from '../../model/session.js';
import { asObject, asString } from '../../text/json.js';
import type { Script } from '../playback.js';
import { isClientRequest, type Recorded, type RecordedRequest } from '../recorded.js';

/** What an agent did about a request other than a prompt. */
export interface RequestScript extends Script {
  request: RecordedRequest;
}

export interface TurnScript extends Script {
  session: RecordedSession;
  prompt: string;
  /** Its last message ends it. Otherwise the recording stops within it. */
  ended: boolean;
  /** What the agent sent between its end and the next turn. */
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
  /** Those with a turn to play. A subagent's session plays within its parent's. */
  sessions: RecordedSession[];
  requests: RequestScript[];
}

export const OPENS_SESSION = /^session\/(?:new|load|resume|fork)$/;

/** Of several offers the last counts. A log that starts after the handshake gives its version away by what it holds. */
export function acpVersionOf(messages: Recorded[]): number {
  const greeting = messages
    .filter(isClientRequest)
    .findLast(({ method, response }) => method === 'initialize' && response?.result);
  const { protocolVersion } = asObject(greeting?.response?.result);
  if (typeof protocolVersion === 'number') return protocolVersion;
  return messages.some((message) => updateOf(message).sessionUpdate === 'state_update') ? 2 : 1;
}

/** The session that a message belongs to, or whose subagent's it is. Each launch of an agent may use the same ids. */
export function rootSessionOf(sessions: Session[], message: Recorded): Session | undefined {
  const { connection, number } = message.frame;
  const find = (id: string | null | undefined): Session | undefined => {
    const named = sessions.filter((session) => session.id === id && session.frame <= number);
    return named.findLast((session) => session.connection === connection) ?? named.at(-1);
  };
  const line = new Set<Session>();
  for (let next = find(sessionIdOf(message)); next && !line.has(next); next = find(next.parent)) line.add(next);
  return [...line].at(-1);
}

export function updateOf(message: Recorded): Record<string, unknown> {
  return message.kind === 'notification' && message.method === 'session/update' ? asObject(message.params.update) : {};
}

export function sessionIdOf(message: Recorded): string | undefined {
  if (message.kind === 'response')
    return asString(asObject(message.result).sessionId) ?? (message.request && sessionIdOf(message.request));
  return asString(message.params.sessionId);
}
