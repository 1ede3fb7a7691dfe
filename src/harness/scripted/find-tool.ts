import { NAME_HASH } from '../../model/agents/naming.js';
import { fullNameOf, type OfferedTool } from '../../model/model-side.js';
import type { CallStep } from './script.js';

export interface FoundTool {
  tool: OfferedTool;
  /** The server is undefined if the step names the tool just as the model sees it. */
  server?: string | undefined;
}

/** The APIs of models allow a name 64 characters, so agents shorten one that is longer, in the middle or at its end. */
const SHORTENED_LENGTH = 60;
const KEPT_LENGTH = 40;

/**
 * The offered tools that a step may mean. Every agent names an MCP tool by its server and its own name, with or without
 * `mcp` before them. The end of a name alone would not do: `quote` is not `shipping_quote`.
 */
export function findTools({ call, server }: CallStep, offered: OfferedTool[], servers: string[]): FoundTool[] {
  const pairs = (server === undefined ? servers : [server]).flatMap((name) =>
    offered.map((tool) => ({ tool, server: name, seen: plain(fullNameOf(tool)), wanted: plain(`${name}_${call}`) })),
  );
  const qualified = pairs.filter(({ seen, wanted }) => seen === wanted || seen === `mcp_${wanted}`);
  // Two tools of a server may differ only in their punctuation.
  const spelt = qualified.filter(({ tool }) => tool.name.endsWith(call));
  const bare = offered.filter((tool) => tool.name === call || fullNameOf(tool) === call);
  const shortened = pairs.filter(
    ({ tool, seen, wanted }) =>
      fullNameOf(tool).length >= SHORTENED_LENGTH && isShortened(seen.replace(/^mcp_/, ''), wanted),
  );
  const hashed = pairs.filter(
    ({ seen, wanted, server: name }) =>
      /[^\w-]/.test(name + call) && [wanted, `mcp_${wanted}`].includes(seen.replace(NAME_HASH, '')),
  );
  const unqualified = server === undefined ? bare.map((tool) => ({ tool })) : [];
  return [spelt, qualified, unqualified, hashed, shortened].find((found) => found.length > 0) ?? [];
}

/** Agents replace or double the punctuation in a name. */
function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]+/g, '_');
}

/** Whether it is the wanted name with one part left out, and at most dots or a hash in its place. */
function isShortened(seen: string, wanted: string): boolean {
  let start = 0;
  while (start < seen.length && seen[start] === wanted[start]) start++;
  const rest = seen.slice(start).replace(/^_/, '');
  const endsInHash = /^[\da-f]{6,}$/.test(rest) || (start < wanted.length && NAME_HASH.test(`_${rest}`));
  return (start >= KEPT_LENGTH && endsInHash) || (start > 0 && rest !== '' && wanted.endsWith(rest));
}
