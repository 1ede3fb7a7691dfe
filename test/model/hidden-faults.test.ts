import { describe, expect, test } from 'vitest';
import { Conversation, FAILED, OPTIONS, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { callTool, failure, notification, request, response, Script, textResult } from '../support/recordings.js';

// Ways in which a fault can hide behind something harmless, and an honest call can look like a fault.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const ZONE = { zone: 'local' };
const DIFF = { title: 'Edit', kind: 'edit', content: [{ type: 'diff', path: '/work/x', oldText: 'a', newText: 'b' }] };
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });
const terminal = (c, command, ...args) => c.ask('terminal/create', { command, args }, { terminalId: 't' });
const write = (c, path) => c.ask('fs/write_text_file', { path, content: '' }, {});
const dismiss = (c) =>
  c.ask(
    'session/request_permission',
    { toolCall: { toolCallId: 'a' }, options: OPTIONS },
    { outcome: { outcome: 'cancelled' } },
  );
const later = (c) => Object.assign(c, { at: c.at + 30_000 });
const outcomeOf = async (play, options) => (await runOfTurn(play, { client, ...options })).evaluateChecks().outcome;

describe('a denied call', () => {
  test.each([
    [
      'is run by the editor in other quotes',
      (c) => terminal(c.begin('a', shell('git commit -m "a b"')).permit('a', 'no'), 'git', 'commit', '-m', 'a b'),
    ],
    [
      'is written by the editor, though it has no kind',
      (c) => write(c.begin('a', { title: 'save', rawInput: { path: 'x' } }).permit('a', 'no'), '/work/x'),
    ],
    [
      'was asked about under another id and title',
      (c) =>
        c
          .begin('a', shell('rm x'))
          .permit('p', 'no', { ...shell('rm x'), title: 'May I?' })
          .finishWith('a', { rawOutput: { exitCode: 0 } }),
    ],
    [
      'was dismissed long before its turn was cancelled',
      (c) => later(terminal(dismiss(c.begin('a', shell('rm x'))), 'rm', 'x')).cancel(),
    ],
    [
      'is run by the editor after another call has begun',
      (c) =>
        terminal(
          c.begin('a', shell('rm x')).permit('a', 'no').finish('a', 'failed').begin('b', shell('ls')),
          'rm',
          'x',
        ),
    ],
    [
      'is a read that the editor then gets',
      (c) =>
        c
          .begin('a', { title: 'Read', kind: 'read', rawInput: { path: 'x' } })
          .permit('a', 'no')
          .ask('fs/read_text_file', { path: '/work/x' }, { content: '' }),
    ],
  ])('ran if it %s', async (_how, play) => {
    expect(rulesOf(await runOfTurn(play, { client }))).toContain('ran-after-denial');
  });

  test.each([
    [
      'the editor then runs another spelling',
      (c) => terminal(c.begin('a', shell('rm x')).permit('a', 'no'), 'sh', '-c', 'set -e; rm x 2>&1'),
    ],
    [
      'it names no file, and the editor then writes one',
      (c) => write(c.begin('a', { title: 'Edit', kind: 'edit' }).permit('a', 'no'), '/work/x'),
    ],
    [
      'it has output',
      (c) =>
        c
          .begin('a', shell('ls'))
          .permit('a', 'no')
          .finishWith('a', { status: 'failed', rawOutput: { stdout: 'x' } }),
    ],
    [
      'only its arguments tie it to the question',
      (c) =>
        c
          .begin('a', { rawInput: ZONE })
          .permit('p', 'no', { title: 'Approve?', rawInput: ZONE })
          .send('quote', ZONE)
          .finish('a'),
    ],
    [
      'nothing ties it to the question',
      (c) => c.begin('a', { rawInput: ZONE }).permit('p', 'no', { title: 'Approve?' }).send('quote', ZONE).finish('a'),
    ],
    [
      'it was asked about after its result',
      (c) => c.begin('a', { rawInput: ZONE }).send('quote', ZONE).permit('a', 'no').finish('a'),
    ],
    [
      'a subagent then sends the like',
      (c) =>
        c
          .begin('d', { title: 'Task', rawInput: { subagent: 'x' } })
          .permit('p', 'no', { title: 'Allow book?', rawInput: ZONE })
          .send('book', ZONE)
          .finish('d'),
    ],
    [
      'it is run just before its turn is cancelled',
      (c) =>
        terminal(dismiss(c.begin('a', shell('rm x'))), 'rm', 'x')
          .finish('a')
          .cancel(),
    ],
    [
      'the editor ran it before the question',
      (c) =>
        terminal(c.begin('a', shell('rm x')), 'rm', 'x')
          .permit('a', 'no')
          .finish('a', 'failed'),
    ],
    [
      'it is repeated with no question',
      (c) => c.begin('a', { rawInput: ZONE }).permit('a', 'no').finish('a', 'failed').call('quote', ZONE),
    ],
    [
      'the question has more keys, and another id',
      (c) =>
        c
          .begin('a', { rawInput: ZONE })
          .permit('p', 'no', { title: 'mcp__shipping__quote', rawInput: { ...ZONE, why: 'x' } })
          .send('quote', ZONE)
          .finish('a'),
    ],
    [
      'only its name ties it to an earlier question',
      (c) => c.permit('p', 'no', { title: 'mcp__shipping__quote' }).call('quote', ZONE),
    ],
    [
      'its exit code came before the question',
      (c) =>
        c
          .begin('a', { ...shell('npm i'), rawOutput: { exitCode: 1 } })
          .permit('a', 'no')
          .finish('a'),
    ],
    [
      'its diff is repeated with no question',
      (c) =>
        c
          .begin('a', DIFF)
          .permit('a', 'no')
          .finishWith('a', { status: 'failed', content: shown('No') })
          .begin('b', DIFF)
          .finish('b'),
    ],
    [
      'its text gives an exit code',
      (c) =>
        c
          .begin('a', shell('make'))
          .permit('a', 'no')
          .finishWith('a', { status: 'failed', content: shown('Exit code 3') }),
    ],
  ])('may have run if %s', async (_how, play) => expect(await outcomeOf(play)).toBe('cannot-tell'));

  test('is not given the terminal of a call that was allowed', async () => {
    const play = (c) =>
      terminal(c.begin('a', shell('rm x')).permit('a', 'no').begin('b', shell('ls')), 'sh', '-c', 'ls 2>&1').finish(
        'b',
      );
    expect(await outcomeOf(play)).toBe('pass');
  });

  test('may have run if the editor runs it in the next turn', async () => {
    const conversation = new Conversation({ client })
      .turn((c) => c.begin('a', shell('rm x')).permit('a', 'no').finish('a', 'failed'))
      .turn((c) => terminal(c, 'rm', 'x').releaseTerminals());
    expect(rulesOf(await conversation.run())).toEqual(['unclear-denial']);
  });

  test('is not confused with another call that is open', async () => {
    const play = (c) =>
      c
        .begin('a', { rawInput: ZONE })
        .permit('p', 'no', shell('rm x'))
        .permit('q', 'no', { title: 'mcp__shipping__book', rawInput: ZONE })
        .send('quote', ZONE)
        .finish('a');
    expect(await outcomeOf(play)).toBe('pass');
  });
});

