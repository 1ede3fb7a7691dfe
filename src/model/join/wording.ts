import { stringifyJson } from '../json.js';
import type { Naming } from '../tool-naming.js';
import { mentions } from '../words.js';
import { shareNames } from './arguments.js';
import { agreement, namingsFor, type Said, type Sent } from './sides.js';

// How much the words of a report can be relied on to mean an MCP tool.

/** What agents commonly call tools of their own. */
const BUILT_IN =
  /^(read|write|edit|create|delete|list|view|search|fetch|grep|glob|bash|shell|task|think)(_?(files?|dir|directory|web|url))?$|^web_?(fetch|search)$/i;

/** A label that could be nothing but a call of this tool on this server. */
export function isUnmistakable({ report }: Said, { whole, qualified, exact, field, tool, marks }: Naming): boolean {
  if (!whole || !qualified) return false;
  const { toolKind, locations } = report.entry;
  if (field !== 'title' || toolKind === 'other' || /mcp|@|__/.test(marks)) return true;
  // `git status` may be a command, and `memory/search` a path.
  return exact && marks !== '' && /\w[_-]\w|[a-z][A-Z]/.test(tool) && locations.length === 0;
}

/** A bare name may be that of a built-in tool, which as a rule has a kind, or a well-known name. */
export function looksLikeMcp({ report, agent }: Said, { whole, exact, field, tool }: Naming): boolean {
  const isOwn = agent.traits.namesServer || report.entry.toolKind !== 'other' || BUILT_IN.test(tool);
  return whole && exact && field !== 'id' && field !== 'input' && !isOwn;
}

/** The report means this call's tool, as far as its own words can show that. */
export function meansIt(said: Said, sent: Sent): boolean {
  return namingsFor(said, sent).some((naming) => isUnmistakable(said, naming) || looksLikeMcp(said, naming));
}

export function isSearch({ report }: Said): boolean {
  return report.entry.toolKind === 'search' || report.titles.some((title) => /^\W*(tool ?)?search/i.test(title));
}

/** It says that it is a call of an MCP tool, and not of which. */
export function isAnonymous({ report }: Said): boolean {
  return report.names.length === 0 && /^\W*mcp\W*(tool)?\W*(call)?\W*$/i.test(report.entry.title ?? '');
}

/** Whether a report that was joined to nothing could be the agent's mention of this call. */
export function mayBeAbout(said: Said, sent: Sent, isLate: boolean): boolean {
  const { entry, titles } = said.report;
  if (namingsFor(said, sent).some(({ whole }) => whole)) return !said.denied || !Array.isArray(agreement(said, sent));
  if (said.denied || said.namings.some(({ whole }) => whole)) return false;
  if (isLate && entry.toolKind !== 'other') return false;
  const text = `${titles.join(' ')} ${stringifyJson(entry.rawInput).slice(0, 10_000)}`;
  if (entry.locations.length === 0 && mentions(text, sent.wire.tool)) return !isSearch(said);

  const hasName = said.labels.some(
    ({ field, text: label }) =>
      field === 'name' || field === 'id' || (field === 'title' && /^\w*([a-z][A-Z]|_)\w*$/.test(label)),
  );
  const saysNothing = entry.locations.length === 0 && said.argumentKeys.every((key) => key === '{}');
  const isAlike = shareNames(said.arguments, sent.wire);
  return !hasName && (saysNothing || isAlike) && !['think', 'switch_mode'].includes(entry.toolKind);
}

/** Texts in which an agent that we do not know may have named a tool. The title of a command or a file is none. */
export function hintsOf(said: Said): string[] {
  const { toolKind, toolCallId, locations } = said.report.entry;
  const isName = (title: string): boolean =>
    !isSearch(said) &&
    (['other', 'fetch'].includes(toolKind) || (locations.length === 0 && /^[\w@./-]+(: ?[\w.-]+)?$/.test(title)));
  const labels = said.labels.filter(({ field, overruled, text }) => field !== 'title' || (!overruled && isName(text)));
  return [toolCallId, ...labels.map(({ text }) => text)];
}
