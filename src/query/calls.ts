import type { Call } from '../model/call.js';
import type { CallFilter } from './call-filter.js';
import { validateFilter } from './expect/validate.js';
import { isCertain, isDoubtful, matchCall } from './match.js';
import type { RunView } from './run-view.js';

/** The calls of a run that match a filter for certain, and how many more may match. */
export function listCalls(view: RunView, filter: CallFilter): { calls: Call[]; doubtful: number } {
  validateFilter(filter);
  const matches = view.model(filter.session).calls.map((evidence) => matchCall(evidence, filter, view.maskKey));
  return {
    calls: matches.filter(isCertain).map(({ evidence }) => evidence.call),
    doubtful: matches.filter(isDoubtful).length,
  };
}