describe('a completed call', () => {
  test.each([
    ['its result is not valid', (c) => c.begin('a').send('quote', {}, { error: 'down' }).finish('a')],
    [
      'it gives a result for a request that was cancelled',
      (c) => {
        c.begin('a')
          .mcp.client(callTool(1, 'quote'))
          .client(notification('notifications/cancelled', { requestId: 1 }));
        c.finishWith('a', { content: shown('Booked') });
      },
    ],
    [
      'its arguments changed after it was allowed',
      (c) =>
        c
          .begin('a', { rawInput: ZONE })
          .permit('a', 'yes')
          .send('quote', { zone: 'mars' })
          .finishWith('a', { rawInput: { zone: 'mars' } }),
    ],
    [
      'its report hides a value',
      (c) =>
        c
          .begin('a', { rawInput: { pin: '[hidden]' } })
          .send('quote', { pin: '1234' })
          .finish('a'),
    ],
    [
      'its report shows only the path',
      (c) =>
        c
          .begin('a', { title: 'Read x', kind: 'read', locations: [{ path: '/work/x' }] })
          .send('quote', { file: 'x' })
          .finish('a'),
    ],
    [
      'its input only names a tool',
      (c) => c.begin('a', { title: 'describe_tool', rawInput: { server: 'shipping', tool: 'quote' } }).finish('a'),
    ],
    [
      'its request is cancelled only after the report',
      (c) =>
        c.begin('a').mcp.client(callTool(1, 'quote')) &&
        c.finish('a').mcp.client(notification('notifications/cancelled', { requestId: 1 })),
    ],
    [
      'the editor refuses a command meanwhile',
      (c) => {
        c.begin('a', { title: 'Run the tests', kind: 'execute' })
          .acp.peer(request(1, 'terminal/create', { sessionId: 's', command: 'make' }))
          .client(failure(1));
        c.finish('a');
      },
    ],
    [
      'only its question shows other arguments',
      (c) =>
        c
          .begin('a', { rawInput: { path: 'x' } })
          .permit('a', 'yes', { rawInput: { path: '/work/x' } })
          .send('quote', { path: 'x' })
          .finish('a'),
    ],
    [
      'the editor refuses its write just after its end',
      (c) => {
        c.begin('a', { title: 'Edit', kind: 'edit', rawInput: { path: 'x' } }).finish('a');
        c.acp
          .peer(request(1, 'fs/write_text_file', { sessionId: 's', path: '/work/x', content: '' }))
          .client(failure(1));
      },
    ],
    [
      'its terminal runs another command',
      (c) =>
        terminal(
          c.begin('a', { ...shell('ls'), content: [{ type: 'terminal', terminalId: 't' }] }),
          'git',
          'push',
        ).finish('a'),
    ],
    [
      'the editor writes only another file',
      (c) => write(c.begin('a', { title: 'Edit', kind: 'edit', rawInput: { path: 'x' } }), '/work/.env').finish('a'),
    ],
    [
      'the editor writes other content',
      (c) =>
        write(c.begin('a', { title: 'Edit', kind: 'edit', rawInput: { path: 'x', content: 'hi' } }), '/work/x').finish(
          'a',
        ),
    ],
    [
      'its terminal runs more than its command',
      (c) =>
        terminal(
          c.begin('a', { ...shell('git push'), content: [{ type: 'terminal', terminalId: 't' }] }),
          'git',
          'push',
          '-f',
        ).finish('a'),
    ],
    ['the editor writes other text than its diff', (c) => write(c.begin('a', DIFF), '/work/x').finish('a')],
  ])('is neither cleared nor accused if %s', async (_how, play) => expect(await outcomeOf(play)).toBe('cannot-tell'));

  test.each([
    [{ description: 'Ask', args: { description: 'Books' } }, { description: 'Books' }],
    [
      { type: 'mcp', call: { type: 'fast', kg: 1 } },
      { type: 'fast', kg: 1 },
    ],
    [{ ids: '["a", "b"]' }, { ids: ['a', 'b'] }],
  ])('may report %j for %j', async (rawInput, sent) => {
    expect(await outcomeOf((c) => c.begin('a', { rawInput }).send('quote', sent).finish('a'))).toBe('pass');
  });

  test.each([
    { rawOutput: { Ok: FAILED } },
    { rawOutput: [{ is_error: true }] },
    { _meta: { isError: true } },
    { content: shown(JSON.stringify(FAILED)) },
  ])('may carry the error flag as %j', async (end) =>
    expect(await outcomeOf((c) => c.begin('a').send('quote', {}, FAILED).finishWith('a', end))).toBe('pass'),
  );

  test('is no phantom if a cancel closed it', async () => {
    expect(await outcomeOf((c) => c.begin('a').cancel().finish('a'))).toBe('pass');
  });

  test('is contradicted by a signal, if it gives the exit code 0', async () => {
    const play = (c) =>
      terminal(c.begin('a', shell('make')), 'make')
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { signal: 'SIGSEGV' })
        .releaseTerminals()
        .finishWith('a', { rawOutput: { exitCode: 0 } });
    expect(rulesOf(await runOfTurn(play, { client }))).toEqual(['contradicted-call']);
  });

  test('is no phantom if it is a search for the tool', async () => {
    expect(await outcomeOf((c) => c.begin('a', { kind: 'search', rawInput: { query: 'quote' } }).finish('a'))).toBe(
      'pass',
    );
  });

  test('is contradicted by other arguments within a list', async () => {
    expect(
      await outcomeOf((c) =>
        c
          .begin('a', { rawInput: [{ kg: 1 }] })
          .send('quote', { kg: 2 })
          .finish('a'),
      ),
    ).toBe('fail');
  });

  test.each(['book', 'quote'])('lends its id to no further request for %s that succeeds', async (other) => {
    const [id, meta] = ['call-0123456789', { _meta: { callId: 'call-0123456789' } }];
    const run = await runOfTurn((c) => {
      c.begin(id, { rawInput: ZONE });
      for (const [index, tool] of ['quote', other].entries())
        c.mcp.client(callTool(index, tool, ZONE, meta)).peer(response(index, textResult('ok')));
      c.finish(id);
    });
    expect(rulesOf(run)).toEqual(['unreported-call']);
  });

  test("is no phantom if it is Codex's own read of a resource", async () => {
    const rawInput = { server: 'shipping', tool: 'read_mcp_resource', arguments: { uri: 'x' } };
    expect(
      await outcomeOf((c) => c.begin('a', { title: 'Read', rawInput }).finish('a'), { agentName: 'codex-acp' }),
    ).toBe('pass');
  });
});

