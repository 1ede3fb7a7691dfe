// The words for a session's entries, which `taps show` and the viewer each lay out in their own way.
import type { Cost, Entry } from '../model/session.js';
import { asObject, type JsonObject, spell, stringifyJson } from '../text/json.js';
import { excerpt } from '../text/text.js';

export interface Step {
  state: string;
  text: string;
}

/** An entry in words. Its texts are recorded, and not yet made printable. */
export interface EntryDescription {
  label: string;
  summary: string;
  status?: string | null;
  /** Who does the work. The default is the agent. */
  by?: 'client' | 'agent';
  /** When the entry ended. This is null while it goes on, and undefined for what takes no time. */
  end?: number | null;
  /** The steps of a plan, or the options of a permission request. */
  steps?: Step[];
  /** A file's content, or a command's output. */
  text?: string | null;
  /** The whole of an update that has no description of its own. */
  value?: JsonObject;
  error?: JsonObject | null;
}

export const ROLE_LABELS = { user: 'Prompt', agent: 'Message', thought: 'Thought' };
const FILE_LABELS = { read: 'Read file', write: 'Write file' };

export function describeEntry(entry: Entry): EntryDescription {
  switch (entry.kind) {
    case 'message':
      return { label: ROLE_LABELS[entry.role], summary: entry.text, by: entry.role === 'user' ? 'client' : 'agent' };
    case 'tool-call':
      return { label: entry.name ?? entry.toolKind, summary: entry.title ?? entry.toolCallId, status: entry.status };
    case 'plan': {
      const steps = entry.entries.map(asObject).map(({ status, content }) => stepOf(status, content));
      const done = steps.filter(({ state }) => state === 'completed').length;
      const progress = steps.length > 0 ? `${done} of ${steps.length} done` : '(removed)';
      return { label: 'Plan', summary: entry.text ?? progress, steps };
    }
    case 'permission': {
      const { title, toolCallId, options, outcome: status, endedAt: end } = entry;
      const steps = options
        .map(asObject)
        .map(({ optionId, name }) => stepOf(optionId === entry.optionId ? 'chosen' : 'offered', name));
      return { label: 'Permission', summary: title ?? toolCallId ?? '', status, by: 'client', end, steps };
    }
    case 'file': {
      const { action, path, status, content, error } = entry;
      return { label: FILE_LABELS[action], summary: path, status, by: 'client', text: content, error };
    }
    case 'terminal': {
      const { command, signal, exitCode, by, output, error } = entry;
      const ending = signal ?? (exitCode === null ? null : `exit ${exitCode}`);
      return { label: 'Terminal', summary: command, status: error ? 'error' : ending, by, text: output, error };
    }
    case 'setting':
      return { label: 'Setting', summary: `${entry.name} = ${stringifyJson(entry.value)}` };
    case 'subagent':
      return { label: 'Subagent', summary: `session ${entry.session}${entry.title ? `, "${entry.title}"` : ''}` };
    case 'other':
      return { label: entry.name, summary: '', value: entry.value };
  }
}

export function describeCost({ amount, currency }: Cost): string {
  return `${Number(amount.toFixed(6))} ${excerpt(currency, 20)}`.trim();
}

function stepOf(state: unknown, text: unknown): Step {
  return { state: spell(state ?? ''), text: spell(text ?? '') };
}
