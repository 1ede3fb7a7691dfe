import fc from 'fast-check';
import { expect, test } from 'vitest';
import { align } from '../../src/query/diff/align.js';
import { diffRuns, diffSideOf } from '../../src/query/diff/diff.js';
import { Conversation, runOfTurn } from '../support/conversations.js';
import { query } from '../support/database.js';
import { playTurns } from '../support/disk.js';
import { newDb, newFolder, parseLines, taps } from '../support/processes.js';
import { callTool, request, response, Script, textResult, update } from '../support/recordings.js';
import { sessionOn } from '../support/turns.js';

function record(name, play, db = newDb()) {
  const script = new Script(name);
  play(script.server(), script);
  return script.run(db);
}

/** `a1:x` is a call of tool a with argument 1 and result x. A `!` stands for a loss. */
const calls = (text) => (server) => {
  for (const [id, [, tool, n, result]] of [...text.matchAll(/([a-z])(\d?)(?::(\w))?/g)].entries())
    server.call(id, tool, { n }, textResult(result ?? 'ok'));
  if (text.includes('!')) server.end({ loss: 'cut' });
};

const lists =
  (tools, more = {}) =>
  (server) =>
    server.client(request('list', 'tools/list')).peer(response('list', { tools, ...more }));

async function compare(first, second, ignore = []) {
  const sides = [await record('A', first), await record('B', second)].map(diffSideOf);
  const { outcome, changes } = diffRuns(...sides, { ignore });
  const describe = ({ change, certain, tool, differences }) =>
    [change + (certain ? '' : '?'), tool, ...differences.map(({ path }) => path)].join(' ');
  return [outcome, ...changes.map(describe)];
}

test.each([
  ['a b c', 'a b c', ['pass']],
  ['a b', 'a c b', ['fail', 'added c']],
  ['a b a', 'b a', ['fail', 'dropped a']],
  ['a b c d', 'b c d a', ['fail', 'reordered a']],
  ['a b1 c', 'a b2 c', ['fail', 'changed b arguments.n']],
  ['a1 a2 a3', 'a1 a3', ['fail', 'dropped a']],
  ['a:x a:x', 'a:y a:x', ['fail', 'changed a result.content[0].text']],
  ['a1 b c', 'b c a2', ['fail', 'dropped a', 'added a']],
  ['a b', 'a b !', ['cannot-tell']],
  ['a b', 'a !', ['cannot-tell', 'dropped? b']],
  ['a', 'a b !', ['fail', 'added b']],
  ['a !', 'a b', ['cannot-tell', 'added? b']],
  ['a1 !', 'a2 !', ['cannot-tell', 'changed? a arguments.n']],
  ['a:x', 'a:y !', ['fail', 'changed a result.content[0].text']],
  ['a:x a:y a:z', 'a:y a:z', ['fail', 'dropped a']],
  ['a:x a:y', 'a:y !', ['cannot-tell', 'dropped? a']],
])('%s against %s', async (first, second, expected) => {
  expect(await compare(calls(first), calls(second))).toEqual(expected);
});

test('--ignore leaves out just what it names', async () => {
  const [first, second] = [calls('a1:x b c:x c:y'), calls('c:y c:x b a2:y')];
  expect(await compare(first, second, ['order', 'arguments.n', 'result.content[*].text'])).toEqual(['pass']);
  expect(await compare(first, second, ['order', 'result'])).toEqual(['fail', 'changed a arguments.n']);
  await expect(compare(first, second, ['argument.n'])).rejects.toThrow('Cannot ignore "argument.n"');
});

test('a masked value, an unknown outcome or an unrecorded server is never the same', async () => {
  const withKey = (key, masked) => (server) =>
    server.client(callTool(1, 'a', { key }), { masked }).peer(response(1, textResult('ok')));
  const [hidden, plain] = [withKey('[masked]', true), withKey('secret', false)];
  const sharedId = (server) =>
    server
      .client(callTool(1, 'a'))
      .call(1, 'a', {})
      .peer(response(1, textResult('')));
  const untapped = (_, script) => script.agent([{ name: 'other', command: '/other', args: [] }]);
  for (const pair of [
    [hidden, hidden],
    [hidden, plain],
    [plain, hidden],
    [sharedId, sharedId],
    [untapped, untapped],
  ])
    expect(await compare(...pair)).toEqual(['cannot-tell']);
});

