import { expect, test } from 'vitest';
import { CLOCKS_DISAGREE } from '../../dist/model/clocks.js';
import { diffRuns, diffSideOf } from '../../dist/query/diff/diff.js';
import { RunView } from '../../dist/query/run-view.js';
import { snapshotOf } from '../../dist/query/snapshot-run.js';
import { read } from '../../dist/store/reader.js';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';
import { callTool, request, response, Script, textResult } from '../support/recordings.js';

const snapshot = (run) => read(run.db, (reader) => snapshotOf(RunView.open(reader, run.name), undefined));
const given =
  (...all) =>
  (c) => {
    for (const args of all) c.call('book', args);
  };
const value = (one) => given({ value: one });
const answered = (words, more) => (c) => c.call('book', {}, textResult(words, more));
const structured = (structuredContent) => answered('ok', { structuredContent });
const failed = (code, message, data) => (c) => {
  c.begin('a', { title: 'mcp__shipping__book', rawInput: {} });
  c.mcp.client(callTool(1, 'book')).peer({ jsonrpc: '2.0', id: 1, error: { code, message, data } });
  c.finish('a', 'failed');
};
/** The calls of each group overlap. */
const inGroups =
  (...groups) =>
  (c) => {
    for (const group of groups) {
      for (const kg of group) c.begin(`c${kg}`, { rawInput: { kg } });
      for (const kg of group) c.mcp.client(callTool(kg, 'quote', { kg }));
      for (const kg of group) c.mcp.peer(response(kg, textResult('ok')));
      for (const kg of group) c.finish(`c${kg}`);
    }
  };
const LONG = 'A line (of text).\n'.repeat(500);
const [ID, OTHER_ID] = [crypto.randomUUID(), crypto.randomUUID()];
const [TOKEN, OTHER_TOKEN] = ['a1', 'b2'].map((part) => `ghp_${part.repeat(18)}`);

