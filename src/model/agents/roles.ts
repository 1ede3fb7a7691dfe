import { asObject } from '../../text/json.js';
import type { Report } from '../acp/reports.js';
import { onlyViews } from './edit-input.js';
import { diffsOf } from './files.js';
import type { Profile, Role, ToolName } from './profile.js';

const ROLE_OF_KIND: Record<string, Role> = {
  execute: 'shell',
  read: 'read',
  edit: 'write',
  delete: 'write',
  move: 'write',
  search: 'search',
  fetch: 'inert',
  switch_mode: 'inert',
};

/** What a call does if it is of one of the agent's own tools: by its name where the profile knows that. */
export function roleOf(report: Report, profile: Profile, tool: ToolName | undefined): Role | undefined {
  if (tool && 'mcp' in tool) return undefined;
  if (profile.delegates?.(report)) return 'delegate';
  const { builtIns } = profile;
  const known = tool && (Object.keys(builtIns) as Role[]).find((role) => builtIns[role]?.includes(tool.builtIn));
  const role = known ?? roleByFields(report, profile);
  // A diff outranks a name or a kind that says that nothing changes. A subagent may do more than its diff shows.
  const changesNothing = role === 'read' || role === 'inert' || (role === 'search' && !hasTask(report));
  return changesNothing && report.shownDiffs.length > 0 ? 'write' : role;
}

export function isToolSearch({ titles }: Report): boolean {
  return titles.some((title) => /^((tool ?)?search|search tools): /i.test(title));
}

/** Whether a report looks like that of a delegation. This only ever adds a doubt. */
export function mayDelegate(report: Report): boolean {
  const { entry, titles } = report;
  return hasTask(report) || [...titles, entry.toolCallId].some((title) => /agent|\btask\b|delegat/i.test(title));
}

export function hasTask(report: Report): boolean {
  return hasInputKey(report, /^(prompt|task|instructions?)$|agent/i);
}

export function hasInputKey({ entry }: Report, pattern: RegExp): boolean {
  return Object.keys(asObject(entry.rawInput)).some((key) => pattern.test(key));
}

/** A title that starts with "delegate" may be chance, so the report must also give a task, or the agent that gets it. */
function saysItDelegates(report: Report): boolean {
  const hasInput = Object.keys(asObject(report.entry.rawInput)).length > 0;
  const saysMore = (title: string): boolean => (hasInput ? hasTask(report) : /agent\b/i.test(title));
  return report.titles.some((title) => /^delegat(e|ing)\b/i.test(title) && saysMore(title));
}

function roleByFields(report: Report, profile: Profile): Role | undefined {
  const { entry, titles } = report;
  const { toolKind, rawInput, content } = entry;
  const namesSubagent = hasInputKey(report, /^sub_?agent/i);
  if (namesSubagent || content.some((item) => asObject(item).type === 'session')) return 'delegate';
  if (toolKind === 'edit' && onlyViews(rawInput)) return 'read';
  if (Object.hasOwn(ROLE_OF_KIND, toolKind) && toolKind !== 'read') return ROLE_OF_KIND[toolKind];
  if (diffsOf(entry).length > 0) return 'write';
  if (toolKind === 'read') return 'read';
  if (saysItDelegates(report)) return 'delegate';
  if (toolKind === 'think') return mayDelegate(report) ? undefined : 'inert';
  if (isToolSearch(report)) return 'inert';
  const { command } = asObject(rawInput);
  const showsCommand = typeof command === 'string' && command !== '' && titles.some((title) => title.includes(command));
  const hasRun = command !== undefined && profile.exitCodeOf(report) !== undefined;
  return showsCommand || hasRun || hasTerminal(report) ? 'shell' : undefined;
}

export function hasTerminal({ terminalIds, permissions }: Report): boolean {
  return terminalIds.size > 0 || permissions.some(({ command }) => command !== null);
}
