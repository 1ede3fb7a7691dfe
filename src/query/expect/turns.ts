import { agentsById } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { append } from '../../text/lists.js';
import { excerpt, plural } from '../../text/text.js';
import { liveEntries } from '../call-turns.js';
import { findAgentGaps, NO_TURN } from '../gaps.js';
import { turnsIn } from '../idle-runs.js';
import { Fit, includes, isCertain, isPossible } from '../match.js';
import { hasTextWithin } from '../other-texts.js';
import { describePattern } from '../value-matchers.js';
import { boundsOf, type ExpectationOf, isCounted } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';

export function judgeAnswer(
  { model, backlogs, masks }: Subject,
  expectation: ExpectationOf<'answer' | 'answerInclude'>,
): Judgement {
  const part = 'answerInclude' in expectation ? includes(expectation.answerInclude) : undefined;
  const wanted = part ?? ('answer' in expectation ? expectation.answer : undefined);
  const agents = agentsById(model);
  const attachments = new Map<Turn | undefined, unknown[]>();
  for (const [{ turns }, entry] of liveEntries(model))
    if (entry.kind === 'message' && entry.role === 'agent')
      for (const block of entry.content)
        if (block.type !== 'text') append(attachments, turns[(entry.turn ?? 0) - 1], block);
  const candidates = turnsIn(model, expectation).map((turn) => {
    const fit = new Fit(true, masks).compare('answer', wanted, turn.answer);
    const isWanted = (text: string): boolean => isPossible(new Fit(true, masks).compare('answer', wanted, text));
    if (hasTextWithin(attachments.get(turn) ?? [], isWanted))
      fit.missNearly('such a text is in a resource that it gave', 'answer');
    const agent = agents.get(turn.connection);
    const isWhole = agent?.connection.complete && !agent.unreadableUpdate && turn.endFrame !== null;
    // What an answer includes so far, it will still include.
    const isSettled = isWhole || (part !== undefined && isCertain(fit));
    return candidateOf(turn, isSettled ? fit : new Fit(false).doubt('its answer may not be whole'));
  });
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  for (const [{ id, parent }, entry] of liveEntries(model)) {
    if (entry.kind !== 'message' || entry.role !== 'agent' || entry.turn !== null) continue;
    const isMeant = expectation.session === undefined ? parent === null : id === expectation.session;
    if (isMeant && isPossible(new Fit(true, masks).compare('answer', wanted, entry.text)))
      gaps.push(`the agent said such a thing outside any turn, in frame ${entry.frame}`);
  }
  if (
    model.sessions.some(({ id, parent, turns }) => id === expectation.session && parent !== null && turns.length === 0)
  )
    gaps.push('that subagent has no turns of its own');
  return judgeCount(candidates, {
    noun: 'answer',
    detail: describePattern(wanted),
    bounds: boundsOf(expectation),
    gaps,
  });
}

export function judgeStopReason({ model, backlogs }: Subject, expectation: ExpectationOf<'stopReason'>): Judgement {
  const { stopReason } = expectation;
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  const candidates = turnsIn(model, expectation).map((turn) => {
    const fit = new Fit(false);
    if (turn.endFrame === null && gaps.length > 0) return candidateOf(turn, fit.doubt('its end was not recorded'));
    return candidateOf(turn, fit.compare('stopReason', stopReason, turn.error ? 'error' : turn.stopReason));
  });
  // An editor starts its agent long before anyone prompts it.
  if (candidates.length + gaps.length === 0 && !isCounted(expectation)) gaps.push(NO_TURN);
  const counting = {
    noun: 'turn',
    detail: `that stopped with ${excerpt(stopReason)}`,
    bounds: boundsOf(expectation),
    gaps,
  };
  const counted = judgeCount(candidates, counting);
  if (isCounted(expectation)) return counted;

  const other = candidates.find(({ fit }) => fit.differences.length > 0);
  const mayHaveOthers = counted.outcome === 'pass' && counted.reasons.length > 0;
  return {
    ...counted,
    outcome: other ? 'fail' : mayHaveOthers ? 'cannot-tell' : counted.outcome,
    wanted: `every turn to stop with ${excerpt(stopReason)}`,
    found: `${counted.matches.length} of ${plural(candidates.length, 'turn')}`,
    listed: undefined,
    nearest: other,
    final: other !== undefined,
  };
}

function candidateOf(turn: Turn, fit: Fit): Candidate {
  const details = (): string => `session ${excerpt(turn.session)}, prompt "${excerpt(turn.prompt, 60)}"`;
  return { fit, label: `turn ${turn.number}`, details, frame: turn.endFrame ?? turn.frame };
}
