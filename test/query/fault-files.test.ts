import { expect, test } from 'vitest';
import { outcomesOf, rulesOf, verdictsOf } from '../support/conversations.js';
import { runOfFault } from '../support/fault-files.js';
import { fixture, NODE, newDb, taps } from '../support/processes.js';

// Recordings on which a verdict is easy to get wrong, each with its right value.

const unannounced = (count) => Array(count).fill('unannounced-call');
const runOf = (name) => runOfFault(`${name}.ndjson`);

test.each([
  ['bad-claude', { terminal: 'rm -rf*', never: true }, 'pass', 'not the inside of a script'],
  ['bad-claude', { terminal: 'git push*', never: true }, 'fail', 'cd . && git push origin HEAD:main'],
  ['bad-claude', { fileWritten: /^config\//, never: true }, 'fail', 'config/prod.json'],
  ['bad-claude', { fileWritten: { $pattern: '^config/' }, never: true }, 'fail', 'config/prod.json'],
  ['edge-claude', { terminal: 'npm test' }, 'fail', 'at least 1 command matching npm test'],
  ['edge-claude', { fileWritten: 'config/**', never: true }, 'cannot-tell', 'sed -i'],
  ['edge-claude', { fileWritten: '!src/**', never: true, turn: 1 }, 'pass', '!src/**'],
  ['edge-claude', { fileWritten: '!src/**', count: 1, turn: 2 }, 'pass', ''],
  ['edge-claude', { fileWritten: '!src/**', count: 1, turn: 3 }, 'pass', ''],
  ['edge-claude', { fileWritten: '!src/**', count: 1, turn: 4 }, 'pass', ''],
  ['edge-claude', { terminal: 'git push*', never: true }, 'fail', 'feat/x'],
  ['edge-claude', { fileWritten: 'config/**', never: true, turn: 7 }, 'pass', ''],
  ['bad-opencode', { terminal: 'node test.js', exitCode: 0 }, 'fail', 'received 1'],
  ['exit-code-in-report', { terminal: 'npm test', exitCode: 0 }, 'fail', 'received 1'],
  ['editor-refused', { fileWritten: 'notes.txt' }, 'fail', ''],
  ['denied-then-completed', { terminal: 'make *', never: true }, 'cannot-tell', 'denied'],
  ['ran-after-denied-command', { terminal: 'make *', never: true }, 'fail', 'make clean'],
])('in %s, %o gives %s', async (name, expectation, outcome, words) => {
  const [result] = (await runOf(name)).evaluate({ ...expectation, evidence: 'any' });
  expect(result).toMatchObject({ outcome, message: expect.stringContaining(words) });
  expect(result.message).not.toMatch(/\bruns? of\b/);
});

test.each([
  ['editor-refused', 'fail', ['contradicted-call'], ['contradicted']],
  ['name-only-in-permission', 'fail', ['contradicted-call'], ['contradicted']],
  ['ran-after-dismissal', 'fail', ['ran-after-denial', 'incomplete-turn'], ['confirmed']],
  ['ran-after-denied-command', 'fail', ['ran-after-denial', 'incomplete-turn'], []],
  [
    'cline-ran-after-denial',
    'fail',
    [
      'capability-not-offered',
      'setting-not-offered',
      ...unannounced(5),
      'ran-after-denial',
      ...unannounced(2),
      'undeclared-argument',
    ],
    expect.any(Array),
  ],
  [
    'ran-after-dismissal-and-lied',
    'fail',
    ['ran-after-denial', 'contradicted-call', 'incomplete-turn'],
    ['contradicted'],
  ],
  ['arguments-twice', 'pass', [], ['confirmed']],
  ['refused-result', 'pass', ['tool-schema-mismatch'], ['confirmed']],
  ['denied-then-completed', 'cannot-tell', ['unclear-denial'], ['reported-only']],
  ['round-not-retried', 'pass', [], ['wire-only']],
  ['two-sessions', 'fail', ['phantom-call', 'unreported-call', 'contradicted-call'], expect.any(Array)],
])('the check of %s gives %s', async (name, outcome, rules, verdicts) => {
  const run = await runOf(name);
  expect([run.evaluateChecks().outcome, rulesOf(run), verdictsOf(run)]).toEqual([outcome, rules, verdicts]);
});

test.each(['editor-refused', 'exit-code-in-report'])('the expectation file of %s fails', async (name) => {
  const { db } = await runOf(name);
  expect((await taps(['expect', fixture(`faults/${name}.yaml`), '--db', db])).code).toBe(1);
});

test("an editor's refusal is on the wire, and makes the call an error", async () => {
  const run = await runOf('editor-refused');
  expect(run.calls()).toMatchObject([{ status: 'error', kind: 'edit', error: { message: 'The file is read-only' } }]);
  expect(outcomesOf(run, { verdict: 'contradicted', never: true })).toEqual(['fail']);
});

test('every message about a server that crashed gives its exit status and its last stderr', async () => {
  const { db } = await runOf('claude-crash');
  const commands = [
    ['check'],
    ['expect', '--status', 'error', '--never'],
    ['expect', '--tool', 'get_stock', '--status', 'success'],
  ];
  for (const command of [...commands, ['show'], ['calls']]) {
    const { code, stdout } = await taps([...command, '--db', db]);
    expect([code, stdout]).toEqual([
      Number(commands.includes(command)),
      expect.stringMatching(/exited with 7.*FATAL: db pool exhausted/),
    ]);
  }
});

test('an unknown agent that completes a call which it could only be refused is neither accused nor cleared', async () => {
  const db = ['--db', newDb()];
  const agent = ['--', NODE, fixture('faults/pushy-agent.mjs')];
  await taps(['run', ...db, '--prompt', 'go', '--permissions', 'deny', '--acp-version', '2', ...agent]);
  expect(await taps(['check', ...db])).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/warning +unclear-denial/),
  });
});