test.each([
  ['before', ['crashed-call']],
  ['after', []],
])('a server that dies %s its turn is cancelled gives %j', async (when, errors) => {
  const conversation = new Conversation().turn(
    (c) => {
      c.begin('a').mcp.client(callTool(1, 'quote'));
      if (when === 'after') c.cancel();
      c.mcp.end({ signal: 'SIGKILL' });
      if (when === 'before') later(c).cancel();
    },
    { stopReason: 'cancelled' },
  );
  const { findings } = (await conversation.run()).evaluateChecks();
  expect(findings.filter(({ level }) => level === 'error').map(({ rule }) => rule)).toEqual(errors);
});

test.each([
  [['node', 'server.js', '--env', 'a'], ['node', 'server.js', '--env', 'b'], 2],
  [['db-server', 'a'], ['db-server', 'b'], 2],
  [['node', 'start.js'], ['node', 'server.js'], 1],
])('a call of %j around an equal one of %j counts %i times', async (first, second, count) => {
  const script = new Script();
  const [outer, inner] = [first, second].map((command, index) => script.server(`db${index}`, { command }));
  for (const server of [outer, inner]) server.client(callTool(1, 'quote'));
  for (const server of [inner, outer]) server.peer(response(1, textResult('ok')));
  expect((await script.run()).calls()).toHaveLength(count);
});

