import type { Call } from '../model/call.js';
import { type CallFilter, validateFilter } from './expectation.js';
import { isCertain, matchCall } from './match.js';
import type { RunView } from './run-view.js';

/** The calls of a run that match a filter for certain. */
export function listCalls(view: RunView, filter: CallFilter): Call[] {
  validateFilter(filter);
  const { calls } = view.model(filter.session);
  return calls.filter((evidence) => isCertain(matchCall(evidence, filter))).map((evidence) => evidence.call);
}