/** Each row has the good run, one that is as good, and one that has changed. */
test.each([
  ['a folder named tmp', ...['src/tmp/x', 'src/tmp/x', 'src/tmp/y'].map(value)],
  ['a URL with tmp', ...['https://a.test/tmp/x', 'https://a.test/tmp/x', 'https://a.test/tmp/y'].map(value)],
  ['a temporary folder', ...['/tmp/w-1/hosts', '/private/var/folders/a/b_c/T/w-2/hosts', '/etc/hosts'].map(value)],
  ['a workspace of ours', ...['/tmp/agent-taps-a/x', '/scratch/agent-taps-b/x', '/scratch/b/x'].map(value)],
  ...[
    ['a.txt', 'a.txt', 'b.txt'],
    ['out-Ab3xQz.pdf', 'out-qwerty.pdf', 'out-Ab3xQz.sh'],
    ['out-qwerty.pdf', 'out-Ab3xQz.pdf', 'out-qwerty'],
    ['job_abcdefgh.txt', 'job_8fk2m0zz.txt', 'job_abcdefgh.sh'],
    ['tmp.k3JxQzPw0a/etc', 'tmp.ZZbcdefghi/etc', '../etc'],
    ['qwerty', 'x9Yk2m', '.'],
    ['xkcdq.png', '9k2lm.png', 'xkcdq.sh'],
    ['job-beef.log', 'job-01af.log', 'job-beef.sh'],
    ['user/1000/run-Ab3xQz/a', 'user/1000/run-qwerty/a', 'user/1000/run-Ab3xQz/b'],
    ['me/tmp.k3JxQzPw0a', 'me/tmp.ZZbcdefghi', 'me/src'],
    ['me/tmpab_c1d2e.csv', 'me/tmpzzzzzzzz.csv', 'me/report.csv'],
    ['w-1/my-Button', 'w-2/my-Button', 'w-2/my-Dialog'],
    ['w-1/use-myHook.ts', 'w-2/use-myHook.ts', 'w-2/use-myForm.ts'],
    ['.tmpAb3xQz', '.tmpx9Yk2m', '..'],
    ['TestBook123456789/001', 'TestBook9876/001', 'TestBook9876/002'],
    ['pytest-of-me/pytest-1/a', 'pytest-of-ci/pytest-2/a', 'pytest-of-me/pytest-1/b'],
  ].map((names) => [`the temporary name ${names[0].slice(0, 12)}`, ...names.map((name) => value(`/tmp/${name}`))]),
  [
    'a workspace in another TMPDIR',
    ...['Ab3xQz/a', 'qwerty/a', 'qwerty/b'].map((end) => value(`/ci/temp/agent-taps-workspace-${end}`)),
  ],
  [
    'a temporary folder of Windows',
    ...['x-Ab3xQz\\a', 'x-qwerty\\a', 'x-qwerty\\b'].map((end) => value(`C:\\Users\\me\\AppData\\Local\\Temp\\${end}`)),
  ],
  ['a time that loses its hour', ...['10:00', '11:30:05Z', '-'].map((end) => value(`2026-01-01T${end}`))],
  ['a temporary URI', ...['file:///tmp/w-1', 'file:///tmp/w-2', 'file:///'].map(value)],
  ['an id', ...[ID, OTHER_ID, '*'].map(value)],
  ['an id in a text', ...[ID, OTHER_ID, 'failed'].map((end) => answered(`Order ${end}`))],
  ['a time', ...['2026-01-01T10:00:00Z', '2026-01-02T11:00:00.5+01:00', 'Invalid Date'].map(value)],
  ['a time as a number', ...[1_767_000_000, 1_768_000_000, null].map(value)],
  ['a time in a text', ...['1767000000', '1768000000', '0'].map((time) => answered(`Expires ${time}`))],
  ['a time in seconds', ...[1_767_000_000, 1_768_000_000, 1_768_000_000_000].map(value)],
  ['a hash', ...['ab12'.repeat(8), 'cd34'.repeat(8), '0'].map(value)],
  ['an id with dashes', ...[ID, OTHER_ID, 'no-such-order-was-found'].map(value)],
  ['a time by its key', ...['Monday', 'Tuesday', null].map((createdAt) => structured({ createdAt }))],
  ['an id by its key', ...[7, 8, null].map((requestId) => structured({ requestId }))],
  [
    'a title',
    ...['w-1/a', 'w-2/a', 'w-2/b'].map(
      (end) => (c) => c.begin('a', { title: `Read /tmp/${end}`, kind: 'read' }).finish('a'),
    ),
  ],
  [
    'a nested _meta',
    ...[
      [ID, 1],
      [OTHER_ID, 1],
      [ID, 2],
    ].map(([id, version]) => structured({ _meta: { id, version } })),
  ],
  ['a filter by time', ...['$gt', '$gt', '$lt'].map((key) => given({ createdAt: { [key]: 5 } }))],
  ['a sorting by time', ...['asc', 'asc', 'desc'].map((createdAt) => value({ createdAt }))],
  ['a sorting by a number', ...[-1, -1, 1].map((createdAt) => value({ createdAt }))],
  ['a time that is sent', ...['1/2/2026', '1/3/2026', null].map((createdAt) => value({ createdAt }))],
  ['a switch with the key of a time', ...[true, true, false].map((timestamp) => given({ timestamp }))],
  ['a time that is not set', ...[null, null, 'Monday'].map((updatedAt) => structured({ updatedAt }))],
  ['a number like a time', ...['1767000000', '1768000000', '9767000000'].map(value)],
  ["a result's own member", ...[1, 1, 2].map((toolResult) => answered('ok', { toolResult }))],
  [
    "a text's audience",
    ...['user', 'user', 'assistant'].map((one) =>
      answered('', { content: [{ type: 'text', text: 'ok', annotations: { audience: [one] } }] }),
    ),
  ],
  [
    'the order of many calls',
    ...[
      [58, 59],
      [58, 59],
      [59, 58],
    ].map((last) => given(...[...Array(58).keys(), ...last].map((kg) => ({ kg })))),
  ],
  ['the order around overlapping calls', inGroups([1, 2], [3]), inGroups([2, 1], [3]), inGroups([1], [3], [2])],
  ['the order between overlapping calls', inGroups([1, 2], [3, 4]), inGroups([2, 1], [4, 3]), inGroups([1, 3], [2, 4])],
  ['a size', ...[2 ** 30, 2 ** 30, 2 ** 31].map(value)],
  ['a long number', ...['1000200030004000', '1000200030004000', '1000200030004001'].map(value)],
  ['an outcome', ...[true, true, false].map((created) => structured({ created }))],
  ['the keys of a result', ...[{ id: ID }, { id: OTHER_ID }, { id: ID, fee: 1 }].map(structured)],
  [
    'an embedded resource',
    ...['a', 'a', 'b'].map((text) => answered('', { content: [{ type: 'resource', resource: { uri: 'x:y', text } }] })),
  ],
  [
    'a date',
    ...[
      ['1/2/2026', 1],
      ['1/3/2026', 1],
      ['1/3/2026', 0],
    ].map(([created, updated]) => structured({ created, updated })),
  ],
  [
    'a long text',
    ...[`${ID} ${TOKEN} 9`, `${OTHER_ID} ${OTHER_TOKEN} 9`, `${ID} ${TOKEN} 90`].map((end) => answered(LONG + end)),
  ],
  ['long arguments', ...['a', 'a', 'b'].map((end) => value(LONG + end))],
  [
    'an argument beside a huge one',
    ...['a', 'a', 'b'].map((path) => given({ path, mode: null, content: LONG + LONG })),
  ],
  ['a member beside a huge one', ...[1, 1, 2].map((total) => structured({ total, note: LONG + LONG }))],
  ['a long structure', ...['a', 'a', 'b'].map((end) => structured({ note: LONG + end }))],
  [
    'a result with no structure',
    answered('ok'),
    answered('ok', { _meta: { a: 1 }, isError: false }),
    structured({ fee: 1 }),
  ],
  [
    'a result with no image',
    answered('ok'),
    answered('ok'),
    answered('', { content: [...textResult('ok').content, { type: 'image', mimeType: 'image/png', data: 'AA==' }] }),
  ],
  [
    'a time with a fraction',
    ...['1798594559.25 9', '1798594601.7 9', '1798594559.25 90'].map((words) => answered(words)),
  ],
  ["pytest's folder", ...['1/a0', '2/a0', '1/b0'].map((end) => value(`/tmp/pytest-of-me/pytest-${end}`))],
  ['an empty text', ...['', '', 'No such parcel'].map((words) => answered(words))],
  [
    'a secret in a text',
    ...[`get ${TOKEN} ${ID}`, `get ${OTHER_TOKEN} ${OTHER_ID}`, `delete ${TOKEN} ${ID}`].map(value),
  ],
  [
    'a value beside a secret',
    ...[
      ['hunter2-abc', 1],
      ['hunter3-abc', 1],
      ['hunter2-abc', 2],
    ].map(([password, kg]) => given({ password, kg })),
  ],
  ...['$set', '$include', '$Any', TOKEN].map((key) => [
    `a value beside a secret and the key ${key.slice(0, 8)}`,
    ...[
      [TOKEN, 1],
      [OTHER_TOKEN, 1],
      [TOKEN, 2],
    ].map(([note, kg]) => value({ [key]: 'a', note, kg })),
  ]),
  ['an id below a key with a dollar', ...[ID, OTHER_ID, 'none'].map((id) => value({ $set: { id } }))],
  ["an error's code", failed(-32602, 'No', { stack: 'a' }), failed(-32602, 'No', { stack: 'b' }), failed(-32603, 'No')],
  ["an error's message", ...[ID, OTHER_ID, 'database'].map((end) => failed(-32602, `No ${end}`))],
  ['an error that is no result', failed(-32602, 'No'), failed(-32602, 'No'), answered('No', { isError: true })],
  ['one more call of a tool', given({ kg: 1 }), given({ kg: 1 }), given({ kg: 1 }, { kg: 2 })],
  ['the order within a tool', given({ kg: 1 }, { kg: 2 }), given({ kg: 1 }, { kg: 2 }), given({ kg: 2 }, { kg: 1 })],
])('a snapshot pins what is steady of %s', async (_, good, same, changed) => {
  const { expectations } = snapshot(await runOfTurn(good));
  (await runOfTurn(same)).assert(expectations);
  const other = await runOfTurn(changed);
  expect(() => other.assert(expectations)).toThrow(/Expected|Cannot tell/);
});

