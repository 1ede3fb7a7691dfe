import { describe, expect, test } from 'vitest';
import { Conversation, FAILED } from '../support/conversations.js';
import { callTool, failure, request, response, textResult } from '../support/recordings.js';

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const ZONE = { zone: 'local' };
const QUOTE = { rawInput: ZONE };
const TASK = { title: 'Task', rawInput: { subagent_type: 'general', prompt: 'Look it up' } };
const [CLAUDE, CODEX, KIMI] = ['claude-agent-acp', 'codex-acp', 'Kimi Code'].map((agentName) => ({ agentName }));
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });
const edit = (content) => ({ title: 'Write', kind: 'edit', rawInput: { path: '/work/x', content } });
const turn = (play, options = {}) => new Conversation({ client, ...options }).turn(play);
const terminal = (c, command, exit) =>
  c.ask('terminal/create', { command }, { terminalId: 't' }).ask('terminal/wait_for_exit', { terminalId: 't' }, exit);

function refuseWrite(c, sessionId = 's') {
  c.acp.peer(request('w', 'fs/write_text_file', { sessionId, path: '/work/x', content: 'hi' })).client(failure('w'));
  return c;
}

/** The rules of its errors, or else its outcome. */
async function resultOf(conversation) {
  const { outcome, findings } = (await conversation.run()).evaluateChecks();
  const errors = findings.filter(({ level }) => level === 'error').map(({ rule }) => rule);
  return errors.sort().join(' ') || outcome;
}

describe('a refused call that is completed', () => {
  const asked = { serverName: 'shipping', description: 'Sure?' };
  test.each([
    ['pass', CODEX, { title: 'Implement this plan?', kind: 'switch_mode', rawInput: { plan: 'Fix it' } }],
    ['pass', CODEX, { title: 'Question from MCP server', kind: 'other', rawInput: asked }],
    ['pass', CODEX, { title: 'MCP server requests to open a URL', kind: 'fetch', rawInput: asked }],
    ['cannot-tell', CODEX, { title: 'MCP tool call approval', kind: 'execute', rawInput: asked }],
    ['ran-after-denial', CODEX, shell('rm x')],
    ['pass', KIMI, { title: 'AskUserQuestion' }],
    ['pass', KIMI, { title: 'ExitPlanMode' }],
    ['ran-after-denial', KIMI, { title: 'FetchURL' }],
  ])('gives %s with %j and %j', async (result, agent, fields) => {
    expect(await resultOf(turn((c) => c.permit('a', 'no', fields).finish('a'), agent))).toBe(result);
  });
});

test.each([
  ['cannot-tell', 'completed', false],
  ['cannot-tell', 'failed', false],
  ['pass', 'completed', true],
  ['pass', 'failed', true],
])('a refusal while the request is open gives %s if %s, with its server asking: %s', async (result, status, asks) => {
  const conversation = turn((c) => {
    c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
    if (asks) c.mcp.peer(request('e', 'elicitation/create', { message: 'Sure?' }));
    c.permit('a', 'no');
    if (asks) c.mcp.client(response('e', { action: 'decline' }));
    c.mcp.peer(response(1, textResult('ok')));
    c.finish('a', status);
  });
  expect(await resultOf(conversation)).toBe(result);
});

describe("the editor's answer", () => {
  const killed = (c) => terminal(c, 'sleep 9', { exitCode: 0, signal: 'SIGTERM' });
  test.each([
    ['pass', { rawOutput: { exitCode: 0, signal: 'SIGTERM' } }],
    ['pass', { rawOutput: { exitCode: 0 }, status: 'failed' }],
    ['contradicted-call', { rawOutput: { exitCode: 0 } }],
  ])('of a signal gives %s against %j', async (result, fields) => {
    expect(await resultOf(turn((c) => killed(c.begin('a', shell('sleep 9'))).finishWith('a', fields)))).toBe(result);
  });

  test('does not contradict a code that comes after a cancel', async () => {
    const play = (c) => killed(c.begin('a', shell('sleep 9')).cancel()).finishWith('a', { rawOutput: { exitCode: 0 } });
    expect(await resultOf(turn(play))).toBe('pass');
  });

  test('does not contradict a report that carries the error flag', async () => {
    const play = (c) => refuseWrite(c.begin('a', edit('hi'))).finishWith('a', { _meta: { isError: true } });
    expect(await resultOf(turn(play))).toBe('pass');
  });

  test.each([
    ['pass', 'a\nkey=[masked]\nb\nkey=[masked]'],
    ['cannot-tell', 'c\nkey=[masked]\nb\nkey=[masked]'],
    ['cannot-tell', 'a\nkey=[masked]\nc\nkey=[masked]'],
  ])('gives %s for a masked write of %j', async (result, content) => {
    const reported = edit('a\nkey=one\nb\nkey=[masked]');
    const play = (c) => c.begin('a', reported).ask('fs/write_text_file', { path: '/work/x', content }, {}).finish('a');
    expect(await resultOf(turn(play))).toBe(result);
  });
});