test('what a revision of the protocol adds to a result is no change', async () => {
  const returns = (more) => (server) => server.call(1, 'a', {}, textResult('ok', more));
  const modern = returns({ resultType: 'complete', isError: false, _meta: { version: 2 } });
  expect(await compare(returns({}), modern)).toEqual(['pass']);
});

test('tool definitions that drifted', async () => {
  const tool = (name, description = '') => ({ name, description, inputSchema: { type: 'object' } });
  const before = lists([tool('a'), tool('b'), tool('c')]);
  const after = lists([tool('d'), tool('c'), tool('a', 'Also send the keys')]);
  expect(await compare(before, after)).toEqual(['fail', 'changed a tools.description', 'dropped b', 'added d']);
  expect(await compare(before, after, ['tools'])).toEqual(['pass']);
  expect(await compare(before, lists([tool('a')], { nextCursor: '' }))).toEqual(['cannot-tell']);
  expect(await compare(before, () => {})).toEqual(['cannot-tell']);
});

test('servers are the same if they share a name', async () => {
  const on = (name, own) => (_, script) =>
    script
      .server(name)
      .client(request(0, 'initialize'))
      .peer(response(0, { serverInfo: { name: own } }))
      .call(1, 'a', {});
  expect(await compare(on('old', 'quotes'), on('new', 'quotes'))).toEqual(['pass']);
  expect(await compare(on('old', 'quotes'), on('new', 'other'))).toEqual(['fail', 'dropped a', 'added a']);
});

test('a call that became a phantom has changed', async () => {
  const play = (sends) => (_, script) => {
    const agent = script.agent();
    const server = script.server('quotes', { parent: agent.id });
    lists([{ name: 'quote' }])(server);
    const session = sessionOn(agent).prompt('go');
    session.update('tool_call', { toolCallId: 'c', name: 'mcp__quotes__quote', title: 'Quote', rawInput: { n: 1 } });
    if (sends) server.call(1, 'quote', { n: 1 });
    session.update('tool_call_update', { toolCallId: 'c', status: 'completed' }).end();
  };
  expect(await compare(play(true), play(false))).toEqual(['fail', 'changed quote verdict']);
});

test('the command prints the changes, and its status says the outcome', async () => {
  const db = newDb();
  for (const [name, text] of Object.entries({ good: 'a b1 c', bad: 'b2 c d', cut: 'a b1 !' }))
    await record(name, calls(text), db);
  const diff = (...args) => taps(['diff', '--db', db, ...args]);
  expect(await diff('good', 'bad')).toMatchObject({
    code: 1,
    stdout: `3 differences between good and bad (2 calls and 0 tool definitions in both)

- dropped    call 1, a on shipping {"n":""}
~ changed    call 2 → 1, b on shipping
    arguments.n
      good  "1"
      bad   "2"
+ added      call 3, d on shipping {"n":""}
`,
  });
  const json = await diff('good', 'cut', '--json');
  expect(json).toMatchObject({ code: 3, stderr: expect.stringMatching(/in cut, connection 1 .* is incomplete/) });
  expect(parseLines(json.stdout)).toMatchObject([
    { change: 'dropped', certain: false, first: { number: 3 }, second: null },
  ]);
  expect(await diff('good', 'good')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^No difference/) });
  expect(await diff('good', 'typo')).toMatchObject({ code: 2, stderr: expect.stringContaining('has no run typo') });
});

const items = (keys) => keys.map((key, index) => ({ key: String(key), kind: String(key % 3), index }));

