import { expect, test } from 'vitest';
import { callTool, request, response, Script } from '../support/recordings.js';
import { checkout, liveRuns } from './runs.js';

const opened = async (script) => {
  const { db, name } = await script.run();
  return liveRuns(db).open(name);
};

test('stepping through the problems stays within what is listed', async () => {
  const viewed = await opened(checkout());
  const next = (view, filter, select, by = 1) => viewed.problem({ view, filter, select, by });
  expect([undefined, 'call-4', 'call-5'].map((select) => next('timeline', {}, select))).toEqual([
    'call-4',
    'call-5',
    'call-4',
  ]);
  expect(next('timeline', {}, undefined, -1)).toBe('call-5');
  expect([undefined, 'call-5'].map((select) => next('calls', { tool: 'buy_label' }, select))).toEqual([
    'call-5',
    'call-5',
  ]);
  expect(next('calls', { server: 'orders' })).toBe(null);
  expect(next('conversation', { session: 'other' })).toBe(null);
  expect(next('findings', { grep: 'phantom' })).toBe('finding-2');
  expect(next('stderr', {})).toBe(null);
  expect(viewed.detail({ select: next('frames', { from: 'agent' }), limit: 99 }).row.findings).toMatchObject([
    { level: 'error' },
  ]);
});

test("a session's stderr is what its agent and servers wrote while it was at work", async () => {
  const script = new Script();
  const [agent, other] = [script.connection('acp', 'agent'), script.connection('acp', 'other')];
  const server = script.server('tools', { parent: agent.id });
  const prompt = (sessionId) => request(sessionId, 'session/prompt', { sessionId, prompt: [] });
  const end = (id) => response(id, { stopReason: 'end_turn' });
  agent.stderr('before any').client(request(1, 'session/new', { cwd: '/', mcpServers: [] }));
  server.stderr('starting for a');
  agent.peer(response(1, { sessionId: 'a' })).client(prompt('a'));
  other.client(prompt('c')).stderr('of c');
  agent.stderr('of a').client(prompt('b'));
  server.stderr('of a or b');
  agent.peer(end('a')).stderr('just after a').peer(end('b')).stderr('after b');
  const viewed = await opened(script);
  const lines = (session) =>
    viewed.rows({ view: 'stderr', filter: { session }, start: 0, count: 9 }).rows.map(({ summary }) => summary);
  expect(lines('a')).toEqual(['starting for a', 'of a', 'of a or b', 'just after a']);
  expect(lines('b')).toEqual(['of a or b', 'just after a', 'after b']);
  expect(lines('c')).toEqual(['of c']);
});

test('the details of a call have all of its result', async () => {
  const script = new Script();
  const link = {
    type: 'resource_link',
    uri: 'file:///v1',
    name: 'v2',
    description: 'v3',
    mimeType: 'v4',
    _meta: { a: 'v5' },
  };
  const text = { type: 'text', text: 'v6', annotations: { audience: ['v7'] } };
  const resource = { type: 'resource', resource: { uri: 'v8', text: 'v9', mimeType: 'vA' } };
  const result = { content: [link, text, resource], structuredContent: { b: 'vB' }, _meta: { c: 'vC' }, extra: 'vD' };
  script
    .server()
    .client(callTool(1, 'read', {}, { _meta: { d: 'vE' } }))
    .peer(response(1, result));
  const { blocks } = (await opened(script)).detail({ select: 'call-1', limit: 999 });
  expect(
    JSON.stringify(blocks)
      .match(/v[\dA-E]\b/g)
      .sort()
      .join(''),
  ).toBe('v1v2v3v4v5v6v7v8v9vAvBvCvDvE');
});
