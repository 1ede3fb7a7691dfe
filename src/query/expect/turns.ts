import { agentsById } from '../../model/run.js';
import type { Turn } from '../../model/session.js';
import { append } from '../../text/lists.js';
import { excerpt, plural } from '../../text/text.js';
import { liveEntries } from '../call-turns.js';
import { Fit, isCertain, isPossible } from '../fit.js';
import { findAgentGaps, NO_TURN } from '../gaps.js';
import { turnsIn } from '../idle-runs.js';
import { includes } from '../match.js';
import { hasTextWithin } from '../other-texts.js';
import { describePattern } from '../value-matchers.js';
import { type ExpectationOf, isCounted } from './expectation.js';
import { type Candidate, type Judgement, judgeCount, type Subject } from './judge.js';

export function judgeAnswer(
  { model, backlogs, masks }: Subject,
  expectation: ExpectationOf<'answer' | 'answerInclude'>,
): Judgement {
  const wanted = 'answer' in expectation ? expectation.answer : includes(expectation.answerInclude);
  const compare = (text: string): Fit => new Fit(true, masks).compare('answer', wanted, text);
  const mayBeWanted = (text: string): boolean => isPossible(compare(text));
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  const agents = agentsById(model);
  const attachments = new Map<Turn | undefined, unknown[]>();
  const messages = new Map<Turn | undefined, string[]>();
  for (const [{ id, parent, turns }, entry] of liveEntries(model)) {
    if (entry.kind !== 'message' || entry.role !== 'agent') continue;
    const turn = turns[(entry.turn ?? 0) - 1];
    append(messages, turn, entry.text);
    for (const block of entry.content) if (block.type !== 'text') append(attachments, turn, block);
    const isMeant = expectation.session === undefined ? parent === null : id === expectation.session;
    if (isMeant && entry.turn === null && mayBeWanted(entry.text))
      gaps.push(`the agent said such a thing outside any turn, in frame ${entry.frame}`);
  }
  const candidates = turnsIn(model, expectation).map((turn) => {
    const fit = compare(turn.answer);
    if (hasTextWithin(attachments.get(turn) ?? [], mayBeWanted))
      fit.missNearly('such a text is in a resource that it gave', 'answer');
    // A thought or a call ends a message even in the middle of a sentence or a word.
    const parts = messages.get(turn) ?? [];
    if (parts.length > 1 && hasTextWithin([parts.join(''), parts.map((part) => part.trim()).join(' ')], mayBeWanted))
      fit.missNearly('such a text runs across several of its messages', 'answer');
    const agent = agents.get(turn.connection);
    const isWhole = agent?.connection.complete && !agent.unreadableUpdate && turn.endFrame !== null;
    // What an answer includes so far, it will still include.
    const isSettled = isWhole || ('answerInclude' in expectation && isCertain(fit));
    return candidateOf(turn, isSettled ? fit : new Fit(false).doubt('its answer may not be whole'));
  });
  const named = model.sessions.filter(({ id }) => id === expectation.session);
  if (named.some(({ parent, turns }) => parent !== null && turns.length === 0))
    gaps.push('that subagent has no turns of its own');
  return judgeCount(candidates, expectation, gaps, { noun: 'answer', detail: [describePattern(wanted)] });
}

export function judgeStopReason({ model, backlogs }: Subject, expectation: ExpectationOf<'stopReason'>): Judgement {
  const { stopReason } = expectation;
  const gaps = [...backlogs, ...findAgentGaps(model, expectation)];
  const candidates = turnsIn(model, expectation).map((turn) => {
    const fit = new Fit(false);
    if (turn.endFrame === null && gaps.length > 0) return candidateOf(turn, fit.doubt('its end was not recorded'));
    if (turn.endFrame !== null && (turn.error ?? turn.stopReason) === null)
      return candidateOf(turn, fit.doubt('the agent did not say why it stopped'));
    return candidateOf(turn, fit.compare('stopReason', stopReason, turn.error ? 'error' : turn.stopReason));
  });
  // An editor starts its agent long before anyone prompts it.
  if (candidates.length + gaps.length === 0 && !isCounted(expectation)) gaps.push(NO_TURN);
  const detail = [`that stopped with ${excerpt(stopReason)}`];
  const counted = judgeCount(candidates, expectation, gaps, { noun: 'turn', detail });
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
