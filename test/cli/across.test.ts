import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Conversation, FAILED, text } from '../support/conversations.js';
import { withClient } from '../support/mcp.js';
import { CLI, NODE, newDb, newFolder, parseLines, start, taps, tapsJson, until } from '../support/processes.js';
import { Script, textResult } from '../support/recordings.js';

const db = newDb();
const [file, policy] = ['report.ndjson', 'policy.json'].map((name) => join(newFolder(), name));
const PASSWORD = 'correct-horse-battery';

function conversation(name, play) {
  const c = new Conversation();
  c.name = name;
  for (const line of c.lines) if (line.run) line.run = name;
  return c.turn(play, { usage: { inputTokens: 3, outputTokens: 1, totalTokens: 4 } });
}

beforeAll(async () => {
  const bad = conversation('bad', (c) => {
    c.tell('user_message_chunk', { content: text(`Log in with ${PASSWORD}`) });
    c.call('book', { note: `${'x'.repeat(40)}${PASSWORD}`, password: PASSWORD }, FAILED);
    c.begin('lie', { rawInput: { note: PASSWORD } })
      .finish('lie')
      .say(PASSWORD.slice(0, 9))
      .say(PASSWORD.slice(9));
  });
  await bad.run(db);
  writeFileSync(file, bad.text());
  await conversation('good', (c) => c.call('quote', { kg: 1 }, textResult('9 USD')).call('quote', { kg: 2 })).run(db);
  for (const number of [1, 2, 3, 4]) {
    const script = new Script(`idle-${number}`);
    Conversation.prototype.listing.call(script, 'shipping', { parent: null });
    await script.run(db);
  }
  writeFileSync(policy, JSON.stringify({ expect: [{ tool: 'book', never: true }, { stopReason: 'end_turn' }] }));
});

const ask = (line) => taps([...line.split(' '), '--db', db]);

test('ls marks problems and folds idle servers, but not in JSON', async () => {
  const { stdout } = await ask('ls');
  expect(stdout).toMatch(/\nbad .* complete +1 failed call, 1 error /);
  expect(stdout).toMatch(/\ngood .* complete +- .*\n4 runs of idle servers; --all lists them\.\n$/s);
  expect(stdout).not.toContain('idle-1');
  expect((await ask('ls --all')).stdout).toContain('idle-1');
  expect(await tapsJson(['ls', '--db', db, '--runs', 'idle-*'])).toMatchObject(Array(4).fill({ idle: true, calls: 0 }));
});

test('calls, check and stats answer for many runs', async () => {
  expect((await ask('calls --all --status error')).stdout).toMatch(
    /^RUN .*\nbad +1 +book +shipping .* error +confirmed .*\n$/,
  );
  expect(await tapsJson(['calls', '--db', db, '--runs', 'g*'])).toMatchObject([
    { run: 'good', text: '9 USD' },
    { run: 'good' },
  ]);
  expect(await ask('check --all')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\nbad +error +phantom-call +1 .*Checked 6 runs: 5 passed, 1 failed\./s),
  });
  expect(parseLines((await ask('check --all --strict --json')).stdout)).toMatchObject([
    { run: 'bad', rule: 'phantom-call' },
  ]);
  expect((await tapsJson(['stats', '--db', db, '--all'])).map(({ type }) => type)).toEqual([
    'day',
    'agent',
    'tool',
    'tool',
    'total',
  ]);
  expect((await ask('stats --since 2023-01-01')).stdout).toContain(
    'In all: 6 runs, 4 calls, 1 failed call, 2 turns, 8 tokens',
  );
  expect(await ask('calls --all --run bad')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot be combined'),
  });
});

