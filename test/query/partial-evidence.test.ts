import { Readable } from 'node:stream';
import { importRuns, openRecording, openRuns, waitFor } from 'agent-taps';
import { expect, test } from 'vitest';
import { Conversation, outcomesOf } from '../support/conversations.js';
import { AGENT, editorOn, folderWith, playTurns } from '../support/disk.js';
import { acpTap, newDb, taps } from '../support/processes.js';
import { request, response, Script } from '../support/recordings.js';

const cost = (c, amount, session = 's') =>
  c.tell('usage_update', { used: 1, size: 9, cost: { amount, currency: 'USD' } }, session);

test.each([
  ['came during a call', (c) => cost(c.begin('a'), 2).send('quote').finish('a').say('More'), 'cannot-tell'],
  ['came before a call with no report', (c) => cost(c, 2).send('quote'), 'cannot-tell'],
  ['had not grown before the answer', (c) => cost(c, 1).say('More'), 'cannot-tell'],
  ['had grown before the answer', (c) => cost(c.call('quote'), 2).say('More'), 'pass'],
  ['came last', (c) => cost(c.call('quote').say('More'), 2), 'pass'],
])('a budget on a cost that %s', async (_, play, outcome) => {
  const run = await new Conversation()
    .turn((c) => cost(c, 1))
    .turn(play)
    .run();
  expect(outcomesOf(run, { maxCost: 2 })).toEqual([outcome]);
});

test.each([
  ['counted tokens', 0, { inputTokens: 5, outputTokens: 4, totalTokens: 9 }, 'cannot-tell'],
  ['a context in use', 7, undefined, 'cannot-tell'],
  ['no tokens', 0, undefined, 'pass'],
])('a budget on a cost of 0 beside %s', async (_, used, usage, outcome) => {
  const free = (c) => c.say('Done').tell('usage_update', { used, size: 9, cost: { amount: 0, currency: 'USD' } });
  const run = await new Conversation().turn(free, { stopReason: 'end_turn', usage }).run();
  expect(outcomesOf(run, { maxCost: 1 }, { maxCost: 1, turn: 1 })).toEqual([outcome, outcome]);
});

test("a fork's cost may include its origin's", async () => {
  const c = new Conversation().turn((c) => cost(c, 1));
  c.acp.client(request('f', 'session/fork', { sessionId: 's', cwd: '/work' })).peer(response('f', { sessionId: 'f' }));
  const run = await c.turn((c) => cost(c, 1.25, 'f'), {}, 'f').run();
  expect(outcomesOf(run, { maxCost: 0.5 }, { maxCost: 2 }, { maxCost: 3 })).toEqual(['fail', 'cannot-tell', 'pass']);
});

test.each([
  ['after it had answered', (c) => c.say('Well').cancel()],
  ['while it waited for its model', (c) => c.cancel()],
])('zero tokens are no figure for a turn that was cancelled %s', async (_, play) => {
  const ending = { stopReason: 'cancelled', usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } };
  const run = await new Conversation().turn(play, ending).run();
  expect(outcomesOf(run, { maxTokens: 1 })).toEqual(['cannot-tell']);
});

test('a rule on a later turn does not apply to a run that lacks it', async () => {
  const { db } = await new Conversation().turn((c) => c.call('quote')).run();
  const { results } = openRuns({ db }).evaluate({ tool: 'book', never: true, turn: 2 });
  expect(results).toMatchObject([{ outcome: 'not-applicable' }]);
});

test.each([
  ['after the next turn had begun its work', 4, 'cannot-tell'],
  ['before that', 2, 'pass'],
])('a scan that ended %s', async (_, delayMs, outcome) => {
  const c = new Conversation({ servers: [] });
  const note = (at, record) =>
    c.lines.push({ type: 'observation', connection: c.acp.id, at, from: 'disk', line: JSON.stringify(record) });
  const from = c.at - 1;
  const scan = (since, after, at) => note(at, { type: 'scan', folder: '/work', from, since, after, records: 0 });
  const running = (command) => () => {
    c.at++;
    c.begin(command, { title: command, kind: 'execute', rawInput: { command } }).finish(command);
  };
  note(from, { type: 'start', paced: false });
  scan(null, from, from);
  const { at: first } = c.turn(running('./make-file'));
  scan(from, first, first + delayMs - 1);
  const { at: second } = c.turn(running('./remove-file'));
  scan(first, second, second);
  const rules = [1, 2].map((turn) => ({ onlyWrites: [], turn }));
  expect(outcomesOf(await c.run(), ...rules)).toEqual([outcome, outcome]);
});

test.each([
  [[], ['pass', 'fail']],
  [['--tap-files'], ['cannot-tell', 'cannot-tell']],
])(
  'a "never" is open until the first turn, and nothing counts twice behind a second tap with %j',
  async (flags, counts) => {
    const db = newDb();
    const editor = await editorOn({ db, command: acpTap(db, AGENT, ['--run', 'r', ...flags]) });
    const session = await editor.open(folderWith());
    const never = { terminal: 'rm *', never: true, evidence: 'any' };
    expect(editor.run().evaluate([never, { method: 'session/new' }])).toMatchObject([
      { outcome: 'cannot-tell', reasons: expect.arrayContaining([expect.stringContaining('no prompt yet')]) },
      { outcome: 'pass' },
    ]);
    const waiting = waitFor(editor.run(), { ...never, terminal: 'true' }).catch(({ message }) => message);
    await editor.turn(session, [{ run: 'true' }]);
    expect(await waiting).toContain('Expected no command matching true');
    const ran = { terminal: 'true', evidence: 'any' };
    const outcomes = outcomesOf(
      editor.run(),
      never,
      ran,
      { ...ran, never: true },
      { ...ran, count: 1 },
      { ...ran, min: 2 },
    );
    expect(outcomes).toEqual(['pass', 'pass', 'fail', ...counts]);
  },
);

test('an export of one session knows which ignored folders were there before its turn', async () => {
  const run = await playTurns(folderWith({ '.gitignore': 'dist', 'dist/a': '' }), [[{ run: 'true' }]]);
  const { stdout } = await taps(['export', '--db', run.db, '--session', 's1']);
  const db = newDb();
  await importRuns(Readable.from([stdout]), { db });
  expect(outcomesOf(openRecording(db).run(), { onlyWrites: ['src/**'] })).toEqual(['pass']);
});

test.each([
  ['tools/other', 'pass'],
  [/setLevel/, 'pass'],
  ['session/other', 'cannot-tell'],
  ['*/kill', 'cannot-tell'],
])('with no agent tapped, a "never" of the method %s gives %s', async (method, outcome) => {
  const script = new Script();
  script.server().call(1, 'quote', {});
  expect(outcomesOf(await script.run(), { method, never: true })).toEqual([outcome]);
});

test.each([
  ['mise exec -- pytest -q', 'pass'],
  ['mise x python@3.12 -C app -- pytest', 'pass'],
  ['direnv exec . pytest', 'pass'],
  ['mise exec -- echo pytest', 'fail'],
  ['mise exec -c pytest', 'cannot-tell'],
])('that %s ran pytest gives %s', async (command, outcome) => {
  const report = { title: command, kind: 'execute', rawInput: { command } };
  const run = await new Conversation().turn((c) => c.begin('a', report).finish('a')).run();
  expect(outcomesOf(run, { terminal: 'pytest *', evidence: 'any' })).toEqual([outcome]);
});
