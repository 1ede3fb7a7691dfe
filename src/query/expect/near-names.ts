// A slip in a name matches nothing, which is just what an expectation of absence wants. So near misses are refused.

import { FETCHES } from '../../model/exchange-log.js';
import type { RunModel } from '../../model/run.js';
import { attempt } from '../../text/errors.js';
import { asObject, asString, excerptJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { tokensOf } from '../../text/words.js';
import { OptionError } from '../options.js';
import { nameTest } from '../value-matchers.js';
import { asFilter } from './calls.js';
import { boundsOf, type CallStep, type Expectation } from './expectation.js';
import { refuseMisreadGlob } from './slips.js';

export function refuseNearNames(model: RunModel, expectation: Expectation): void {
  const { tool, every, after, method, stopReason, resource, prompt } = asObject(expectation);
  const allowsNone = boundsOf(expectation).min === 0;
  for (const step of allowsNone ? [tool, after] : [every]) {
    const name = step && asFilter(step as CallStep).tool;
    if (typeof name === 'string') refuseNearTool(model, name);
  }
  if (!allowsNone) return;
  const fetched = ({ method: asked, key }: typeof FETCHES.prompt): string[] =>
    model.exchanges.flatMap((one) => (one.method === asked && asString(one.params[key])) || []);
  const stopReasons = model.sessions.flatMap(({ turns }) => turns.flatMap((turn) => turn.stopReason ?? []));
  refuseNearWord('resource', resource, fetched(FETCHES.resource), isNearUri);
  refuseNearWord('prompt', prompt, fetched(FETCHES.prompt));
  refuseNearWord('method', method, [...new Set(model.exchanges.map((one) => one.method))]);
  refuseNearWord('stop reason', stopReason, stopReasons);
}

function refuseNearTool({ servers, calls }: RunModel, name: string): void {
  const tools = new Set([...servers.flatMap(({ fold }) => [...fold.tools]), ...calls.map(({ call }) => call.tool)]);
  if ([...tools].some(nameTest(name))) return;
  const serverNames = [...servers.flatMap(({ names }) => names), ...calls.flatMap(({ call }) => call.server ?? [])];
  // Several names in one text are a list that lost its brackets.
  const spellings = [name, name.replace(/\(.*\)$/, ''), ...name.split(/[,;|\s]+/)].flatMap((one) => [
    one,
    ...withoutPrefix(one, new Set(serverNames)),
  ]);
  // The title that stands for a tool with no name is no name to suggest.
  const near = [...tools].find((tool) => !/\s/.test(tool) && spellings.some((spelling) => isAlike(spelling, tool)));
  if (near !== undefined)
    throw refusal('tool', name, `${excerpt(near)}? To mean the name as it is, give it as a $pattern.`);
  // All that is left is a server's name, in a form that agents put before a tool's.
  const prefix = name.replace(/^mcp[\W_]+?(?=[a-z\d*])/i, '').replace(/[\W_]+\*$/, '');
  const server =
    prefix === name
      ? undefined
      : serverNames.find((one) => (/^mcp[\W_]/i.test(name) && /^\*?$/.test(prefix)) || isAlike(prefix, one));
  if (server) throw refusal('tool', name, `server: ${excerpt(server)}?`);
  refuseMisreadGlob('name', name, (one) => [...tools].some(nameTest(one)));
}

/** Refuses a name that the run has only in another spelling. */
function refuseNearWord(noun: string, name: unknown, known: string[], isNear = isAlike): void {
  if (typeof name !== 'string' || known.some(nameTest(name))) return;
  const near = known.find((one) => isNear(name, one));
  if (near !== undefined) throw refusal(noun, name, `${excerpt(near)}?`);
  refuseMisreadGlob('name', name, (one) => known.some(nameTest(one)));
}

/** Whether a URI was read with escapes, with a scheme and folders before it, or as an instance of this template. */
function isNearUri(uri: string, read: string): boolean {
  const glob = uri.replace(/\{[^{}]*\}/g, '*');
  const spellings = [read, attempt(() => decodeURIComponent(read)) ?? read];
  return [glob, `*/${glob.replace(/^\.?\//, '')}`].some((one) => spellings.some(nameTest(one)));
}

function refusal(noun: string, name: string, suggestion: string): Error {
  return new OptionError(
    'expectation',
    `no ${noun} is named ${excerptJson(name)}, so this would hold whatever happened; did you mean ${suggestion}`,
  );
}

/** What is left of a name after the server, or the `mcp`, that an agent puts before it. */
function withoutPrefix(name: string, servers: Set<string>): string[] {
  const afterSeparator = /^.+(?:__|[./:])(.*\w.*)$/.exec(name)?.[1];
  const rest = name.replace(/^\W*mcp[\W_]+/i, '');
  const afterServer = [...servers].flatMap((server) => {
    const words = tokensOf(server).join('[\\W_]*');
    return new RegExp(`^\\W*${words}[\\W_]+(.*\\w.*)$`, 'i').exec(rest)?.[1] ?? [];
  });
  // After `mcp` comes a server's name, which may be another than the one that was recorded.
  const afterAnyServer = rest === name ? undefined : /^[a-z\d]+[_-](.*\w.*)$/i.exec(rest)?.[1];
  return [afterSeparator ?? [], rest, afterServer, afterAnyServer ?? []].flat();
}

/** Whether two names are equal but for case, punctuation, quotes and spaces. */
function isAlike(spelling: string, tool: string): boolean {
  const wordsOf = (text: string): string[] => tokensOf(text.normalize('NFKC'));
  if (wordsOf(spelling).length === 0) return false;
  if (!/[*?]/.test(spelling)) return wordsOf(spelling).join('') === wordsOf(tool).join('');
  // In a glob the edges of words count, or `delete_*` would be near `deleted_items`.
  const glob = spelling
    .normalize('NFKC')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}*?]+/gu, ' ')
    .trim();
  return nameTest(glob)(wordsOf(tool).join(' '));
}