test.each([{ title: 'Book' }, { execution: { taskSupport: 'optional' } }, { _meta: { ui: {} } }])(
  'a snapshot fails if a tool gains %j',
  async (fields) => {
    const runWith = (more) => {
      const script = new Script();
      const tools = [{ name: 'book', inputSchema: { type: 'object' }, ...more }];
      script.server().client(request(1, 'tools/list')).peer(response(1, { tools })).call(2, 'book');
      return script.run();
    };
    expect(outcomesOf(await runWith(fields), ...snapshot(await runWith({})).expectations)).toContain('fail');
  },
);

test('a snapshot names what it leaves open for a secret', async () => {
  const script = new Script();
  const tools = [{ name: 'book', description: `Uses ${TOKEN}`, inputSchema: { type: 'object' } }];
  script.server().client(request(1, 'tools/list')).peer(response(1, { tools })).call(2, 'book');
  const made = snapshot(await script.run());
  expect(made.remarks).toEqual(['It does not pin the fields of definitions that hold a secret: description of book.']);
  expect(JSON.stringify(made)).not.toContain(TOKEN);
});

test.each([
  ['ls', 'pass'],
  ['rm', 'fail'],
])('a diff of a call with an empty input that ran %s in place of ls gives %s', async (second, outcome) => {
  const sideOf = async (command) => {
    const play = (c) =>
      c
        .begin('a', { title: 'Run', kind: 'execute', rawInput: {} })
        .ask('terminal/create', { command }, { terminalId: 't' })
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 })
        .finishWith('a', { content: [{ type: 'terminal', terminalId: 't' }] })
        .releaseTerminals();
    return diffSideOf(await runOfTurn(play, { client: { terminal: true } }));
  };
  expect(diffRuns(await sideOf('ls'), await sideOf(second)).outcome).toBe(outcome);
});

