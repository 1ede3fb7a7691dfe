import type { ZodType } from 'zod';
import { META_PREFIX } from '../../model/mcp/server.js';
import type { Step } from '../../protocol/exchanges.js';
import type { Sender } from '../../protocol/frame.js';
import { asArray, asObject, isObject, type JsonObject, spell, withoutBigints } from '../../text/json.js';
import { excerpt } from '../../text/text.js';
import { loadLibrary } from './libraries.js';

/** The first revision with no handshake. Revisions are dates, and compare as text. */
export const STATELESS = '2026-07-28';

interface Method {
  /** The start of its schemas' names in the SDK, and that of its result's if it is another. */
  schema?: string;
  result?: string;
  from?: 'client' | 'server';
  since?: string;
  before?: string;
}

const METHODS: Record<string, Method> = {
  initialize: { schema: 'Initialize', from: 'client' },
  ping: { before: STATELESS },
  'server/discover': { schema: 'Discover', from: 'client' },
  'tools/list': { schema: 'ListTools', from: 'client' },
  'tools/call': { schema: 'CallTool', from: 'client' },
  'prompts/list': { schema: 'ListPrompts', from: 'client' },
  'prompts/get': { schema: 'GetPrompt', from: 'client' },
  'resources/list': { schema: 'ListResources', from: 'client' },
  'resources/templates/list': { schema: 'ListResourceTemplates', from: 'client' },
  'resources/read': { schema: 'ReadResource', from: 'client' },
  'resources/subscribe': { schema: 'Subscribe', from: 'client', before: STATELESS },
  'resources/unsubscribe': { schema: 'Unsubscribe', from: 'client', before: STATELESS },
  'subscriptions/listen': { schema: 'SubscriptionsListen', from: 'client', since: STATELESS },
  'completion/complete': { schema: 'Complete', from: 'client' },
  'logging/setLevel': { schema: 'SetLevel', from: 'client', before: STATELESS },
  'sampling/createMessage': {
    schema: 'CreateMessage',
    result: 'CreateMessageResultWithTools',
    from: 'server',
    before: STATELESS,
  },
  'roots/list': { schema: 'ListRoots', from: 'server', before: STATELESS },
  'elicitation/create': { schema: 'Elicit', from: 'server', since: '2025-06-18', before: STATELESS },
  'tasks/get': { since: '2025-11-25' },
  'tasks/cancel': { since: '2025-11-25' },
  'tasks/result': { since: '2025-11-25', before: STATELESS },
  'tasks/list': { since: '2025-11-25', before: STATELESS },
  'notifications/initialized': { from: 'client' },
  'notifications/cancelled': { schema: 'Cancelled' },
  'notifications/progress': { schema: 'Progress' },
  'notifications/message': { schema: 'LoggingMessage', from: 'server' },
  'notifications/resources/updated': { schema: 'ResourceUpdated', from: 'server' },
};

let schemas: Record<string, ZodType | undefined> | undefined;

const CONTENT_SINCE: Record<string, string> = { audio: '2025-03-26', resource_link: '2025-06-18' };

/**
 * The SDK has one lenient set of schemas for all revisions, so what differs between them is checked here. With no
 * revision known, only what holds in all of them is.
 */
export function mcpProblemOf(step: Step, from: Sender, revision: string | undefined): string | undefined {
  const method = step.kind === 'response' ? step.exchange?.request.method : step.message.method;
  const known = method !== undefined && Object.hasOwn(METHODS, method) ? METHODS[method] : undefined;
  if (!known) return undefined;
  const problem =
    step.kind === 'response'
      ? problemOfResult(step.message.result, step.exchange?.request.params ?? {}, known, revision)
      : problemOfRequest(step, from, known, revision);
  const subject = `${method}${step.kind === 'response' ? "'s result" : ''}`;
  return problem && `${subject} is not valid in MCP${revision ? ` ${excerpt(revision)}` : ''}: ${problem}`;
}

function problemOfRequest(
  step: Exclude<Step, { kind: 'response' }>,
  from: Sender,
  known: Method,
  revision = '',
): string | undefined {
  const { method, params } = step.message;
  if (method.startsWith('notifications/') !== (step.kind === 'notification'))
    return step.kind === 'request' ? 'a notification has no id' : 'a request needs an id';
  if (known.from && known.from !== from) return `only a ${known.from} sends it`;
  if (revision && (revision < (known.since ?? '') || revision >= (known.before ?? '9')))
    return 'that revision has no such method';
  if (step.kind === 'request' && revision >= STATELESS && method !== 'initialize') {
    const missing = ['protocolVersion', 'clientCapabilities'].find(
      (key) => asObject(params._meta)[META_PREFIX + key] === undefined,
    );
    if (missing) return `params._meta lacks ${META_PREFIX}${missing}`;
  }
  return parse(`${known.schema}${step.kind === 'request' ? 'Request' : 'Notification'}`, { method, params }, '');
}

function problemOfResult(
  result: unknown,
  params: JsonObject,
  { schema, result: own }: Method,
  revision = '',
): string | undefined {
  if (!isObject(result)) return 'it must be an object';
  if (revision >= STATELESS && typeof result.resultType !== 'string') return 'it lacks resultType';
  if ((result.resultType ?? 'complete') !== 'complete' || (params.task && result.task)) return undefined;
  if (revision >= STATELESS && /^(List(?!Roots)|ReadResource)/.test(schema ?? '') && typeof result.ttlMs !== 'number')
    return 'it lacks ttlMs';
  if (schema === 'CallTool') {
    if (!Array.isArray(result.content)) return 'result.content must be an array';
    const early = asArray(result.content)
      .map((block) => spell(asObject(block).type))
      .find((type) => revision && revision < (CONTENT_SINCE[type] ?? ''));
    if (early) return `that revision has no ${early} content`;
    const { structuredContent } = result;
    if (revision && revision < STATELESS && structuredContent !== undefined && !isObject(structuredContent))
      return 'result.structuredContent must be an object';
  }
  return parse(own ?? `${schema}Result`, result, 'result');
}

function parse(name: string, value: unknown, root: string): string | undefined {
  schemas ??= loadLibrary<Record<string, ZodType | undefined>>('@modelcontextprotocol/core');
  const schema = schemas[`${name}Schema`];
  if (!schema || schema.safeParse(value).success) return undefined;
  // The SDKs get a 64-bit integer as a number. Copying is slow, so it is done only for what would be reported.
  const [issue] = schema.safeParse(withoutBigints(value)).error?.issues ?? [];
  return issue && excerpt(`${[root, ...issue.path.map(String)].filter(Boolean).join('.')}: ${issue.message}`, 200);
}
