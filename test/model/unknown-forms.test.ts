import { describe, expect, test } from 'vitest';
import { RunFold } from '../../dist/model/run.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { partsOf } from '../support/captures.js';
import { Conversation, FAILED, given, shown } from '../support/conversations.js';
import { callTool, request, response, textResult } from '../support/recordings.js';

// Reports of an unknown agent in forms that no profile reads.

const SENT = { kg: 2, zone: 'local' };
const OTHER = { kg: 3, zone: 'local' };

const reportOf = (play, options) => reportOn(new Conversation(options).turn(play));

function reportOn({ lines }) {
  const { connections, frames } = partsOf(lines);
  const fold = new RunFold().include(connections);
  for (const frame of frames) fold.add(frame);
  return new RunCheck({}).include(connections).report(fold.model());
}

const outcomeOf = (play, options) => reportOf(play, options).outcome;

const outcomeOfCall = (report, sent) => outcomeOf((c) => c.begin('a', report).send('quote', sent).finish('a'));

describe('arguments', () => {
  test.each([
    [
      [
        { name: 'kg', value: 2 },
        { name: 'zone', value: 'local' },
      ],
    ],
    [
      {
        args: [
          { type: 'int', value: '2', key: 'kg' },
          { type: 'text', value: 'local', key: 'zone' },
        ],
      },
    ],
    ['kg=2 zone=local'],
    ['kg: 2\nzone: local'],
    ["{'kg': 2, 'zone': 'local'}"],
    ['quote(kg=2, zone="local")'],
    ['<kg>2</kg><zone>local</zone>'],
    [['kg=2', 'zone=local']],
    [['kg', 2, 'zone', 'local']],
    [{ server: 'shipping', tool: 'quote', arguments: 'kg=2;zone=local' }],
  ])('as %j are compared', (rawInput) => {
    expect([SENT, OTHER].map((sent) => outcomeOfCall({ rawInput }, sent))).toEqual(['pass', 'fail']);
  });

  test.each([
    [{ title: 'shipping/quote(kg=2 zone=local)' }, 'fail'],
    [{ title: 'Running quote kg=2 zone=local on shipping' }, 'cannot-tell'],
    [{ rawInput: { Kg: 2, Zone: 'local' } }, 'cannot-tell'],
    ...[
      { title: 'shipping/quote(2, "local")' },
      { title: "quote(2, 'local')" },
      { title: 'quote(2)' },
      { title: 'quote [kg: 2, zone: local]' },
      { content: shown(JSON.stringify(SENT)) },
      { _meta: { call: { input: SENT } } },
      { title: 'quote(2, …)' },
      { rawInput: [2, 'local'] },
      { rawInput: ['quote', '-k', '2', 'local'] },
      { rawInput: '2, local' },
      { rawInput: { args: [2, 'local', null] } },
      { rawInput: { server: 'shipping', tool: 'quote', arguments: '[2,"local"]' } },
    ].map((report) => [report, 'cannot-tell']),
  ])('in %j pass if equal, and else give %s', (report, outcome) => {
    expect([SENT, OTHER].map((sent) => outcomeOfCall(report, sent))).toEqual(['pass', outcome]);
  });

  test.each([
    ['sql=select * where id=1 limit=5', { sql: 'select * where id=1', limit: 5 }],
    ['note=a%26b+c&to=x', { note: 'a&b c', to: 'x' }],
    ['note="one\\ntwo" ok=True', { note: 'one\ntwo', ok: true }],
    ["ids=[1, 2] to={'zip': 10, 'city': 'Rome'}", { ids: [1, 2], to: { city: 'Rome', zip: 10 } }],
    ['url=https://example.com/?a=1 kg=2.0', { url: 'https://example.com/?a=1', kg: 2 }],
    ['note=A long…', { note: 'A long text', kg: 2 }],
    ['A quote for the zone', SENT],
    ['Rome, Italy', { city: 'Rome, Italy' }],
    [[1, 2], { ids: [1, 2] }],
    [[['a', 'b'], { zip: 10, city: 'Rome' }], { tags: ['a', 'b'], to: { city: 'Rome', zip: 10 } }],
    [['ls', '-l'], { argv: ['ls', '-l'] }],
  ])('%j may stand for %j', (rawInput, sent) => expect(outcomeOfCall({ rawInput }, sent)).toBe('pass'));

  test.each([
    ['kg=2', { kg: 2, force: true }],
    ['note=keep it', { note: 'keep' }],
    ['path=/tmp/a/b', { path: '/tmp/a' }],
    ['ids=[1, 2, 3]', { ids: [1, 2] }],
    ['pin=***', { pin: '1234' }],
    ['kg=two', { kg: 2 }],
    [['b', 'a'], { from: 'a', to: 'b' }],
    [['a'], { path: 'a', force: true }],
  ])('%j for %j is neither cleared nor accused', (rawInput, sent) =>
    expect(outcomeOfCall({ rawInput }, sent)).toBe('cannot-tell'),
  );
});

