// A call as a row, and what a filter can tell from that row alone.
import { type Call, frameOf } from '../../model/call.js';
import type { CallEvidence } from '../../model/run.js';
import type { CallRow } from '../../store/derived/rows.js';
import { stringifyJson } from '../../text/json.js';
import type { CallFilter } from '../call-filter.js';
import { nameTest } from '../value-matchers.js';

const MAX_EXCERPT = 60;
const MAX_RECORD = 8192;

/** The bit of `doubts` for each filter that a column stands for. `any` casts doubt on a call that passes them all. */
const DOUBTS = { tool: 1, server: 2, status: 4, verdict: 8, kind: 16, exitCode: 32, any: 64 } as const;
type Column = Exclude<keyof typeof DOUBTS, 'any'>;

export const DOUBT_OF_STATUS = DOUBTS.status;

export function callRow(evidence: CallEvidence, agent: string | null): Omit<CallRow, 'frameId'> {
  const { call, account } = evidence;
  const { number, tool, server, kind, status, verdict, exitCode, session, turn, startedAt, durationMs } = call;
  const others = new Set([...account.serverNames, ...account.possibleServerNames].filter((name) => name !== server));
  const wentWrong = status !== 'success' || ['contradicted', 'phantom', 'unreported'].includes(verdict);
  const record = wentWrong ? stringifyJson(call) : null;
  return {
    ...{ number, tool, server, kind, status, verdict, exitCode, agent, session, turn, startedAt, durationMs },
    ...excerptsOf(call),
    frame: frameOf(call),
    doubts: doubtsAbout(evidence),
    otherServers: others.size > 0 ? JSON.stringify([...others]) : null,
    record: record !== null && record.length <= MAX_RECORD ? record : null,
  };
}

/** They come from the report if the call is not on the wire. */
export function excerptsOf({
  arguments: values,
  text,
  result,
  error,
  reported,
  wire,
}: Call): Pick<CallRow, 'input' | 'output'> {
  const output = (wire ? text : reported?.text) || (result || error ? stringifyJson(result ?? error) : '');
  return {
    input: cut(values === null ? (reported?.title ?? '') : stringifyJson(values), MAX_EXCERPT),
    output: cut(output, MAX_EXCERPT),
  };
}

/** Half of a character would not come back from the database as it went in. */
export function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Sets a bit wherever `matchCall` may do more than compare that column. Too many bits cost only time. */
function doubtsAbout({ call, account, unsent, open }: CallEvidence): number {
  const isUnnamed = unsent?.claims.certain.length === 0 && unsent.claims.isMcp !== false;
  const isOdd = (text: string | null): boolean => text !== null && /\[masked|[\ud800-\udfff]/.test(text);
  const doubts: Record<keyof typeof DOUBTS, unknown> = {
    tool: isUnnamed || account.tool !== call.tool || isOdd(call.tool),
    server:
      isOdd(call.server) ||
      account.serverNames.some(isOdd) ||
      (call.server !== null && !account.serverNames.includes(call.server)),
    status: account.outcomeDoubt !== undefined || account.status !== call.status,
    verdict: open,
    kind: call.kind === null || isOdd(call.kind),
    exitCode: call.exitCode === null && unsent?.claims.role === 'shell',
    any: unsent?.mayBeOnWire,
  };
  return Object.entries(DOUBTS).reduce((bits, [key, bit]) => (doubts[key as Column] ? bits | bit : bits), 0);
}

/** Returns a test of whether a row's call matches. It gives undefined where only the frames can tell. */
export function rowTest(filter: CallFilter): (row: CallRow) => boolean | undefined {
  const { tool, server, evidence = 'any' } = filter;
  const isTool = typeof tool === 'string' ? nameTest(tool) : undefined;
  const given = Object.entries(filter).flatMap(([key, value]) =>
    value === undefined || key === 'evidence' ? [] : key,
  );
  const columns = given.filter((key): key is Column => key in DOUBTS);
  const needsFrames = columns.length < given.length || evidence !== 'any';
  const compare = (row: CallRow, column: Column): boolean | undefined => {
    if (row.doubts & DOUBTS[column]) return undefined;
    if (column === 'tool') return isTool?.(row.tool);
    if (row[column] === filter[column]) return true;
    return column === 'server' && (JSON.parse(row.otherServers ?? '[]') as unknown[]).includes(server)
      ? undefined
      : false;
  };
  return (row) => {
    // A report has its own name and status for a call, which the row does not keep.
    if (evidence === 'reported') return undefined;
    const results = columns.map((column) => compare(row, column));
    if (results.includes(false)) return false;
    return needsFrames || row.doubts & DOUBTS.any || results.includes(undefined) ? undefined : true;
  };
}
