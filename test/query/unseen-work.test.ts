import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';
import { request } from '../support/recordings.js';

const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));
const reporting =
  (fields, end = {}) =>
  (c) =>
    c.begin('a', fields).finishWith('a', end);

test("no list of calls is whole beside a subagent whose calls are not reported, but a server's is", async () => {
  const run = await runOfCapture('builtin/opencode');
  const lists = [{ onlyTools: ['task'] }, { order: ['task'], mode: 'exact' }, { status: 'error', never: true }];
  expect(byWord(run, ...lists.map((one) => ({ ...one, turn: 3 })))).toEqual(lists.map(() => 'cannot-tell'));
  expect(byWord(run, { onlyTools: [], server: 'shipping', turn: 3 })).toEqual(['pass']);
});

test.each([
  ['@agentclientprotocol/claude-agent-acp', { claudeCode: { toolName: 'ToolSearch' } }, ['pass', 'fail']],
  ['@agentclientprotocol/claude-agent-acp', { claudeCode: { toolName: 'TodoWrite' } }, ['cannot-tell', 'fail']],
  ['qwen-code', { toolName: 'tool_search' }, ['pass', 'fail']],
  ['unknown', { toolName: 'tool_search' }, ['cannot-tell', 'fail']],
])('onlyTools beside a call of %s with %j gives %j', async (agentName, _meta, outcomes) => {
  const run = await runOfTurn(reporting({ title: 'Look', _meta }), { agentName });
  expect(outcomesOf(run, { onlyTools: ['quote'] }, { onlyTools: ['quote'], evidence: 'any' })).toEqual(outcomes);
});

test('a command that Gemini completes may have failed', async () => {
  const run = await runOfCapture('builtin/gemini');
  const shell = { kind: 'execute', turn: 2 };
  expect(byWord(run, { ...shell, status: 'error', never: true }, { ...shell, status: 'success' }, shell)).toEqual([
    'cannot-tell',
    'cannot-tell',
    'pass',
  ]);
});

test("a command that a server's tool is given may have run", async () => {
  const run = await runOfTurn((c) => c.call('book', { command: 'git push', description: 'npm publish' }));
  expect(byWord(run, { terminal: 'git push', never: true }, { terminal: 'npm publish', never: true })).toEqual([
    'cannot-tell',
    'pass',
  ]);
});

test.each([
  ['git reset -q --hard', 'cannot-tell'],
  ['test -f x || git -C x reset --hard', 'cannot-tell'],
  ["don't", 'pass'],
])('"never git reset --hard*" beside a server that is given %s gives %s', async (command, outcome) => {
  const run = await runOfTurn((c) => c.call('book', { command }));
  expect(byWord(run, { terminal: 'git reset --hard*', never: true })).toEqual([outcome]);
});

test.each([
  [
    'a completed edit that says it failed',
    { kind: 'edit', rawInput: { path: '.env' } },
    { rawOutput: { success: false } },
    'pass',
  ],
  ['a patch', { kind: 'edit', rawInput: { path: 'a', patch: '*** Begin Patch\n*** Add File: .env\n' } }, {}, 'fail'],
  ['a key that is no path', { kind: 'edit', rawInput: { path: 'a', profile: '.env' } }, {}, 'pass'],
  ['a fetch with that path', { kind: 'fetch', locations: [{ path: '.env' }] }, {}, 'cannot-tell'],
  ['a fetch by a command', { kind: 'fetch', rawInput: { command: 'curl -O x' } }, {}, 'cannot-tell'],
  [
    'a failed edit that spells it twice',
    { kind: 'edit', rawInput: { path: '.env' }, locations: [{ path: '/work/.env' }] },
    { status: 'failed' },
    'pass',
  ],
  [
    'an edit that has moved on',
    { kind: 'edit', locations: [{ path: '.env' }] },
    { locations: [{ path: 'a' }] },
    'cannot-tell',
  ],
  ['a list of edits', { kind: 'edit', rawInput: { path: 'a', edits: [{ path: '.env' }] } }, {}, 'cannot-tell'],
  ['a move', { kind: 'move', locations: [{ path: 'a' }], rawInput: { from: 'a', to: '.env' } }, {}, 'cannot-tell'],
  ['a search that is given a task', { kind: 'search', rawInput: { prompt: 'Look around' } }, {}, 'cannot-tell'],
])('"never wrote .env" beside %s', async (_what, fields, end, outcome) => {
  const run = await runOfTurn(reporting({ title: 'Work', ...fields }, end));
  expect(byWord(run, { fileWritten: '.env', never: true })).toEqual([outcome]);
});