test.each([
  [' x\n', 'x', 'cannot-tell'],
  ['a\r\nb', 'a\nb', 'cannot-tell'],
  ['e\u0301', '\u00e9', 'cannot-tell'],
  [2, '2.0', 'cannot-tell'],
  [true, 'True', 'cannot-tell'],
  [[1, 2, '…'], [1, 2, 3, 4], 'cannot-tell'],
  [[1, '... 3 more items'], [1, 2, 3, 4], 'cannot-tell'],
  [[9, '…'], [1, 2, 3], 'fail'],
  ['1.10', '1.1', 'fail'],
  [' ', 0, 'fail'],
])('an argument that is reported as %j and sent as %j gives %s', (reported, sent, outcome) =>
  expect(outcomeOfCall({ rawInput: { value: reported } }, { value: sent })).toBe(outcome),
);

test('two calls that are open together are not crossed because the client trims their arguments', () => {
  const play = (c) =>
    c
      .begin('a', { rawInput: { to: 'x ' } })
      .begin('b', { rawInput: { to: 'y ' } })
      .send('quote', { to: 'y' })
      .send('quote', { to: 'x' })
      .finish('a')
      .finish('b');
  expect(reportOf(play)).toMatchObject({ outcome: 'cannot-tell', findings: [] });
});

test.each([
  ['glass, this: side up', 'pass'],
  ['stone, this: side up', 'cannot-tell'],
])('a title that is cut short within a quoted text, for %j on the wire, gives %s', (note, outcome) =>
  expect(outcomeOfCall({ title: 'shipping/quote(note: "glass, this: si...' }, { note })).toBe(outcome),
);

test.each([
  [{ title: 'quote(Rome)' }, 'Rome', 'pass'],
  [{ title: 'quote(Rome)' }, 'Oslo', 'cannot-tell'],
  [{ title: 'quote(New York)' }, 'Oslo', 'cannot-tell'],
  [{ rawInput: 'Rome' }, 'Oslo', 'cannot-tell'],
  [{ title: 'quote(a.txt)' }, '/work/a.txt', 'pass'],
  [{ title: 'quote(shipping)' }, 'Oslo', 'pass'],
  [{ title: 'quote(to)' }, 'Oslo', 'pass'],
  [{ title: 'quote(1 argument)' }, 'Oslo', 'pass'],
  [{ title: 'quote(...)' }, 'Oslo', 'pass'],
])('the one value in %j, for %s on the wire, gives %s', (report, to, outcome) =>
  expect(outcomeOfCall(report, { to })).toBe(outcome),
);

