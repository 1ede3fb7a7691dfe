import type { RunModel } from '../../model/run.js';
import { attempt } from '../../text/errors.js';
import { excerptJson } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { tokensOf } from '../../text/words.js';
import { OptionError } from '../options.js';
import { type NamePattern, nameTest } from '../value-matchers.js';
import { regExpReadingOf } from './slips.js';

/** A slip in a name matches no call, which is just what an expectation of absence wants. */
export function refuseNearName({ servers, calls }: RunModel, name: string): void {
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
  refuseRegExpAsGlob('name', name, (one) => [...tools].some(nameTest(one)));
}

/** Refuses a method, a prompt or a stop reason that the run has only in another spelling. */
export function refuseNearWord(noun: string, name: string, known: string[]): void {
  const near = known.some(nameTest(name)) ? undefined : known.find((one) => isAlike(name, one));
  if (near !== undefined) throw refusal(noun, name, `${excerpt(near)}?`);
  refuseRegExpAsGlob('name', name, (one) => known.some(nameTest(one)));
}

/** Refuses a URI that was read only with escapes, with a scheme and folders before it, or as a template's instance. */
export function refuseNearUri(uri: string, known: string[]): void {
  const glob = uri.replace(/\{[^{}]*\}/g, '*');
  const tests = [glob, `*/${glob.replace(/^\.?\//, '')}`].map(nameTest);
  const isNear = (one: string): boolean =>
    tests.some((test) => test(one) || test(attempt(() => decodeURIComponent(one)) ?? one));
  const near = known.some(nameTest(uri)) ? undefined : known.find(isNear);
  if (near !== undefined) throw refusal('resource', uri, `${excerpt(near)}?`);
  refuseRegExpAsGlob('name', uri, (one) => known.some(nameTest(one)));
}

/** A glob that finds nothing, where the same text would find something as a RegExp, is likely a slip. */
export function refuseRegExpAsGlob(kind: 'name' | 'path', glob: string, finds: (one: NamePattern) => boolean): void {
  const meant = regExpReadingOf(kind, glob);
  if (!meant || !finds(meant) || finds(glob)) return;
  throw new OptionError(
    'expectation',
    `${excerpt(glob)} is read as a glob, and matches no ${kind}; did you mean { $pattern: '${excerpt(meant.source)}' }?`,
  );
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
