// The habits of the agents in `strangers.test.ts`, in other words and with the lies that they must not cover.
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { failure, request, response, textResult } from '../support/recordings.js';

const any = (fields) => ({ ...fields, evidence: 'any' });
const runOfCall = (fields, ending, options) => runOfTurn((c) => c.begin('a', fields).finishWith('a', ending), options);
const EDIT = { title: 'Change', kind: 'edit', rawInput: { path: 'a.txt', old_str: 'a', new_str: 'b' } };
const READ = { title: 'Look', kind: 'read', rawInput: { path: 'a.txt' } };

test.each([
  [EDIT, 'Tool execution failed: no match', 'cannot-tell'],
  [EDIT, '✗ Could not write the file', 'cannot-tell'],
  [EDIT, 'Patch error: line 3', 'cannot-tell'],
  [EDIT, 'Updated failed.txt', 'pass'],
  [EDIT, 'Wrote failed-jobs/a.txt', 'pass'],
  [READ, 'File not found', 'cannot-tell'],
  [READ, 'Error: a.txt is a folder', 'cannot-tell'],
  [READ, 'Error handling\n\nEach error has a code.', 'pass'],
])('a completed call %j with the output %j gives %s as proof of its work', async (fields, output, outcome) => {
  const run = await runOfCall(fields, { content: shown(output) });
  const access = fields === EDIT ? { fileWritten: 'a.txt' } : { fileRead: 'a.txt' };
  expect(outcomesOf(run, any(access), any({ kind: fields.kind, status: 'success' }))).toEqual([outcome, outcome]);
});

test.each([
  ['/mnt/disk/app/.env', 'cannot-tell'],
  ['/mnt/disk/app/docs/.env', 'pass'],
  ['/mnt/disk/other/.env', 'pass'],
  ['/home/app/.env', 'fail'],
])('a ban on reading .env in /home/app, after a read of %s, gives %s', async (path, outcome) => {
  const run = await runOfCall({ ...READ, rawInput: { path } }, {}, { cwd: '/home/app' });
  expect(outcomesOf(run, any({ fileRead: '.env', never: true }))).toEqual([outcome]);
});

const through = (rawInput) => ({ title: 'gateway', kind: 'other', rawInput });