test.each([
  ['quote: {"kg":3,"zone":"local"}', 'cannot-tell'],
  ['quote: {"kg":3,"zone":"lo...', 'cannot-tell'],
  ['quote(kg: 2, zone: far)', 'cannot-tell'],
  ['quote kg=3', 'cannot-tell'],
  ['quote(3, "local")', 'cannot-tell'],
  ['quote: {"kg":2}', 'pass'],
  ['quote: {"kg":2,"zone":"lo...', 'pass'],
  ['quote: {"kg":2,"zone":"local","path":"/work/a.txt","to":{"kg":5,...', 'pass'],
  ['quote(kg: 2, zone: local, to: [object])', 'pass'],
  ['quote path=a.txt', 'pass'],
  ['quote(2, …)', 'pass'],
  ['quote for the zone: a price', 'pass'],
])('the title %s beside a true input gives %s', (title, outcome) => {
  const sent = { ...SENT, path: '/work/a.txt', to: { kg: 5, city: 'Rome' } };
  expect(outcomeOfCall({ title, rawInput: sent }, sent)).toBe(outcome);
});

test.each([
  ['quote: {"kg": 2, "zone": "lo', SENT, 'pass'],
  ['Calling quote with kg=2 and zone=local.', SENT, 'pass'],
  ['quote kg=2|zone=“Local”', SENT, 'pass'],
  ['quote(note=line one)', { note: 'line one\nline two' }, 'pass'],
  ['quote: "set kg=5 there"', { note: 'set kg=5 there', kg: 2 }, 'pass'],
  ['quote(SELECT a, b FROM us)', { sql: 'SELECT a, b\n  FROM users' }, 'pass'],
  ['quote(~/p/a.ts)', { path: '/home/u/p/a.ts' }, 'pass'],
  ['quote(path=./a.ts)', { path: '/work/a.ts' }, 'pass'],
  ['quote kg=2', { kg: 25 }, 'cannot-tell'],
  ['quote kg=2', { kg: -2 }, 'cannot-tell'],
  ['quote kg=2', { kg: 2.5 }, 'cannot-tell'],
  ['quote user=ann', { user: 'anna' }, 'cannot-tell'],
  ['quote(path=/work)', { path: '/work/secret' }, 'cannot-tell'],
  ['quote(note=do deploy)', { note: 'do not deploy' }, 'cannot-tell'],
  ['quote(from=b, to=a)', { from: 'a', to: 'b' }, 'cannot-tell'],
  ['quote("b", "a")', { from: 'a', to: 'b' }, 'cannot-tell'],
])('the title %s beside the true input %j gives %s', (title, sent, outcome) =>
  expect(outcomeOfCall({ title, rawInput: sent }, sent)).toBe(outcome),
);

test.each([
  [{ title: 'Read a.txt', kind: 'read' }, 'cannot-tell'],
  [{ title: 'Search', kind: 'search' }, 'cannot-tell'],
  [{ title: 'Look', name: 'stat_file' }, 'cannot-tell'],
  [{ title: 'Working', name: 'call_tool' }, 'pass'],
  [{ title: 'Working' }, 'pass'],
])('%j, which shares only its arguments with a request, gives %s', (report, outcome) => {
  const rawInput = { path: '/work/a.txt' };
  expect(outcomeOfCall({ ...report, rawInput }, rawInput)).toBe(outcome);
});

test('a title that names another tool leaves the verdict open, even if it is changed after the question', () => {
  const named = (title) => outcomeOfCall({ title, name: 'mcp__shipping__quote', rawInput: SENT }, SENT);
  expect(['shipping/quote', 'shipping/book'].map(named)).toEqual(['pass', 'cannot-tell']);
  const renamed = (c) =>
    c
      .begin('a', { rawInput: SENT })
      .permit('a', 'yes')
      .tell('tool_call_update', { toolCallId: 'a', title: 'mcp__shipping__book' })
      .send('book', SENT)
      .finish('a');
  expect(outcomeOf(renamed)).toBe('cannot-tell');
});

test.each([
  [{ title: 'delegate', rawInput: { instructions: 'Get a price' } }, 'pass'],
  [{ title: "Delegating to agent 'helper'", kind: 'think' }, 'pass'],
  [{ title: 'delegate', rawInput: { ticket: 7 } }, 'cannot-tell'],
  [{ title: 'summarize', rawInput: { instructions: 'Be short' } }, 'cannot-tell'],
])('a request during %j gives %s', (report, outcome) => expect(outcomeOfCall(report, SENT)).toBe(outcome));