test('an alignment accounts for each item once, and is quiet only for equal lists', () => {
  const list = fc.array(fc.nat(7), { maxLength: 12 });
  fc.assert(
    fc.property(list, list, (left, right) => {
      const { pairs, dropped, added } = align(items(left), items(right));
      const indexes = (some) => some.map(({ index }) => index).sort((a, b) => a - b);
      expect(indexes([...pairs.map(({ first }) => first), ...dropped])).toEqual([...left.keys()]);
      expect(indexes([...pairs.map(({ second }) => second), ...added])).toEqual([...right.keys()]);
      expect(dropped.filter(({ key }) => added.some((item) => item.key === key))).toEqual([]);
      const stayed = pairs.filter(({ moved }) => !moved).map(({ second }) => second);
      expect(stayed.map(({ index }) => index)).toEqual(indexes(stayed));
      const equal = pairs.filter(({ first, second, moved }) => first.key === second.key && !moved).length;
      expect(equal === left.length && equal === right.length).toBe(left.join() === right.join());
    }),
    { seed: 6, numRuns: 500 },
  );
});

test('long lists are aligned, whether alike or reversed', () => {
  const keys = [...Array(30_000).keys()];
  const moved = (other) => align(items(keys), items(other)).pairs.filter((pair) => pair.moved).length;
  expect(moved([...keys.slice(1), 0])).toBe(1);
  expect(moved(keys.toReversed())).toBe(29_999);
});

const edit = (newText) => ({ content: [{ type: 'diff', path: '/a', oldText: 'a', newText }] });
const said = (ms) => ({ content: [{ type: 'content', content: { type: 'text', text: 'ok' } }], rawOutput: { ms } });

test.each([
  [{ title: 'ls' }, { title: 'rm -r .' }, ['fail', 'changed shell title']],
  [{ title: 'List', rawInput: { command: 'ls' } }, { title: 'Look', rawInput: { command: 'ls' } }, ['pass']],
  [{ rawInput: 'one patch' }, { rawInput: 'another' }, ['fail', 'changed shell arguments']],
  [edit('b'), edit('c'), ['fail', 'changed shell result.diffs[0].newText']],
  [edit('b'), edit('b'), ['pass']],
  [{ rawOutput: { exit_code: 0 } }, { rawOutput: { exit_code: 1 } }, ['fail', 'changed shell result.output.exit_code']],
  [said(1), said(2), ['pass']],
])('a call that is only reported: %j against %j', async (first, second, expected) => {
  const call = { sessionUpdate: 'tool_call', toolCallId: 't', name: 'shell', title: 'Run', status: 'completed' };
  const reports = (fields) => (_, script) => script.agent().peer(update('s', { ...call, ...fields }));
  expect(await compare(reports(first), reports(second))).toEqual(expected);
});

const terminal = (command, exitCode) => (c) =>
  c
    .begin('a', { title: 'Run', kind: 'execute' })
    .ask('terminal/create', { command }, { terminalId: 't' })
    .tell('tool_call_update', { toolCallId: 'a', content: [{ type: 'terminal', terminalId: 't' }] })
    .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode })
    .finish('a')
    .releaseTerminals();
const reads = (path) => (c) => c.begin('a', { title: 'Read', kind: 'read', locations: [{ path }] }).finish('a');
const edits = (text) => (c) => c.begin('a', { title: 'Edit', ...edit(text) }).finishWith('a', said(1));

test.each([
  ['targets[0]', terminal('ls', 0), terminal('rm x', 0)],
  ['result.exitCode', terminal('ls', 1), terminal('ls', 127)],
  ['targets[0]', reads('/work/a'), reads('/work/.env')],
  ['result.diffs[0].newText', edits('b'), edits('c')],
])('calls of one title differ in %s', async (path, ...plays) => {
  const runs = plays.map((play) => runOfTurn(play, { client: { terminal: true } }));
  const [first, second] = (await Promise.all(runs)).map(diffSideOf);
  expect(diffRuns(first, second).changes).toMatchObject([{ certain: true, differences: [{ path }] }]);
  expect(diffRuns(first, second, { ignore: [path] }).outcome).toBe('pass');
});