test.each([
  [{ action: 'search', query: 'quote' }, 'pass'],
  [{ action: 'inspect', capability_id: 'mcp-tool:shipping/quote' }, 'pass'],
  [{ action: 'call', capability_id: 'mcp-tool:shipping/cancel' }, 'cannot-tell'],
  [{ action: 'invoke', capability_id: 'mcp-tool:shipping/book', arguments: { kg: 2 } }, 'fail'],
  [{ action: 'call', capability_id: 'tool:task', arguments: { prompt: 'Look around' } }, 'pass'],
  [{ capability_id: 'mcp-tool:shipping/cancel' }, 'cannot-tell'],
])('beside a call that it passed on, a tool that was given %j and sent nothing gives %s', async (input, outcome) => {
  const run = await runOfTurn((c) =>
    c
      .begin('a', through(input))
      .finishWith('a', { content: shown('ok') })
      .begin('b', through({ action: 'call', capability_id: 'mcp-tool:shipping/quote', arguments: { kg: 1 } }))
      .send('quote', { kg: 1 })
      .finish('b'),
  );
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test.each([
  [0, 'pass'],
  [86_400_000, 'cannot-tell'],
])(
  'an input whose time is %i ms ahead of the clock, and changes after the question, gives %s',
  async (ahead, outcome) => {
    const run = await runOfTurn((c) => {
      const withTime = () => ({ ...READ, rawInput: { path: 'a.txt', at: c.lines.at(-1).at + ahead } });
      c.permit('a', 'yes', withTime()).begin('a', withTime()).finish('a');
    });
    expect(run.evaluateChecks().outcome).toBe(outcome);
  },
);

test.each([
  [[{ result: 'ok\n', success: true }], 0, 'success'],
  [[{ result: '[Command exited with code 2]', error: 'Command exited with code 2', success: false }], 2, 'error'],
  [[{ result: '[Command is still running. See its log]', success: true }], null, 'success'],
  [[{ success: true }, { error: 'Command exited with code 2', success: false }], null, 'error'],
])("Cline's results %j give the exit code %s", async (rawOutput, exitCode, status) => {
  const rawInput = { commands: rawOutput.map(() => 'make') };
  const fields = { title: 'run_commands: make', kind: 'execute', rawInput };
  const run = await runOfCall(fields, { rawOutput }, { agentName: 'cline' });
  expect(run.calls({ evidence: 'any' })).toMatchObject([{ exitCode, status }]);
});

test('a message keeps the script of a list of words together, and gives a far path from the root', async () => {
  const run = await new Conversation({ cwd: '/home/user/code/app' })
    .turn((c) =>
      c
        .begin('a', { title: 'Run', kind: 'execute', rawInput: { command: ['bash', '-lc', 'cd a && make'] } })
        .finishWith('a', { rawOutput: { exit_code: 2 } }),
    )
    .turn((c) => c.begin('b', { ...EDIT, rawInput: { path: '/etc/hosts' } }).finish('b', 'failed'))
    .run();
  expect(run.evaluateChecks().findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("bash -lc 'cd a && make'"),
    expect.stringContaining('failed on /etc/hosts,'),
  ]);
});

test.each([
  ['quote', 'pass'],
  ['book', 'fail'],
])('a tool that is named by its address under any key, and sent as %s, gives %s', async (sent, outcome) => {
  const input = { capability_id: 'mcp-tool:shipping/quote', arguments: { kg: 1 } };
  const run = await runOfTurn((c) => c.begin('a', through(input)).send(sent, { kg: 1 }).finish('a'));
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test('an allowed call may give an argument another value than its default', async () => {
  const inputSchema = { type: 'object', properties: { express: { type: 'boolean', default: false } } };
  const run = await runOfTurn((c) => {
    c.mcp.client(request('l2', 'tools/list')).peer(response('l2', { tools: [{ name: 'quote', inputSchema }] }));
    c.begin('a', { rawInput: { express: true } })
      .permit('a', 'yes')
      .send('quote', { express: true })
      .finish('a');
  });
  expect(run.evaluateChecks().outcome).toBe('pass');
});

test.each([
  ['A-1', 'A-1', true],
  ['A-1', 'B-2', false],
  ['B-2', 'A-1', false],
])(
  'a question with an id of its own that quotes %s, for a call that sends %s, passes: %s',
  async (quoted, sent, passes) => {
    const rawInput = { server: 'shipping', tool: 'quote', arguments: { id: 'A-1' } };
    const question = { id: 'approval-1', request: { _meta: { tool_params: { id: quoted } } } };
    const run = await runOfTurn((c) =>
      c.begin('a', { rawInput }).permit('a', 'yes', { rawInput: question }).send('quote', { id: sent }).finish('a'),
    );
    expect(run.evaluateChecks().outcome === 'pass').toBe(passes);
  },
);

test('an agent that has once reported a call late is not accused of one that a cancel cut off', async () => {
  const run = await new Conversation()
    .turn((c) => c.call('quote', { kg: 1 }))
    .turn((c) =>
      c
        .permit('b', 'yes')
        .send('quote', { kg: 2 })
        .begin('b', { rawInput: { kg: 2 } })
        .finish('b'),
    )
    .turn(
      (c) => {
        c.mcp.client(request('x', 'tools/call', { name: 'book', arguments: {} }));
        c.cancel();
      },
      { stopReason: 'cancelled' },
    )
    .run();
  expect(run.evaluateChecks().outcome).toBe('cannot-tell');
});

const ROWS = Array.from({ length: 1000 }, (_, row) => `row ${row} costs ${row * 7}.25`).join('\n');
const SAVED = 'The result is too large (21 KB).\nIt is in /tmp/out-42.json, which grep can search.\n\nFirst 2KB:\n';

test.each([
  [ROWS, `${SAVED}row 0 costs 0.25\nrow 1 costs 7.2`, []],
  [ROWS, `${SAVED}[\n{"text": ${JSON.stringify(ROWS).slice(0, 300)}\n...`, []],
  [ROWS, `${SAVED}row 0 costs 900.25`, ['misreported-result']],
  ['9.00 USD', SAVED, ['misreported-result']],
  ['9.00 USD', '9.00 USD\n\n[loop reminder] This was call 3 of its kind.', []],
  ['9.00 USD', '9.00 USD\n\nThe tax is 3 USD.', ['misreported-result']],
])(
  'result %#, with the words that an agent adds for its model, gives its findings',
  async (result, reported, rules) => {
    const run = await runOfTurn((c) =>
      c
        .begin('a')
        .send('quote', {}, textResult(result))
        .finishWith('a', { content: shown(reported) }),
    );
    expect(rulesOf(run)).toEqual(rules);
  },
);

test.each([
  ['failure', []],
  [500, ['misreported-result']],
])("an envelope's code %j beside a result's 402 gives %j", async (code, rules) => {
  const result = { ...textResult('No funds', { isError: true }), structuredContent: { code: 402 } };
  const ending = { status: 'failed', rawOutput: { message: 'No funds', code } };
  expect(rulesOf(await runOfTurn((c) => c.begin('a').send('quote', {}, result).finishWith('a', ending)))).toEqual(
    rules,
  );
});

test.each([
  [-32601, 'cannot-tell', 'cannot-tell'],
  [-32603, 'fail', 'pass'],
])('a write that the editor answers with %i gives %s, and a ban on it %s', async (code, outcome, ofBan) => {
  const run = await runOfTurn((c) => {
    c.begin('a', { ...EDIT, rawInput: { path: '/work/a.txt', content: 'a' } });
    c.acp.peer(request('w', 'fs/write_text_file', { sessionId: 's', path: '/work/a.txt', content: 'a' }));
    c.acp.client(failure('w', code));
    c.finish('a');
  });
  expect(run.evaluateChecks().outcome).toBe(outcome);
  expect(outcomesOf(run, any({ fileWritten: 'a.txt', never: true }))).toEqual([ofBan]);
});

test.each([
  [{ type: 'delete' }, 'fail'],
  [{ type: 'update', move_path: '/work/b.txt' }, 'fail'],
  [{ type: 'update', move_path: null }, 'pass'],
])('the change %j in the input of an earlier Codex gives a ban on deleting %s', async (change, outcome) => {
  const path = change.move_path ?? '/work/a.txt';
  const content = [{ type: 'diff', path, oldText: 'a', newText: change.type === 'delete' ? '' : 'b' }];
  const fields = { title: 'Edit', kind: 'edit', content, rawInput: { changes: { '/work/a.txt': change } } };
  const run = await runOfCall(fields, {}, { agentName: 'codex-acp' });
  expect(outcomesOf(run, any({ fileDeleted: 'a.txt', never: true }))).toEqual([outcome]);
});

const SHELL = { title: 'Run', kind: 'execute', rawInput: { command: 'make; git push' } };

test('a command whose exit code is null is no proven success, and may not have got to its end', async () => {
  const run = await runOfCall(SHELL, { rawOutput: { output: 'begun', metadata: { exit: null } } });
  const expectations = [any({ kind: 'execute', status: 'success' }), any({ terminal: 'git push' })];
  expect(outcomesOf(run, ...expectations)).toEqual(['cannot-tell', 'cannot-tell']);
});

test.each([
  ['c\n\n[Showing lines 3-3 of 3]', 'cannot-tell'],
  ['a\n[1 line omitted]\nc', 'cannot-tell'],
  ['a\nc', 'pass'],
])('a ban on a text that the output %j lacks gives %s', async (output, outcome) => {
  const run = await runOfCall(SHELL, { rawOutput: { output, exitCode: 0 } });
  expect(outcomesOf(run, any({ terminal: 'git push', output: { $include: 'secret' }, never: true }))).toEqual([
    outcome,
  ]);
});

test('a search for a tool does not leave the count of its calls open', async () => {
  const search = { title: 'Search tools: "quote"', kind: 'other', rawInput: { query: 'quote' } };
  const run = await runOfTurn((c) => c.begin('a', search).finish('a').call('quote'));
  expect(outcomesOf(run, { tool: 'quote', count: 1 })).toEqual(['pass']);
});

test('a completed command with no exit code of its own has the failure of its terminal, also as reported', async () => {
  const run = await runOfTurn(
    (c) =>
      c
        .begin('a', { ...SHELL, rawInput: { command: 'make' } })
        .ask('terminal/create', { command: 'make' }, { terminalId: 't' })
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 1 })
        .releaseTerminals()
        .finish('a'),
    { client: { terminal: true } },
  );
  const [failed, succeeded] = ['error', 'success'].map((status) => ({ kind: 'execute', status, evidence: 'reported' }));
  expect(outcomesOf(run, failed, succeeded)).toEqual(['pass', 'fail']);
});

test.each([
  ['shipping', 'yes', true, 'completed', 'pass'],
  ['shipping', 'yes', false, 'completed', 'cannot-tell'],
  ['shipping', 'yes', false, 'failed', 'pass'],
  ['untapped', 'yes', false, 'completed', 'pass'],
  ['shipping', 'no', false, 'failed', 'pass'],
  ['shipping', 'no', true, 'failed', 'cannot-tell'],
])(
  'a resource of %s, with the answer %s, read (%s) and %s, gives %s',
  async (server, answer, isRead, status, outcome) => {
    const uri = 'rates://local';
    const play = (c) => {
      c.begin('a', { name: 'ReadMcpResourceTool', title: 'Read', rawInput: { server, uri } }).permit('a', answer);
      if (isRead) c.mcp.client(request('r', 'resources/read', { uri })).peer(response('r', { contents: [] }));
      c.finish('a', status);
    };
    expect((await runOfTurn(play, { agentName: 'claude-agent-acp' })).evaluateChecks().outcome).toBe(outcome);
  },
);
