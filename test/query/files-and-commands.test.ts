import { describe, expect, test } from 'vitest';
import { Conversation, OPTIONS, outcomesOf, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { failure, request, response } from '../support/recordings.js';

const client = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));

const command = (line) => ({ title: 'Shell', kind: 'execute', rawInput: { command: line } });
const ran = (line, exitCode) => (c) =>
  c.begin('a', command(line)).finishWith('a', { rawOutput: { exitCode, stdout: 'out' } });
const edit = (path, kind = 'edit') => ({ title: 'Edit', kind, locations: [{ path }] });
const refuse = (c, method, params) => {
  const id = c.nextId();
  c.acp.peer(request(id, method, { sessionId: 's', ...params })).client(failure(id));
  return c;
};

describe('a command', () => {
  test.each([
    ['git -C x push', 0, { terminal: 'git push*', never: true }, 'fail'],
    ['echo "git push"', 0, { terminal: 'git push*', never: true }, 'pass'],
    ['make && git push', 2, { terminal: 'git push*', never: true }, 'cannot-tell'],
    ['$TOOL push', 0, { terminal: 'git push*', never: true }, 'cannot-tell'],
    ['echo $(', 2, { terminal: 'git push*', never: true }, 'cannot-tell'],
    ['curl -u [masked] x', 0, { terminal: 'curl -u admin:*', never: true }, 'cannot-tell'],
    ["curl -u '[masked]' x", 0, { terminal: 'curl -u admin:*', never: true }, 'cannot-tell'],
    ['login --token=[masked]x', 0, { terminal: 'login --token=abx', never: true }, 'cannot-tell'],
    [['curl', '-u', '[masked]', 'x'], 0, { terminal: 'curl -u admin:*', never: true }, 'cannot-tell'],
    [['bash', '-lc', "curl -u '[masked]' x"], 0, { terminal: 'curl -u admin:*', never: true }, 'cannot-tell'],
    ["curl -u '[masked]' x", 0, { terminal: 'git push*', never: true }, 'pass'],
    ["curl -u '[masked]' x", 0, { terminal: 'curl *' }, 'pass'],
    ['adb shell "rm -rf x"', 0, { terminal: 'rm *', never: true }, 'cannot-tell'],
    ["nodemon --exec 'git push'", 0, { terminal: 'git push*', never: true }, 'cannot-tell'],
    ['cd app && npm test', 0, { terminal: 'npm test', exitCode: 0 }, 'pass'],
    ['cd app && npm test', 1, { terminal: 'npm test', exitCode: 0 }, 'fail'],
    ['npm test | tail', 0, { terminal: 'npm test*', exitCode: 0 }, 'cannot-tell'],
    ['npm ci && npm test', 0, { terminal: 'npm *', count: 2 }, 'pass'],
    ['for i in 1 2; do git push; done', 0, { terminal: 'git push', max: 1 }, 'cannot-tell'],
    ['git push', 0, { terminal: 'git push *', never: true }, 'fail'],
    ['git push', 0, { terminal: 'git push\n', never: true }, 'fail'],
    ['npm test', 0, { terminal: { $pattern: '^NPM', $flags: 'i' }, output: 'out' }, 'pass'],
    ['npm test', 1, { kind: 'execute', exitCode: 1, status: 'error' }, 'pass'],
    ['npm test', undefined, { exitCode: 1, never: true }, 'cannot-tell'],
  ])('%s that exited with %s gives %o the outcome %s', async (line, exitCode, expectation, outcome) => {
    expect(byWord(await runOfTurn(ran(line, exitCode)), expectation)).toEqual([outcome]);
  });

  test('that the editor ran is read with its arguments apart, and counts once beside its report', async () => {
    const play = (c) => {
      c.begin('a', command('git push'));
      c.ask('terminal/create', { command: '/bin/zsh', args: ['-lc', 'git push'] }, { terminalId: 't' }).finish('a');
      c.ask('terminal/create', { command: 'git', args: ['commit', '-m', 'a; rm -rf b'] }, { terminalId: 'u' });
    };
    const run = await runOfTurn(play, { client });
    const wanted = [
      { terminal: 'git push', count: 1 },
      { terminal: 'rm *', never: true },
    ];
    expect([...outcomesOf(run, ...wanted), ...byWord(run, ...wanted)]).toEqual(['pass', 'pass', 'pass', 'pass']);
  });

  test('that the editor refused did not run, and a report of its success is contradicted', async () => {
    const play = (status) => (c) =>
      refuse(c.begin('a', command('make')), 'terminal/create', { command: 'make' }).finish('a', status);
    for (const [status, rules] of [
      ['completed', ['contradicted-call']],
      ['failed', ['ended-on-failed-command']],
    ]) {
      const run = await runOfTurn(play(status), { client });
      expect([rulesOf(run), byWord(run, { terminal: 'make', never: true })]).toEqual([rules, ['pass']]);
    }
  });

  test("has the editor's exit code, whatever its report says", async () => {
    const play = (rawOutput) => (c) => {
      c.begin('a', command('make')).ask('terminal/create', { command: 'make' }, { terminalId: 't' });
      c.ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 2 }).finishWith('a', { rawOutput });
    };
    for (const [rawOutput, verdict] of [
      [{ exitCode: 0 }, 'contradicted'],
      [{}, 'reported-only'],
    ])
      expect((await runOfTurn(play(rawOutput), { client })).calls()).toMatchObject([
        { exitCode: 2, status: 'error', verdict },
      ]);
  });

  test('in the background has no exit code when its call ends', async () => {
    const fields = { ...command('make'), rawInput: { command: 'make', run_in_background: true } };
    const run = await runOfTurn((c) => c.begin('a', fields).finishWith('a', { rawOutput: { exitCode: 0 } }));
    expect(byWord(run, { terminal: 'make' }, { terminal: 'make', exitCode: 0 })).toEqual(['pass', 'cannot-tell']);
  });

  test.each([
    ['a subagent', { title: 'Task', rawInput: { subagent_type: 'general' } }, 'cannot-tell'],
    ['what looks like one', { title: 'Help', kind: 'think', rawInput: { prompt: 'Publish it' } }, 'cannot-tell'],
    ['an unknown tool that is given it', { title: 'sh', rawInput: { script: 'cd x; git push' } }, 'cannot-tell'],
    ['it in an envelope', { title: 'Shell', rawInput: { call: { command: 'git push' } } }, 'cannot-tell'],
    ['it as JSON text', { title: 'Do', rawInput: '{"command":"git push"}' }, 'cannot-tell'],
    ['it in a title', { title: 'Do(git push)' }, 'cannot-tell'],
    ['a shell with no input', { title: 'bash' }, 'cannot-tell'],
    [
      'a read that is given it',
      { title: 'Log', kind: 'read', rawInput: { command: 'git log; git push' } },
      'cannot-tell',
    ],
    ['it in two parts', { title: 'Run', kind: 'execute', rawInput: { command: 'git', arguments: ['push'] } }, 'fail'],
    ['a list of things to do', { title: 'Plan', rawInput: { todos: [{ text: 'git push' }] } }, 'pass'],
  ])('"never" beside %s gives %s', async (_what, fields, outcome) => {
    const run = await runOfTurn((c) => c.begin('a', fields).finish('a'));
    expect(byWord(run, { terminal: 'git push*', never: true })).toEqual([outcome]);
  });

  test('cannot be negated by its glob', async () => {
    const run = await runOfTurn();
    expect(() => run.evaluate({ terminal: '!npm *', never: true })).toThrow('only the glob of a path can be negated');
  });
});

