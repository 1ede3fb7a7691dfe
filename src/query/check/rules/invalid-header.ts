import { hasMask } from '../../../model/masks.js';
import type { Message } from '../../../protocol/message.js';
import { asObject, asString, type JsonObject, spell } from '../../../text/json.js';
import { STATELESS } from '../mcp-schema.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

/** The param that `Mcp-Name` repeats. */
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

export const invalidHeader = {
  id: 'invalid-header',
  level: 'warning',
  explanation:
    'A POST of Streamable HTTP lacks a header that its revision needs, or has one that differs from its message.',
  sections: { mcp: '2025-11-25/basic/transports#streamable-http' },
  needsEveryFrame: true,
  watchFrames(handshake) {
    let isLegacy = false;
    return ({ frame, steps: [step] }) => {
      const { event, method, headers } = frame.http ?? {};
      isLegacy ||= event === 'endpoint';
      if (handshake.connection.protocol !== 'mcp') return [];
      // Every request has a host, so a table without one is only a part that some log kept.
      if (isLegacy || !step || frame.from !== 'client' || method !== 'POST' || event || !asObject(headers).host)
        return [];
      const revision = asString(handshake.versionOf(step, frame)) ?? '';
      const section =
        revision >= STATELESS ? '2026-07-28/basic/transports/streamable-http#request-metadata' : undefined;
      return [...problemsOf(step.message, asObject(headers), revision)].map((message) => ({ message, section }));
    };
  },
} as const satisfies Rule;

function* problemsOf(message: Message, headers: JsonObject, revision: string): Iterable<string> {
  const accept = spell(headers.accept).toLowerCase();
  if (message.kind === 'request' && !(accept.includes('application/json') && accept.includes('text/event-stream')))
    yield `the header Accept is ${quote(headers.accept)}; it must list application/json and text/event-stream`;
  const wanted: [header: string, value: unknown][] = [];
  // Before a message named its own revision, the header only had to be there.
  if (revision >= (headers['mcp-protocol-version'] ? STATELESS : '2025-06-18'))
    wanted.push(['MCP-Protocol-Version', revision]);
  if (revision >= STATELESS && message.kind === 'request')
    wanted.push(['Mcp-Method', message.method], ['Mcp-Name', message.params[NAMED_BY.get(message.method) ?? '']]);
  for (const [header, value] of wanted) {
    const given = asString(headers[header.toLowerCase()]);
    if (typeof value !== 'string' || hasMask(value + given) || decoded(given) === value) continue;
    yield `the header ${header} is ${given === undefined ? 'missing' : quote(given)}; it must be ${quote(value)}`;
  }
}

function decoded(value: string | undefined): string | undefined {
  const [, base64] = /^=\?base64\?(.*)\?=$/.exec(value ?? '') ?? [];
  return base64 === undefined ? value : Buffer.from(base64, 'base64').toString();
}