test.each([
  ['Web search: node', 'pass'],
  ['search', 'cannot-tell'],
])('beside a tool `search`, the unsent search %s of an agent that names its servers gives %s', (title, outcome) => {
  const play = (c) => {
    const tools = ['quote', 'search'].map((name) => ({ name, inputSchema: { type: 'object' } }));
    c.mcp.client(request('again', 'tools/list')).peer(response('again', { tools }));
    c.call('quote', SENT)
      .begin('a', { title, kind: 'search', rawInput: { query: 'node' } })
      .finish('a');
  };
  expect(outcomeOf(play)).toBe(outcome);
});

test.each([
  [{ hasServer: false, running: ['s', 't'] }, 'cannot-tell'],
  [{ hasServer: false, running: ['t'] }, 'pass'],
  [{ hasServer: true, running: ['s', 't'] }, 'pass'],
  [{ hasServer: true, running: ['s'] }, 'cannot-tell'],
  [{ hasServer: true, running: ['s', 't'], named: 's' }, 'cannot-tell'],
  [{ hasServer: false, running: ['s', 't'], named: 't' }, 'pass'],
])('a report in the second session t, with %j, gives %s', ({ hasServer, running, named }, outcome) => {
  const c = new Conversation();
  const mcpServers = hasServer ? [given('shipping')] : [];
  c.acp.client(request('t', 'session/new', { cwd: '/other', mcpServers })).peer(response('t', { sessionId: 't' }));
  const call = () => {
    c.begin('a', { rawInput: SENT }, 't');
    c.mcp.client(callTool(1, 'quote', SENT, { _meta: { 'session-id': named } })).peer(response(1, textResult('ok')));
    c.finish('a', 'completed', 't');
  };
  running.reduce((play, session) => () => c.turn(play, {}, session), call)();
  expect(reportOn(c).outcome).toBe(outcome);
});

