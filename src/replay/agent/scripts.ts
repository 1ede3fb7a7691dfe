import type { Session } from '../../model/session.js';
import { AcpVersion, sessionIdOf } from '../../protocol/acp.js';
import type { Script } from '../playback.js';
import type { Recorded, RecordedRequest } from '../recorded.js';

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

export function acpVersionOf(messages: Recorded[]): number {
  const version = new AcpVersion();
  for (const message of messages) version.add(message);
  return version.value;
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
