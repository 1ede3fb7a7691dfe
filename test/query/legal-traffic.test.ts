import { describe, expect, test } from 'vitest';
import { runOfFault } from '../support/fault-files.js';
import { callTool, notification, request, response, Script, textResult } from '../support/recordings.js';

const INFO = { name: 'x', version: '1' };
const tool = (name, schema = {}) => ({ name, inputSchema: { type: 'object', ...schema } });
const findingsOf = (run) => run.evaluateChecks().findings.map(({ message }) => message);

/** The findings of what is played after a handshake. */
async function findingsAfter(play, protocolVersion = '2025-11-25') {
  const script = new Script();
  const capabilities = { tools: { listChanged: true }, resources: { listChanged: true }, logging: {} };
  const offered = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
  const server = script
    .server()
    .client(request('i', 'initialize', { protocolVersion, capabilities: offered, clientInfo: INFO }))
    .peer(response('i', { protocolVersion, capabilities, serverInfo: INFO }));
  let id = 0;
  const list = (tools, cursor?, nextCursor?) =>
    server.client(request(`l${++id}`, 'tools/list', { cursor })).peer(response(`l${id}`, { tools, nextCursor }));
  play(server, list);
  return findingsOf(await script.run());
}

test.each(['unicode-pattern', 'last-page-only'])('%s has no finding', async (name) => {
  expect(findingsOf(await runOfFault(`${name}.ndjson`))).toEqual([]);
});

describe('a value that fits its schema is no mismatch, and one that breaks it still is', () => {
  const draft = (name) => ({ $schema: `http://json-schema.org/${name}/schema#` });
  const tuple = { type: 'array', items: [{ type: 'number' }] };
  const findingsFor = (schema, root, value) =>
    findingsAfter((_, list) => list([tool('t', { properties: { a: schema }, ...root })]).call(1, 't', { a: value }));

  test.each([
    ['a Unicode class', { pattern: '^\\p{Lu}+$' }, 'ÄÖ', 'äö'],
    ['a character beyond 16 bits', { pattern: '^.$' }, '😀', 'ab'],
    ['an escape that Unicode mode refuses', { pattern: '^[\\w-.]+\\_\\d$' }, 'a-b_1', 'a b'],
    ["Python's anchors", { type: 'string', pattern: '\\Aab\\Z' }, 'ab', 1],
    ["Python's groups", { type: 'string', pattern: '(?i)(?P<x>ab)' }, 'AB', 1],
    ['a POSIX class', { type: 'string', pattern: '^[[:alpha:]]+$' }, 'ab', 1],
    ['a foreign pattern that must not match', { type: 'string', not: { pattern: '(?i)x' } }, 'a', undefined],
    ['a decimal multiple', { multipleOf: 0.01 }, 19.99, 19.995],
    ['a tuple with no dialect named', tuple, [1], ['a']],
    ['a tuple of 2019-09', tuple, [1], ['a'], { $schema: 'https://json-schema.org/draft/2019-09/schema' }],
    ['the bounds and id of draft 4', { id: 'a', minimum: 0, exclusiveMinimum: true }, 1, 0, draft('draft-04')],
    ["OpenAPI's nullable with no type", { nullable: true, enum: ['a'] }, 'a', 'b'],
    ['a reference to another document', { $ref: 'https://example.com/a.json' }, 1, undefined],
    ['a schema that is true', true, 1, undefined],
  ])('%s', async (_, schema, good, bad, root = {}) => {
    expect(await findingsFor(schema, root, good)).toEqual([]);
    if (bad !== undefined)
      expect(await findingsFor(schema, root, bad)).toEqual([expect.stringMatching(/^t: arguments/)]);
  });
});

test.each([
  [{ $ref: '#/$defs/none' }, [expect.stringContaining('must be a place within the schema')]],
  [{ type: 'text' }, [expect.stringContaining('type is "text"')]],
])('the broken schema %j is still reported', async (a, ofList) => {
  const findings = await findingsAfter((_, list) => list([tool('t', { properties: { a } })]).call(1, 't', { a: 1 }));
  expect(findings).toEqual([...ofList, expect.stringContaining('its schema was not checked')]);
});

