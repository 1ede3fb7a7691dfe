import { type Label, labelsOf, type ReportedWords } from './join/labels.js';
import { asString, isObject, type JsonObject } from './json.js';
import { append } from './lists.js';
import { keyOf, spansOf, tokensOf } from './words.js';

/** A server that an agent may have used. `tools` are those that are known of it. */
export interface CataloguedServer {
  names: readonly string[];
  tools: Iterable<string>;
  /** The titles that it lists for people, each with its tool. */
  titles?: Iterable<[title: string, tool: string]>;
}

/** A known tool that a report mentions. */
export interface Naming {
  tool: string;
  /** The known servers that it may be on: those that the report names, or else all that have the tool. */
  servers: CataloguedServer[];
  /** The label says which server. */
  qualified: boolean;
  /** The name of that server, if it is no known one. */
  statedServer: string[];
  /** The label says nothing else. `Search: quote` mentions a tool, and is no call of it. */
  whole: boolean;
  /** The label has the tool's name letter for letter. */
  exact: boolean;
  field: Label['field'];
  /** Its punctuation, and whether it says "mcp". */
  marks: string;
  /** What is left of the label without tool and server. An agent words all its MCP calls alike. */
  shape: string;
}

/** Words that agents put around the name of a tool that they call. */
const FILLERS = new Set(
  'mcp server tool tools function functions call calling called run running ran use using used invoke invoking execute executing from on via at'.split(
    ' ',
  ),
);

const MAX_CACHED_LABELS = 10_000;

/** Finds tools and servers in the words of a report, whatever joins, cases or separates them. */
export class ToolCatalogue {
  readonly #servers: CataloguedServer[];
  readonly #tools = new Map<string, Map<string, CataloguedServer[]>>();
  readonly #serversByName = new Map<string, CataloguedServer[]>();
  readonly #titles = new Set<string>();
  readonly #toolLengths = new Set<number>();
  readonly #serverLengths = new Set<number>();
  readonly #cache = new Map<string, Naming[]>();

  constructor(servers: CataloguedServer[]) {
    this.#servers = servers;
    for (const server of servers) {
      for (const name of server.names) append(this.#serversByName, keyOf(name, this.#serverLengths), server);
      for (const [title, tool] of server.titles ?? []) this.#titles.add(`${tool} ${title}`);
      for (const [words, tool] of [
        ...[...server.tools].map((name) => [name, name] as const),
        ...(server.titles ?? []),
      ]) {
        const key = keyOf(words, this.#toolLengths);
        this.#tools.set(key, append(this.#tools.get(key) ?? new Map(), tool, server));
      }
    }
  }

  /** The best first. If any label is wholly a tool's name, mere mentions are left out. */
  namings(labels: Label[]): Naming[] {
    const all = labels.flatMap((label) => this.#namingsOf(label));
    const best = all.some(({ whole }) => whole) ? all.filter(({ whole }) => whole) : all;
    const rank = ({ exact, qualified, tool }: Naming): number =>
      Number(exact) * 2e3 + Number(qualified) * 1e3 + tool.length;
    return best.sort((one, other) => rank(other) - rank(one));
  }

  /**
   * A tool that no server was seen to list, where a label sets it after a server's name. One underscore after that name
   * counts only if the agent `namesServer`, since `shipping_quote` may well be the whole name of a tool of `shipping`.
   */
  unlisted(labels: Label[], namesServer: boolean): { server: string; tool: string } | undefined {
    for (const { text, server, field } of labels) {
      const [, name, tool] = /^mcp__(.+?)__([\w.-]+)$/.exec(text) ?? [];
      if (name && tool)
        return { server: this.#serversByName.get(tokensOf(name).join(' '))?.[0]?.names[0] ?? name, tool };
      const rest = text.replace(/^mcp[_:. ]+/i, '');
      const separated =
        (namesServer && field !== 'input') || rest !== text
          ? /^(?:_{1,2}|[/.]|: ?)([\w.-]+)$/
          : /^(?:__|[/.]|: ?)([\w.-]+)$/;
      for (const known of field === 'meta' && server === undefined ? [] : this.#servers.flatMap(({ names }) => names)) {
        const after = rest.startsWith(known) ? separated.exec(rest.slice(known.length))?.[1] : undefined;
        if (after) return { server: known, tool: after };
      }
      if (server !== undefined && /^[\w.-]+$/.test(text)) return { server, tool: text };
    }
    return undefined;
  }

  #namingsOf(label: Label): Naming[] {
    const key = `${label.field} ${label.overruled} ${label.server} ${label.text}`;
    const known = this.#cache.get(key);
    if (known) return known;
    const tokens = tokensOf(label.text);
    const found: Naming[] = [];
    for (const { match, rest } of spansOf(tokens, this.#toolLengths, this.#tools)) {
      for (const [tool, owners] of match) found.push(this.#qualify(label, tool, owners, rest));
    }
    if (this.#cache.size >= MAX_CACHED_LABELS) this.#cache.clear();
    this.#cache.set(key, found);
    return found;
  }

  #qualify(label: Label, tool: string, owners: CataloguedServer[], around: string[]): Naming {
    const isFiller = (token: string): boolean => FILLERS.has(token);
    const spans = [...spansOf(around, this.#serverLengths, this.#serversByName)];
    const span = spans.find(({ rest }) => rest.every(isFiller)) ?? spans[0];
    const stated =
      label.server === undefined ? undefined : (this.#serversByName.get(tokensOf(label.server).join(' ')) ?? []);
    const named = span?.match ?? stated;
    const rest = span?.rest ?? around;
    const marks =
      label.text
        .match(/mcp|__|[!-,./:-@[-^`{-~]/gi)
        ?.join('')
        .toLowerCase() ?? '';
    return {
      tool,
      servers: named ?? owners,
      qualified: named !== undefined,
      statedServer: label.server !== undefined && named?.length === 0 ? [label.server] : [],
      whole: rest.every(isFiller) && !label.overruled,
      exact: label.text.includes(tool) || this.#titles.has(`${tool} ${label.text}`),
      marks,
      field: label.field,
      shape: `${label.field} ${label.overruled} ${named !== undefined} ${marks} ${rest.join(' ')}`,
    };
  }
}

/**
 * The server and tool that the fields of a tool call name. It is `certain` only if they say both and nothing else, and
 * not merely in the title of a command or an edit, which a model writes freely.
 */
export function nameReportedCall(
  fields: JsonObject,
  catalogue: ToolCatalogue,
): { server: string | undefined; tool: string | undefined; certain: boolean } {
  const present = (value: unknown): string[] => (typeof value === 'string' ? [value] : []);
  const words: ReportedWords = {
    names: present(fields.name),
    titles: present(fields.title),
    metas: isObject(fields._meta) ? [fields._meta] : [],
    rawInput: fields.rawInput,
  };
  const acts = ['execute', 'edit', 'delete', 'move', 'fetch'].includes(asString(fields.kind) ?? '');
  const labels = labelsOf(words).filter(({ field }) => !acts || field !== 'title');
  const [naming] = catalogue.namings(labels);
  const sure =
    naming?.whole && naming.qualified ? { server: naming.servers[0]?.names[0], tool: naming.tool } : undefined;
  const found =
    sure ??
    (naming?.whole
      ? undefined
      : catalogue.unlisted(
          labels.filter(({ overruled }) => !overruled),
          true,
        ));
  if (found) return { ...found, certain: found.server !== undefined };
  return {
    server: naming?.servers.length === 1 ? naming.servers[0]?.names[0] : undefined,
    tool: naming?.tool,
    certain: false,
  };
}
