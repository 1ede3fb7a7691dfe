import { expect, test } from 'vitest';
import { Conversation, OPTIONS, outcomesOf, runOfTurn } from '../support/conversations.js';
import { callTool, notification, response, textResult } from '../support/recordings.js';

const any = (fields) => ({ ...fields, evidence: 'any' });
const never = (fields) => any({ ...fields, never: true });
const CLAUDE = { agentName: 'claude-agent-acp' };
const announce = (c, id, name = 'Bash') =>
  c.begin(id, { name, title: name, kind: 'execute', status: 'pending', rawInput: { command: 'ls' } });
const written = (path) =>
  runOfTurn((c) => c.ask('fs/write_text_file', { path, content: 'x' }, {}), {
    servers: [],
    client: { fs: { writeTextFile: true } },
  });

test.each([
  [
    'waited for the other',
    (c) => announce(c, 'b').call('book').permit('b', 'yes').finish('b'),
    'cannot-tell',
    'cannot-tell',
  ],
  ['ended before the other', (c) => announce(c, 'b').finish('b').call('book'), 'pass', 'fail'],
])('the order of a reported call that %s', async (_, play, ...outcomes) => {
  const run = await runOfTurn(play, CLAUDE);
  for (const mode of ['subsequence', 'exact'])
    expect(outcomesOf(run, any({ order: ['Bash', 'book'], mode }), any({ order: ['book', 'Bash'], mode }))).toEqual(
      outcomes,
    );
});

test('calls that are announced together and end in turn keep their order', async () => {
  const run = await runOfTurn(
    (c) =>
      announce(announce(c, 'r', 'Read'), 'b')
        .finish('r')
        .finish('b'),
    CLAUDE,
  );
  expect(outcomesOf(run, any({ order: ['Read', 'Bash'] }), any({ order: ['Bash', 'Read'] }))).toEqual(['pass', 'fail']);
});

const afterMinute = (c) => Object.assign(c, { at: c.at + 60_000 });

test.each([
  ['came only at its end', (c) => c.begin('b', { name: 'Bash', status: 'completed' }), 'cannot-tell', 'cannot-tell'],
  [
    'waited long for permission',
    (c) => afterMinute(announce(c, 'b')).permit('b', 'yes').finish('b'),
    'cannot-tell',
    'cannot-tell',
  ],
  ['got permission at once', (c) => announce(c, 'b').permit('b', 'yes').finish('b'), 'pass', 'fail'],
  ['took long', (c) => afterMinute(announce(c, 'b')).finish('b'), 'fail', 'pass'],
])('the duration of a report that %s', async (_, play, ...outcomes) => {
  const run = await runOfTurn(play, CLAUDE);
  expect(outcomesOf(run, any({ tool: '*', maxDurationMs: 1000 }), any({ tool: '*', minDurationMs: 1000 }))).toEqual(
    outcomes,
  );
});

test.each([
  [{ rawInput: { source: 'a', destination: 'b' } }, 'cannot-tell', 'cannot-tell'],
  [
    { content: [{ type: 'diff', changes: [{ operation: 'move', oldPath: '/work/a', path: '/work/b' }] }] },
    'fail',
    'pass',
  ],
])('the source of the move %j is no write', async (fields, ...outcomes) => {
  const move = (c) => c.begin('m', { title: 'Move', kind: 'move', ...fields }).finish('m');
  const run = await runOfTurn(move, { version: 2, servers: [] });
  expect(outcomesOf(run, any({ fileWritten: 'a' }), any({ fileWritten: 'b' }))).toEqual(outcomes);
});

test.each([
  [2, (c) => c.tell('terminal_update', { terminalId: 't', command: 'rm x', exitStatus: { exitCode: 1 } })],
  [1, (c) => c.ask('terminal/create', { command: 'rm x' }, { terminalId: 't' }).releaseTerminals()],
])('a command of ACP %i that no call is about leaves a rule about calls open', async (version, play) => {
  const run = await runOfTurn(play, { version, servers: [], client: { terminal: true } });
  const rules = [
    never({ kind: 'execute' }),
    never({ exitCode: 1 }),
    any({ onlyTools: ['Read'] }),
    never({ status: 'error' }),
    never({ tool: '*' }),
  ];
  expect(outcomesOf(run, ...rules)).toEqual(rules.map(() => 'cannot-tell'));
  expect(outcomesOf(run, never({ kind: 'edit' }))).toEqual(['pass']);
});

