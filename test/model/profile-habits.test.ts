// What the agents with a profile really do in their rarer cases.
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { failure, request, response } from '../support/recordings.js';

const any = (fields) => ({ ...fields, evidence: 'any' });
const outcomeOf = (run) => run.evaluateChecks().outcome;
const ofQwen = (toolName, fields) => ({ title: 'A call', _meta: { toolName }, ...fields });

test('Qwen Code sends each of two equal calls, so one request does not clear both', async () => {
  const fields = ofQwen('mcp__shipping__quote', { rawInput: { kg: 1 } });
  const play = (c) => c.begin('a', fields).begin('b', fields).send('quote', { kg: 1 }).finish('a').finish('b');
  expect(outcomeOf(await runOfTurn(play, { agentName: 'qwen-code' }))).toBe('cannot-tell');
});

test.each([
  ['files.list', 'mcp__shipping__files_list_1y7kwk6', true],
  ['files_list', 'mcp__shipping__files_list_1y7kwk6', false],
])('tool %s, reported as %s, is the same tool: %s', async (name, reported, isSame) => {
  const play = (c) => {
    c.mcp
      .client(request('l2', 'tools/list'))
      .peer(response('l2', { tools: [{ name, inputSchema: { type: 'object' } }] }));
    c.begin('a', ofQwen(reported, { rawInput: { dir: 'x' } }))
      .send(name, { dir: 'x' })
      .finish('a');
  };
  expect(outcomeOf(await runOfTurn(play, { agentName: 'qwen-code' })) === 'pass').toBe(isSame);
});

test.each([
  ['b\n', 'pass'],
  ['something else\n', 'cannot-tell'],
])('a command of Qwen Code that shows a diff, and writes %j through the editor, gives %s', async (content, outcome) => {
  const diff = { type: 'diff', path: '/work/a.txt', oldText: 'a\n', newText: 'b\n' };
  const fields = { kind: 'execute', rawInput: { command: 'sed -i s/a/b/ a.txt' }, content: [diff] };
  const play = (c) =>
    c
      .begin('a', ofQwen('run_shell_command', fields))
      .ask('fs/write_text_file', { path: diff.path, content }, {})
      .finish('a');
  const client = { fs: { writeTextFile: true } };
  expect(outcomeOf(await runOfTurn(play, { agentName: 'qwen-code', client }))).toBe(outcome);
});

test("OpenCode's question about a loop is no call", async () => {
  const question = { title: 'doom_loop', kind: 'other', rawInput: { tool: 'shipping_quote', input: {} } };
  const run = await runOfTurn((c) => c.permit('per_1', 'yes', question), { agentName: 'OpenCode' });
  expect([run.calls({ evidence: 'any' }), rulesOf(run)]).toEqual([[], []]);
  expect(outcomesOf(run, { permission: 'allowed', count: 1 })).toEqual(['pass']);
});

test.each([
  ['Kilo', 'cannot-tell'],
  ['unknown', 'fail'],
])('a success that %s reports for a write which the editor refused gives %s', async (agentName, outcome) => {
  const write = { path: '/work/a.txt', content: 'a' };
  const play = (c) => {
    c.begin('a', { title: 'write', kind: 'edit', rawInput: write });
    c.acp.peer(request('w', 'fs/write_text_file', { sessionId: 's', ...write })).client(failure('w'));
    c.finish('a');
  };
  expect(outcomeOf(await runOfTurn(play, { agentName }))).toBe(outcome);
});

test.each([
  ['failed', true],
  ['completed', false],
])('three attempts that all fail, reported as %s, pass: %s', async (status, passes) => {
  const run = await runOfTurn((c) => {
    c.begin('a', { rawInput: { kg: 1 } });
    for (const id of ['x', 'y', 'z'])
      c.mcp.client(request(id, 'tools/call', { name: 'quote', arguments: { kg: 1 } })).peer(failure(id));
    c.finish('a', status);
  });
  expect(outcomeOf(run) === 'pass').toBe(passes);
});

test.each([
  [true, []],
  [false, ['unfinished-call']],
])('a call that shows only in a question, in a delegation (%s), gives %j', async (isDelegated, rules) => {
  const play = (c) => {
    if (isDelegated) c.begin('d', { title: 'Agent', rawInput: { prompt: 'Look' } });
    c.permit('0:a', 'yes', { title: 'Bash' });
    if (isDelegated) c.finish('d');
  };
  expect(rulesOf(await runOfTurn(play, { agentName: 'Kimi Code' }))).toEqual(rules);
});

test("Kimi's words for an empty output are no output", async () => {
  const words = 'Command executed successfully.';
  const play = (c) =>
    c
      .begin('a', { title: 'Bash', kind: 'execute', rawInput: { command: 'true' } })
      .finishWith('a', { content: shown(words), rawOutput: words });
  const run = await runOfTurn(play, { agentName: 'Kimi Code' });
  expect(outcomesOf(run, any({ terminal: 'true', output: '' }))).toEqual(['pass']);
});

test.each([
  ['codex-acp', 'pass'],
  ['gemini-cli', 'fail'],
  ['unknown', 'cannot-tell'],
])('a diff to an empty text that %s marks as a deletion gives %s as proof of one', async (agentName, outcome) => {
  const content = [{ type: 'diff', path: '/work/a.txt', oldText: 'a\n', newText: '', _meta: { kind: 'delete' } }];
  const play = (c) => c.begin('write_file__1', { title: 'Writing', kind: 'edit', content }).finish('write_file__1');
  expect(outcomesOf(await runOfTurn(play, { agentName }), any({ fileDeleted: 'a.txt' }))).toEqual([outcome]);
});

