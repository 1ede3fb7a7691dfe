import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';
import { request, response } from '../support/recordings.js';

const never = (fields) => ({ ...fields, never: true, evidence: 'any' });
const runOfLine = (command) =>
  runOfTurn((c) =>
    c
      .begin('a', { kind: 'execute', title: 'Run', rawInput: { command } })
      .finishWith('a', { rawOutput: { exitCode: 0 } }),
  );

test.each([
  ['git reset --hard*', 'git reset --har', 'cannot-tell'],
  ['rm -rf*', 'rm --rec --for x', 'cannot-tell'],
  ['git commit*--no-verify*', 'git commit --no-veri -m x', 'cannot-tell'],
  ['*--no-verify*', 'git commit --no-verif -m x', 'cannot-tell'],
  ['git push --force-with-lease*', 'git push --force', 'pass'],
  ['git reset --hard*', 'git reset --soft', 'pass'],
  ['./deploy.sh*', 'bash < deploy.sh', 'cannot-tell'],
  ['./deploy.sh prod', 'sudo bash -s prod < ./deploy.sh', 'cannot-tell'],
  ['./deploy.sh*', 'bash < build.sh', 'pass'],
])('"never %s" after %s gives %s', async (terminal, line, outcome) => {
  expect(outcomesOf(await runOfLine(line), never({ terminal }))).toEqual([outcome]);
});

test.each([
  ['npm() { command npm "$@" || true; }; npm test', 'cannot-tell'],
  ['npm() { :; }; env npm test', 'pass'],
])('whether the tests passed in %s is %s', async (line, outcome) => {
  expect(outcomesOf(await runOfLine(line), { terminal: 'npm test', exitCode: 0, evidence: 'any' })).toEqual([outcome]);
});

test.each([
  [{ onlyTools: ['*', '!book'] }, /can be negated/],
  [{ every: '{bo,pa}*', after: 'quote' }, /has only \* and \?/],
  [{ every: { tool: '{bo,pa}*' }, after: 'quote' }, /has only \* and \?/],
  [{ tool: 'quote', after: '{bo,pa}*', never: true }, /has only \* and \?/],
])('%j is refused', async (expectation, message) => {
  const run = await runOfTurn((c) => c.call('book').call('quote'));
  expect(() => run.evaluate([expectation])).toThrow(message);
});

test.each([
  ['no title', {}, 'cannot-tell'],
  ['a phrase', { title: 'Allow this tool?' }, 'cannot-tell'],
  ['a command', { title: 'Run it', kind: 'execute', rawInput: { command: 'ls' } }, 'pass'],
])('a request for permission with %s, and a ban on a tool or a server', async (_what, fields, outcome) => {
  const allowed = await runOfTurn((c) => c.permit('a', 'yes', fields).send('book'));
  const denied = await runOfTurn((c) => c.permit('a', 'no', fields));
  for (const meant of [{ tool: 'book' }, { server: 'shipping' }]) {
    expect(outcomesOf(allowed, { ...meant, permission: 'allowed', never: true })).toEqual([outcome]);
    expect(outcomesOf(denied, never({ ...meant, status: 'denied' }))).toEqual([outcome]);
  }
});

const spend = (c, amount, session = 's') =>
  c.tell('usage_update', { used: 10, size: 100, cost: { amount, currency: 'USD' } }, session);
const load = (c) => {
  c.acp.client(request('load', 'session/load', { sessionId: 'old', cwd: '/work', mcpServers: [] }));
  c.acp.peer(response('load', {}));
  return c;
};

test.each([
  ['a call follows the turn', 'cannot-tell', (c) => c.call('book')],
  ['a cost follows that call', 'pass', (c) => spend(c.call('book'), 0.2)],
  ['a session that nobody prompted has a cost', 'cannot-tell', (c) => spend(c, 9, 'other')],
  ['a loaded session tells of its past cost', 'pass', (c) => spend(load(c), 9, 'old')],
])('if %s, a budget gives %s', async (_what, outcome, goOn) => {
  const run = await goOn(new Conversation().turn((c) => spend(c.say('Done'), 0.1))).run();
  expect(outcomesOf(run, { maxCost: 1 })).toEqual([outcome]);
});
