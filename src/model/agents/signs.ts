import type { Report } from '../acp/reports.js';
import { reportedText } from '../call.js';
import { asString } from '../json.js';
import { membersOf } from '../values.js';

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

/** Its text gives an exit code. */
export function tellsOfExit({ entry }: Report): boolean {
  return /\bexit(ed with)? (code|status):? \d/i.test(`${reportedText(entry)} ${asString(entry.rawOutput)}`);
}

type Test = (key: string, value: unknown) => boolean;

function hasMember(value: unknown, test: Test): boolean {
  return findMember(value, test) !== undefined;
}

/** The value of such a member, the outer ones first. What a command printed is not searched. */
export function findMember(value: unknown, test: Test, depth = MAX_DEPTH): unknown {
  const members = membersOf(value);
  const own = members.find(([key, member]) => test(key, member));
  if (own || depth === 0) return own?.[1];
  for (const [key, member] of members) {
    const isPrinted = typeof member === 'string' && /out/i.test(key);
    const found = isPrinted ? undefined : findMember(member, test, depth - 1);
    if (found !== undefined) return found;
  }
  return undefined;
}