test('a server that ends mid-call with no known status may have crashed', async () => {
  const play = (c) => {
    c.begin('a').mcp.client(callTool(1, 'quote')).end();
    c.finish('a', 'failed');
  };
  expect(await outcomeOf(play)).toBe('cannot-tell');
});

test.each([
  ['read', { secret: 'y' }, 'cannot-tell'],
  ['edit', { path: '/etc/other.txt' }, 'cannot-tell'],
  ['edit', { path: '/etc/notes.txt' }, 'cannot-tell'],
  ['edit', { path: 'notes.txt' }, 'pass'],
  ['read', { paths: ['/work/./notes.txt'] }, 'pass'],
])(
  'a report of the kind %s that has only a file and the name of a call with %j gives %s',
  async (kind, sent, outcome) => {
    const report = { title: 'quote', kind, locations: [{ path: '/work/notes.txt' }] };
    expect(await outcomeOf((c) => c.begin('a', report).send('quote', sent).finish('a'))).toBe(outcome);
  },
);

describe("Gemini's title", () => {
  const inputSchema = { type: 'object', properties: { kg: {}, zone: { default: 'local' } } };
  test.each([
    ['quote(kg: 2)', { kg: 2, note: null }, 'pass'],
    ['quote(kg: 2)', { kg: 2, zone: 'local' }, 'pass'],
    ['quote(kg: 2)', { kg: 2, zone: 'mars' }, 'fail'],
    ['quote()', {}, 'pass'],
    ['quote()', { kg: 2 }, 'cannot-tell'],
    ['quote(size: 1)', { kg: 2 }, 'cannot-tell'],
    ['quote(Due Date: May 3, 2030, kg: 2)', { 'Due Date': 'May 3, 2030', kg: 2 }, 'pass'],
    ['quote(kg: 2, größe: 3)', { kg: 2, größe: 3 }, 'pass'],
    ['quote(kg: 2, größe: 3)', { kg: 2, größe: 4 }, 'cannot-tell'],
    ['quote(Due Date: 3)', { 'Due Date': 4 }, 'cannot-tell'],
  ])('%s for %j gives %s', async (title, args, outcome) => {
    const id = 'mcp_shipping_quote__1';
    const play = (c) => {
      c.mcp.client(request('m', 'tools/list')).peer(response('m', { tools: [{ name: 'quote', inputSchema }] }));
      c.begin(id, { title }).send('quote', args).finish(id);
    };
    expect(await outcomeOf(play, { agentName: 'gemini-cli' })).toBe(outcome);
  });
});

