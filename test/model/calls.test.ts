import { describe, expect, test } from 'vitest';
import {
  callTool,
  failure,
  notification,
  request,
  response,
  Script,
  textResult,
  update,
} from '../support/recordings.js';

async function callsOf(play) {
  const script = new Script();
  play(script.server(), script);
  return (await script.run()).calls();
}

const outcomesOf = async (play) => (await callsOf(play)).map(({ status, text }) => [status, text]);
const cancel = (requestId) => notification('notifications/cancelled', { requestId });

test('a call has its arguments, result, text and duration', async () => {
  const result = {
    content: [
      { type: 'text', text: 'a' },
      { type: 'image', data: '', mimeType: 'image/png' },
      { type: 'text', text: 'b' },
    ],
  };
  expect(await callsOf((server) => server.call(0, 'quote', { kg: 2 }, result))).toMatchObject([
    {
      tool: 'quote',
      server: 'shipping',
      arguments: { kg: 2 },
      status: 'success',
      result,
      text: 'a\nb',
      durationMs: 1,
      session: null,
      turn: null,
    },
  ]);
  expect(await callsOf((server) => server.call('0', 'quote', {}))).toMatchObject([
    { verdict: 'wire-only', basis: null, reported: null, wire: { connection: '1', requestId: '0' } },
  ]);
});

describe('pairing', () => {
  test('keeps directions and connections apart', async () => {
    const outcomes = await outcomesOf((server, script) => {
      server
        .client(callTool(1, 'a'))
        .peer(request(1, 'roots/list'))
        .client(response(1, textResult('roots')));
      script.server('other').peer(response(1, textResult('other')));
      server.peer(response(1, textResult('right')));
    });
    expect(outcomes).toEqual([['success', 'right']]);
  });

  test('takes the exact type of id first, and the other only if none is open', async () => {
    const outcomes = await outcomesOf((server) => {
      server.client(callTool(1, 'a')).client(callTool('1', 'b'));
      server.peer(response('1', textResult('string'))).peer(response('1', textResult('coerced')));
    });
    expect(outcomes.map(([, text]) => text)).toEqual(['coerced', 'string']);
  });

  test('does not round large ids', async () => {
    const withId = (id, message) => JSON.stringify(message).replace('"ID"', id);
    const calls = await callsOf((server) => {
      server
        .client(withId('9007199254740992', callTool('ID', 'a')))
        .client(withId('9007199254740993', callTool('ID', 'b')));
      server.peer(withId('9007199254740993', response('ID', textResult('b'))));
    });
    expect(calls.map(({ status, wire }) => [status, wire.requestId])).toEqual([
      ['pending', 9007199254740992n],
      ['success', 9007199254740993n],
    ]);
  });

  test('reads batches', async () => {
    const outcomes = await outcomesOf((server) =>
      server.client([callTool(1, 'a'), callTool(2, 'b')]).peer([failure(2), response(1, textResult('a'))]),
    );
    expect(outcomes).toEqual([
      ['success', 'a'],
      ['error', null],
    ]);
  });
});

const TASK = { task: { ttl: 1 } };
const needsInput = (requestState, key = 'q') => ({
  resultType: 'input_required',
  requestState,
  inputRequests: { [key]: {} },
});
const newTask = { resultType: 'task', taskId: 't', status: 'working' };
const startTask = (server) =>
  server.client(callTool(1, 'a', {}, TASK)).peer(response(1, { task: { taskId: 't', status: 'working' } }));
const poll = (server, id, task) =>
  server.client(request(id, 'tasks/get', { taskId: 't' })).peer(response(id, { taskId: 't', ...task }));