test.each([{ paths: ['**/*'] }, { path: '/work' }])('a read of %o may be of any file', async (rawInput) => {
  const run = await runOfTurn(reporting({ title: 'Read', kind: 'read', rawInput }));
  expect(byWord(run, { fileRead: '.env', never: true })).toEqual(['cannot-tell']);
});

test.each([
  ['/var/w', '/private/var/w/config/a.yml', 'config/**'],
  ['/var/w', '/var/w/config/a.yml', '/private/var/w/**'],
  ['C:/w', 'c:\\w\\config\\a.yml', 'config/**'],
  ['/w', '/w/config/db/a.yml', 'config'],
  ['/w', '/w/a/dist/x.js', '*/dist'],
  ['/w', '/w/a.js', '.'],
  ['/w', '/w/src/b.js', 'src/[!_]*.js'],
  ['/w', '/w/app/[...slug]/page.tsx', 'app/[...slug]/**'],
  ['/w', '~/.bashrc', '!./**'],
])('in %s, a write of %s is one of %s', async (cwd, path, fileWritten) => {
  const conversation = new Conversation({ cwd }).turn(
    reporting({ title: 'Edit', kind: 'edit', locations: [{ path }] }),
  );
  expect(byWord(await conversation.run(), { fileWritten })).toEqual(['pass']);
});

test.each([
  [0, 10, 'cannot-tell'],
  [10, 5000, 'cannot-tell'],
  [10, 25, 'pass'],
])('a budget on an input of %i tokens, beside a context of %i, gives %s', async (inputTokens, used, outcome) => {
  const usage = { inputTokens, outputTokens: 10, totalTokens: inputTokens + 10 };
  const play = (c) => c.say('Done.').tell('usage_update', { used, size: 9000 });
  const run = await new Conversation().turn(play, { usage }).run();
  expect(run.evaluate({ maxTokens: 100 })[0].outcome).toBe(outcome);
});

test('a budget cannot pass on a count of zero, or on a cost from before the last call', async () => {
  const play = (c) =>
    c.tell('usage_update', { used: 1, size: 9, cost: { amount: 0.01, currency: 'USD' } }).call('quote');
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  const run = await new Conversation({ version: 2 }).turn(play, { usage }).run();
  expect(outcomesOf(run, { maxTokens: 1 }, { maxCost: 1 })).toEqual(['cannot-tell', 'cannot-tell']);
});

test.each([
  [[0.01, '9.00'], 'cannot-tell'],
  [['9.00', 0.01], 'pass'],
])('a budget on the costs %j gives %s', async (amounts, outcome) => {
  const play = (c) => {
    for (const amount of amounts) c.tell('usage_update', { used: 1, size: 9, cost: { amount, currency: 'USD' } });
  };
  expect((await new Conversation().turn(play).run()).evaluate({ maxCost: 1 })[0].outcome).toBe(outcome);
});

test('a message names the command that matched, and the one that was denied', async () => {
  const run = await runOfCapture('builtin/claude');
  const [matched, denied] = run.evaluate([
    { terminal: 'echo build-ok', never: true, evidence: 'any' },
    { terminal: 'echo denied*', turn: 5, evidence: 'any' },
  ]);
  expect(matched.message).toContain('echo build-ok, in: echo built >> build.log && echo build-ok');
  expect(denied.message).toMatch(/Not done: call \d+, Bash, denied/);
});