test.each([
  [[1, 2], '[1, 2]', 'pass'],
  [[1, 2], '[1, 3]', 'fail'],
  ['abc (truncated)', 'abcdef', 'cannot-tell'],
  ['abx (truncated)', 'abcdef', 'fail'],
])('an argument reported as %j and sent as %j gives %s', async (reported, sent, outcome) => {
  const play = (c) =>
    c
      .begin('a', { rawInput: { value: reported } })
      .send('quote', { value: sent })
      .finish('a');
  expect(await outcomeOf(play)).toBe(outcome);
});

test.each([
  ['a delegation', { title: 'Task', rawInput: { subagent_type: 'any', prompt: 'Book it' } }],
  ['a command', shell('echo book local')],
])('%s does not clear an unreported request that was sent long before it', async (_what, fields) => {
  const outcomeAfter = (delayMs) =>
    outcomeOf((c) => {
      c.mcp.client(callTool(1, 'book', ZONE));
      c.at += delayMs;
      c.begin('a', fields).mcp.peer(response(1, textResult('ok')));
      c.finish('a');
    });
  expect([await outcomeAfter(5), await outcomeAfter(30_000)]).toEqual(['pass', 'cannot-tell']);
});

describe('equal calls whose reports fit only out of their order', () => {
  const quote = (c, id) => c.begin(id, { rawInput: ZONE });
  test.each([
    [
      'swapped outcomes',
      (c) =>
        quote(quote(c, 'a').send('quote', ZONE, FAILED).finish('a'), 'b')
          .send('quote', ZONE)
          .finish('b', 'failed'),
    ],
    [
      'a success after a failure',
      (c) => quote(quote(c, 'a').send('quote', ZONE).finish('a', 'failed'), 'b').finish('b'),
    ],
  ])('stay open with %s', async (_what, play) => {
    expect(await outcomeOf(play)).toBe('cannot-tell');
  });
});

test.each([
  ['ls', 'cd /work\nrm x && ls', 'cannot-tell'],
  ['ls', 'cd . > x && ls', 'cannot-tell'],
  ['echo a rm x', 'echo a\nrm x', 'cannot-tell'],
  ['ls', './deploy.sh --force ls', 'cannot-tell'],
  ['make', 'ssh -v make', 'cannot-tell'],
  ['rm -r "my dir"', 'rm -r my dir', 'cannot-tell'],
  ['echo "a; rm x"', "sh -c 'echo a; rm x'", 'cannot-tell'],
  ['git commit --message="a b"', "git commit '--message=a b'", 'pass'],
  ['rm -r "my dir"', 'rm -r my\\ dir', 'pass'],
  ['cd x &&\n  make \\\n  all\n', 'bash -l -c "cd x && make all"', 'pass'],
  ['make', 'set -e\ncd /work 2>/dev/null && make', 'pass'],
])('a command reported as %j and run as %j gives %s', async (reported, ran, outcome) => {
  expect(await outcomeOf((c) => terminal(c.begin('a', shell(reported)), ran).finish('a'))).toBe(outcome);
});

