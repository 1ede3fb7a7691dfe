import { diffsOf } from '../model/agents/files.js';
import { statusInOurWords } from '../model/call.js';
import { describeError } from '../model/error-words.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import type { CallEvidence, RunModel } from '../model/run.js';
import type { Entry, MessageEntry, ToolCallEntry } from '../model/session.js';
import { offeredIfOther, toldIfOther } from '../model/told.js';
import { describeEntry } from '../query/describe-entry.js';
import { showBoth } from '../query/expect/explain.js';
import { asArray, asObject, asString, stringifyJson } from '../text/json.js';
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

const LONG_TEXT = 200;

const PLAN_MARKS = new Map([
  ['completed', '[x]'],
  ['in_progress', '[>]'],
]);

export function blockOfEntry(entry: Entry, model: RunModel): Block {
  return { ...bodyOf(entry, model), frame: entry.frame, turn: entry.turn, replayed: entry.replayed };
}

export function blockOfCall(evidence: CallEvidence): Body {
  const { call, report, disagreements, open, delegation } = evidence;
  const { tool, server, status, exitCode, verdict, durationMs, text, result, error, reported, wire } = call;
  const facts = [
    `${tool}${server === null ? '' : ` on ${server}`}`,
    status,
    exitCode !== null && `exit ${exitCode}`,
    verdict,
    call.fault && `injected ${call.fault}`,
    delegation && `by the subagent of call ${delegation.call}`,
    durationMs !== null && formatDuration(durationMs),
  ];
  const input = call.arguments ? stringifyJson(call.arguments) : reported?.title !== tool && reported?.title;
  const show = (value: unknown): string => (value === undefined ? 'nothing' : stringifyJson(value));
  const otherText = evidence.otherText();
  const ofBuiltIn = otherText === undefined ? reported?.text : evidence.editorText();
  const output = (wire ? text : ofBuiltIn) || (result ? stringifyJson(result) : '');
  const [told, offered] = [toldIfOther(evidence), offeredIfOther(evidence)];
  const lines = [
    facts.filter(Boolean).join(', '),
    ...disagreements.map(
      ({ path, ...sides }) => `${path}: reported ${show(sides.reported)}, on the wire ${show(sides.wire)}`,
    ),
    open && `cannot tell: ${open.reason}`,
    input,
    offered && `offered to the model with the schema ${stringifyJson(offered.schema)}`,
    ...(report ? changedFiles(report) : []),
    error && `→ ${describeError(error)}`,
    otherText !== undefined && describeLateDifference(otherText, output),
    // The reported text comes first and on one line, so that a long result does not push it out of view.
    otherText !== undefined && `→ reported: ${otherText.replaceAll('\n', ' ')}`,
    told !== undefined && `→ told the model${describeLength(told, output)}: ${told.replaceAll('\n', ' ')}`,
    output && `→ ${(otherText ?? told) === undefined ? '' : 'on the wire: '}${output}`,
  ];
  const style = VERDICT_STYLE[verdict] === 'red' ? 'red' : STATUS_STYLE[status];
  return { label: `call ${call.number}`, lines: lines.flatMap((line) => line || []), style };
}

export function blockOfExchange({ method, from, params, status, result, error, frame }: ExchangeRecord): Block {
  const { _meta, ...shown } = params;
  const outcome = status === 'pending' ? [] : [`→ ${stringifyJson(error ?? result)}`];
  const lines = [`${method}, ${status}`, stringifyJson(shown), ...outcome];
  return { label: from, lines, style: status === 'error' ? 'red' : undefined, frame, turn: null };
}

function bodyOf(entry: Entry, { calls }: RunModel): Body {
  const evidence = entry.kind === 'tool-call' && calls[(entry.call ?? 0) - 1];
  if (evidence) return blockOfCall(evidence);
  if (entry.kind === 'message') {
    const isProse = entry.role !== 'thought';
    return { label: entry.role, lines: [textOfMessage(entry)], style: isProse ? undefined : 'dim', isProse };
  }
  const { label, summary, status, steps = [], text, value, error } = describeEntry(entry);
  if (entry.kind === 'plan') {
    const lines = steps.map((step) => `${PLAN_MARKS.get(step.state) ?? '[ ]'} ${step.text}`);
    return { label: 'plan', lines: lines.length > 0 ? lines : [summary], isProse: true };
  }
  if (entry.kind === 'other') return { label: 'other', lines: [label, stringifyJson(value)], style: 'dim' };
  const lines = [status ? `${statusInOurWords(status)}: ${summary}` : summary];
  if (entry.kind === 'terminal' && text) lines.push(text);
  if (error) lines.push(`→ ${describeError(error)}`);
  const style = entry.kind === 'permission' && status !== 'allowed' ? 'yellow' : undefined;
  return { label: entry.kind === 'tool-call' ? 'call' : label.toLowerCase(), lines, style };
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

/** A result that the agent has cut looks whole for as far as a line shows it. */
function describeLength(told: string, onWire: string): string {
  return onWire.length > LONG_TEXT ? ` (${told.length} characters, for ${onWire.length})` : '';
}

/** Says where two long texts first differ, because each may be cut short before that place. */
function describeLateDifference(reported: string, onWire: string): string {
  const [one, other] = showBoth({ path: '', expected: reported, received: onWire });
  return one.startsWith('…') ? `they part at: reported ${one}, on the wire ${other}` : '';
}
