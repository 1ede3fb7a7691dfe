import { asArray, asObject } from '../../text/json.js';
import { append, getOrAdd } from '../../text/lists.js';
import { keyOf, plainWordsOf, spansOf, tokensOf } from '../../text/words.js';
import { parametersOf } from '../arguments/values.js';
import { type Label, MAX_LABEL_LENGTH } from './labels.js';

/** A server that an agent may have used. `tools` are those that are known of it. */
export interface CataloguedServer {
  names: readonly string[];
  tools: Iterable<string>;
  /** The titles that it lists for people, each with its tool. */
  titles?: Iterable<[title: string, tool: string]>;
  /** The `inputSchema` of each tool that it lists. */
  schemas?: Map<string, unknown>;
}

/** A known tool that a label mentions. */
export interface Naming {
  tool: string;
  /** The known servers that it may be on: those that the label names, or else all that have the tool. */
  servers: CataloguedServer[];
  /** The label says which server. */
  qualified: boolean;
  /** The label says nothing else. `Search: quote` mentions a tool, and is no call of it. */
  whole: boolean;
  /** The label has the tool's name letter for letter. */
  exact: boolean;
  label: Label;
}

/** A tool that a label sets beside a server's name, whether or not either is known. */
export interface StatedTool {
  server: string;
  tool: string;
  field: Label['field'];
}

/** The protocol's own nouns, as in `quote (shipping MCP Server)`. Any other word makes a label a phrase. */
const NOUNS = new Set(['mcp', 'server', 'tool']);

const MAX_CACHED_LABELS = 10_000;

/** Finds tools and servers in the words of a report, whatever joins, cases or separates them. */
export class ToolCatalogue {
  readonly #servers: CataloguedServer[];
  readonly #tools = new Map<string, Map<string, CataloguedServer[]>>();
  readonly #serversByName = new Map<string, CataloguedServer[]>();
  readonly #titles = new Set<string>();
  readonly #toolLengths = new Set<number>();
  readonly #serverLengths = new Set<number>();
  readonly #schemasByParameter = new Map<string, unknown[]>();
  readonly #cache = new Map<string, Naming[]>();
  /** Some listed tool does not say which arguments it takes. */
  readonly hasOpenSchema: boolean;

