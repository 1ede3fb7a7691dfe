// The rows of the derived tables as lines of the viewer's lists.
import type { Connection } from '../../protocol/frame.js';
import { foldFindings } from '../../query/check/check.js';
import type { Finding } from '../../query/check/findings.js';
import { describeCount } from '../../query/check/repeats.js';
import { ROLE_LABELS } from '../../query/describe-entry.js';
import type { CallRow, ChangeRow, MessageRow, TurnRow } from '../../store/derived/schema.js';
import type { Row } from '../api.js';
import { SUMMARY_LENGTH } from '../run/frame-index.js';
import { EDITOR } from '../run/snapshot.js';

/** One line of the outline. It has the id that its item will have, so that a selection outlasts the outline. */
export interface Line extends Row {
  session: string | null;
  hasFailed?: boolean;
  stored?: CallRow;
  /** The start of a message. */
  text?: string;
}

function newLine(id: string, kind: string, fields: Partial<Line>): Line {
  const unknown = { frame: null, at: null, durationMs: null, status: null, session: null };
  return { id, kind, ...unknown, depth: 0, from: 'agent', lane: '', label: '', summary: '', findings: [], ...fields };
}

export function turnLine(
  { turn, session, frame, agent, prompt, stopReason, startedAt }: TurnRow,
  timed: boolean,
): Line {
  const words = { lane: agent, label: `Turn ${turn}`, summary: prompt, status: stopReason };
  return newLine(`turn-${frame}`, 'turn', { ...words, session, frame, at: timed ? startedAt : null });
}

export function messageLine(message: MessageRow, timed: boolean): Line {
  const { session, turn, agent, role, replayed, startedAt, text, frame } = message;
  return newLine(`entry-${frame}`, 'message', {
    text,
    session,
    frame,
    at: timed ? startedAt : null,
    depth: replayed || turn === null ? 0 : 1,
    from: role === 'user' ? 'client' : 'agent',
    lane: role === 'user' ? EDITOR : agent,
    label: ROLE_LABELS[role] + (replayed ? ' (history)' : ''),
    summary: text.slice(0, SUMMARY_LENGTH).replace(/[\n\t ]+/g, ' '),
  });
}

export function callLine(stored: CallRow, findings: Finding[], timed: boolean): Line {
  const { number, server, turn, verdict, agent, status } = stored;
  return newLine(`call-${number}`, 'call', {
    stored,
    findings,
    status,
    hasFailed: status === 'error',
    call: { number, server, turn, verdict },
    session: stored.session,
    frame: stored.frame,
    at: timed ? stored.startedAt : null,
    durationMs: timed ? stored.durationMs : null,
    depth: turn === null ? 0 : 1,
    from: agent === null ? 'server' : 'agent',
    lane: agent ?? server ?? '',
    label: stored.tool,
    summary: stored.input,
  });
}

export function changeLine({ path, change, verdict, calls, note, session }: ChangeRow, turn: Line): Line {
  const words = { label: path, summary: note ?? '', status: verdict };
  const parts = { kind: change, calls: verdict === 'disk-only' ? [] : JSON.parse(calls) } as Row['change'];
  const hasFailed = verdict === 'phantom' || verdict === 'contradicted';
  return newLine(`change-${turn.frame}-${path}`, 'change', { ...words, session, hasFailed, change: parts });
}

export function findingLines(findings: Finding[], connections: Connection[], calls: Line[]): Line[] {
  const numbered = findings.map((finding, index) => ({ ...finding, id: `finding-${index + 1}` }));
  return (foldFindings(numbered, connections) as typeof numbered).map((finding) => {
    const { id, rule, count, message, level, frame, call } = finding;
    const words = { label: rule + describeCount(count), summary: message, status: level };
    return newLine(id, 'finding', { ...words, frame, findings: [finding], session: calls[(call ?? 0) - 1]?.session });
  });
}