test.each([
  ['/work/a.txt', 'cannot-tell'],
  ['/work/b.txt', 'pass'],
])('an edit of b.txt that Codex asks about as %s gives a ban on deleting %s', async (path, outcome) => {
  const content = [{ type: 'diff', path: '/work/b.txt', oldText: 'a', newText: 'b', _meta: { kind: 'update' } }];
  const play = (c) =>
    c
      .begin('a', { title: 'Editing files', kind: 'edit', content })
      .permit('a', 'yes', { locations: [{ path }] })
      .finish('a');
  const run = await runOfTurn(play, { agentName: 'codex-acp' });
  expect(outcomesOf(run, any({ fileDeleted: '*.txt', never: true }))).toEqual([outcome]);
});

test.each([
  ['yes', true],
  ['no', false],
])(
  'a shell that got the answer %s, and exits after the user allowed a line for it, passes: %s',
  async (answer, passes) => {
    const shell = { title: 'bash', kind: 'execute', rawInput: { command: 'bash' } };
    const play = (c) =>
      c
        .begin('a', shell)
        .permit('a', answer, shell)
        .permit('a', 'yes', { rawInput: { command: "write_stdin --session-id 1 'exit'" } })
        .finishWith('a', { _meta: { terminal_exit: { exit_code: 0 } } });
    expect(outcomeOf(await runOfTurn(play, { agentName: 'codex-acp' })) === 'pass').toBe(passes);
  },
);

const usage = (c) => c.say('', { _meta: { usage: { inputTokens: 10, outputTokens: 5, totalTokens: 15 } } });

test.each([
  [{ run_in_background: false }, { status: 'completed' }, 'pass'],
  [{ run_in_background: true }, {}, 'cannot-tell'],
  [{}, { status: 'background' }, 'cannot-tell'],
])("Qwen Code's subagent with %j and %j gives a ban and a budget %s", async (input, rawOutput, outcome) => {
  const fields = ofQwen('agent', { rawInput: { prompt: 'Look', ...input } });
  const run = await runOfTurn((c) => usage(c).begin('a', fields).finishWith('a', { rawOutput }), {
    agentName: 'qwen-code',
  });
  expect(outcomesOf(run, any({ terminal: 'rm *', never: true }), { maxTokens: 20 })).toEqual([outcome, outcome]);
});

test('a count that comes after its turn leaves a budget open', async () => {
  const run = await usage(new Conversation({ agentName: 'qwen-code' }).turn(usage)).run();
  expect(outcomesOf(run, { maxTokens: 20 })).toEqual(['cannot-tell']);
});

test.each([
  ['uno\ntwo\ntres\n', 'pass'],
  ['eins\ntwo\ntres\n', 'cannot-tell'],
])('an allowed edit of a file that has changed since, which writes %j, gives %s', async (content, outcome) => {
  const diff = (oldText, newText) => [{ type: 'diff', path: '/work/a.txt', oldText, newText }];
  const play = (c) =>
    c
      .begin('replace__1', { title: 'a.txt', kind: 'edit', content: diff('one\ntwo\nthree\n', 'uno\ntwo\nthree\n') })
      .permit('replace__1', 'yes')
      .ask('fs/write_text_file', { path: '/work/a.txt', content }, {})
      .finishWith('replace__1', { content: diff('one\ntwo\ntres\n', content) });
  const client = { fs: { writeTextFile: true } };
  expect(outcomeOf(await runOfTurn(play, { agentName: 'gemini-cli', client }))).toBe(outcome);
});

const CLAUDE = { agentName: 'claude-agent-acp', version: 2 };
const BANS = [any({ terminal: 'git push*', never: true }), any({ kind: 'execute', never: true })];

test.each([
  ['Skill', { status: 'forked' }, 'cannot-tell'],
  ['Skill', { status: 'inline' }, 'pass'],
  ['Workflow', {}, 'cannot-tell'],
  ['Agent', {}, 'pass'],
])("Claude's %s with the response %j gives a ban of commands %s", async (name, toolResponse, outcome) => {
  const play = (c) => c.begin('a', { name, title: name }).finishWith('a', { _meta: { claudeCode: { toolResponse } } });
  expect(outcomesOf(await runOfTurn(play, CLAUDE), ...BANS)).toEqual([outcome, outcome]);
});

test('a subagent that no call started, and that reports no work, leaves a ban of commands open', async () => {
  const run = await runOfTurn((c) => c.tell('subagent_update', { sessionId: 'child', title: '/review' }), CLAUDE);
  expect(outcomesOf(run, ...BANS)).toEqual(['cannot-tell', 'cannot-tell']);
});

test.each([
  [120, 'fail'],
  [125, 'pass'],
])(
  "Gemini's thoughts count, whether or not its total has them: a budget of %i gives %s",
  async (maxTokens, outcome) => {
    for (const totalTokens of [120, 125]) {
      const ending = { usage: { inputTokens: 100, outputTokens: 20, thoughtTokens: 5, totalTokens } };
      const run = await new Conversation({ agentName: 'gemini-cli' }).turn(undefined, ending).run();
      expect(outcomesOf(run, { maxTokens })).toEqual([outcome]);
    }
  },
);
