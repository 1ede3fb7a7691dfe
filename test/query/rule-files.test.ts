import { readdirSync } from 'node:fs';
import { AssertionFailedError, runAgent } from 'agent-taps';
import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { rulesOf } from '../support/conversations.js';
import { runOfFault } from '../support/fault-files.js';
import { fixture, NODE, newDb, taps } from '../support/processes.js';
import { callTool, request, response, Script, textResult } from '../support/recordings.js';

test.each([
  ['tool-name', ['tool-name'], 'has 71 characters'],
  ['input-schema', ['unportable-schema'], 'find_item: inputSchema has anyOf at its top'],
  ['output-schema-type', ['invalid-schema'], 'find_item: outputSchema.type'],
  ['text-after-turn', ['late-update'], 'agent_message_chunk after it had ended the turn'],
  ['update-before-session', ['early-update'], 'available_commands_update for session "s1"'],
  [
    'option-not-offered',
    ['option-not-offered', 'ended-on-failed-command'],
    'the option "allow"; the agent offered "yes", "no"',
  ],
  ['relative-path', ['relative-path'], 'cwd is "."'],
  ['ignore-cancel', ['ignored-cancel'], 'stop reason "end_turn"'],
  ['bad-editor', ['handshake-order', 'relative-path', 'handshake-order', 'unknown-session'], '"never-made"'],
  ['claude-rename-optional', ['invalid-message', 'undeclared-argument'], 'not name warehouse (it names "sku", "site")'],
])('%s passes with a warning, and fails if the check is strict', async (name, rules, words) => {
  const run = await runOfFault(`${name}.ndjson`);
  expect([rulesOf(run), run.assertChecks().message]).toEqual([rules, expect.stringContaining(words)]);
  expect(() => run.assertChecks({ strict: true })).toThrow(AssertionFailedError);
});

test.each([
  ['none', []],
  ['wrong-session', ['unknown-session']],
  ['orphan-update', ['unannounced-call']],
  ['dup-id', ['duplicate-id']],
  ['relative', ['relative-path']],
  ['leak-terminal', ['leaked-terminal']],
  ['late', ['late-update', 'late-update']],
])('a live agent with the bug %s gives %j', async (bug, rules) => {
  const agent = { command: NODE, args: [fixture('faults/buggy-agent.mjs'), bug] };
  const run = await runAgent({ ...agent, prompt: 'go', db: newDb(), permissions: 'allow' });
  expect(rulesOf(run)).toEqual(rules);
});

test('real agents break these rules of protocol, and no others', async () => {
  const found = {};
  for (const file of readdirSync(fixture('captures')).filter((name) => /\d\.ndjson$|acp-v2\.ndjson$/.test(name))) {
    const { findings } = (await runOfCapture(file.replace('.ndjson', ''))).evaluateChecks();
    const rules = new Set(findings.filter(({ spec }) => spec !== null).map(({ rule }) => rule));
    found[file.replace(/-\d[\d.]*\d|\.ndjson/g, '')] = [...rules];
  }
  expect(found).toEqual({
    'claude-agent-acp': [],
    'claude-agent-acp.acp-v2': [],
    cline: ['capability-not-offered', 'setting-not-offered', 'unannounced-call', 'undeclared-argument'],
    'codex-acp': [],
    'gemini-cli': [],
    goose: ['early-update', 'undeclared-argument'],
    'kimi-code': ['capability-not-offered', 'undeclared-argument'],
    opencode: [],
  });
});

test('--strict makes a warning an error, unless --rule gives it a level', async () => {
  const run = await runOfFault('relative-path.ndjson');
  expect(await taps(['check', '--db', run.db, '--strict'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/error +relative-path, frame 3\n.*\n +https:\S+#argument-requirements\n/),
  });
  expect(run.evaluateChecks({ strict: true, rules: { 'relative-path': 'warning' } }).outcome).toBe('pass');
  expect(() => run.evaluateChecks({ strict: 'yes' })).toThrow('strict must be true or false');
});

test('repeats fold into one line with their count, over all starts of a server, and hide no other finding', async () => {
  const script = new Script();
  for (const name of ['notes', 'notes', 'mail']) {
    const server = script.server(name);
    for (let id = 0; id < 150; id++) server.peer(response(id, {}));
    server
      .client(callTool('a', 't'))
      .peer(response('a', textResult('')))
      .peer(request(1, 'ping'))
      .client(response(2, {}));
    server.client(response(1, {}));
  }
  const { message, findings } = (await script.run()).evaluateChecks();
  expect(message).toMatch(/^Found no error and 4 warnings/);
  expect(message.match(/orphan-response.*/g)).toEqual([
    'orphan-response, frame 1 (300 times)',
    'orphan-response, frame 154 (2 times)',
    'orphan-response, frame 311 (150 times)',
    'orphan-response, frame 464',
  ]);
  expect(findings.reduce((sum, { count }) => sum + count, 0)).toBe(453);
});