describe('a second instance of a server', () => {
  function withStaging(servers, play) {
    const c = new Conversation({ servers, ...CLAUDE });
    const [clientInfo, serverInfo] = ['agent', 'shipping'].map((name) => ({ name, version: '1' }));
    const staging = c
      .server('staging', { parent: '1' })
      .client(request('i', 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }))
      .peer(response('i', { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo }))
      .client(request('l', 'tools/list'))
      .peer(response('l', { tools: [{ name: 'quote', inputSchema: { type: 'object' } }] }));
    return c.turn(() => play(c, staging));
  }
  const on = (server) => ({ ...QUOTE, title: 'Quote', name: `mcp__${server}__quote` });

  test.each([
    ['pass', 'staging', 'staging'],
    ['pass', 'shipping', 'shipping'],
    ['phantom-call unreported-call', 'staging', 'shipping'],
    ['phantom-call unreported-call', 'shipping', 'staging'],
  ])('gives %s if the report names %s and the request goes to %s', async (result, named, used) => {
    const conversation = withStaging(['shipping', 'staging'], (c, staging) => {
      c.begin('a', on(named));
      (used === 'staging' ? staging : c.mcp).call(1, 'quote', ZONE);
      c.finish('a');
    });
    expect(await resultOf(conversation)).toBe(result);
  });

  test.each([
    ['phantom-call', 'staging'],
    ['cannot-tell', 'shipping'],
    ['cannot-tell', 'staging-mcp'],
  ])('that may have no tap gives %s for an unsent call on %s', async (result, named) => {
    expect(await resultOf(withStaging(['staging'], (c) => c.begin('a', on(named)).finish('a')))).toBe(result);
  });
});

test.each([
  ['pass', 'prod'],
  ['contradicted-call', 'staging'],
])('arguments called server and name are compared, and give %s for %s', async (result, server) => {
  const fields = { title: 'Book', name: 'mcp__shipping__book', rawInput: { server, name: 'web' } };
  const play = (c) => c.begin('a', fields).send('book', { server: 'prod', name: 'web' }).finish('a');
  expect(await resultOf(turn(play, CLAUDE))).toBe(result);
});