test('expect lists the misses first, and exits with the worst outcome', async () => {
  const { code, stdout } = await ask(`expect ${policy} --all`);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^RUN +#1 +#2\nbad +FAILS +holds\ngood +holds +holds\n4 runs to which no expectation applies\n/,
  );
  expect(stdout).not.toContain(PASSWORD.slice(0, 8));
  expect(await ask(`expect ${policy} --runs good`)).toMatchObject({ code: 0 });
  expect(await ask(`expect ${policy} --runs idle-*`)).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('applies to none'),
  });
});

test.each([
  ['ls', 0, '1 failed call'],
  ['show', 0, 'book'],
  ['frames', 0, 'tools/call'],
  ['calls', 0, 'phantom'],
  ['changes', 0, 'No edit or command was reported'],
  ['stats', 0, '2 calls'],
  ['check', 1, 'taps frames --file'],
  ['expect --tool book --never', 1, 'taps frames --file'],
  ['snapshot', 0, 'book'],
  ['export', 0, '"type":"recording"'],
  ['diff bad bad', 0, 'No difference'],
  ['sql VALUES((SELECT(max(verdict))FROM[calls]))', 0, 'phantom'],
])('%s reads a file with no import', async (line, code, words) => {
  const result = await taps([...line.split(' '), '--file', file], { env: { TAPS_DB: db, TAPS_RUN: 'good' } });
  expect(result).toMatchObject({ code, stdout: expect.stringContaining(words) });
});

test('the temporary copy of a file goes when a signal ends its reader', async () => {
  const folder = newFolder();
  const server = start([NODE, CLI, 'mcp', '--file', file], { env: { TMPDIR: folder } });
  const copies = () => readdirSync(folder).filter((name) => name.startsWith('agent-taps-copy-'));
  server.send('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await server.sees('result');
  expect(copies()).toHaveLength(1);
  server.child.kill('SIGTERM');
  await until(() => expect(copies()).toEqual([]));
});

test('an expectation file judges a recording file', async () => {
  expect(await taps(['expect', policy, '--file', file])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('run bad'),
  });
  expect(await ask(`ls --file ${file}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot be combined'),
  });
});

test('taps mcp serves read-only tools, in pages, and masked as an export is', async () => {
  expect((await ask('frames --run bad --json')).stdout).toContain(PASSWORD);
  await withClient({ command: NODE, args: [CLI, 'mcp', '--db', db] }, async (client) => {
    const call = (name, args = {}) => client.callTool({ name, arguments: args });
    const items = async (name, args) => (await call(name, args)).structuredContent.items;
    const { tools } = await client.listTools();
    expect(tools.map(({ annotations }) => annotations.readOnlyHint)).toEqual(Array(6).fill(true));

    const first = (await call('list_calls', { limit: 3 })).structuredContent;
    const second = (await call('list_calls', { limit: 3, cursor: first.nextCursor })).structuredContent;
    expect([...first.items, ...second.items].map(({ run, number }) => `${run} ${number}`)).toEqual([
      'good 1',
      'good 2',
      'bad 1',
      'bad 2',
    ]);
    expect(second.nextCursor).toBeNull();

    const answers = [
      await items('list_runs'),
      await items('list_calls', { status: 'error' }),
      await items('list_findings'),
      await items('show_turn', { run: 'bad', turn: 1 }),
      await items('search', { text: 'LOG IN' }),
    ];
    expect(answers).toMatchObject([
      [{ run: 'good' }, { run: 'bad', failedCalls: 1 }],
      [{ run: 'bad', tool: 'book' }],
      [{ run: 'bad', rule: 'phantom-call' }],
      expect.arrayContaining([expect.objectContaining({ type: 'end', stopReason: 'end_turn' })]),
      [{ run: 'bad', session: 's', turn: 1 }],
    ]);
    expect(JSON.stringify(answers)).not.toMatch(/correct-|-battery/);
    expect(await items('search', { text: 'correct-h' })).toEqual([]);
    expect(await items('list_changes')).toEqual([]);
    expect(await call('show_turn', { run: 'typo', turn: 1 })).toMatchObject({ isError: true });
  });
});