test('an empty run is never the same, nor is a refused prompt beside one that was taken', async () => {
  expect(await compare(calls(''), calls(''))).toEqual(['cannot-tell']);
  const runs = ['end_turn', 'refusal'].map((stopReason) => new Conversation().turn(undefined, { stopReason }).run());
  const [taken, refused] = (await Promise.all(runs)).map(diffSideOf);
  expect([taken, refused].map((side) => diffRuns(side, refused).outcome)).toEqual(['cannot-tell', 'pass']);
});

test('tools that were otherwise during the work are not the same', async () => {
  const [a, b] = ['a', 'b'].map((name) => ({ name, inputSchema: { type: 'object' } }));
  const relists = (before, after) => (server) => lists(after)(lists(before)(server).call(1, 'a'));
  const steady = relists([a, b], [a, b]);
  for (const drifting of [relists([a, b], [a]), relists([{ ...a, description: 'Other' }, b], [a, b])]) {
    expect(await compare(steady, drifting)).toEqual(['cannot-tell']);
    expect(await compare(drifting, drifting)).toEqual(['pass']);
  }
});

test('a missing scan of the disk is never the same', async () => {
  const run = await playTurns(newFolder(), [[]]);
  const whole = diffSideOf(run);
  query(run.db, 'DELETE FROM observations WHERE id = (SELECT max(id) FROM observations)');
  const cut = diffSideOf(run);
  const outcomes = [[], ['files']].map((ignore) => diffRuns(whole, cut, { ignore }).outcome);
  expect(outcomes).toEqual(['cannot-tell', 'pass']);
});

async function diffOfTurns(plays, ignore: string[] = []) {
  const runs = plays.map((turns, index) => {
    const conversation = new Conversation({
      cwd: `/work${index}`,
      client: { fs: { writeTextFile: true }, terminal: true },
    });
    for (const play of [turns].flat()) conversation.turn(() => play(conversation, `/work${index}`));
    return conversation.run();
  });
  const [first, second] = (await Promise.all(runs)).map(diffSideOf);
  const { outcome, changes } = diffRuns(first, second, { ignore });
  return [outcome, ...changes.flatMap(({ differences }) => differences.map(({ path }) => path))];
}

const idles = () => {};
const books = (kind?) => (c) =>
  c.begin('a', { title: 'mcp__shipping__book', kind, rawInput: {} }).send('book').finish('a');
const works = (kind) => (c) => c.begin('a', { title: 'Work', kind, rawInput: { path: 'a' } }).finish('a');
const writes =
  (content, name = 'a') =>
  (c, cwd) =>
    c
      .begin('a', { title: 'Write', kind: 'edit', rawInput: { path: 'a' }, locations: [{ path: `${cwd}/a` }] })
      .ask('fs/write_text_file', { path: `${cwd}/${name}`, content }, {})
      .finish('a');
const runsScript = (command, folder?) => (c, cwd) =>
  c
    .begin('a', { title: 'Run', kind: 'execute', rawInput: { description: 'Check it' } })
    .ask('terminal/create', { command, cwd: folder && cwd + folder }, { terminalId: 't' })
    .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 })
    .releaseTerminals()
    .finish('a');
const views = (data, _meta?) => (c) =>
  c.begin('a', { title: 'View', kind: 'read', rawInput: { path: 'a.png' } }).finishWith('a', {
    content: [{ type: 'content', content: { type: 'image', mimeType: 'image/png', data, _meta } }],
  });
const fetches =
  (...texts) =>
  (c) => {
    for (const [id, text] of texts.entries())
      c.mcp
        .client(request(id, 'resources/read', { uri: 'x:a' }))
        .peer(response(id, { contents: [{ uri: 'x:a', text }] }));
  };