test.each([
  ['isError is an error', (s) => s.call(1, 'a', {}, textResult('no', { isError: true })), [['error', 'no']]],
  ['a null result is an error', (s) => s.call(1, 'a', {}, null), [['error', null]]],
  ['no answer is pending', (s) => s.client(callTool(1, 'a')), [['pending', null]]],
  [
    'a call sent as a notification is still a call',
    (s) => s.client(notification('tools/call', { name: 'a' })),
    [['pending', null]],
  ],
  [
    'a late result does not undo a cancellation',
    (s) =>
      s
        .client(callTool(1, 'a'))
        .client(cancel(1))
        .peer(response(1, textResult('late'))),
    [['cancelled', null]],
  ],
  ['a cancellation after the result is none', (s) => s.call(1, 'a', {}).client(cancel(1)), [['success', 'ok']]],
  [
    "the server's cancellation is of its own request",
    (s) =>
      s
        .client(callTool(1, 'a'))
        .peer(cancel(1))
        .peer(response(1, textResult('ok'))),
    [['success', 'ok']],
  ],
  [
    'the id of a cancelled call may be used again',
    (s) => s.client(callTool(1, 'a')).client(cancel(1)).call(1, 'a', {}),
    [
      ['cancelled', null],
      ['success', 'ok'],
    ],
  ],
  ['a request for input is no success', (s) => s.call(1, 'a', {}, needsInput('x')), [['pending', null]]],
  ['an unknown result type is no success', (s) => s.call(1, 'a', {}, { resultType: 'later' }), [['pending', null]]],
  [
    'rounds of input join by their state',
    (s) =>
      s
        .call(1, 'a', {}, needsInput('x'))
        .call(2, 'a', {}, needsInput('y'))
        .client(callTool(3, 'a', {}, { requestState: 'y', inputResponses: { q: {} } }))
        .peer(response(3, textResult('second'))),
    [
      ['pending', null],
      ['success', 'second'],
    ],
  ],
  [
    'rounds with no state join by their keys',
    (s) =>
      s
        .call(1, 'a', {}, needsInput(undefined, 'p'))
        .call(2, 'a', {}, needsInput(undefined, 'q'))
        .client(callTool(3, 'a', {}, { inputResponses: { q: {} } }))
        .peer(response(3, textResult('second'))),
    [
      ['pending', null],
      ['success', 'second'],
    ],
  ],
  [
    'a task that has only completed has no outcome yet',
    (s) => poll(startTask(s), 2, { status: 'completed' }),
    [['pending', null]],
  ],
  [
    'a task ends with tasks/result',
    (s) =>
      startTask(s)
        .client(request(2, 'tasks/result', { taskId: 't' }))
        .peer(response(2, textResult('done'))),
    [['success', 'done']],
  ],
  ['a task can fail', (s) => poll(startTask(s), 2, { status: 'failed' }), [['error', null]]],
  [
    'a task can be cancelled',
    (s) => startTask(s).peer(notification('notifications/tasks/status', { taskId: 't', status: 'cancelled' })),
    [['cancelled', null]],
  ],
  [
    'a completed task can hold an error',
    (s) => poll(s.call(1, 'a', {}, newTask), 2, { status: 'completed', result: textResult('no', { isError: true }) }),
    [['error', 'no']],
  ],
  [
    'a task can end by notification',
    (s) =>
      s
        .call(1, 'a', {}, newTask)
        .peer(notification('notifications/tasks', { taskId: 't', status: 'completed', result: textResult('done') })),
    [['success', 'done']],
  ],
])('%s', async (_title, play, expected) => {
  expect(await outcomesOf(play)).toEqual(expected);
});

describe('turns', () => {
  const prompt = (id, sessionId = 's', more = {}) => request(id, 'session/prompt', { sessionId, ...more });
  const state = (name, more = {}) => update('s', { sessionUpdate: 'state_update', state: name, ...more });

  async function placesOf(version, play) {
    const script = new Script();
    const agent = script.agent([], version);
    const server = script.server('shipping', { parent: agent.id });
    let id = 0;
    play(agent, () => server.call(++id, 'a', {}));
    return (await script.run()).calls().map(({ session, turn }) => session && `${session}:${turn}`);
  }

  test('in v1 last from prompt to response; a call in two turns or in none is not placed', async () => {
    const places = await placesOf(1, (agent, call) => {
      call();
      agent.client(prompt(1));
      call();
      agent.client(prompt(2, 'other'));
      call();
      agent.peer(failure(1));
      call();
      agent.peer(response(2, { stopReason: 'end_turn' })).client(prompt(3));
      call();
    });
    expect(places).toEqual([null, 's:1', null, 'other:1', 's:2']);
  });

  test('count on in a session that another agent process takes up, but not in a new one with the same id', async () => {
    const script = new Script();
    const resumed = () =>
      script
        .connection('acp', 'agent')
        .client(request(0, 'session/load', { sessionId: 's' }))
        .peer(response(0, {}));
    for (const startAgent of [() => script.agent(), () => script.agent(), resumed]) {
      const agent = startAgent().client(prompt(1));
      script.server('shipping', { parent: agent.id }).call(1, 'a', {});
      agent.end();
    }
    expect((await script.run()).calls().map(({ turn }) => turn)).toEqual([1, 1, 2]);
  });

  test('in v2 last until idle; snapshots, retries and further prompts are no new turns', async () => {
    const places = await placesOf(2, (agent, call) => {
      agent
        .peer(state('idle'))
        .client(prompt(1, 's', { idempotencyKey: 'k' }))
        .peer(state('idle'));
      agent.peer(response(1, { messageId: 'm' })).peer(state('running'));
      call();
      agent.client(prompt(2)).peer(response(2, {})).peer(state('requires_action')).peer(state('unknown'));
      call();
      agent.peer(state('idle', { stopReason: 'end_turn' })).peer(state('idle'));
      agent.client(prompt(3, 's', { idempotencyKey: 'k' })).peer(response(3, { messageId: 'm' }));
      call();
      agent.peer(state('running'));
      call();
    });
    expect(places).toEqual(['s:1', 's:1', null, 's:2']);
  });
});
