import { hasCrashed } from '../model/endings.js';
import { describeError } from '../model/error-words.js';
import { agentsById, type RunModel } from '../model/run.js';
import type { Turn } from '../model/session.js';
import { excerpt } from '../text/text.js';
import type { Scope } from './call-filter.js';

// A run may be recorded whole although its work was never done. Finding nothing bad in it then proves nothing.

/** Why an expectation cannot hold on what was not found. */
export function whyAbsenceIsNoProof(model: RunModel, scope: Scope): string[] {
  const turns = turnsIn(model, scope);
  return [
    ...notBegun(model),
    ...turns.flatMap((turn) => refusal(turn) ?? []),
    ...cutOffTurns(model, turns, () => true),
  ];
}

/** Why `taps check` cannot pass the run. One turn that was taken is enough for it, and an editor may quit mid-turn. */
export function whyNothingWasChecked(model: RunModel, scope: Scope): string[] {
  const turns = turnsIn(model, scope);
  const refusals = turns.flatMap((turn) => refusal(turn) ?? []);
  return [
    ...notBegun(model),
    ...(refusals.length === turns.length ? refusals : []),
    ...cutOffTurns(model, turns, hasCrashed),
  ];
}

/** With no session named, those of subagents are left out: their turns are not the user's. */
export function turnsIn({ sessions }: RunModel, { session, turn }: Scope): Turn[] {
  const meant = sessions.filter(({ id, parent }) => (session === undefined ? parent === null : id === session));
  return meant.flatMap(({ turns }) => turns.filter(({ number }) => (turn ?? number) === number));
}

export function describeTurn({ number, session }: Turn): string {
  return `turn ${number} of session ${excerpt(session)}`;
}

function notBegun({ hasMessages, exchanges, connections }: RunModel): string[] {
  if (!hasMessages) return ['the run has no messages'];
  const greetings = exchanges.filter(({ method }) => method === 'initialize');
  const answered = new Set(
    exchanges.filter(({ responseFrame }) => responseFrame !== null).map(({ connection }) => connection),
  );
  const waiting = new Set(greetings.map(({ connection }) => connection).filter((id) => !answered.has(id)));
  return connections
    .filter(({ id, live }) => live && waiting.has(id))
    .map(({ name }) => `${excerpt(name)} has not answered initialize`);
}

function refusal(turn: Turn): string | undefined {
  if (turn.stopReason === 'refusal') return `the prompt of ${describeTurn(turn)} was refused`;
  if (turn.cancelled || !(turn.error || turn.stopReason === 'error')) return undefined;
  return `the prompt of ${describeTurn(turn)} failed${turn.error ? `: ${excerpt(describeError(turn.error), 200)}` : ''}`;
}

function cutOffTurns(model: RunModel, turns: Turn[], counts: typeof hasCrashed): string[] {
  const agents = agentsById(model);
  return turns.flatMap((turn) => {
    const connection = agents.get(turn.connection)?.connection;
    if (turn.endFrame !== null || !connection || connection.live || !counts(connection)) return [];
    return `agent ${excerpt(connection.name)} ${model.endings.describe(connection, `in the middle of ${describeTurn(turn)}`)}`;
  });
}