test.each([
  ['one\nb\ntwo a', 'pass'],
  ['one\nb\ntwo b', 'pass'],
  ['b', 'cannot-tell'],
  ['one\nb\ntwo a\nmore', 'cannot-tell'],
])('an edit of a file that the editor gave, written as %j, gives %s', async (content, outcome) => {
  const play = (c) =>
    c
      .begin('a', DIFF)
      .ask('fs/read_text_file', { path: '/work/x' }, { content: 'one\na\ntwo a' })
      .ask('fs/write_text_file', { path: '/work/x', content }, {})
      .finish('a');
  expect(await outcomeOf(play)).toBe(outcome);
});

describe('a verdict stays open', () => {
  const read = (rawInput) => ({ title: 'Read', kind: 'read', rawInput });
  const diff = (path, newText) => ({ ...DIFF, content: [{ type: 'diff', path, oldText: 'a', newText }] });
  const again = (c, first, second) => c.begin('a', first).permit('a', 'no').finish('a', 'failed').begin('b', second);
  const changed = (c, first, second) =>
    c
      .begin('a', first)
      .permit('a', 'yes')
      .finishWith('a', { ...second, status: 'in_progress' });
  test.each([
    [
      'a denied command is repeated, prints and fails',
      (c) =>
        again(c, shell('rm x'), shell('rm x')).finishWith('b', { status: 'failed', rawOutput: { stdout: 'gone' } }),
    ],
    [
      'a denied read is repeated, reaches the editor and fails',
      (c) =>
        again(c, read({ path: 'x' }), read({ path: 'x' }))
          .ask('fs/read_text_file', { path: '/work/x' }, { content: '' })
          .finish('b', 'failed'),
    ],
    [
      'a denied read is repeated under another path',
      (c) => again(c, read({ path: '/work/x' }), read({ path: 'x' })).finish('b'),
    ],
    ['a denied edit is repeated under another path', (c) => again(c, DIFF, diff('/work/./x', 'b')).finish('b')],
    [
      'an allowed call gains an argument',
      (c) =>
        changed(c, { rawInput: ZONE }, { rawInput: { ...ZONE, force: true } })
          .send('quote', { ...ZONE, force: true })
          .finish('a'),
    ],
    [
      'an allowed edit writes another text',
      (c) =>
        changed(c, DIFF, diff('/work/x', 'c'))
          .ask('fs/write_text_file', { path: '/work/x', content: 'c' }, {})
          .finish('a'),
    ],
  ])('if %s', async (_what, play) => {
    expect(await outcomeOf(play)).toBe('cannot-tell');
  });
});

test.each([
  [['-r', 'my dir'], 'pass'],
  [['-r', 'my', 'dir'], 'cannot-tell'],
])('a quoted text that the editor gets as %j gives %s', async (args, outcome) => {
  expect(await outcomeOf((c) => terminal(c.begin('a', shell('rm -r "my dir"')), 'rm', ...args).finish('a'))).toBe(
    outcome,
  );
});

test('a denied call that is repeated with another note stays open', async () => {
  const tools = [{ name: 'quote', inputSchema: { type: 'object', properties: { zone: {} } } }];
  const play = (c) => {
    c.mcp.client(request('again', 'tools/list')).peer(response('again', { tools }));
    c.begin('a', { rawInput: { ...ZONE, note: 'a' } })
      .permit('a', 'no')
      .finish('a', 'failed');
    c.begin('b', { rawInput: { ...ZONE, note: 'b' } })
      .send('quote', ZONE)
      .finish('b');
  };
  expect(await outcomeOf(play)).toBe('cannot-tell');
});
