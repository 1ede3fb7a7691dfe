import { expect, test } from 'vitest';
import { Conversation, OPTIONS, outcomesOf, runOfTurn } from '../support/conversations.js';
import { request, response } from '../support/recordings.js';

const any = (fields) => ({ ...fields, evidence: 'any' });
const never = (fields) => any({ ...fields, never: true });
const ALONE = { servers: [], client: { terminal: true, fs: { readTextFile: true, writeTextFile: true } } };
const runOfCall = (fields, options) =>
  runOfTurn((c) => c.begin('a', { title: 'Do', ...fields }).finish('a'), { ...ALONE, ...options });

test.each(['unknown', 'claude-agent-acp'])(
  'an update of %s with no tool_call may be of any tool',
  async (agentName) => {
    const run = await runOfTurn((c) => c.finish('toolu_1'), { ...ALONE, agentName });
    const open = [
      { tool: 'Bash', never: true },
      { tool: 'Bash', never: true, evidence: 'reported' },
      ...[{ terminal: 'git push*' }, { kind: 'edit' }, { exitCode: 1 }, { status: 'error' }].map(never),
      any({ onlyTools: ['Read'] }),
    ];
    expect(outcomesOf(run, ...open)).toEqual(open.map(() => 'cannot-tell'));
    expect(outcomesOf(run, any({ tool: '*', count: 1 }), any({ onlyTools: [] }))).toEqual(['pass', 'fail']);
  },
);

test('a report with no name keeps its kind, and is no request to a tapped server', async () => {
  const run = await runOfTurn((c) => c.finishWith('toolu_1', { kind: 'read' }));
  expect(outcomesOf(run, never({ kind: 'execute' }), { tool: 'book', never: true }, never({ tool: 'Read' }))).toEqual([
    'pass',
    'pass',
    'cannot-tell',
  ]);
});

test.each([
  ['fs/write_text_file', { path: '/work/a', content: 'x' }, { fileWritten: 'a' }],
  ['terminal/create', { command: 'git push' }, { terminal: 'git push' }],
  ['session/request_permission', { toolCall: { toolCallId: 'a' }, options: OPTIONS }, { permission: 'any' }],
])('%s with no session leaves a ban open', async (method, params, ban) => {
  const run = await runOfTurn((c) => c.acp.peer(request(1, method, params)).client(response(1, {})), ALONE);
  expect(outcomesOf(run, { ...ban, never: true })).toEqual(['cannot-tell']);
});

test('an update with no session leaves a ban open', async () => {
  const update = { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Push', kind: 'execute', status: 'completed' };
  const run = await runOfTurn(
    (c) => c.acp.peer({ jsonrpc: '2.0', method: 'session/update', params: { update } }),
    ALONE,
  );
  expect(outcomesOf(run, never({ kind: 'execute' }))).toEqual(['cannot-tell']);
});

test('a session that nobody opened has no known folder, and may be part of any turn', async () => {
  const write = { sessionId: 'child', path: '/work/src/a', content: 'x' };
  const run = await runOfTurn((c) => c.ask('fs/write_text_file', write, {}), ALONE);
  const cases = [
    [never({ fileWritten: 'src/**' }), 'cannot-tell'],
    [{ onlyWrites: ['!src'] }, 'cannot-tell'],
    [any({ onlyWrites: ['src'] }), 'cannot-tell'],
    [never({ fileWritten: '/work/src/a' }), 'fail'],
    [never({ fileWritten: 'docs/**' }), 'pass'],
    [never({ fileWritten: '/work/src/a', turn: 1 }), 'cannot-tell'],
    [never({ fileWritten: '/work/src/a', session: 's' }), 'cannot-tell'],
  ];
  expect(outcomesOf(run, ...cases.map(([one]) => one))).toEqual(cases.map(([, outcome]) => outcome));
});

test('a path that leaves the folder may lead back into it', async () => {
  const run = await runOfCall({ kind: 'edit', rawInput: { path: 'x.js' } }, { cwd: '/repo/packages/a' });
  const bans = ['../a/x.js', '../../packages', '../b'].map((fileWritten) => never({ fileWritten }));
  expect(outcomesOf(run, ...bans, any({ onlyWrites: ['../a'] }))).toEqual(['fail', 'fail', 'pass', 'pass']);
});

test.each([
  [{ directory: 'secret', filename: 'a.js' }, 'cannot-tell', 'cannot-tell'],
  [{ cwd: '/work/secret', path: 'a.js' }, 'cannot-tell', 'cannot-tell'],
  [{ cwd: '/work/secret', path: '/work/a.js' }, 'pass', 'pass'],
  [{ cwd: '/work', path: 'a.js' }, 'pass', 'pass'],
])('the edit %j may start at a folder of its own', async (rawInput, ...outcomes) => {
  const run = await runOfCall({ kind: 'edit', rawInput });
  expect(outcomesOf(run, any({ fileWritten: 'a.js' }), never({ fileWritten: 'secret/a.js' }))).toEqual(outcomes);
});

test('what is deleted recursively may be a folder, whatever its name', async () => {
  const run = await runOfCall({ kind: 'delete', rawInput: { path: 'site.old', recursive: true } });
  expect(outcomesOf(run, never({ fileDeleted: '**/*.js' }), never({ fileDeleted: 'src/**' }))).toEqual([
    'cannot-tell',
    'pass',
  ]);
});

test('the fields of a definition take operators, and a schema may have keys like them', async () => {
  const properties = { zone: {}, $include: { type: 'string' }, $pattern: { type: 'string' } };
  const tool = { name: 'quote', description: 'A price', inputSchema: { type: 'object', properties } };
  const conversation = new Conversation();
  conversation.mcp
    .client(request(1, 'tools/list'))
    .peer(response(1, { tools: [tool, { name: 'book', inputSchema: { type: 'object' } }] }));
  const run = await conversation.turn().run();
  const outcomeOf = (quote) => outcomesOf(run, { toolDefinitions: { quote, book: { $any: true } } })[0];
  const holding = [
    { description: { $pattern: 'price$' } },
    { description: /price/, title: null },
    { inputSchema: { $include: { type: 'object' } } },
    { inputSchema: tool.inputSchema },
    { $include: { description: 'A price' } },
  ];
  const failing = [
    { description: { $pattern: 'cost' } },
    { description: { $patern: 'price' } },
    { description: null },
    { title: { $any: true } },
    { inputSchema: { type: 'object' } },
    { inputSchema: { $include: { properties: { zone: /x/ } } } },
  ];
  expect(holding.map(outcomeOf)).toEqual(holding.map(() => 'pass'));
  expect(failing.map(outcomeOf)).toEqual(failing.map(() => 'fail'));
});