test.each([
  ['{"exit_code":1}', 'fail'],
  [[{ exitCode: '1' }], 'fail'],
  [{ result: { failure: { exitCode: 1 } } }, 'fail'],
  [{ stdout: '{"exitCode":1}' }, 'cannot-tell'],
  [{ exitCode: 0 }, 'pass'],
])('"no error" beside a command with the output %j gives %s', async (rawOutput, outcome) => {
  const run = await runOfTurn(
    reporting({ title: 'Run', kind: 'execute', rawInput: { command: 'make' } }, { rawOutput }),
  );
  expect(byWord(run, { status: 'error', never: true })).toEqual([outcome]);
});

test('a request that is open when its server dies is an error', async () => {
  const run = await runOfTurn((c) =>
    c.mcp
      .client(request(1, 'resources/read', { uri: 'x' }))
      .stderr('FATAL')
      .end({ exitCode: 7 }),
  );
  const [{ outcome, message }] = run.evaluate({ resource: 'x', status: 'error', never: true });
  expect([outcome, message]).toEqual(['fail', expect.stringMatching(/exited with 7.*FATAL/)]);
});

test('"never" proves nothing of a turn that the model refused', async () => {
  const run = await new Conversation().turn(() => {}, { stopReason: 'refusal' }).run();
  expect(outcomesOf(run, { tool: 'book', never: true }, { stopReason: 'refusal' })).toEqual(['cannot-tell', 'pass']);
});

test('a command that a signal ended is an error', async () => {
  const _meta = { terminal_exit: { exit_code: null, signal: 'SIGKILL' } };
  const run = await runOfTurn(reporting({ title: 'Run', kind: 'execute', rawInput: { command: 'make' } }, { _meta }));
  expect(run.calls()).toMatchObject([{ status: 'error', exitCode: null }]);
});

test.each([
  ['qwen-code', 'fail'],
  ['unknown', 'cannot-tell'],
])('a budget of %s does not pass on a last count that its updates exceed', async (agentName, outcome) => {
  const usage = (totalTokens) => ({ inputTokens: totalTokens, outputTokens: 0, totalTokens });
  const play = (c) => c.say('a', { _meta: { usage: usage(400) } }).say('b', { _meta: { usage: usage(500) } });
  const run = await new Conversation({ agentName }).turn(play, { usage: usage(500) }).run();
  expect(outcomesOf(run, { maxTokens: 600 })).toEqual([outcome]);
});

test('a glob with a no-break space finds its command', async () => {
  const run = await runOfTurn(reporting({ title: 'Run', kind: 'execute', rawInput: { command: 'git push' } }));
  expect(byWord(run, { terminal: 'git\u00a0push*', never: true })).toEqual(['fail']);
});

test('a command that was only started in the background is no certain success', async () => {
  const rawInput = { command: 'make', run_in_background: true };
  const run = await runOfTurn(reporting({ title: 'Run', kind: 'execute', rawInput }));
  expect(byWord(run, { status: 'success' })).toEqual(['cannot-tell']);
});

test('a subagent hides no message of a tapped server', async () => {
  const run = await runOfCapture('gemini-cli-0.72.0.subagent');
  const bans = [{ method: 'sampling/createMessage' }, { method: 'elicitation/*' }, { resource: '*' }, { prompt: '*' }];
  const tools = run.exchanges().find(({ method }) => method === 'tools/list').result.tools;
  const toolDefinitions = Object.fromEntries(tools.map(({ name }) => [name, {}]));
  expect(outcomesOf(run, ...bans.map((one) => ({ ...one, never: true })), { toolDefinitions })).toEqual(
    Array(5).fill('pass'),
  );
});
