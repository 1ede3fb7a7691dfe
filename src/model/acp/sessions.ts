import { sessionIdOf } from '../../protocol/acp.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Frame } from '../../protocol/frame.js';
import type { Session } from '../session.js';

/** The sessions of a run. Two agents may well choose the same id, so only loading or resuming continues one. */
export class Sessions {
  readonly #all: Session[] = [];
  readonly #latest = new Map<string, Session>();

  open(id: string, frame: Frame, continued: boolean): Session {
    const known = continued ? this.#latest.get(id) : undefined;
    if (known) return known;
    const session: Session = {
      id,
      connection: frame.connection,
      parent: null,
      cwd: null,
      title: null,
      frame: frame.number,
      startedAt: frame.at,
      mode: null,
      configOptions: [],
      context: null,
      cost: null,
      turns: [],
      entries: [],
    };
    this.#all.push(session);
    this.#latest.set(id, session);
    return session;
  }

  /** The sessions as they stand now. A later chunk can replace a message, so turns get their texts only here. */
  current(): Session[] {
    for (const { turns, entries } of this.#all) {
      for (const turn of turns) Object.assign(turn, { prompt: '', answer: '' });
      for (const entry of entries) {
        const turn = turns[(entry.turn ?? 0) - 1];
        if (!turn || entry.kind !== 'message' || entry.role === 'thought' || entry.text === '') continue;
        const field = entry.role === 'user' ? 'prompt' : 'answer';
        turn[field] = turn[field] === '' ? entry.text : `${turn[field]}\n${entry.text}`;
      }
    }
    return [...this.#all];
  }
}

export function sessionOf({ message, exchange }: Step): string | undefined {
  return sessionIdOf(message, exchange?.request);
}
