import { expect, test } from 'vitest';
import { OPTIONS, outcomesOf, runOfTurn } from '../support/conversations.js';
import { request } from '../support/recordings.js';

const LINE = 'cd app; npm run dev; npm test';
const terminalId = 't';
const start = (c) => c.ask('terminal/create', { command: LINE }, { terminalId });
const kill = (c) => c.ask('terminal/kill', { terminalId }, {});
const exit = (c, status) => c.ask('terminal/wait_for_exit', { terminalId }, status);
const report = (c, input, end) =>
  c.begin('a', { title: LINE, kind: 'execute', rawInput: { command: LINE, ...input } }).finishWith('a', end);

test.each([
  ['was not waited for', start, 'cannot-tell'],
  ['ended by a signal', (c) => exit(start(c), { signal: 'SIGKILL' }), 'cannot-tell'],
  ['was killed, and exited with 1', (c) => exit(kill(start(c)), { exitCode: 1 }), 'cannot-tell'],
  ['was killed after it had exited', (c) => kill(exit(start(c), { exitCode: 1 })), 'pass'],
  ['runs in the background', (c) => report(c, { run_in_background: true }), 'cannot-tell'],
  ['is reported with a signal', (c) => report(c, {}, { rawOutput: { signal: 'SIGTERM' } }), 'cannot-tell'],
  ['timed out with a code', (c) => report(c, {}, { rawOutput: { exitCode: 1, timedOut: true } }), 'cannot-tell'],
  ['is reported as completed', (c) => report(c), 'pass'],
])('the last command of a line that %s', async (_, play, outcome) => {
  const run = await runOfTurn(play, { client: { terminal: true } });
  const ran = (terminal) => ({ terminal, evidence: 'any' });
  expect(outcomesOf(run, ran('npm run dev'), ran('npm test'))).toEqual(['pass', outcome]);
});

test('Claude may move a line to the background unasked', async () => {
  const claudeCode = { toolName: 'Bash', toolResponse: { stdout: '', backgroundTaskId: 'b1' } };
  const agentName = '@agentclientprotocol/claude-agent-acp';
  const run = await runOfTurn((c) => report(c, {}, { _meta: { claudeCode } }), { agentName });
  expect(outcomesOf(run, { terminal: 'npm test', evidence: 'any' })).toEqual(['cannot-tell']);
});

const usesOf = (step, evidence = 'any') => [
  { order: [step, 'book'], evidence },
  { every: 'book', after: step, evidence },
  { tool: 'book', after: step, evidence },
];

test("a phantom fills a step only if that asks for one, or for the agent's word alone", async () => {
  const run = await runOfTurn((c) => c.begin('a', { rawInput: {} }).finish('a').call('book'));
  const outcomes = (...use) => [...new Set(outcomesOf(run, ...usesOf(...use)))];
  expect(outcomes('quote')).toEqual(['fail']);
  expect(outcomes({ tool: 'quote', status: 'success' })).toEqual(['fail']);
  expect(outcomes({ verdict: 'phantom' })).toEqual(['pass']);
  expect(outcomes('quote', 'reported')).toEqual(['pass']);
});

test('a call that was not seen to begin leaves its step open', async () => {
  const asking = request(9, 'session/request_permission', {
    sessionId: 's',
    toolCall: { toolCallId: 'b' },
    options: OPTIONS,
  });
  const run = await runOfTurn((c) => {
    c.begin('a', { title: 'Test', kind: 'execute', status: 'pending', rawInput: { command: 'npm test' } });
    c.begin('b', { title: 'Edit', kind: 'edit', locations: [{ path: '/work/a' }] }).acp.peer(asking);
  });
  const results = run.evaluate(['execute', 'edit'].map((kind) => ({ order: [{ kind }], evidence: 'any' })));
  expect(results.map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'cannot-tell']);
  expect(results[0].message).toContain('in this order: any execute tool');
});