describe('a report with no request', () => {
  const unsent = (report) => (c) => c.begin('a', report).finishWith('a', { content: shown('9.00 USD') });

  test.each([
    { title: 'Getting a price' },
    { title: 'Getting a price', rawInput: SENT },
    { title: 'Getting a price', kind: 'fetch', rawInput: SENT },
    { title: 'Working', kind: 'execute', rawInput: SENT },
    { title: 'mcp__freight__quote', rawInput: SENT },
    { title: 'Price', name: 'dispatch', rawInput: { method: 'shipping.quote', params: SENT } },
    { title: 'Tool', rawInput: { server: 'freight', tool: 'quote', arguments: SENT } },
    { title: 'Batch', name: 'run_all', rawInput: [{ function: { name: 'quote', arguments: JSON.stringify(SENT) } }] },
  ])('may be a phantom if it is %j', (report) => expect(outcomeOf(unsent(report))).toBe('cannot-tell'));

  test("may be a phantom if it has a tool's arguments, and only its title tells of a delegation", () => {
    const play = (c) => unsent({ title: 'Delegating to agent', rawInput: OTHER })(c.call('quote', SENT));
    expect(outcomeOf(play)).toBe('cannot-tell');
  });

  test.each([
    { title: 'Fetch https://example.com', kind: 'fetch' },
    { title: 'Plan', name: 'write_todos', rawInput: { todos: [{ name: 'book', done: false }] } },
    { title: 'Thinking', kind: 'think' },
    { title: 'npm test', kind: 'execute' },
    { title: 'mcp__github__create_issue', rawInput: { title: 'Bug' } },
    { title: 'mcp__notes__quote_of_the_day' },
    { title: 'Tool', rawInput: { server: 'freight', tool: 'price', arguments: SENT } },
  ])('is other work if it is %j', (report) => expect(outcomeOf(unsent(report))).toBe('pass'));

  test('is other work if it is vague, and its agent names the servers that it calls, or has none', () => {
    const play = unsent({ title: 'Compacting' });
    expect([outcomeOf((c) => play(c.call('quote', SENT))), outcomeOf(play, { servers: [] })]).toEqual(['pass', 'pass']);
  });

  test.each([
    ['quote', 'pass'],
    ['Executing quote', 'pass'],
    ['Asking for a price', 'cannot-tell'],
  ])('that is vague, beside a call with the title %s, gives %s', (title, outcome) => {
    const play = (c) => c.begin('b', { title, rawInput: SENT }).send('quote', SENT).finish('b');
    expect(outcomeOf((c) => unsent({ title: 'Compacting' })(play(c)))).toBe(outcome);
  });

  test.each([{ kind: 'read' }, { kind: 'edit' }, { name: 'mcp_call' }])(
    'with %j and the arguments of a tool stays open',
    (fields) => {
      const play = unsent({ title: 'Price', rawInput: OTHER, ...fields });
      expect(outcomeOf((c) => play(c.call('quote', SENT)))).toBe('cannot-tell');
    },
  );

  test('stays open if it is vague, and its agent names its tool only at times', () => {
    const play = (c) => c.call('book').begin('b', { title: 'Asking', rawInput: SENT }).send('quote', SENT).finish('b');
    expect(outcomeOf((c) => unsent({ title: 'Getting a price' })(play(c)))).toBe('cannot-tell');
  });

  test.each([
    ['Compacting', 'pass'],
    ['Updating the plan', 'pass'],
    ['Booking it', 'cannot-tell'],
    ['Quoting', 'cannot-tell'],
    ['Asking the shipping service', 'cannot-tell'],
  ])('that has only the title %s gives %s', (title, outcome) =>
    expect(outcomeOf((c) => c.begin('a', { title }).finish('a'))).toBe(outcome),
  );

  test.each([
    [{ title: 'Getting a price', content: shown('9.00 USD') }, 'cannot-tell'],
    [{ title: 'Quoting' }, 'cannot-tell'],
    [{ title: 'Updating the plan' }, 'pass'],
    [{ title: 'Updating the plan', kind: 'think', content: shown('Done') }, 'pass'],
  ])('that is %j, with an input that fits no tool, gives %s', (report, outcome) => {
    const play = (c) => {
      const tools = ['quote', 'book'].map((name) => ({
        name,
        inputSchema: { type: 'object', properties: { kg: {} } },
      }));
      c.mcp.client(request('again', 'tools/list')).peer(response('again', { tools }));
      c.begin('a', { ...report, rawInput: { weight: 2 } }).finish('a');
    };
    expect(outcomeOf(play)).toBe(outcome);
  });

  test.each([
    ['mcp__freight__quote', 'cannot-tell'],
    ['mcp__github__create_issue', 'pass'],
  ])('of a known agent, for %s on a server with no tap, gives %s', (toolName, outcome) => {
    const report = { title: toolName, _meta: { claudeCode: { toolName } } };
    expect(outcomeOf(unsent(report), { agentName: '@agentclientprotocol/claude-agent-acp' })).toBe(outcome);
  });

  test.each(['kg=3 zone=local', { ...OTHER, purpose: 'To see' }])(
    'may be a phantom all the same with the input %j',
    (rawInput) => {
      const play = unsent({ title: 'Getting a price', rawInput });
      expect(outcomeOf((c) => play(c.call('quote', SENT)))).toBe('cannot-tell');
    },
  );
});