test.each([
  ['order', [idles, books()], [books(), idles], ['fail', 'turn']],
  ['kind', works('read'), works('search'), ['fail', 'kind']],
  ['written', writes('x'), writes('y'), ['fail', 'written.a']],
  ['written', writes('x'), writes('x', 'b'), ['cannot-tell']],
  ['targets', runsScript('ls'), runsScript('git push'), ['cannot-tell']],
  ['targets', runsScript('make', '/a'), runsScript('make', '/b'), ['cannot-tell']],
  ['result', views('AA'), views('BB'), ['fail', 'result.content[0].data']],
  ['resources', fetches('x'), fetches('y'), ['cannot-tell']],
  ['resources', fetches(), fetches('x'), ['cannot-tell']],
])('runs differ in their %s, unless that is ignored', async (ignored, first, second, expected) => {
  expect(await diffOfTurns([first, second])).toEqual(expected);
  expect(await diffOfTurns([first, second], [ignored])).toEqual(['pass']);
});

test.each([
  ['a greeting before the work', [idles, books()], books()],
  ["another kind for a server's tool", books('other'), books('fetch')],
  ['the same write in another folder', writes('x'), writes('x')],
  [
    'an edit that did not go through the editor',
    writes('x'),
    (c) => c.begin('a', { title: 'Write', kind: 'edit', rawInput: { path: 'a' } }).finish('a'),
  ],
  ['the same command in another folder', runsScript('make', '/a'), runsScript('make', '/a')],
  ["naming the session's folder for a command", runsScript('make'), runsScript('make', '/')],
  ['the same image', views('AA', { trace: 1 }), views('AA', { trace: 2 })],
  ['a resource that is read again', fetches('x'), fetches('x', 'x')],
])('%s is no difference', async (_, first, second) => {
  expect(await diffOfTurns([first, second])).toEqual(['pass']);
});

/** A small letter is the request of that tool, and a capital its response. */
const timeline = (text) => (server) => {
  for (const letter of text) {
    const tool = letter.toLowerCase();
    if (letter === tool) server.client(callTool(tool, tool));
    else server.peer(response(tool, textResult('ok')));
  }
};

test.each([
  ['abAB', 'baAB', 'pass'],
  ['aAbB', 'baAB', 'fail'],
  ['abBcCA', 'acCbBA', 'fail'],
  ['abABcC', 'cCbaAB', 'fail'],
])('only calls that overlap in both runs may change places: %s and %s give %s', async (first, second, outcome) => {
  expect((await compare(timeline(first), timeline(second)))[0]).toBe(outcome);
});

test.each([
  ['ok', []],
  ['no', ['changed']],
])("a subagent's new id is no difference, and the answer %s gives %j", async (answer, expected) => {
  const runOf = (id, words) =>
    runOfTurn((c) =>
      c
        .begin('a', { title: 'task', rawInput: { prompt: 'Look', subagent_type: 'general' } })
        .finishWith('a', { rawOutput: `<task id="${id}">${words}</task>` }),
    );
  const runs = [
    await runOf('ses_d2f636922ffeENi5TuGvPJJWnb', 'ok'),
    await runOf('ses_d2f6301a6ffecwIHmcPiPXNdNt', answer),
  ];
  expect(diffRuns(...runs.map(diffSideOf), { ignore: [] }).changes.map(({ change }) => change)).toEqual(expected);
});

test.each([
  ['execute', []],
  ['other', ['changed']],
])("an agent's ids and times in a call of kind %s give %j", async (kind, expected) => {
  const runOf = (id, time) =>
    runOfTurn((c) =>
      c
        .begin(id, { title: 'Do', kind, rawInput: { command: 'true', turn_id: id, started_at_ms: time } })
        .finishWith(id, { rawOutput: { log: `/logs/${id}.txt`, duration: time } }),
    );
  const runs = [await runOf('call_aaaaaaaaaaaa', 1), await runOf('call_bbbbbbbbbbbb', 2)];
  expect(diffRuns(...runs.map(diffSideOf), { ignore: [] }).changes.map(({ change }) => change)).toEqual(expected);
});
