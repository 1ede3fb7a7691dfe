// A call as a row, and what a filter can tell from that row alone.
import { type Call, frameOf } from '../../model/call.js';
import type { CallEvidence } from '../../model/run.js';
import type { CallRow } from '../../store/derived/schema.js';
import { stringifyJson } from '../../text/json.js';
import type { CallFilter } from '../call-filter.js';
import { nameTest } from '../value-matchers.js';

const MAX_EXCERPT = 60;
const MAX_RECORD = 8192;

const COLUMNS = ['tool', 'server', 'status', 'verdict', 'kind', 'exitCode'] as const;
type Column = (typeof COLUMNS)[number];

/**
 * The bits of `doubts`. With one of the first three, a filter on that column needs the frames. With one of the next
 * three, even the frames cannot tell. `duplicate` casts doubt on every match, and `odd` leaves all to the frames.
 */
const DOUBTS = { tool: 1, server: 2, verdict: 4, status: 8, kind: 16, exitCode: 32, duplicate: 64, odd: 128 } as const;
const BEYOND_FRAMES = DOUBTS.status | DOUBTS.kind | DOUBTS.exitCode;

/** A call with one of these bits may match a filter on another status than its own. */
export const DOUBT_OF_STATUS = DOUBTS.status | DOUBTS.odd;

type CallTexts = Pick<CallRow, 'input' | 'output'>;
export type RowMatch = 'certain' | 'possible' | 'ruled-out' | 'ask-frames';

export function callRow(evidence: CallEvidence, agent: string | null): Omit<CallRow, 'frameId' | 'frames'> {
  const { call, account } = evidence;
  const { number, tool, server, kind, status, verdict, exitCode, session, turn, startedAt, durationMs } = call;
  const others = new Set([...account.serverNames, ...account.possibleServerNames].filter((name) => name !== server));
  const wentWrong = status !== 'success' || ['contradicted', 'phantom', 'unreported'].includes(verdict);
  const record = wentWrong ? stringifyJson(call) : null;
  return {
    ...{ number, tool, server, kind, status, verdict, exitCode, agent, session, turn, startedAt, durationMs },
    ...excerptsOf(call),
    told: call.told && cut(call.told, MAX_EXCERPT),
    fault: call.fault,
    frame: frameOf(call),
    doubts: doubtsAbout(evidence),
    otherServers: others.size > 0 ? JSON.stringify([...others]) : null,
    record: record !== null && record.length <= MAX_RECORD ? record : null,
  };
}

/** A call's arguments and result as text. They come from the report if the call is not on the wire. */
export function textsOf({ arguments: values, text, result, error, reported, wire }: Call): CallTexts {
  return {
    input: values === null ? (reported?.title ?? '') : stringifyJson(values),
    output: (wire ? text : reported?.text) || (result || error ? stringifyJson(result ?? error) : ''),
  };
}

export function excerptsOf(call: Call): CallTexts {
  const { input, output } = textsOf(call);
  return { input: cut(input, MAX_EXCERPT), output: cut(output, MAX_EXCERPT) };
}

/** Half of a character would not come back from the database as it went in. */
export function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Sets a bit wherever `matchCall` does more than compare a column. */
function doubtsAbout({ call, account, unsent, open }: CallEvidence): number {
  const isOdd = (text: string | null): boolean => text !== null && /\[masked|[\ud800-\udfff]/.test(text);
  const doubts: Record<keyof typeof DOUBTS, unknown> = {
    tool: (unsent?.claims.certain.length === 0 && unsent.claims.isMcp !== false) || account.tool !== call.tool,
    server: call.server !== null && !account.serverNames.includes(call.server),
    verdict: open,
    status: account.outcomeDoubt !== undefined,
    kind: call.kind === null,
    exitCode: call.exitCode === null && unsent?.claims.role === 'shell' && unsent.ran !== 'ruled-out',
    duplicate: unsent?.mayBeOnWire,
    odd: account.status !== call.status || [call.tool, call.kind, ...account.serverNames].some(isOdd),
  };
  return Object.entries(DOUBTS).reduce((bits, [key, bit]) => (doubts[key as Column] ? bits | bit : bits), 0);
}

/** Returns a function that says what `matchCall` would of a row's call, as far as the row can tell. */
export function rowMatcher(filter: CallFilter): (row: CallRow) => RowMatch {
  const { evidence = 'any', ...fields } = filter;
  const isTool = typeof filter.tool === 'string' ? nameTest(filter.tool) : undefined;
  const columns = COLUMNS.filter((column) => filter[column] !== undefined);
  const asksForMore =
    Object.values(fields).filter((value) => value !== undefined).length > columns.length || evidence !== 'any';
  const compare = (row: CallRow, column: Column): RowMatch => {
    if (row.doubts & DOUBTS[column] & BEYOND_FRAMES) return 'possible';
    if (row.doubts & DOUBTS[column] || typeof filter[column] === 'object') return 'ask-frames';
    if (column === 'exitCode' && (row.exitCode ?? 0) < 0) return 'ask-frames';
    if (column === 'tool' ? isTool?.(row.tool) : row[column] === filter[column]) return 'certain';
    const mayBeRenamed =
      column === 'server' && (JSON.parse(row.otherServers ?? '[]') as unknown[]).includes(filter.server);
    return mayBeRenamed ? 'ask-frames' : 'ruled-out';
  };
  return (row) => {
    // A report has its own name and status for a call, which the row does not keep.
    if (evidence === 'reported' || row.doubts & DOUBTS.odd) return 'ask-frames';
    const results = columns.map((column) => compare(row, column));
    if (results.includes('ruled-out')) return 'ruled-out';
    if (asksForMore || results.includes('ask-frames')) return 'ask-frames';
    return row.doubts & DOUBTS.duplicate || results.includes('possible') ? 'possible' : 'certain';
  };
}
