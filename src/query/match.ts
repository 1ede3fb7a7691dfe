import type { CallEvidence } from '../model/run.js';
import { mayBeNamed } from '../model/server-names.js';
import { type Difference, differences, isHidden } from './compare.js';
import type { CallFilter } from './expectation.js';

/** A call matches if both lists are empty, and may match if only `doubts` has entries. */
export interface Match {
  evidence: CallEvidence;
  differences: Difference[];
  doubts: string[];
}

export function matchCall(evidence: CallEvidence, filter: CallFilter): Match {
  const { call, server, masked, outcomeDoubt } = evidence;
  const found: Difference[] = [];
  const doubts: string[] = [];
  const compare = (path: string, expected: unknown, received: unknown, subset = false): void => {
    if (expected === undefined) return;
    for (const difference of differences(path, expected, received ?? undefined, { subset, masked }))
      found.push(difference);
  };

  compare('tool', filter.tool, call.tool);
  if (filter.server !== undefined && !server.names.includes(filter.server)) {
    if (mayBeNamed(server, filter.server))
      doubts.push('servers with the same command cannot be told apart; give each tap a --name');
    else compare('server', filter.server, call.server);
  }

  if (call.session !== null) {
    compare('session', filter.session, call.session);
    compare('turn', filter.turn, call.turn);
  } else if (filter.session !== undefined || filter.turn !== undefined) {
    doubts.push('it cannot be placed in one turn');
  }

  compare('arguments', filter.arguments, call.arguments);
  compare('arguments', filter.argumentsInclude, call.arguments, true);

  const { status, result, resultInclude, text, textInclude } = filter;
  if (outcomeDoubt !== undefined) {
    if ([status, result, resultInclude, text, textInclude].some((wanted) => wanted !== undefined))
      doubts.push(outcomeDoubt);
  } else {
    compare('status', status, call.status);
    compare('result', result, call.result);
    compare('result', resultInclude, call.result, true);
    compare('text', text, call.text);
    if (textInclude !== undefined && !call.text?.includes(textInclude)) {
      const received = call.text ?? undefined;
      found.push({
        path: 'text',
        expected: textInclude,
        received,
        relation: 'to include',
        hidden: isHidden(received, masked),
      });
    }
  }

  for (const { path, hidden } of found) if (hidden) doubts.push(`${path} is masked`);
  return { evidence, differences: found.filter(({ hidden }) => !hidden), doubts };
}

export function isDoubtful(match: Match): boolean {
  return match.differences.length === 0 && match.doubts.length > 0;
}

export function isCertain(match: Match): boolean {
  return match.differences.length === 0 && match.doubts.length === 0;
}
