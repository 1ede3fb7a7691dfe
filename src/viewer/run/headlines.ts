import { describeError } from '../../model/error-words.js';
import type { Cost, Entry } from '../../model/session.js';
import { describeTokenDoubt } from '../../model/tokens.js';
import { stringifyJson } from '../../text/json.js';
import { wordsOf } from './content-blocks.js';
import type { Subject } from './items.js';
import { jsonOf } from './text-blocks.js';

/** What a subject's row says. */
export interface Headline {
  label: string;
  summary: string;
  status?: string | null;
  /** Who does the work. */
  by: 'client' | 'agent' | 'server';
  start: number;
  /** Null while it goes on, and undefined for what takes no time. */
  end?: number | null;
}

const ROLES = { user: 'Prompt', agent: 'Message', thought: 'Thought' };

export function formatCost(cost: Cost | null): string | null {
  return cost && `${Number(cost.amount.toPrecision(3))} ${cost.currency}`;
}

export function headlineOf(subject: Subject): Headline {
  switch (subject.kind) {
    case 'turn': {
      const { number, tokens, cost, error, stopReason, startedAt: start, endedAt: end } = subject.turn;
      const doubt = tokens && describeTokenDoubt(tokens);
      const summary = [
        tokens && `${tokens.total.toLocaleString('en-US')} tokens${doubt && ` (${doubt})`}`,
        formatCost(cost),
      ]
        .filter(Boolean)
        .join(', ');
      const status = error ? 'error' : (stopReason ?? (end === null ? 'pending' : null));
      return { label: `Turn ${number}`, summary, status, by: 'agent', start, end };
    }
    case 'entry': {
      const headline = entryHeadline(subject.entry);
      const label = subject.entry.replayed ? `${headline.label} (history)` : headline.label;
      return { by: 'agent', start: subject.entry.at, ...headline, label };
    }
    case 'call':
    case 'wire': {
      const { call, report } = subject.evidence;
      const values = subject.kind === 'call' && call.reported ? call.reported.arguments : call.arguments;
      const summary = values === null ? (report?.title ?? '') : jsonOf(values);
      if (subject.kind === 'call' && report)
        return { label: call.tool, summary, status: report.status, by: 'agent', start: report.at, end: report.endedAt };
      const { tool, status, startedAt: start, durationMs } = call;
      const end = durationMs === null ? null : start + durationMs;
      const outcome = call.verdict === 'confirmed' && (call.text || (call.error && describeError(call.error)));
      return { label: tool, summary: outcome ? `→ ${outcome}` : summary, status, by: 'server', start, end };
    }
    case 'exchange': {
      const { method, params, status, error, protocol, from, startedAt: start, endedAt: end } = subject.exchange;
      const by = protocol === 'mcp' ? 'server' : from === 'client' ? 'agent' : 'client';
      const { _meta, ...rest } = params;
      const asked = Object.keys(rest).length > 0 ? stringifyJson(rest) : '';
      return {
        label: method,
        summary: error ? `→ ${describeError(error)}` : asked,
        status,
        by,
        start,
        end,
      };
    }
    case 'finding': {
      const { rule, message, level } = subject.finding;
      return { label: rule, summary: message, status: level, by: 'agent', start: 0 };
    }
  }
}

function entryHeadline(entry: Entry): Pick<Headline, 'label' | 'summary'> & Partial<Headline> {
  switch (entry.kind) {
    case 'message':
      return { label: ROLES[entry.role], summary: entry.text, by: entry.role === 'user' ? 'client' : 'agent' };
    case 'tool-call':
      return { label: entry.name ?? entry.toolKind, summary: entry.title ?? '', status: entry.status };
    case 'plan': {
      const done = entry.entries.filter((step) => step?.status === 'completed').length;
      return { label: 'Plan', summary: entry.text ?? `${done} of ${entry.entries.length} done` };
    }
    case 'permission':
      return {
        label: 'Permission',
        summary: entry.title ?? '',
        status: entry.outcome,
        by: 'client',
        end: entry.endedAt,
      };
    case 'file':
      return {
        label: entry.action === 'read' ? 'Read file' : 'Write file',
        summary: entry.path,
        status: entry.status,
        by: 'client',
      };
    case 'terminal': {
      const ending = entry.signal ?? (entry.exitCode === null ? null : `exit ${entry.exitCode}`);
      return { label: 'Terminal', summary: entry.command, status: entry.error ? 'error' : ending, by: entry.by };
    }
    case 'setting':
      return { label: 'Setting', summary: `${entry.name}: ${wordsOf(entry.value)}` };
    case 'subagent':
      return { label: 'Subagent', summary: entry.title ?? entry.session };
    case 'other':
      return { label: entry.name, summary: '' };
  }
}