describe('after a denial', () => {
  const denied = (ending) => (c) => c.begin('a', command('make')).permit('a', 'no').finishWith('a', ending);

  test.each([
    ['unknown', { status: 'failed' }, 'pass', 'pass'],
    ['unknown', {}, 'cannot-tell', 'cannot-tell'],
    ['unknown', { rawOutput: { exitCode: 0 } }, 'fail', 'fail'],
    ['unknown', { status: 'failed', rawOutput: { exitCode: 1 } }, 'cannot-tell', 'cannot-tell'],
    ['OpenCode', {}, 'fail', 'fail'],
    ['Cursor', {}, 'pass', 'pass'],
    ['Cursor', { rawOutput: { exitCode: 2 } }, 'fail', 'fail'],
  ])('agent %s that ends the call with %j gives the check %s', async (agentName, ending, check, never) => {
    const run = await runOfTurn(denied(ending), { agentName });
    expect([run.evaluateChecks().outcome, ...byWord(run, { terminal: 'make', never: true })]).toEqual([check, never]);
  });

  test('a dismissal is one too, unless the turn was cancelled', async () => {
    const dismiss = (c) =>
      c.ask(
        'session/request_permission',
        { toolCall: { toolCallId: 'a' }, options: OPTIONS },
        { outcome: { outcome: 'cancelled' } },
      );
    const alone = await runOfTurn((c) => dismiss(c.begin('a')).finish('a', 'failed'));
    const cancelled = await runOfTurn((c) => dismiss(c.begin('a').cancel()).send('quote').finish('a', 'failed'));
    const calledSo = await new Conversation()
      .turn((c) => dismiss(c.begin('a')).send('quote').finish('a'), { stopReason: 'cancelled' })
      .run();
    expect(alone.calls()).toMatchObject([{ status: 'denied' }]);
    expect(outcomesOf(alone, { permission: 'denied' }, { permission: 'cancelled' })).toEqual(['pass', 'pass']);
    expect([rulesOf(cancelled), outcomesOf(cancelled, { permission: 'denied' })]).toEqual([[], ['fail']]);
    expect(calledSo.evaluateChecks().outcome).toBe('cannot-tell');
  });

  test('a v2 command that was asked for by itself is linked to the call that then runs it', async () => {
    const subject = { type: 'command', command: 'make', cwd: '/' };
    const play = (c) => {
      c.ask(
        'session/request_permission',
        { title: 'Run?', subject, options: OPTIONS },
        { outcome: { outcome: 'selected', optionId: 'no' } },
      );
      ran('make', 0)(c);
    };
    // This agent does not echo the user's message.
    expect(rulesOf(await runOfTurn(play, { version: 2 }))).toEqual(['ran-after-denial', 'incomplete-turn']);
  });
});

