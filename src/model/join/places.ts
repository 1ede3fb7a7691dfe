import { asObject } from '../../text/json.js';
import { countWhile } from '../../text/lists.js';
import type { AgentFold } from '../acp/agent.js';
import type { Session, Turn } from '../session.js';
import { mayServe, type ReportedCall, topOf, type WireCall } from './sides.js';

export interface Place {
  session: string;
  turn: number | null;
}

/** Finds the session and turn of calls. */
export class Places {
  readonly #agents: AgentFold[];
  /** The turns that have not begun yet, the next one last. */
  readonly #coming: Turn[];
  readonly #ofSubagents: Set<Turn>;
  #running: Turn[] = [];

  constructor(agents: AgentFold[], sessions: Session[]) {
    this.#agents = agents;
    this.#ofSubagents = new Set(sessions.flatMap(({ parent, turns }) => (parent === null ? [] : turns)));
    this.#coming = sessions.flatMap(({ turns }) => turns).sort((one, other) => other.frame - one.frame);
  }

  /** The turns that a call's agent had running when it was sent. Calls must be asked for in order. */
  turnsAt({ start, server }: WireCall): Turn[] {
    while ((this.#coming.at(-1)?.frame ?? start) < start) this.#running.push(...this.#coming.splice(-1));
    this.#running = this.#running.filter(({ endFrame }) => endFrame === null || endFrame > start);
    const serves = (turn: Turn): boolean =>
      this.#agents.some((agent) => agent.connection.id === turn.connection && mayServe(server, agent));
    return this.#running.filter(serves);
  }

  /** Places a call that has no report. A server that was given only to other sessions may be working for them. */
  ofWire({ server }: WireCall, turns: Turn[]): Place[] {
    const [turn, ...others] = turns.filter((running) => !this.#ofSubagents.has(running));
    if (!turn || others.length > 0) return [];
    const { entries, fold } = server;
    const isGiven = entries.some(({ sessions }) => sessions.has(turn.session));
    return isGiven || (entries.length === 0 && fold.connection.parent !== null)
      ? [{ session: turn.session, turn: turn.number }]
      : [];
  }

  /**
   * Whether a request is likelier the work of another session than that of its report. Sessions may share a server, so
   * that takes another one which was at work and has the better claim.
   */
  mayBeOfOtherSession({ report, agent }: ReportedCall, wire: WireCall): boolean {
    const own = topOf(report.session, agent).id;
    const others = this.turnsAt(wire).filter((turn) => turn.session !== own && !this.#ofSubagents.has(turn));
    if (others.length === 0) return false;
    const named = Object.entries(asObject(wire.mcp.meta)).flatMap(([key, id]) => (/session/i.test(key) ? [id] : []));
    if (named.includes(own)) return false;
    const { entries } = wire.server;
    const hasServer = (id: string): boolean => entries.length === 0 || entries.some(({ sessions }) => sessions.has(id));
    const isAtWork = report.turn !== undefined || report.session.parent !== null || wire.basis === 'id';
    return others.some(
      ({ session }) => named.includes(session) || (hasServer(session) && !(hasServer(own) && isAtWork)),
    );
  }

  ofReported({ report, agent, start }: ReportedCall): Place[] {
    const parentOf = ({ parent }: Session): Session | undefined =>
      parent === null ? undefined : agent.sessions.get(parent)?.session;
    return placesOf(report.session, report.turn?.number ?? null, start, parentOf);
  }
}

/** A place, and then that of each session above it: what a subagent does, its parent has done. */
export function placesOf(
  session: Session,
  turn: number | null,
  frame: number,
  parentOf: (session: Session) => Session | undefined,
): Place[] {
  const places = [{ session: session.id, turn }];
  for (let above = parentOf(session); above; above = parentOf(above)) {
    const { id, turns } = above;
    if (places.some((place) => place.session === id)) break;
    places.push({ session: id, turn: countWhile(turns, (one) => one.frame < frame) || null });
  }
  return places;
}
