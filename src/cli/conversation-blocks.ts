import { diffsOf } from '../model/agents/files.js';
import { describeError } from '../model/error-words.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import type { CallEvidence, RunModel } from '../model/run.js';
import type { Entry, FileEntry, MessageEntry, TerminalEntry, ToolCallEntry } from '../model/session.js';
import { showBoth } from '../query/expect/explain.js';
import { asArray, asObject, asString, spell, stringifyJson } from '../text/json.js';
import { formatDuration } from '../text/text.js';
import { STATUS_STYLE, VERDICT_STYLE } from './call-table.js';
import type { Style } from './output.js';

/** One thing that happened, as text that is not yet escaped. */
export interface Block {
  label: string;
  lines: string[];
  style?: Style | undefined;
  isProse?: boolean;
  frame: number;
  turn: number | null;
  replayed?: boolean;
}

type Body = Omit<Block, 'frame' | 'turn'>;

const PLAN_MARKS = new Map([
  ['completed', '[x]'],
  ['in_progress', '[>]'],
]);

export function blockOfEntry(entry: Entry, model: RunModel): Block {
  return { ...bodyOf(entry, model), frame: entry.frame, turn: entry.turn, replayed: entry.replayed };
}

export function blockOfCall({ call, report, disagreements, open, delegation, misreportedText }: CallEvidence): Body {
  const { tool, server, status, exitCode, verdict, durationMs, text, result, error, reported, wire } = call;
  const facts = [
    `${tool}${server === null ? '' : ` on ${server}`}`,
    status,
    exitCode !== null && `exit ${exitCode}`,
    verdict,
    delegation && `by the subagent of call ${delegation.call}`,
    durationMs !== null && formatDuration(durationMs),
  ];
  const input = call.arguments ? stringifyJson(call.arguments) : reported?.title;
  const output = (wire ? text : reported?.text) || (result ? stringifyJson(result) : '');
  const show = (value: unknown): string => (value === undefined ? 'nothing' : stringifyJson(value));
  const otherText = misreportedText();
  const lines = [
    facts.filter(Boolean).join(', '),
    ...disagreements.map(
      ({ path, ...sides }) => `${path}: reported ${show(sides.reported)}, on the wire ${show(sides.wire)}`,
    ),
    open && `cannot tell: ${open.reason}`,
    input,
    ...(report ? changedFiles(report) : []),
    error && `→ ${describeError(error)}`,
    otherText !== undefined && describeLateDifference(otherText, output),
    // On one line and first, so that a long result does not push it out of view.
    otherText !== undefined && `→ reported: ${otherText.replaceAll('\n', ' ')}`,
    output && `→ ${otherText === undefined ? '' : 'on the wire: '}${output}`,
  ];
  const style = VERDICT_STYLE[verdict] === 'red' ? 'red' : STATUS_STYLE[status];
  return {
    label: `call ${call.number}`,
    lines: lines.filter((line) => typeof line === 'string' && line !== '').map(String),
    style,
  };
}

export function blockOfExchange({ method, from, params, status, result, error, frame }: ExchangeRecord): Block {
  const { _meta, ...shown } = params;
  const outcome = status === 'pending' ? [] : [`→ ${stringifyJson(error ?? result)}`];
  const lines = [`${method}, ${status}`, stringifyJson(shown), ...outcome];
  return { label: from, lines, style: status === 'error' ? 'red' : undefined, frame, turn: null };
}

function bodyOf(entry: Entry, { calls }: RunModel): Body {
  switch (entry.kind) {
    case 'message':
      return {
        label: entry.role,
        lines: [textOfMessage(entry)],
        style: entry.role === 'thought' ? 'dim' : undefined,
        isProse: entry.role !== 'thought',
      };
    case 'tool-call': {
      const evidence = calls[(entry.call ?? 0) - 1];
      return evidence
        ? blockOfCall(evidence)
        : { label: 'call', lines: [`${entry.title ?? entry.toolCallId}, ${entry.status}`] };
    }
    case 'plan': {
      const steps = entry.entries.map(({ status, content }) => `${PLAN_MARKS.get(status) ?? '[ ]'} ${spell(content)}`);
      return { label: 'plan', lines: steps.length > 0 ? steps : [entry.text ?? '(removed)'], isProse: true };
    }
    case 'permission':
      return {
        label: 'permission',
        lines: [`${entry.outcome}: ${entry.title ?? entry.toolCallId ?? ''}`],
        style: entry.outcome === 'allowed' ? undefined : 'yellow',
      };
    case 'file':
      return {
        label: entry.action,
        lines: [entry.status === 'success' ? entry.path : `${entry.path}, ${entry.status}`, ...errorLines(entry)],
      };
    case 'terminal': {
      const end = entry.error
        ? 'refused'
        : (entry.signal ?? (entry.exitCode === null ? undefined : `exit ${entry.exitCode}`));
      return {
        label: 'terminal',
        lines: [`$ ${entry.command}${end ? ` (${end})` : ''}`, ...(entry.output ? [entry.output] : errorLines(entry))],
      };
    }
    case 'setting':
      return { label: 'setting', lines: [`${entry.name} = ${stringifyJson(entry.value ?? null)}`] };
    case 'subagent':
      return { label: 'subagent', lines: [`session ${entry.session}${entry.title ? `, "${entry.title}"` : ''}`] };
    case 'other':
      return { label: 'other', lines: [entry.name, stringifyJson(entry.value)], style: 'dim' };
  }
}

function errorLines({ error }: FileEntry | TerminalEntry): string[] {
  return error ? [`→ ${describeError(error)}`] : [];
}

function textOfMessage({ content }: MessageEntry): string {
  const parts = content.map(asObject).map((block) => {
    const name = asString(block.uri ?? asObject(block.resource).uri ?? block.mimeType);
    return block.type === 'text' ? (asString(block.text) ?? '') : `[${asString(block.type)}${name ? ` ${name}` : ''}]`;
  });
  return parts.join('\n');
}

function changedFiles(report: ToolCallEntry): string[] {
  return diffsOf(report)
    .flatMap((diff) => [diff, ...asArray(diff.changes).map(asObject)])
    .flatMap(({ path }) => (typeof path === 'string' ? `changes ${path}` : []));
}

/** Two long texts may be cut before the place where they part. */
function describeLateDifference(reported: string, onWire: string): string {
  const [one, other] = showBoth({ path: '', expected: reported, received: onWire });
  return one.startsWith('…') ? `they part at: reported ${one}, on the wire ${other}` : '';
}
