import type { Report } from '../acp/reports.js';
import { reportedText } from '../call.js';
import { asValues } from '../values.js';

// Signs of a call's outcome, wherever an agent has put them in its report.

const MAX_DEPTH = 4;

/** MCP's own flag. It may also be part of some data, so it only ever clears an agent. */
export function mayCarryErrorFlag({ entry, metas }: Report): boolean {
  const isFlag = (key: string, value: unknown): boolean => /^is_?error$/i.test(key) && value === true;
  return hasMember([entry.rawOutput, reportedText(entry), ...metas], isFlag);
}

/** A command has written to its terminal or its stdout. */
export function hasPrinted({ entry, metas, streamed }: Report): boolean {
  const isOutput = (key: string, value: unknown): boolean => key === 'stdout' && Boolean(value);
  return Boolean(streamed.output) || hasMember([entry.rawOutput, ...metas], isOutput);
}

function hasMember(value: unknown, test: (key: string, value: unknown) => boolean, depth = MAX_DEPTH): boolean {
  const members = Object.entries(Array.isArray(value) ? value : (asValues(value) ?? {}));
  return members.some(([key, member]) => test(key, member) || (depth > 0 && hasMember(member, test, depth - 1)));
}