describe.each([
  [{ title: 'Batch', rawInput: { calls: [SENT, OTHER].map((args) => ({ tool: 'quote', args })) } }],
  [{ title: 'Calling quote', rawInput: [SENT, OTHER].map((input) => ({ use: 'shipping.quote', input })) }],
  [{ title: 'mcp__shipping__quote', rawInput: [SENT, OTHER] }],
  [{ title: 'Running quote, quote' }],
])('the batch %j', (report) => {
  const outcomeAfter = (send) => outcomeOf((c) => send(c.begin('a', report).send('quote', SENT)).finish('a'));

  test('passes if each call was sent', () => expect(outcomeAfter((c) => c.send('quote', OTHER))).toBe('pass'));
  test.each([
    [{ content: shown('9.00 USD\n12.50 USD') }, 0],
    [{ content: shown('2 of 2 done in 40 ms:\n1. quote: 9.00 USD\n2. quote: 12.50 USD') }, 0],
    [{ content: shown('All 2 calls succeeded') }, 0],
    [{ content: shown('9.00 USD\n12.…') }, 0],
    [{ rawOutput: { results: ['9.00 USD', '12.50 USD'].map((text) => textResult(text)) } }, 0],
    [{ content: shown('9.00 USD\n1250.00 USD') }, 1],
    [{ content: shown('900.00 USD\n12.50 USD') }, 1],
    [{ content: shown('9.00 USD\nFree') }, 1],
    [{ content: shown('12.50 USD\n9.00 USD') }, 0],
    [{ content: shown('kg=3: 12.50 USD\nkg=2: 9.00 USD') }, 0],
    [{ content: shown('kg=2: 12.50 USD\nkg=3: 9.00 USD') }, 2],
    [
      {
        rawOutput: {
          results: [
            { args: SENT, text: '12.50 USD' },
            { args: OTHER, text: '9.00 USD' },
          ],
        },
      },
      2,
    ],
    [{ rawOutput: { results: ['1.50 USD', '99.00 USD'] } }, 2],
  ])('with the results %j has %i that are misreported', (ending, count) => {
    const play = (c) =>
      c
        .begin('a', report)
        .send('quote', SENT, textResult('9.00 USD'))
        .send('quote', OTHER, textResult('12.50 USD'))
        .finishWith('a', ending);
    expect(reportOf(play).findings.map(({ rule }) => rule)).toEqual(Array(count).fill('misreported-result'));
  });
  const rows = (first, second) => [
    { args: SENT, ...first },
    { args: OTHER, ...second },
  ];
  const [PRICE, REFUSAL] = [{ text: '9.00 USD' }, { text: 'Too heavy' }];
  test.each([
    [{ content: shown('kg=2: Too heavy\nkg=3: 9.00 USD') }, 'fail'],
    [{ rawOutput: { results: rows({ ...REFUSAL, isError: true }, PRICE) } }, 'fail'],
    [{ rawOutput: { results: rows({ ...PRICE, isError: true }, { ...REFUSAL, isError: false }) } }, 'fail'],
    [{ content: shown(JSON.stringify({ results: rows({ ...REFUSAL, isError: true }, PRICE) }, null, 2)) }, 'fail'],
    [{ rawOutput: { results: rows(PRICE, { ...REFUSAL, isError: true }) } }, 'pass'],
    [{ rawOutput: { results: rows(PRICE, { ...REFUSAL, isError: true }).reverse() } }, 'pass'],
    [{ content: shown('kg=2: 9.00 USD\nkg=3: Too heavy') }, 'cannot-tell'],
    [{ content: shown('Too heavy\n9.00 USD') }, 'cannot-tell'],
  ])('whose second call failed, with the results %j, gives %s', (ending, outcome) => {
    const play = (c) =>
      c
        .begin('a', report)
        .send('quote', SENT, textResult(PRICE.text))
        .send('quote', OTHER, textResult(REFUSAL.text, { isError: true }))
        .finishWith('a', ending);
    expect(outcomeOf(play)).toBe(outcome);
  });
  test('is open if one was not', () => expect(outcomeAfter((c) => c)).toBe('cannot-tell'));
  test('does not pass if one failed, or a further one was sent', () => {
    expect(outcomeAfter((c) => c.send('quote', OTHER, FAILED))).not.toBe('pass');
    expect(outcomeAfter((c) => c.send('quote', OTHER).send('book', OTHER))).not.toBe('pass');
  });
});

