import { sessionOf } from './agent.js';
import { pairFrames } from './exchanges.js';
import type { Frame } from './frame.js';
import type { RunModel } from './run.js';

/**
 * The session of each frame that has one, by frame number: ACP messages, and the MCP frames of calls. Null stands for a
 * call that could not be placed.
 */
export function sessionsOfFrames(model: RunModel, frames: Iterable<Frame>): Map<number, string | null> {
  const sessions = new Map<number, string | null>();
  const agents = model.agents.map((agent) => agent.connection);
  for (const { frame, steps } of pairFrames(agents, frames)) {
    for (const step of steps) {
      const session = sessionOf(step);
      if (session === undefined) continue;
      sessions.set(frame.number, session);
      if (step.exchange) sessions.set(step.exchange.frame, session);
    }
  }
  for (const { call, frames: numbers } of model.calls) {
    for (const number of numbers) sessions.set(number, call.session);
  }
  return sessions;
}
