import { hasMask, MASK, replaceMasks } from '../../model/masks.js';
import { META_PREFIX } from '../../model/mcp/server.js';
import type { MethodMessage, Request } from '../../protocol/message.js';
import { type Difference, differences } from '../../query/compare.js';
import type { MaskReader } from '../../query/unmasking.js';
import { asObject, canonicalJson, excerptJson, type JsonObject, parseJson, stringifyJson } from '../../text/json.js';
import { append, getOrAdd } from '../../text/lists.js';
import { excerpt, plural } from '../../text/text.js';
import type { ServerScript } from './scripts.js';

interface Queue {
  fitting: ServerScript[];
  /** The scripts before this position have been played. */
  position: number;
}

export interface Miss {
  message: string;
  nearest: { method: string; params: JsonObject; frame: number } | null;
}

/** Methods that change nothing when repeated. Clients differ in how often they send them. */
export const ONLY_ASKS = /\/list$|^(?:initialize|server\/discover|ping|logging\/setLevel|tasks\/(?:get|result))$/;
/** Methods whose parameters only describe the client, and so need not match. */
const ANY_PARAMS = /^(?:initialize|server\/discover|logging\/setLevel)$/;
const MAX_DIFFERENCES = 5;

/** Finds the recorded script for each live message: by method and parameters, and among equals in recorded order. */
export class ScriptMatcher {
  readonly #byKey = new Map<string, ServerScript[]>();
  readonly #played = new Set<ServerScript>();
  readonly #queues = new Map<ServerScript[], Map<unknown, Queue>>();

  readonly #masked: ServerScript[];
  readonly #masks: MaskReader;
  readonly #ambiguous = new WeakSet<ServerScript[]>();

  constructor(scripts: ServerScript[], masks: MaskReader) {
    this.#masks = masks;
    this.#masked = scripts.filter(({ cause }) => hasMask(cause.line));
    for (const script of scripts) append(this.#byKey, keyOf(script.cause), script);
  }

  take(live: MethodMessage): ServerScript | undefined {
    const equals = this.#equalsOf(live);
    if (equals.length === 0) return undefined;
    const queue = this.#queueOf(equals, versionOf(live));
    const { fitting } = queue;
    let next = fitting[queue.position];
    while (next && this.#played.has(next)) next = fitting[++queue.position];
    if (next) this.#played.add(next);
    const last = ONLY_ASKS.test(live.method) ? fitting.at(-1) : undefined;
    // Only the response is repeated: a `list_changed` that came with it would make the client ask for ever.
    return next ?? (last && { ...last, messages: last.messages.filter((message) => message === responseOf(last)) });
  }

  /** Whether several recorded requests may be this one, since they differ only in secrets that cannot be read. */
  isAmbiguous(live: MethodMessage): boolean {
    return this.#ambiguous.has(this.#equalsOf(live));
  }

  explain(live: Request): Miss {
    const asked = `No recorded answer to ${describe(live)}.`;
    const equals = this.#equalsOf(live);
    const nearest = equals.at(-1)?.cause ?? this.#nearest(live);
    if (!nearest) return { message: `${asked} The recording has no request.`, nearest: null };

    const found = differences('params', essentials(nearest), essentials(live), { subset: false, masked: false });
    const show = (value: unknown): string => (value === undefined ? 'nothing' : excerptJson(value));
    const details = (nearest.method === live.method ? found : [])
      .slice(0, MAX_DIFFERENCES)
      .map(
        ({ path, expected, received }) =>
          `\n  ${excerpt(path)}: recorded ${show(expected)}, received ${show(received)}`,
      );
    const reason =
      equals.length > 0
        ? ` It was recorded ${plural(equals.length, 'time')}, and this is once more.`
        : `\nNearest: ${describe(nearest)} (frame ${nearest.frame.number})${details.join('')}`;
    return {
      message: asked + reason,
      nearest: { method: nearest.method, params: essentials(nearest), frame: nearest.frame.number },
    };
  }

  #queueOf(equals: ServerScript[], version: unknown): Queue {
    const byVersion = getOrAdd(this.#queues, equals, () => new Map());
    return getOrAdd(byVersion, version, () => {
      const sameVersion = equals.filter(({ cause }) => versionOf(cause) === version);
      return { fitting: sameVersion.length > 0 ? sameVersion : equals, position: 0 };
    });
  }

  #equalsOf(live: MethodMessage): ServerScript[] {
    const key = keyOf(live);
    const equals = this.#byKey.get(key) ?? this.#equalsUnderMasks(live);
    if (equals.length > 0) this.#byKey.set(key, equals);
    return equals;
  }

  /** The scripts that had the very same secrets, or else those that may have had. Outside a tool's arguments, any will do. */
  #equalsUnderMasks(live: MethodMessage): ServerScript[] {
    const differencesOf = (recorded: JsonObject): Difference[] =>
      differences('', essentials(live), recorded, { subset: false, masked: true, masks: this.#masks });
    const alike = this.#masked.filter(({ cause }) => cause.kind === live.kind && cause.method === live.method);
    const same = alike.filter(({ cause }) => differencesOf(essentials(cause)).length === 0);
    if (same.length > 0) return same;
    const possible = alike.filter(({ cause }) => {
      const { arguments: own, ...others } = essentials(cause);
      const loose = asObject(parseJson(replaceMasks(stringifyJson(others), () => MASK)));
      return differencesOf({ ...loose, arguments: own }).every(({ hidden }) => hidden);
    });
    if (new Set(possible.map(({ cause }) => keyOf(cause))).size > 1) this.#ambiguous.add(possible);
    return possible;
  }

  #nearest(live: Request): ServerScript['cause'] | undefined {
    const wanted = essentials(live);
    const requests = [...this.#byKey.values()].flatMap(([first]) =>
      first?.cause.kind === 'request' ? first.cause : [],
    );
    const family = (method: string): string | undefined => method.split('/')[0];
    const distance = (cause: MethodMessage): number =>
      Number(family(cause.method) !== family(live.method)) * 1e9 +
      Number(cause.method !== live.method) * 1e6 +
      Number(cause.params.name !== live.params.name) * 1e3 +
      differences('', essentials(cause), wanted, { subset: false, masked: false }).length;
    return requests.map((cause) => ({ cause, far: distance(cause) })).sort((a, b) => a.far - b.far)[0]?.cause;
  }
}

function responseOf({ cause }: ServerScript): unknown {
  return cause.kind === 'request' && cause.response;
}

/** The revision that a message asks for or is written in. */
export function versionOf({ params }: MethodMessage): unknown {
  return params.protocolVersion ?? asObject(params._meta)[`${META_PREFIX}protocolVersion`];
}

/** The parameters that decide the answer. */
function essentials({ method, params }: MethodMessage): JsonObject {
  if (ANY_PARAMS.test(method)) return {};
  const { _meta, ...rest } = params;
  const isEmpty = (key: string, value: unknown): boolean =>
    value === null || (key === 'arguments' && canonicalJson(value) === '{}');
  const kept = Object.entries(rest).filter(([key, value]) => !isEmpty(key, value));
  // How long a task is to be kept does not change its result.
  return Object.fromEntries(kept.map(([key, value]) => [key, key === 'task' ? {} : value]));
}

export function describe(message: MethodMessage): string {
  const params = essentials(message);
  return excerpt(message.method) + (Object.keys(params).length > 0 ? ` ${excerptJson(params, 300)}` : '');
}

function keyOf(message: MethodMessage): string {
  return canonicalJson([message.kind, message.method, essentials(message)]);
}