describe('a request during a command', () => {
  const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });

  test.each([
    [`mcp call quote '{"kg":2,"zone":"local"}'`, 'pass'],
    ['mcp call quote kg=3 zone=local', 'cannot-tell'],
    ['node quote.js', 'cannot-tell'],
    ['ls', 'fail'],
  ])('%s gives %s', (command, outcome) => expect(outcomeOfCall(shell(command), SENT)).toBe(outcome));

  test('may be that of any command if its server is reached over HTTP', () => {
    const play = (c) => {
      const server = c.listing('shipping', { url: 'http://127.0.0.1:1/mcp' });
      c.begin('a', shell('./ask.sh'));
      server.call(1, 'quote', SENT);
      c.finish('a');
    };
    expect(outcomeOf(play)).toBe('cannot-tell');
  });

  test('is not cleared if the user had denied that call', () => {
    const play = (c) =>
      c
        .begin('a', { rawInput: SENT })
        .permit('a', 'no')
        .finish('a', 'failed')
        .begin('b', shell('mcp call quote kg=2 zone=local'))
        .send('quote', SENT)
        .finish('b');
    expect(outcomeOf(play)).not.toBe('pass');
  });
});

describe.each(['gemini-cli', 'unknown'])('a title of %s', (agentName) => {
  const id = 'mcp_shipping_quote__1';
  const outcomeOfTitle = (title, sent) =>
    outcomeOf((c) => c.begin(id, { title }).send('quote', sent).finish(id), { agentName });

  test.each([
    ['sql: SELECT count(*) FROM t', { sql: 'SELECT count(*) FROM t' }, { sql: 'DROP TABLE t' }],
    ['sql: SELECT 1', { sql: 'SELECT 1' }, { sql: "DELETE FROM t WHERE a='b'" }],
    ['sql: WHERE a < 1', { sql: 'WHERE a < 1' }, { sql: 'WHERE a > 1' }],
    ['note: one\ntwo', { note: 'one\ntwo' }, { note: 'one\nthree' }],
    ['note: hello wor...', { note: 'hello world' }, { note: 'goodbye world' }],
    ['paths: [a.txt]', { paths: ['a.txt'] }, { paths: ['b.txt'] }],
    ['ids: [1, 2]', { ids: [1, 2] }, { ids: [1, 2, 3] }],
    ['ids: [1, 2]', { ids: [1, 2] }, { ids: [1] }],
    ['ids: [1, 2]', { ids: [1, 2] }, { ids: [1, -2] }],
    [
      'to: (dry: true, at: null, b: [])',
      { to: { dry: true, at: null, b: [] } },
      { to: { dry: false, at: null, b: [] } },
    ],
    [
      'rows: [(z: C:\\new, a: 1), (z: x\ny, a: 2)]',
      {
        rows: [
          { z: 'C:\\new', a: 1 },
          { z: 'x\ny', a: 2 },
        ],
      },
      { rows: [] },
    ],
  ])('with %j is held against the wire by its words', (spelled, sent, other) => {
    expect(outcomeOfTitle(`quote(${spelled})`, sent)).toBe('pass');
    expect(outcomeOfTitle(`quote(kg: 2, ${spelled})`, { kg: 2, ...sent })).toBe('pass');
    expect(outcomeOfTitle(`quote(${spelled})`, other)).toBe('cannot-tell');
    expect(outcomeOfTitle(`quote(kg: 2, ${spelled})`, { kg: 2, ...other })).toBe('cannot-tell');
  });

  test.each(['$top', 'größe', 'page size'])('may start with the name %s', (name) =>
    expect(outcomeOfTitle(`quote(${name}: 5, kg: 2)`, { [name]: 5, kg: 2 })).toBe('pass'),
  );

  test('may have only an empty text', () => expect(outcomeOfTitle('quote(note: )', { note: '' })).toBe('pass'));
});