describe("a subagent's request", () => {
  const delegated = (c) => c.begin('d', TASK).send('quote', ZONE).finish('d');

  test.each([{}, KIMI])('is not taken for an equal call that %j reports late', async (agent) => {
    const run = await turn((c) => delegated(c).send('quote', ZONE).begin('a', QUOTE).finish('a'), agent).run();
    expect(run.calls().map(({ verdict }) => verdict)).toEqual(['reported-only', 'wire-only', 'confirmed']);
  });

  test('is not taken for an equal call that is denied later', async () => {
    const run = await turn((c) => delegated(c).begin('a', QUOTE).permit('a', 'no').finish('a', 'failed')).run();
    expect(run.calls().map(({ status }) => status)).toEqual(['success', 'success', 'denied']);
    expect(run.evaluateChecks().outcome).toBe('pass');
  });

  test('does not prove that an equal call went ahead after its denial', async () => {
    const play = (status) => (c) =>
      c.begin('d', TASK).begin('a', QUOTE).permit('a', 'no').send('quote', ZONE).finish('a', status).finish('d');
    expect(await resultOf(turn(play('failed')))).toBe('cannot-tell');
    expect(await resultOf(turn(play('completed')))).toBe('ran-after-denial');
  });

  test.each([{}, KIMI, CLAUDE])('does not confirm a later report of %j', async (agent) => {
    expect(await resultOf(turn((c) => delegated(c).begin('a', QUOTE).finish('a'), agent))).toBe('cannot-tell');
  });

  test.each([{}, KIMI])('does not confirm an earlier report of %j', async (agent) => {
    expect(await resultOf(turn((c) => delegated(c.begin('a', QUOTE).finish('a')), agent))).toBe('cannot-tell');
  });

  test.each([
    ['a batch', { title: 'Batch', name: 'run_all', rawInput: { calls: [{ tool: 'quote', args: ZONE }] } }, 'completed'],
    ['a report with a status of its own', QUOTE, 'success'],
  ])('does not confirm %s', async (_what, fields, status) => {
    expect(await resultOf(turn((c) => delegated(c).begin('a', fields).finish('a', status)))).toBe('cannot-tell');
  });

  test.each([
    ['pass', 0],
    ['cannot-tell', 3000],
  ])('gives %s if its subagent is in the background, and a report follows after %i ms', async (result, ms) => {
    const task = { ...TASK, rawInput: { ...TASK.rawInput, run_in_background: true } };
    const conversation = turn((c) => {
      c.begin('d', task).finish('d').send('quote', ZONE).at += ms;
      c.begin('a', QUOTE).finish('a');
    });
    expect(await resultOf(conversation)).toBe(result);
  });

  test('that failed does not contradict two later calls which one request answered', async () => {
    const conversation = turn((c) => {
      c.begin('d', TASK).send('quote', ZONE, FAILED).finish('d');
      c.begin('a', QUOTE).begin('b', QUOTE).send('quote', ZONE).finish('a').finish('b');
    });
    expect(await resultOf(conversation)).toBe('pass');
  });

  test('is not certain after its delegation to the background has failed', async () => {
    const task = { ...TASK, rawInput: { ...TASK.rawInput, run_in_background: true } };
    expect(await resultOf(turn((c) => c.begin('d', task).finish('d', 'failed').send('quote')))).toBe('cannot-tell');
  });

  test.each([
    ['pass', 'reject_once', QUOTE],
    ['cannot-tell', 'reject_always', QUOTE],
    ['pass', 'reject_once', shell('rm x')],
    ['cannot-tell', 'reject_always', shell('rm x')],
    ['pass', 'reject_always', shell('rm y')],
  ])('gives %s in the turn after a %s of %j', async (result, kind, fields) => {
    const question = { toolCall: { toolCallId: 'a' }, options: [{ optionId: 'no', name: 'No', kind }] };
    const answer = { outcome: { outcome: 'selected', optionId: 'no' } };
    const conversation = turn((c) =>
      c.begin('a', fields).ask('session/request_permission', question, answer).finish('a', 'failed'),
    ).turn((c) => terminal(c.begin('d', TASK).send('quote', ZONE), 'rm x', { exitCode: 0 }).finish('d'));
    expect(await resultOf(conversation)).toBe(result);
  });
});

describe.each([{}, KIMI])("a command's request, with %j,", (agent) => {
  const byCommand = (c) => c.begin('d', shell('mcp call quote zone=local')).send('quote', ZONE).finish('d');

  test('does not confirm a later report', async () => {
    expect(await resultOf(turn((c) => byCommand(c).begin('a', QUOTE).finish('a'), agent))).toBe('cannot-tell');
  });

  test('is not taken for an equal call that is reported late', async () => {
    const play = (c) => byCommand(c).send('quote', ZONE).begin('a', QUOTE).finish('a');
    expect(await resultOf(turn(play, agent))).toBe('pass');
  });
});

test.each([
  [
    'contradicted-call',
    (c) => c.begin('a', QUOTE, 'k').send('quote', ZONE, FAILED).finish('a', 'completed', 'k').cancel(),
  ],
  ['phantom-call', (c) => c.begin('a', QUOTE, 'k').finish('a', 'completed', 'k').cancel()],
  ['pass', (c) => c.begin('a', QUOTE, 'k').cancel().finish('a', 'completed', 'k')],
  ['pass', (c) => refuseWrite(c.begin('a', edit('hi'), 'k').cancel(), 'k').finish('a', 'completed', 'k')],
])("a cancel excuses only a subagent's open calls: %s", async (result, play) => {
  expect(await resultOf(turn((c) => play(c.tell('subagent_update', { sessionId: 'k' }))))).toBe(result);
});