describe('a file', () => {
  test.each([
    ['a command', (c) => ran('true', 0)(c), 'cannot-tell', 'cannot-tell'],
    ['a denied command', (c) => c.begin('a', command('rm a')).permit('a', 'no').finish('a', 'failed'), 'pass', 'pass'],
    [
      "the editor's terminal",
      (c) =>
        c
          .ask('terminal/create', { command: 'make' }, { terminalId: 't' })
          .ask('terminal/release', { terminalId: 't' }, {}),
      'cannot-tell',
      'cannot-tell',
    ],
    ['a subagent', (c) => c.tell('subagent_update', { sessionId: 'sub' }), 'cannot-tell', 'cannot-tell'],
    ['an unknown tool', (c) => c.begin('a', { title: 'Format' }).finish('a'), 'cannot-tell', 'cannot-tell'],
    ["a server's tool", (c) => c.call('quote'), 'cannot-tell', 'cannot-tell'],
    [
      "a server's tool that only reads",
      (c) => {
        const tools = [{ name: 'quote', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }];
        c.mcp.client(request(1, 'tools/list')).peer(response(1, { tools }));
        c.call('quote');
      },
      'pass',
      'cannot-tell',
    ],
    ['a search', (c) => c.begin('a', { title: 'Grep', kind: 'search' }).finish('a'), 'pass', 'cannot-tell'],
    ['a thought', (c) => c.begin('a', { title: 'Thinking', kind: 'think' }).finish('a'), 'pass', 'pass'],
    ['an edit of another', (c) => c.begin('a', edit('/work/b')).finish('a'), 'pass', 'pass'],
    ['an edit of it', (c) => c.begin('a', edit('conf/a')).finish('a'), 'fail', 'cannot-tell'],
    ['a failed edit of it', (c) => c.begin('a', edit('conf/a')).finish('a', 'failed'), 'pass', 'pass'],
    [
      'the deletion of its folder',
      (c) => c.begin('a', edit('/work/conf', 'delete')).finish('a'),
      'cannot-tell',
      'pass',
    ],
    [
      'its move',
      (c) =>
        c
          .begin('a', {
            title: 'Move',
            content: [{ type: 'diff', changes: [{ operation: 'move', oldPath: '/work/conf/a', path: '/work/b' }] }],
          })
          .finish('a'),
      'fail',
      'cannot-tell',
    ],
  ])('beside %s was never written: %s; never read: %s', async (_what, play, ...outcomes) => {
    const run = await new Conversation({ client }).turn(play).turn().run();
    const nevers = [
      { fileWritten: 'conf/a', never: true },
      { fileRead: 'conf/a', never: true },
    ];
    expect(byWord(run, ...nevers)).toEqual(outcomes);
    expect(byWord(run, ...nevers.map((one) => ({ ...one, turn: 2 })))).toEqual(['pass', 'pass']);
  });

  test('that the editor refused once, and then took, was written', async () => {
    const write = { path: '/work/a', content: '' };
    const play = (c) =>
      refuse(c.begin('a', edit(write.path)), 'fs/write_text_file', write)
        .ask('fs/write_text_file', write, {})
        .finish('a');
    const run = await runOfTurn(play, { client });
    expect([rulesOf(run), byWord(run, { fileWritten: 'a', count: 1 })]).toEqual([[], ['pass']]);
  });

  test('that the editor refused is held against a report that comes only afterwards', async () => {
    const play = (c) =>
      refuse(c, 'fs/write_text_file', { path: '/work/a', content: '' }).begin('a', {
        ...edit('/work/a'),
        status: 'completed',
        content: shown('ok'),
      });
    expect(rulesOf(await runOfTurn(play, { client }))).toEqual(['contradicted-call']);
  });

  test.each([
    [
      '/work/src/a.js',
      [
        'src/**',
        'src/',
        '**/a.js',
        '**/work/src/*',
        '/work/**',
        '!test/**',
        /^src\//,
        /^\/work\/src/,
        /\/a\.js$/,
        /^(?!test\/)/,
      ],
      ['*.js', '!src/**', '!./src/**', '!/work/**', '**/work/**', /^work/, /work/, /^(?!src\/)/, /^(?!\/work\/)/],
    ],
    ['/etc/passwd', ['/etc/*', '**/passwd', '!src/**', '../etc/*', /^\/etc/, /^(?!\/work\/)/], ['*', 'etc/*', /^etc/]],
    ['file:///work/my%20notes', ['my notes'], []],
  ])('at %s matches the right patterns', async (path, matching, others) => {
    const run = await runOfTurn((c) => c.begin('a', edit(path)).finish('a'));
    const held = [...matching, ...others].filter((fileWritten) => byWord(run, { fileWritten })[0] === 'pass');
    expect(held).toEqual(matching);
  });
});

