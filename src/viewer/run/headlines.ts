import { statusInOurWords, statusOfReport } from '../../model/call.js';
import { describeError } from '../../model/error-words.js';
import { describeTokenDoubt } from '../../model/tokens.js';
import type { Sender } from '../../protocol/frame.js';
import { describeFile } from '../../query/changes/changes.js';
import { describeOutcome, factsOf } from '../../query/changes/facts.js';
import { describeCount } from '../../query/check/repeats.js';
import { describeCost, describeEntry, type EntryDescription } from '../../query/describe-entry.js';
import { stringifyJson } from '../../text/json.js';
import { jsonOf } from './blocks.js';
import type { Subject } from './items.js';

/** What a subject's row says. */
export interface Headline extends Pick<EntryDescription, 'label' | 'summary' | 'status' | 'end'> {
  by: Exclude<Sender, 'stderr'>;
  start: number;
}

/** A row's headline. It is by the agent and has no time, unless the subject says otherwise. */
export function headlineOf(subject: Subject): Headline {
  return { by: 'agent', start: 0, ...describeSubject(subject) };
}

function describeSubject(subject: Subject): Partial<Headline> & Pick<Headline, 'label' | 'summary'> {
  switch (subject.kind) {
    case 'turn': {
      const { number, tokens, cost, error, stopReason, startedAt: start, endedAt: end } = subject.turn;
      const doubt = tokens && describeTokenDoubt(tokens);
      const count = tokens && `${tokens.total.toLocaleString('en-US')} tokens${doubt && ` (${doubt})`}`;
      const summary = [count, cost && describeCost(cost)].filter(Boolean).join(', ');
      const status = error ? 'error' : (stopReason ?? (end === null ? 'pending' : null));
      return { label: `Turn ${number}`, summary, status, start, end };
    }
    case 'entry': {
      const headline = describeEntry(subject.entry);
      const label = subject.entry.replayed ? `${headline.label} (history)` : headline.label;
      const status = headline.status && statusInOurWords(headline.status);
      return { start: subject.entry.at, ...headline, label, status };
    }
    case 'call':
    case 'wire': {
      const { call, report } = subject.evidence;
      const values = subject.kind === 'call' && call.reported ? call.reported.arguments : call.arguments;
      const summary = values === null ? (report?.title ?? '') : jsonOf(values);
      if (subject.kind === 'call' && report)
        return {
          label: call.tool,
          summary,
          status: statusOfReport(call, report),
          start: report.at,
          end: report.endedAt,
        };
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
      return { label: method, summary: error ? `→ ${describeError(error)}` : asked, status, by, start, end };
    }
    case 'finding': {
      const { rule, message, level } = subject.finding;
      const count = subject.repeats.reduce((sum, { findings }) => sum + (findings?.[0]?.count ?? 0), 0);
      return { label: rule + describeCount(count), summary: message, status: level };
    }
    case 'facts':
      return { label: 'Facts', summary: factsOf(subject.work).join(' · ') || 'cannot tell what changed' };
    case 'change': {
      const { path = '', note, verdict } = describeFile(subject.work, subject.file) ?? {};
      return { label: path, summary: note ?? '', status: verdict };
    }
    case 'command':
      return { label: subject.command.command, summary: '', status: describeOutcome(subject.command) };
    case 'caveat':
      return { label: '', summary: subject.text, status: 'cannot tell' };
  }
}