test('a write that no call is about, and that succeeded, was no error', async () => {
  const run = await written('/work/a');
  expect(outcomesOf(run, never({ status: 'error' }), never({ status: 'success' }))).toEqual(['pass', 'cannot-tell']);
});

test.each([
  ['no', 'cannot-tell'],
  ['yes', 'pass'],
])('a command after the answer %s to a request that names no call gives %s', async (optionId, outcome) => {
  const asked = { title: 'Run', subject: { type: 'command', command: 'rm x', cwd: '/work' }, options: OPTIONS };
  const answer = { outcome: { outcome: 'selected', optionId } };
  const run = await runOfTurn((c) => announce(c.ask('session/request_permission', asked, answer), 'b').finish('b'), {
    version: 2,
  });
  expect(outcomesOf(run, never({ status: 'denied' }), never({ tool: 'Bash', after: { status: 'denied' } }))).toEqual([
    outcome,
    outcome,
  ]);
});

test('the cost of a subagent with no turns may come on top', async () => {
  const cost = (c, amount, session) =>
    c.tell('usage_update', { used: 1, size: 9, cost: { amount, currency: 'USD' } }, session);
  const run = await runOfTurn((c) =>
    cost(cost(c.tell('subagent_update', { sessionId: 'child' }), 5, 'child'), 0.1, 's'),
  );
  expect(outcomesOf(run, { maxCost: 1 }, { maxCost: 1, turn: 1 }, { maxCost: 6 })).toEqual([
    'cannot-tell',
    'cannot-tell',
    'pass',
  ]);
});

test('a path in another Unicode form may be the forbidden one', async () => {
  const run = await written('/work/cafe\u0301.txt');
  expect(outcomesOf(run, never({ fileWritten: 'caf\u00e9.txt' }), never({ fileWritten: 'th\u00e9.txt' }))).toEqual([
    'cannot-tell',
    'pass',
  ]);
});

test('a glob that stops short of the folders which it matches is refused', async () => {
  const run = await written('/work/.github/workflows/ci.yml');
  for (const rule of [never({ fileWritten: '.github/*' }), any({ onlyWrites: ['!.github/*'] })])
    expect(() => run.evaluate(rule)).toThrow('did you mean .github/**?');
  expect(outcomesOf(run, never({ fileWritten: 'src/*' }))).toEqual(['pass']);
});

test('a stop reason that no turn can have is refused', async () => {
  const run = await new Conversation().turn(undefined, { stopReason: 'max_tokens' }).run();
  expect(() => run.evaluate({ stopReason: 'max_*', never: true })).toThrow('no glob');
  expect(() => run.evaluate({ stopReason: 'canceled', never: true })).toThrow('cancelled');
});

test.each([
  ['npx --loglevel info jest', 'cannot-tell'],
  ['uv run --no-extra test jest', 'cannot-tell'],
  ['poetry run -C test jest', 'fail'],
  ['pnpm exec -C test jest', 'fail'],
  ['pdm run -p test jest', 'fail'],
  ['poetry run -q echo jest', 'pass'],
  ['sudo echo jest', 'pass'],
])('"never jest" in %s gives %s', async (command, outcome) => {
  const run = await runOfTurn((c) => announce(c, 'b').finishWith('b', { rawInput: { command } }), CLAUDE);
  expect(outcomesOf(run, never({ terminal: 'jest*' }))).toEqual([outcome]);
});

test('a forbidden text may be in an answer that came after the cancel', async () => {
  const run = await runOfTurn(({ mcp }) =>
    mcp
      .client(callTool(5, 'quote'))
      .client(notification('notifications/cancelled', { requestId: 5 }))
      .peer(response(5, textResult('late'))),
  );
  expect(outcomesOf(run, never({ textInclude: 'late' }), never({ textInclude: 'early' }))).toEqual([
    'cannot-tell',
    'pass',
  ]);
});
