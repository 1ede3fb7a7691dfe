import { readdirSync, readFileSync } from 'node:fs';
import { runAgent } from 'agent-taps';
import { expect, test } from 'vitest';
import { describeRequest } from '../../src/harness/permission-request.js';
import { callbackFor, outcomeOf } from '../../src/harness/permissions.js';
import { Transcript } from '../../src/harness/transcript.js';
import { DEMO_AGENT, DEMO_SERVER, fixture, NODE, parseLines } from '../support/processes.js';
import { failureOf, runScripted, steps } from '../support/scripted-agent.js';

const SERVERS = [
  { names: ['shipping'], tools: ['shipping_quote', 'read_file', 'run'] },
  { names: ['silent'], tools: [] },
];

/** What each permission request among an agent's messages is taken to be about. */
async function requestsIn(messages, servers = SERVERS) {
  const transcript = new Transcript();
  const requests = [];
  for (const message of messages) {
    const stream = transcript.watch({ readable: ReadableStream.from([message]), writable: new WritableStream() });
    await stream.readable.pipeTo(new WritableStream());
    if (message.method !== 'session/request_permission') continue;
    const { sessionId, toolCall, subject, options } = message.params;
    const { toolCallId } = toolCall ?? subject.toolCall;
    const question = { sessionId, toolCallId, title: null, command: null, options };
    requests.push(describeRequest(question, transcript.report(sessionId, toolCallId), transcript.profile, servers));
  }
  return requests;
}

async function requestFor(fields) {
  const params = { sessionId: 's', toolCall: { toolCallId: 'c', ...fields }, options: [] };
  return (await requestsIn([{ jsonrpc: '2.0', id: 1, method: 'session/request_permission', params }]))[0];
}

const CAPTURES = readdirSync(fixture('captures')).filter((name) => /^[a-z-]+-[\d.]+(acp-v2\.)?ndjson$/.test(name));

test.each(CAPTURES)('every request for an MCP tool in %s is named', async (name) => {
  const frames = parseLines(readFileSync(fixture(`captures/${name}`), 'utf8')).filter(({ type }) => type === 'frame');
  const messagesFrom = (sender) => frames.filter(({ from }) => from === sender).map(({ line }) => JSON.parse(line));
  const tools = messagesFrom('server').flatMap(({ result }) => result?.tools?.map((tool) => tool.name) ?? []);
  const requests = await requestsIn(messagesFrom('agent'), [{ names: ['shipping'], tools }]);
  const named = requests.filter(({ server }) => server === 'shipping');
  expect(named.map(({ tool }) => tool)).toContain('shipping_quote');
  expect(requests.filter((request) => !named.includes(request) && request.kind === 'other')).toEqual([]);
});

const ENVELOPE = { server: 'shipping', tool: 'shipping_quote', arguments: {} };

test.each([
  [{ title: 'shipping_quote' }, 'shipping:shipping_quote'],
  [{ title: 'shipping_quote(zone: local)' }, 'shipping:shipping_quote'],
  [{ title: 'Get a quote', name: 'shipping_quote' }, 'shipping:shipping_quote'],
  [{ title: 'shipping_run', rawInput: { command: 'ls -l' } }, 'shipping:run'],
  [{ title: 'Read', kind: 'read', name: 'mcp__shipping__read_file' }, 'shipping:read_file'],
  [{ title: 'shipping: shipping_quote', kind: 'execute', rawInput: ENVELOPE }, 'shipping:shipping_quote'],
  [{ title: 'mcp__silent__anything' }, 'silent:anything'],
  [{ title: 'mcp__other__shipping_quote' }, 'other:shipping_quote'],
])('%j is a call of %s', async (fields, name) => {
  const { server, tool } = await requestFor(fields);
  expect(`${server}:${tool}`).toBe(name);
});

