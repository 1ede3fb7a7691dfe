// An agent may put its work under another session or turn than the one that it belongs to.
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, rulesOf, runOfTurn, text } from '../support/conversations.js';
import { notification, request, response } from '../support/recordings.js';

const QUOTE = { title: 'mcp__shipping__quote', rawInput: { kg: 1 } };
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });

function announceChild(c) {
  const update = { sessionUpdate: 'spawned', child_session_id: 'child' };
  c.acp.peer(notification('_vendor/note', { sessionId: 's', update }));
  return c;
}

function runOfSubagent({ isAnnounced, optionId }) {
  return runOfTurn((c) => {
    if (isAnnounced) announceChild(c);
    c.begin('c', QUOTE, 'child');
    if (optionId) c.permit('c', optionId);
    c.send('quote', { kg: 1 }).finish('c', 'completed', 'child');
  });
}

test.each([
  [true, 'fail'],
  [false, 'cannot-tell'],
])(
  "a subagent's call, if its session is announced (%s), gives a ban for its parent %s",
  async (isAnnounced, outcome) => {
    const run = await runOfSubagent({ isAnnounced });
    const bans = [{ turn: 1 }, { session: 's' }].map((scope) => ({ tool: 'quote', never: true, ...scope }));
    expect(outcomesOf(run, ...bans)).toEqual([outcome, outcome]);
  },
);

test.each([
  ['yes', 'pass'],
  ['no', 'fail'],
])("a question in the parent's session is about the subagent's call: %s gives %s", async (optionId, outcome) => {
  const run = await runOfSubagent({ isAnnounced: true, optionId });
  expect(run.calls({ evidence: 'any' })).toHaveLength(1);
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test("a terminal in the parent's session is that of whichever call has its command", async () => {
  const terminal = (c, terminalId, command, exitCode) =>
    c.ask('terminal/create', { command }, { terminalId }).ask('terminal/wait_for_exit', { terminalId }, { exitCode });
  const play = (c) => {
    announceChild(c).begin('c', shell('make'), 'child').begin('p', shell('ls'));
    terminal(terminal(c, 't1', 'make', 2), 't2', 'ls', 0).releaseTerminals();
    c.finish('c', 'failed', 'child').finish('p');
  };
  const run = await runOfTurn(play, { client: { terminal: true } });
  expect(run.evaluateChecks().outcome).toBe('pass');
  expect(run.calls({ evidence: 'any' })).toMatchObject([
    { session: 'child', exitCode: 2 },
    { session: 's', exitCode: 0 },
  ]);
});

test.each([
  [QUOTE, true],
  [{ ...QUOTE, rawInput: { kg: 9 } }, false],
])('the report %j in an idle session is a copy of the one in a turn: %s', async (inIdle, isCopy) => {
  const conversation = new Conversation();
  conversation.acp
    .client(request('new2', 'session/new', { cwd: '/work', mcpServers: [] }))
    .peer(response('new2', { sessionId: 'idle' }));
  const run = await conversation
    .turn((c) =>
      c
        .begin('a', inIdle, 'idle')
        .begin('a', QUOTE)
        .send('quote', { kg: 1 })
        .finish('a', 'completed', 'idle')
        .finish('a'),
    )
    .run();
  expect(run.evaluateChecks().outcome === 'pass').toBe(isCopy);
  expect(outcomesOf(run, { tool: 'quote', session: 's', count: 1 })).toEqual(['pass']);
});

test('a prompt that is never answered does not take the work of the turns after it', async () => {
  const conversation = new Conversation();
  conversation.acp.client(request('lost', 'session/prompt', { sessionId: 's', prompt: [text('first')] }));
  const run = await conversation
    .turn((c) => c.call('quote', { kg: 1 }))
    .turn((c) => c.call('book', { kg: 1 }))
    .run();
  const bans = [
    { tool: 'quote', turn: 2, never: true },
    { tool: 'book', turn: 3, never: true },
  ];
  expect(outcomesOf(run, ...bans)).toEqual(['cannot-tell', 'fail']);
});

test('a command that fails only after its turn did not end that turn', async () => {
  const conversation = new Conversation().turn((c) => c.begin('a', shell('make')));
  const run = await conversation.finish('a', 'failed').run();
  expect(rulesOf(run)).not.toContain('ended-on-failed-command');
});