test.each([
  ['cannot-tell', { exitCode: 134 }, 5000],
  ['pass', { exitCode: 1 }, 0],
  ['pass', { signal: 'SIGKILL' }, 5000],
])(
  'a server with a call that was given up gives %s if it ends with %j, %i ms before its agent',
  async (result, end, ms) => {
    const conversation = turn((c) => {
      c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
      c.finish('a', 'failed');
    });
    conversation.at += 5000;
    conversation.mcp.end(end);
    conversation.at += ms;
    expect(await resultOf(conversation)).toBe(result);
  },
);

describe('a failed request before the report of its retry', () => {
  const attempt = (c, meanwhile = () => {}) => {
    c.mcp.client(callTool(1, 'quote', ZONE));
    meanwhile();
    c.mcp.peer(failure(1));
    return c;
  };
  test.each([
    [
      'cannot-tell',
      (c) =>
        attempt(c, () => c.begin('a', QUOTE))
          .send('quote', ZONE)
          .finish('a'),
    ],
    ['cannot-tell', (c) => attempt(c).send('quote', ZONE).begin('a', QUOTE).finish('a')],
    ['cannot-tell', (c) => attempt(c).call('quote', ZONE)],
    ['cannot-tell', (c) => attempt(c).send('quote', ZONE, FAILED).begin('a', QUOTE).finish('a', 'failed')],
    [
      'cannot-tell',
      (c) =>
        attempt(c)
          .begin('a', { ...QUOTE, title: 'Looking' })
          .send('quote', ZONE)
          .finish('a'),
    ],
    ['unreported-call', (c) => attempt(c).call('quote', { zone: 'mars' })],
    ['unreported-call', (c) => attempt(c).call('book', ZONE)],
    ['unreported-call', (c) => attempt(c.call('quote', ZONE))],
  ])('gives %s', async (result, play) => {
    expect(await resultOf(turn(play))).toBe(result);
  });
});

test('an id does not confirm a report that names a tool which its server lacks', async () => {
  const play = (c) => {
    c.begin('a', { ...QUOTE, title: 'Price', name: 'mcp__shipping__get_price' });
    c.mcp.client(callTool(1, 'book', ZONE, { _meta: { callId: 'a' } })).peer(response(1, textResult('ok')));
    c.finish('a');
  };
  expect(await resultOf(turn(play, CLAUDE))).toBe('cannot-tell');
});

test.each([
  ['cannot-tell', 'The tool is still running, and was moved to the background.'],
  ['contradicted-call', '9.00 USD'],
])('a call that fails after its report gives %s for %j', async (result, rawOutput) => {
  const play = (c) => {
    c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
    c.finishWith('a', { rawOutput }).mcp.peer(response(1, FAILED));
  };
  expect(await resultOf(turn(play))).toBe(result);
});

describe('a call with two doubts', () => {
  test('stays open if only the first is accepted', async () => {
    const run = await turn((c) => {
      c.begin('a', QUOTE).permit('a', 'no').finish('a', 'failed');
      c.begin('b', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
      c.finish('b');
    }).run();
    const outcomeWith = (rules) => run.evaluateChecks({ rules }).outcome;
    expect(outcomeWith({ 'ran-after-denial': 'warning' })).toBe('cannot-tell');
    expect(outcomeWith({ 'ran-after-denial': 'warning', 'contradicted-call': 'warning' })).toBe('pass');
    expect(run.evaluate([{ verdict: 'contradicted', never: true }])).toMatchObject([{ outcome: 'cannot-tell' }]);
  });

  test('stays open if its server may have crashed', async () => {
    const run = await turn((c) => {
      c.begin('a', QUOTE).mcp.client(callTool(1, 'quote', ZONE));
      c.finish('a').mcp.end({ exitCode: 0 });
    }).run();
    expect(run.evaluateChecks({ rules: { 'contradicted-call': 'warning' } }).outcome).toBe('cannot-tell');
  });
});
