import type { Step } from '../../protocol/exchanges.js';
import type { Message } from '../../protocol/message.js';
import { asObject, asObjects, asString, memberOf } from '../../text/json-shapes.js';

const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** The parameter that `Mcp-Name` repeats, for each method that has one. */
const NAMED_BY: [method: RegExp, parameter: string][] = [
  [/^(?:tools\/call|prompts\/get|events\/(?:poll|stream|subscribe|unsubscribe))$/, 'name'],
  [/^resources\/read$/, 'uri'],
  [/^tasks\/(?:get|update|cancel)$/, 'taskId'],
];

/** From revision 2026-07-28 on, each request names its revision. */
export function revisionIn(message: Message | undefined): string | undefined {
  return message?.kind === 'response' ? undefined : asString(asObject(message?.params._meta)[VERSION_KEY]);
}

/** The headers that HTTP wants with a message, and that a stdio client has no way to give. */
export class MessageHeaders {
  #revision: string | undefined;
  readonly #inputSchemas = new Map<unknown, unknown>();

  learn({ message, exchange }: Step): void {
    if (message.kind !== 'response') return;
    const { protocolVersion, tools } = asObject(message.result);
    if (exchange?.request.method === 'initialize') this.#revision = asString(protocolVersion);
    if (exchange?.request.method !== 'tools/list') return;
    for (const { name, inputSchema } of asObjects(tools)) this.#inputSchemas.set(name, inputSchema);
  }

  of(message: Message | undefined): Record<string, string | undefined> {
    const revision = revisionIn(message);
    if (!message || message.kind === 'response') return { 'mcp-protocol-version': this.#revision };
    const { method, params } = message;
    if (revision === undefined) return { 'mcp-protocol-version': method === 'initialize' ? undefined : this.#revision };
    const [, nameKey] = NAMED_BY.find(([pattern]) => pattern.test(method)) ?? [];
    const schema = method === 'tools/call' ? this.#inputSchemas.get(params.name) : undefined;
    return {
      'mcp-protocol-version': revision,
      'mcp-method': method,
      'mcp-name': nameKey && asHeaderValue(params[nameKey]),
      ...Object.fromEntries(parameterHeaders(schema, params.arguments)),
    };
  }
}

/** A tool marks with `x-mcp-header` the arguments that it wants in headers too. */
function* parameterHeaders(schema: unknown, value: unknown): Generator<[string, string | undefined]> {
  for (const [key, property] of Object.entries(asObject(asObject(schema).properties))) {
    const member = memberOf(asObject(value), key);
    if (member === undefined) continue;
    const name = asString(asObject(property)['x-mcp-header']);
    if (name) yield [`mcp-param-${name}`, asHeaderValue(member)];
    yield* parameterHeaders(property, member);
  }
}

function asHeaderValue(value: unknown): string | undefined {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'string') return undefined;
  const isPlain = /^[\t -~]+$/.test(value) && value === value.trim() && !/^=\?base64\?.*\?=$/.test(value);
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