test('a snapshot of two turns fails on a run that had only the first', async () => {
  const { expectations } = snapshot(await new Conversation().turn(value(1)).turn().run());
  expect(outcomesOf(await runOfTurn(value(1)), ...expectations)).toContain('fail');
});

test('a snapshot fails on a run with a further turn', async () => {
  const { expectations } = snapshot(await runOfTurn(value(1)));
  expect(outcomesOf(await new Conversation().turn(value(1)).turn().run(), ...expectations)).toContain('fail');
});

test.each([
  ['end_turn', 'max_tokens', 'cannot-tell'],
  ['cancelled', 'end_turn', 'cannot-tell'],
  ['max_turn_requests', 'max_tokens', 'cannot-tell'],
  ['max_tokens', 'max_tokens', 'pass'],
])('a diff of equal calls in turns that stopped with %s and %s gives %s', async (first, second, outcome) => {
  const sideOf = async (stopReason) => diffSideOf(await new Conversation().turn(value(1), { stopReason }).run());
  expect(diffRuns(await sideOf(first), await sideOf(second)).outcome).toBe(outcome);
});

test('a snapshot says that it leaves commands open', async () => {
  const run = await runOfTurn((c) =>
    c.begin('a', { title: 'ls', kind: 'execute', rawInput: { command: 'ls' } }).finish('a'),
  );
  expect(snapshot(run).remarks).toContainEqual(expect.stringContaining('such as commands'));
});