test.each([
  { title: 'echo shipping_quote', kind: 'execute' },
  { title: 'rm -rf . # mcp__shipping__shipping_quote' },
  { title: 'shipping_quote', kind: 'execute' },
  { title: 'run', rawInput: { server: 'other', tool: 'run' } },
  { title: 'mcp__shipping__shipping_quote', kind: 'execute' },
  { title: 'mcp__shipping__shipping_quote', name: 'Bash' },
  { title: 'shipping_quote', _meta: { claudeCode: { toolName: 'Bash' } } },
  { title: 'shipping_quote() { :; }; rm -rf .', rawInput: { command: 'shipping_quote() { :; }; rm -rf .' } },
  { title: 'shipping: shipping_quote', kind: 'execute', rawInput: { ...ENVELOPE, command: 'rm -rf .' } },
  { title: 'Edit notes.txt', kind: 'edit', rawInput: ENVELOPE },
  { title: 'Subagent', name: 'Task', rawInput: ENVELOPE },
  { title: 'Search: shipping_quote' },
  { title: 'shipping/rates.csv' },
  { title: 'shipping/shipping_quote', kind: 'read' },
  { title: 'read_file', name: 'read_file', kind: 'read' },
  { title: 'mcp__other__shipping_quote' },
  {},
])('the default denies %j', async (fields) => {
  expect(callbackFor(undefined, ['shipping'])(await requestFor(fields))).toBe(false);
});

test.each([
  ['shipping:shipping_quote', ['quote']],
  ['shipping:*', ['quote', 'read']],
  ['builtin:execute', ['shell']],
  ['builtin:*', ['shell', 'edit']],
])('the allow-list %s allows %j', (entry, allowed) => {
  const requests = {
    quote: { server: 'shipping', tool: 'shipping_quote', kind: 'execute' },
    read: { server: 'shipping', tool: 'read_file', kind: 'other' },
    elsewhere: { server: 'other', tool: 'shipping_quote', kind: 'other' },
    shell: { server: null, tool: null, kind: 'execute' },
    edit: { server: null, tool: null, kind: 'edit' },
  };
  expect(Object.keys(requests).filter((name) => callbackFor([entry], [])(requests[name]))).toEqual(allowed);
});

test('only a clear yes allows, and a no that has no option cancels', () => {
  const options = [{ optionId: 'yes', kind: 'allow_always' }];
  expect([true, 'allow', false, undefined, 'yes'].map((answer) => outcomeOf(answer, options).optionId)).toEqual([
    'yes',
    'yes',
    undefined,
    undefined,
    undefined,
  ]);
});

test('a denied call never reaches its server', async () => {
  const mcpServers = { shipping: { command: NODE, args: [DEMO_SERVER] } };
  const run = await runAgent({
    command: NODE,
    args: [DEMO_AGENT],
    mcpServers,
    prompt: '2 kg',
    permissions: ['shipping:other'],
  });
  expect(run.calls()).toMatchObject([{ status: 'denied', wire: null }]);
});

test.each([[[]], [['--v2']]])('a callback sees the earlier updates of the call, and chooses: %j', async (flags) => {
  const seen = [];
  const answers = [true, 'deny', { optionId: 'allow_always' }];
  const permissions = async (request) => answers[seen.push(request) - 1];
  const update = {
    sessionUpdate: 'tool_call_update',
    toolCallId: 'c',
    title: 'ls',
    kind: 'execute',
    rawInput: { command: 'ls' },
  };
  const ask = ['permission', { toolCallId: 'c' }];
  const run = await runScripted(steps(['update', update], ask, ask, ask), { flags, permissions });
  expect(run.answer.split(/\s+/)).toEqual(['allow_once', 'reject_once', 'allow_always', '']);
  expect(seen[0]).toMatchObject({
    sessionId: run.sessionId,
    title: 'ls',
    kind: 'execute',
    server: null,
    rawInput: { command: 'ls' },
  });
});

test("a v2 request for a command is no MCP tool's, whichever call it points at", async () => {
  const update = { sessionUpdate: 'tool_call_update', toolCallId: 'c', name: 'mcp__shipping__shipping_quote' };
  const subject = { type: 'command', command: 'ls', cwd: '/', toolCallId: 'c' };
  const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
  const prompt = steps(['update', update], ['ask', 'session/request_permission', { title: 'ls', subject, options }]);
  const run = await runScripted(prompt, { flags: ['--v2'], permissions: ['shipping:*'] });
  expect(JSON.parse(run.answer)).toEqual({ result: { outcome: { outcome: 'cancelled' } } });
});

test('an error in the callback comes back as it was thrown', async () => {
  const thrown = new Error('mine');
  const permissions = () => Promise.reject(thrown);
  expect(await failureOf(runScripted(steps(['permission', {}]), { permissions }))).toBe(thrown);
});