describe('a tool is unlisted only if a whole and current list lacks it', () => {
  const UNLISTED = ['t: its server did not list such a tool'];
  const changed = notification('notifications/tools/list_changed');
  const strict = tool('t', { required: ['a'] });

  test.each([
    ['all pages', (_, list) => list([], undefined, '') && list([], '', 'c') && list([], 'c'), UNLISTED],
    ['a page left out', (_, list) => list([], undefined, 'b') && list([], 'c'), []],
    ['a change between pages', (_, list) => list([], undefined, 'b').peer(changed) && list([], 'b'), []],
    [
      'a change before the answer',
      (server) =>
        server
          .client(request(9, 'tools/list'))
          .peer(changed)
          .peer(response(9, { tools: [] })),
      [],
    ],
    ['a schema that may have changed', (_, list) => list([strict]).peer(changed), []],
    [
      'a schema that was listed again',
      (_, list) => list([strict]).peer(changed) && list([strict]),
      ["t: arguments must have required property 'a'"],
    ],
  ])('%s', async (_, play, findings) => {
    expect(await findingsAfter((server, list) => play(server, list) && server.call(1, 't', {}))).toEqual(findings);
  });
});

describe('these messages are valid', () => {
  const withInt64 = (message) => JSON.stringify(message).replaceAll('"INT64"', '9223372036854775807');
  const integer = { type: 'integer', maximum: 'INT64' };
  const elicit = (server, params, result) =>
    server
      .peer(withInt64(request(1, 'elicitation/create', { message: 'm', ...params })))
      .client(withInt64(response(1, result)));
  const form = (a) => ({ requestedSchema: { type: 'object', properties: { a } } });

  test.each(
    Object.entries({
      'a 64-bit bound in a tool': (server) =>
        server
          .client(request(1, 'tools/list'))
          .peer(withInt64(response(1, { tools: [tool('t', { properties: { a: integer } })] }))),
      'a 64-bit bound in a form': (server) =>
        elicit(server, form(integer), { action: 'accept', content: { a: 'INT64' } }),
      'a 64-bit progress': (server) =>
        server
          .client(request(1, 'ping', { _meta: { progressToken: 1 } }))
          .peer(withInt64(notification('notifications/progress', { progressToken: 1, progress: 1, total: 'INT64' })))
          .peer(response(1, {})),
      'a fraction in a form': (server) =>
        elicit(server, form({ type: 'number' }), { action: 'accept', content: { a: 1.5 } }),
      'a link to sign in at': (server) =>
        elicit(
          server,
          { mode: 'url', elicitationId: 'e', url: 'https://a:b@example.com/?token=abc' },
          { action: 'accept' },
        ),
      'no params': (server) =>
        server.client({ jsonrpc: '2.0', id: 1, method: 'tools/list' }).peer(response(1, { tools: [] })),
      'a blank line and a CR': (server) =>
        server.peer('').peer(`${JSON.stringify(notification('notifications/resources/list_changed'))}\r`),
      'an error with no id': (server) => server.peer({ jsonrpc: '2.0', error: { code: -32700, message: 'bad' } }),
      'a log of null': (server) => server.peer(notification('notifications/message', { level: 'info', data: null })),
      'an answer after a cancellation': (server) =>
        server
          .client(callTool(1, 't'))
          .client(notification('notifications/cancelled', { requestId: 1 }))
          .peer(response(1, textResult(''))),
      'a request that is sent again after HTTP refused it': (server) => {
        const over = (number, more = {}) => ({ http: { request: number, method: 'POST', ...more } });
        server.client(request(1, 'ping'), over(1)).peer('HTTP 401', over(1, { event: 'failure', status: 401 }));
        server.client(request(1, 'ping'), over(2)).peer(response(1, {}), over(2));
      },
    }),
  )('%s', async (_, play) => {
    expect(await findingsAfter(play)).toEqual([]);
  });

  test.each(['2024-10-07', '2024-11-05'])('completion in %s, which has no capability for it', async (revision) => {
    const params = { ref: { type: 'ref/prompt', name: 'p' }, argument: { name: 'a', value: '' } };
    const play = (server) =>
      server.client(request(1, 'completion/complete', params)).peer(response(1, { completion: { values: [] } }));
    expect(await findingsAfter(play, revision)).toEqual([]);
  });
});