  constructor(servers: CataloguedServer[]) {
    const schemas = servers.flatMap((server) => [...(server.schemas?.values() ?? [])]);
    this.hasOpenSchema = schemas.some((schema) => asObject(schema).properties === undefined);
    this.#servers = servers;
    for (const server of servers) {
      for (const name of server.names) append(this.#serversByName, keyOf(name, this.#serverLengths), server);
      for (const [title, tool] of server.titles ?? []) this.#titles.add(`${tool} ${title}`);
      for (const schema of server.schemas?.values() ?? [])
        for (const parameter of parametersOf(schema)) append(this.#schemasByParameter, parameter, schema);
      const byName = [...server.tools].map((name) => [name, name] as const);
      for (const [words, tool] of [...byName, ...(server.titles ?? [])]) {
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
   * A tool that no server was seen to list. One underscore after a server's name counts only where the label is known
   * to hold that name, since `shipping_quote` may well be the whole name of a tool of `shipping`.
   */
  stated(labels: Label[]): StatedTool | undefined {
    for (const { text, server, field } of labels) {
      if (field === 'profile' && server !== undefined) return { server, tool: text, field };
      const [, name, tool] = /^mcp__(.+?)__([\w.-]+)$/.exec(text) ?? [];
      if (name && tool) return { server: this.#named(name)[0]?.names[0] ?? name, tool, field };
      const rest = text.replace(/^mcp[_:. ]+/i, '');
      const separated =
        field === 'profile' || rest !== text ? /^(?:_{1,2}|[/.]|: ?)([\w.-]+)$/ : /^(?:__|[/.]|: ?)([\w.-]+)$/;
      for (const known of field === 'meta' && server === undefined ? [] : this.#servers.flatMap(({ names }) => names)) {
        const after = rest.startsWith(known) ? separated.exec(rest.slice(known.length))?.[1] : undefined;
        if (after) return { server: known, tool: after, field };
      }
      if (server !== undefined && /^[\w.-]+$/.test(text)) return { server, tool: text, field };
      const [, before, after] = (field === 'profile' && /^(.+?)__(.+)$/.exec(rest)) || [];
      if (before && after) return { server: before, tool: after, field };
    }
    return undefined;
  }

  hasServer(name: string): boolean {
    return this.#named(name).length > 0;
  }

  isMentionedIn(text: string): boolean {
    return !spansOf(tokensOf(text.slice(0, MAX_LABEL_LENGTH)), this.#toolLengths, this.#tools).next().done;
  }

  /** Whether some listed tool takes all of these arguments, and needs no other. */
  hasToolFor(keys: string[]): boolean {
    return (this.#schemasByParameter.get(keys[0] ?? '') ?? []).some((schema) => {
      const parameters = parametersOf(schema);
      const required = asArray(asObject(schema).required);
      return keys.every((key) => parameters.includes(key)) && required.every((key) => keys.includes(String(key)));
    });
  }

  /** Whether some listed tool takes two or more of these arguments. */
  hasToolForSome(keys: string[]): boolean {
    const schemas = [...new Set(keys)].flatMap((key) => this.#schemasByParameter.get(key) ?? []);
    return new Set(schemas).size < schemas.length;
  }

  /** Whether a word of the text starts with a word of some tool's or server's name, as `Booking` does with `book`. */
  isHintedAt(text: string): boolean {
    const words = tokensOf(text.slice(0, MAX_LABEL_LENGTH));
    const starts = (token: string): boolean =>
      token.length > 2 && words.some((word) => word.startsWith(token.replace(/(?<=...)[es]$/, '')));
    return [...this.#tools.keys(), ...this.#serversByName.keys()].some((name) => name.split(' ').some(starts));
  }

  #named(name: string): CataloguedServer[] {
    return this.#serversByName.get(plainWordsOf(name)) ?? [];
  }

  #namingsOf(label: Label): Naming[] {
    const key = `${label.field} ${label.overruled} ${label.server} ${label.text}`;
    if (this.#cache.size >= MAX_CACHED_LABELS) this.#cache.clear();
    return getOrAdd(this.#cache, key, () =>
      [...spansOf(tokensOf(label.text), this.#toolLengths, this.#tools)].flatMap(({ match, rest }) =>
        [...match].map(([tool, owners]) => this.#qualify(label, tool, owners, rest)),
      ),
    );
  }

  #qualify(label: Label, tool: string, owners: CataloguedServer[], around: string[]): Naming {
    // A label may say the tool twice, as in `depot-stock_level: stock_level`.
    const own = plainWordsOf(tool);
    const saysNoMore = (tokens: string[]): boolean =>
      ` ${tokens.join(' ')} `
        .replace(` ${own} `, ' ')
        .split(' ')
        .every((token) => token === '' || NOUNS.has(token));
    const spans = [...spansOf(around, this.#serverLengths, this.#serversByName)];
    const span = spans.find(({ rest }) => saysNoMore(rest)) ?? spans[0];
    const stated = label.server === undefined ? undefined : this.#named(label.server);
    const named = span?.match ?? (stated?.length ? stated : undefined);
    return {
      tool,
      servers: named ?? owners,
      qualified: named !== undefined,
      whole: saysNoMore(span?.rest ?? around) && !label.overruled && (named !== undefined || stated === undefined),
      exact: label.text.includes(tool) || this.#titles.has(`${tool} ${label.text}`),
      label,
    };
  }
}

export function parametersFor({ servers, tool }: Naming): string[] {
  return servers.flatMap(({ schemas }) => parametersOf(schemas?.get(tool)));
}