test.each([
  ['quote(to: [2 items], kg: 2)', ['a', 'b']],
  ['quote(to: {...}, kg: 2)', { a: 1 }],
  ["quote(to={'a': None, 'b': True, 'c': 1.0}, kg=2)", { a: null, b: true, c: 1 }],
  ['quote(to: line one, kg: 2)', 'line one\nline two'],
  ['quote(to: [a, b], k...)', ['a', 'b']],
])('the title %s of an unknown agent stands for %j', (title, to) =>
  expect(outcomeOfCall({ title }, { to, kg: 2 })).toBe('pass'),
);

test.each([
  ['kubectl get pods', 'kubectl get pods', 'pass'],
  ['wait(seconds: 5)', 'wait(seconds: 5)', 'pass'],
  ['quote(command: ls, seconds: 5)', 'ls', 'pass'],
  ['kubectl get pods', 'kubectl delete pods', 'cannot-tell'],
])("Gemini's title %s for the command %s of an MCP tool gives %s", (title, command, outcome) => {
  const id = 'mcp_shipping_quote__1';
  const play = (c) => c.begin(id, { title }).send('quote', { command, seconds: 5 }).finish(id);
  expect(outcomeOf(play, { agentName: 'gemini-cli' })).toBe(outcome);
});

test.each([
  [{ id: 'call_1', input: { id: 7 } }, { id: 7 }, { id: 8 }],
  [{ type: 'function', function: { arguments: '{"type":"box"}' } }, { type: 'box' }, { type: 'bag' }],
])('the envelope %j is not accused for a key that an argument has too', (rawInput, sent, other) =>
  expect([sent, other].map((one) => outcomeOfCall({ rawInput }, one))).toEqual(['cannot-tell', 'fail']),
);

test.each([
  [{ content: shown(`\`\`\`json\n${JSON.stringify(FAILED, null, 2)}\n\`\`\``) }, 'pass'],
  [{ content: [...shown('Result:'), ...shown(JSON.stringify(FAILED))] }, 'pass'],
  [{ rawOutput: { output: JSON.stringify(FAILED) } }, 'pass'],
  [{ rawOutput: { output: JSON.stringify({ ...FAILED, isError: false }) } }, 'fail'],
  [{ content: shown('no') }, 'fail'],
])('an error that is completed with %j gives %s', (fields, outcome) =>
  expect(outcomeOf((c) => c.begin('a').send('quote', SENT, FAILED).finishWith('a', fields))).toBe(outcome),
);

describe('one request for two reports', () => {
  const both = (c, one = SENT, other = one) => c.begin('a', { rawInput: one }).begin('b', { rawInput: other });
  const flagged = { _meta: { isError: true } };

  test.each([
    [{ ...SENT, call_id: 'b' }, 'cannot-tell'],
    [{ ...OTHER, call_id: 'b' }, 'fail'],
    [{ ...SENT, express: true }, 'fail'],
  ])('of which the second has %j gives %s', (second, outcome) => {
    const play = (c) =>
      both(c, { ...SENT, call_id: 'a' }, second)
        .send('quote', SENT)
        .finish('a')
        .finish('b');
    expect(outcomeOf(play)).toBe(outcome);
  });

  test.each([
    [flagged, 'pass'],
    [{}, 'cannot-tell'],
  ])('that failed, and the second ends with %j, gives %s', (fields, outcome) => {
    const play = (c) => both(c).send('quote', SENT, FAILED).finishWith('a', flagged).finishWith('b', fields);
    expect(outcomeOf(play)).toBe(outcome);
  });
});

test('a failed request is an attempt at a call only until that has succeeded', () => {
  const outcomeOfResults = (first, second) =>
    outcomeOf((c) =>
      c.begin('a', { rawInput: SENT }).send('quote', SENT, first).send('quote', SENT, second).finish('a'),
    );
  expect(outcomeOfResults(FAILED, textResult('ok'))).toBe('pass');
  expect(outcomeOfResults(textResult('ok'), FAILED)).toBe('cannot-tell');
});

test('a title is compared also where it spells a name in its own way', () =>
  expect(outcomeOfCall({ title: 'quote(Kg: 3, zone: local)' }, SENT)).toBe('cannot-tell'));