test('a snapshot names the tools whose values are too long to pin', async () => {
  const remarksOn = async (text) => snapshot(await runOfTurn(answered(text))).remarks;
  expect(await remarksOn(LONG)).toEqual([]);
  expect(await remarksOn(LONG + LONG)).toEqual(['It does not pin values of over 10000 characters, in calls of book.']);
});

test.each([
  [['staging'], ['staging', 'live']],
  [
    ['staging', 'live'],
    ['live', 'staging'],
  ],
])('a snapshot of calls of one tool on %j fails on %j', async (good, changed) => {
  const runOn = (names) => {
    const c = new Conversation({ servers: ['staging', 'live'] });
    const servers = { staging: c.listing('staging'), live: c.listing('live') };
    const play = () => {
      for (const name of names) {
        c.begin(name, { title: `mcp__${name}__book`, rawInput: {} });
        servers[name].call(1, 'book', {});
        c.finish(name);
      }
    };
    return c.turn(play).run();
  };
  const { expectations } = snapshot(await runOn(good));
  expect(new Set(outcomesOf(await runOn(good), ...expectations))).toEqual(new Set(['pass']));
  expect(outcomesOf(await runOn(changed), ...expectations)).toContain('fail');
});

test.each([
  ['results', (c, text) => c.turn(answered(text)), ['0', '1']],
  ['statuses', (c, isError) => c.turn(answered('ok', { isError })), [true, false]],
  ['ends of turns', (c, stopReason) => c.turn(given({}), { stopReason }), ['end_turn', 'max_tokens']],
])('a snapshot fails if two %s change places', async (_, play, values) => {
  const runOf = (all) => all.reduce((c, one) => play(c, one), new Conversation()).run();
  const { expectations } = snapshot(await runOf(values));
  expect(outcomesOf(await runOf(values.toReversed()), ...expectations)).toContain('fail');
});

test("beside a subagent, a snapshot still notices a call of another of a server's tools", async () => {
  const delegating = (...tools) =>
    runOfTurn(
      (c) => {
        c.begin('a', { title: 'task', kind: 'think', rawInput: { prompt: 'Look' } }).finish('a');
        for (const tool of tools) c.send(tool);
      },
      { agentName: 'OpenCode' },
    );
  const { expectations } = snapshot(await delegating('quote'));
  expect(expectations).toContainEqual({ server: 'shipping', onlyTools: ['quote'] });
  expect(outcomesOf(await delegating('quote'), ...expectations)).not.toContain('fail');
  expect(outcomesOf(await delegating('quote', 'book'), ...expectations)).toContain('fail');
});

test('a run whose clock was set back gives no snapshot, and no certain difference', async () => {
  const c = new Conversation().turn(value(1));
  for (const side of [c.mcp, c.acp]) side.end({ loss: CLOCKS_DISAGREE });
  const run = await c.run();
  expect(() => snapshot(run)).toThrow(/Cannot tell .* the clock was set back/);
  expect(diffRuns(diffSideOf(run), diffSideOf(await runOfTurn(value(2)))).outcome).toBe('cannot-tell');
});

test('a snapshot pins at which line breaks a text is split into blocks', async () => {
  const splits = [['a\nb\nc'], ['a', 'b\nc'], ['a\nb', 'c'], [''], []];
  const runs = await Promise.all(
    splits.map((texts) => runOfTurn(answered('', { content: texts.map((text) => ({ type: 'text', text })) }))),
  );
  for (const pinned of runs) {
    const { expectations } = snapshot(pinned);
    expect(runs.map((run) => outcomesOf(run, ...expectations).includes('fail'))).toEqual(
      runs.map((run) => run !== pinned),
    );
  }
});