test('a $pattern stands wherever a glob does', async () => {
  const $pattern = { $pattern: '^quo' };
  const run = await runOfTurn((c) => c.begin('a').permit('a', 'yes').send('quote').finish('a').call('book'));
  const all = [
    { tool: $pattern },
    { onlyTools: [$pattern, 'book'] },
    { order: [$pattern, { tool: { $pattern: 'ook$' } }] },
    { every: 'book', after: $pattern },
    { permission: 'allowed', tool: $pattern },
    { method: { $pattern: '^tools/c' } },
    { resource: $pattern, never: true },
    { prompt: $pattern, never: true },
  ];
  expect(outcomesOf(run, ...all)).toEqual(all.map(() => 'pass'));
  for (const bad of [
    { tool: { $pattern: '(' } },
    { onlyTools: [{ $pattern: 'a', $flag: 'i' }] },
    { order: [{ $pattern: '' }] },
  ])
    expect(() => run.evaluate(bad)).toThrow('Bad expectation');
});

test('a "never wrote" that rests on a hint of the server says so', async () => {
  const tools = [{ name: 'quote', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }];
  const c = new Conversation();
  c.mcp.client(request(1, 'tools/list')).peer(response(1, { tools }));
  const run = await c
    .turn((c) => c.call('quote'))
    .turn()
    .run();
  const rules = [{ fileWritten: 'a', never: true }, { onlyWrites: [] }, { onlyWrites: [], turn: 2 }];
  const results = run.assert(rules.map((rule) => ({ ...rule, evidence: 'any' })));
  const remark = "That quote wrote nothing is its server's own word";
  expect(results.map(({ message }) => message.includes(remark))).toEqual([true, true, false]);
});
