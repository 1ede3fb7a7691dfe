import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderMover } from '../../dist/replay/rewrite.js';
import { parseLines, run } from '../support/processes.js';
import { ndjson, notification, request, response, Script, update } from '../support/recordings.js';
import { agentOf, chunk, fileOf, imported, jetBrainsLog, OPTIONS, prompt, replay, selected } from './support.js';

const END = { stopReason: 'end_turn' };
const CANCELLED = { stopReason: 'cancelled' };
const EVERYTHING = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
const open = (id, cwd = '/live') => request(id, 'session/new', { cwd, mcpServers: [] });
const cancel = (sessionId) => notification('session/cancel', { sessionId });
const permission = (id) =>
  request(id, 'session/request_permission', { sessionId: 's', toolCall: { toolCallId: 't' }, options: OPTIONS });
const said = (messages) => messages.flatMap(({ params }) => params?.update?.content?.text ?? []);
const turn = (agent, id, session, text) =>
  agent
    .client(prompt(id, session))
    .peer(update(session, chunk(text)))
    .peer(response(id, END));

function recording(write, version = 1, settings = {}) {
  const script = new Script();
  const agent = script.connection('acp', 'agent');
  agent.client(request(1, 'initialize', { protocolVersion: version })).peer(response(1, { protocolVersion: version }));
  write(agent.client(open(2, '/work')).peer(response(2, { sessionId: 's', ...settings })), script);
  return script;
}

async function inSession(script, options = {}, clientCapabilities = EVERYTHING) {
  const client = await agentOf(script, options);
  await client.ask(request('i', 'initialize', { protocolVersion: 1, clientCapabilities }));
  await client.ask(open('n'));
  return client;
}

function fakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
}

describe('timing', () => {
  const log = jetBrainsLog([
    [0, 'OUT', prompt(3, 's')],
    [572, 'IN', update('s', chunk('one'))],
    [812, 'IN', permission(0)],
    [60_000, 'OUT', response(0, selected('yes'))],
    [60_400, 'IN', update('s', chunk('two'))],
    [61_000, 'IN', response(3, END)],
  ]);

  test.each([1, 4])("a JetBrains log keeps its timing at speed %d, save for the user's own time", async (speed) => {
    const client = await inSession(imported(log), { speed });
    fakeClock();
    async function after(ms) {
      expect(await client.settled()).toEqual([]);
      await vi.advanceTimersByTimeAsync(ms / speed - 1);
      expect(await client.settled()).toEqual([]);
      await vi.advanceTimersByTimeAsync(1);
      return client.settled();
    }
    client.send(prompt('p', 's'));
    expect(await after(572)).toEqual([update('s', chunk('one'))]);
    expect(await after(240)).toEqual([permission(0)]);
    await vi.advanceTimersByTimeAsync(3_600_000);
    client.send(response(0, selected('yes')));
    expect(await after(400)).toEqual([update('s', chunk('two'))]);
    expect(await after(600)).toEqual([response('p', END)]);
  });

  test('a Zed log has no times, and one that starts within a turn plays the rest of it', async () => {
    const entry = (_direction, _type, id, method, params) => ({ _direction, _type, id, method, params });
    const says = (text) =>
      entry('incoming', 'notification', null, 'session/update', { sessionId: 'z', update: chunk(text) });
    const zed = [
      says('late'),
      entry('incoming', 'response', 8, '[unrecognized response]', { stopReason: 'max_tokens' }),
      entry('outgoing', 'request', 9, 'session/prompt', prompt(9, 'z').params),
      says('whole'),
      entry('incoming', 'response', 9, 'session/prompt', END),
    ];
    const client = await inSession(imported(JSON.stringify(zed, null, 2)), { speed: 1 });
    fakeClock();
    expect(await client.exchange(prompt(1, 'z'))).toEqual([
      update('z', chunk('late')),
      response(1, { stopReason: 'max_tokens' }),
    ]);
    expect(await client.exchange(prompt(2, 'z'))).toEqual([update('z', chunk('whole')), response(2, END)]);
  });

  test('what came long after a turn does not hold up the next, and stays before it', async () => {
    const script = recording((agent, clock) => {
      turn(agent, 3, 's', 'one');
      clock.at += 3_600_000;
      turn(agent.peer(update('s', chunk('between'))), 4, 's', 'two');
    });
    const client = await inSession(script, { speed: 1 });
    await client.exchange(prompt(1, 's'));
    expect(said(await client.exchange(prompt(2, 's')))).toEqual(['between', 'two']);
  });
});

describe('sessions', () => {
  const twoSessions = () =>
    recording((agent) => {
      agent
        .client(open(3))
        .peer(response(3, { sessionId: 'empty' }))
        .client(open(4))
        .peer(response(4, { sessionId: 't' }));
      agent
        .client(prompt(5, 's'))
        .client(prompt(6, 't'))
        .peer(update('t', chunk('T')))
        .peer(update('s', chunk('S')));
      agent.peer(response(6, END)).peer(response(5, END));
    });

  test('each new session plays the next recorded one, and then they start over', async () => {
    const client = await agentOf(twoSessions());
    const played = [];
    for (const id of [1, 2, 3]) {
      const { sessionId } = (await client.ask(open(id))).result;
      played.push((await client.exchange(prompt('p', sessionId)))[0]);
    }
    expect(played).toEqual([update('s', chunk('S')), update('t', chunk('T')), update('s-2', chunk('S'))]);
  });

  test('one session plays every turn, and a prompt after the last is an error', async () => {
    const client = await inSession(twoSessions());
    await client.exchange(prompt(1, 's'));
    expect(await client.exchange(prompt(2, 's'))).toEqual([update('s', chunk('T')), response(2, END)]);
    expect((await client.ask(prompt(3, 's'))).error.message).toContain('over after 2 turns');
    expect((await client.ask(prompt(4, 'other'))).error.code).toBe(-32602);
    expect(client.misses).toHaveLength(1);
  });

  test('one can be picked', async () => {
    const client = await inSession(twoSessions(), { session: 't' });
    expect(said(await client.exchange(prompt(1, 't')))).toEqual(['T']);
    await expect(agentOf(twoSessions(), { session: 'empty' })).rejects.toThrow('Session empty has no turn');
  });

  test('history is played for a load, under the id that the client gave, and not for a new session', async () => {
    const load = (id, sessionId) => request(id, 'session/load', { sessionId, cwd: '/work', mcpServers: [] });
    const script = new Script();
    turn(
      script
        .connection('acp', 'agent')
        .client(load(1, 's'))
        .peer(update('s', chunk('old')))
        .peer(response(1, {})),
      2,
      's',
      'new',
    );
    const client = await agentOf(script);
    expect(await client.exchange(load(1, 'mine'))).toEqual([update('mine', chunk('old')), response(1, {})]);
    expect(said(await client.exchange(prompt(2, 'mine')))).toEqual(['new']);
    expect(await client.exchange(open(3))).toEqual([response(3, { sessionId: 's' })]);
  });

  test('launches that use the same session id stay apart, and one that died in a turn does not swallow the next', async () => {
    const script = recording((agent, more) => {
      agent
        .client(prompt(3, 's'))
        .peer(update('s', chunk('first')))
        .end();
      const load = request(1, 'session/load', { sessionId: 's', cwd: '/work' });
      turn(
        more
          .connection('acp', 'agent')
          .client(load)
          .peer(update('s', chunk('history')))
          .peer(response(1, {})),
        2,
        's',
        'second',
      );
      turn(
        more
          .connection('acp', 'agent')
          .client(open(1))
          .peer(response(1, { sessionId: 's' })),
        2,
        's',
        'third',
      );
    });
    const client = await inSession(script);
    await client.ask(open(0));
    const played = [];
    for (const session of ['s-2', 's', 's']) played.push(said(await client.exchange(prompt(1, session))));
    expect(played).toEqual([['third'], ['first'], ['second']]);
  });

  test("a subagent plays within its parent's turn", async () => {
    const spawned = update('s', { sessionUpdate: 'subagent_update', sessionId: 'child' });
    const client = await inSession(
      recording((agent) =>
        agent
          .client(prompt(3, 's'))
          .peer(spawned)
          .peer(update('child', chunk('inner')))
          .peer(response(3, END)),
      ),
    );
    expect(await client.exchange(prompt(1, 's'))).toEqual([spawned, update('child', chunk('inner')), response(1, END)]);
  });

  test('a turn that the recording does not finish plays as far as it goes, and fails', async () => {
    const client = await inSession(recording((agent) => agent.client(prompt(3, 's')).peer(update('s', chunk('half')))));
    expect(await client.exchange(prompt(1, 's'))).toMatchObject([
      update('s', chunk('half')),
      { error: { message: 'The recording ends before this turn does.' } },
    ]);
  });

  test('other requests get their recorded answer, an empty one, or an error', async () => {
    const usage = (id) => request(id, '_x/usage', { sessionId: 's' });
    const client = await inSession(
      recording((agent) => turn(agent.client(usage(3)).peer(response(3, { left: 5 })), 4, 's', 'hi'), 1, {
        modes: { currentModeId: 'ask', availableModes: [{ id: 'ask' }, { id: 'plan' }] },
      }),
    );
    expect((await client.ask(usage(9))).result).toEqual({ left: 5 });
    expect((await client.ask(request(10, 'session/set_mode', { sessionId: 's', modeId: 'plan' }))).result).toEqual({});
    expect((await client.ask(request(11, '_x/other'))).error.code).toBe(-32601);
  });
});

test('what a real agent would refuse is refused, and takes no recorded session', async () => {
  const script = new Script();
  const modes = { currentModeId: 'ask', availableModes: [{ id: 'ask' }, { id: 'plan' }] };
  const configOptions = [{ id: 'model', type: 'select', options: [{ group: 'all', options: [{ value: 'big' }] }] }];
  const agent = script.connection('acp', 'agent').client(open(1));
  turn(agent.peer(response(1, { sessionId: 's', modes, configOptions })), 2, 's', 'Hello');
  const client = await agentOf(script);
  const errorOf = async (method, params) => (await client.ask(request(1, `session/${method}`, params))).error;
  const refused = (text) => ({ code: -32602, message: expect.stringContaining(text) });

  expect(await errorOf('new', { mcpServers: [] })).toEqual(refused('cwd, and got none'));
  expect(await errorOf('load', { sessionId: 's', cwd: '.' })).toEqual(refused('cwd, and got "."'));
  for (const method of ['new', 'load'])
    expect(await errorOf(method, { sessionId: 's', cwd: '/a' })).toEqual(refused('needs mcpServers'));
  expect(await errorOf('resume', { sessionId: 's', cwd: '/a', mcpServers: {} })).toEqual(refused('needs a list'));
  expect((await client.ask(open(1, 'C:\\live'))).result.sessionId).toBe('s');
  expect([
    await errorOf('set_mode', { sessionId: 's', modeId: 'plan' }),
    await errorOf('set_mode', { sessionId: 's', modeId: 'yolo' }),
    await errorOf('set_mode', { sessionId: 'other', modeId: 'plan' }),
    await errorOf('set_config_option', { sessionId: 's', configId: 'model', value: 'big' }),
    await errorOf('set_config_option', { sessionId: 's', configId: 'model', value: 'huge' }),
    await errorOf('set_config_option', { sessionId: 's', configId: 'effort', value: 'big' }),
  ]).toEqual([
    undefined,
    refused('no mode "yolo". The agent offers ["ask","plan"]'),
    refused('no session "other"'),
    undefined,
    refused('no value "huge"'),
    refused('no config option "effort"'),
  ]);
  client.send('[]');
  expect(await client.settled()).toMatchObject([{ id: null, error: { code: -32600 } }]);
});

test.each([
  [1, 'authenticate', 'id'],
  [2, 'auth/login', 'methodId'],
])('in v%i, %s takes the methods that were offered, or that the recorded agent took', async (version, method, key) => {
  const script = new Script();
  const authMethods = [{ [key]: 'key' }, { [key]: 'tui', type: 'terminal' }];
  const agent = script
    .connection('acp', 'agent')
    .client(request(1, 'initialize', { protocolVersion: version }))
    .peer(response(1, { protocolVersion: version, authMethods }))
    .client(request(2, method, { methodId: 'unlisted' }))
    .peer(response(2, {}));
  turn(agent.client(open(3)).peer(response(3, { sessionId: 's' })), 4, 's', 'Hello');
  const client = await agentOf(script);
  const errors = [];
  for (const methodId of ['key', 'unlisted', 'tui', 'other'])
    errors.push((await client.ask(request(1, method, { methodId }))).error);
  expect(errors).toMatchObject([
    undefined,
    undefined,
    { code: -32602, message: 'There is no auth method "tui". The agent offers ["key"].' },
    { code: -32602, message: 'There is no auth method "other". The agent offers ["key"].' },
  ]);
});

test.each([
  [{ cwd: '/work' }, { cwd: '/live' }, 'in /live/a'],
  [{}, {}, 'in /work/a'],
  [{}, { cwd: '/live' }, 'in /work/a'],
  [{ cwd: '.' }, { cwd: '.' }, 'in /work/a'],
])('where the recorded agent opened a session for %j, it opens one for %j', async (recorded, live, answer) => {
  const script = new Script();
  const agent = script.connection('acp', 'agent').client(request(1, 'session/new', recorded));
  turn(agent.peer(response(1, { sessionId: 's' })), 2, 's', 'in /work/a');
  const client = await agentOf(script);
  expect((await client.ask(request(1, 'session/new', { cwd: 'other' }))).error.message).toContain('as its cwd');
  expect((await client.ask(request(2, 'session/new', live))).result).toEqual({ sessionId: 's' });
  expect(said(await client.exchange(prompt(3, 's')))).toEqual([answer]);
});

test('a session that was recorded with no modes and no options has none', async () => {
  const client = await inSession(recording((agent) => turn(agent, 3, 's', 'Hello')));
  const ask = (method, params) => client.ask(request(1, `session/${method}`, { sessionId: 's', ...params }));
  expect([await ask('set_mode', { modeId: 'a' }), await ask('set_config_option', { configId: 'b' })]).toMatchObject([
    { error: { message: 'There is no mode "a". The agent offers [].' } },
    { error: { message: 'There is no config option "b". The agent offers [].' } },
  ]);
});

describe('cancel', () => {
  const asking = (agent) => agent.client(prompt(3, 's')).peer(permission(5));

  test('ends a turn that waits for permission, and the next prompt plays the next turn', async () => {
    const client = await inSession(
      recording((agent) =>
        turn(
          asking(agent)
            .client(response(5, selected('yes')))
            .peer(update('s', chunk('never')))
            .peer(response(3, END))
            .peer(update('s', chunk('nor this'))),
          4,
          's',
          'next',
        ),
      ),
    );
    client.send(prompt(1, 's'));
    expect(await client.settled()).toEqual([permission(0)]);
    client.send(cancel('s'));
    expect(await client.settled()).toEqual([response(1, CANCELLED)]);
    expect(said(await client.exchange(prompt(2, 's')))).toEqual(['next']);
  });

  test('where the recorded client cancelled too, what followed is played', async () => {
    const client = await inSession(
      recording((agent) =>
        asking(agent)
          .client(cancel('s'))
          .client(response(5, { outcome: { outcome: 'cancelled' } }))
          .peer(update('s', chunk('stopped')))
          .peer(response(3, CANCELLED)),
      ),
    );
    client.send(prompt(1, 's'));
    await client.settled();
    client.send(cancel('s'));
    expect(await client.settled()).toEqual([update('s', chunk('stopped')), response(1, CANCELLED)]);
  });

  test('in v2 ends the turn with an idle state, and a v1 client is told the recorded version', async () => {
    const state = (fields) => update('s', { sessionUpdate: 'state_update', ...fields });
    const script = recording((agent, clock) => {
      agent
        .client(prompt(3, 's'))
        .peer(response(3, { messageId: 'm' }))
        .peer(state({ state: 'running' }));
      clock.at += 3_600_000;
      agent.peer(state({ state: 'idle', ...END }));
    }, 2);
    const client = await inSession(script, { speed: 1 });
    expect(client.warnings).toEqual(['The client asks for ACP version 1; the recording is of 2.']);
    expect(await client.ask(prompt(1, 's'))).toEqual(response(1, { messageId: 'm' }));
    await client.next('session/update');
    client.send(cancel('s'));
    expect(await client.settled()).toEqual([state({ state: 'idle', ...CANCELLED })]);
  });
});

describe('side effects', () => {
  const ask = (id, method, params) => request(id, method, { sessionId: 's', ...params });
  const shows = (content) =>
    update('s', { sessionUpdate: 'tool_call', toolCallId: 't', title: 'Test', content: [content] });
  const working = () =>
    recording((agent) => {
      agent
        .client(prompt(3, 's'))
        .peer(permission(10))
        .client(response(10, selected('yes')));
      agent.peer(ask(11, 'fs/read_text_file', { path: '/work/a' })).client(response(11, { content: 'a' }));
      agent.peer(ask(12, 'fs/write_text_file', { path: '/work/b', content: 'b' })).client(response(12, {}));
      agent
        .peer(ask(13, 'terminal/create', { command: 'make', cwd: '/work', env: [{ name: 'KEY', value: 'secret' }] }))
        .client(response(13, { terminalId: 'old' }));
      agent.peer(shows({ type: 'terminal', terminalId: 'old' }));
      agent
        .peer(ask(14, 'terminal/output', { terminalId: 'old' }))
        .client(response(14, { output: 'built', truncated: false }));
      agent.peer(ask(15, '_x/run', {})).client(response(15, {}));
      agent.peer(notification('fs/write_text_file', { sessionId: 's', path: '/work/c', content: '' }));
      agent.peer(response(3, END));
    });

  /** Plays the turn, and returns what the client got after the permission request. */
  async function play(client, optionId = 'yes') {
    const answers = { 'session/request_permission': selected(optionId), 'terminal/create': { terminalId: 'new' } };
    const seen = [];
    client.send(prompt('p', 's'));
    for (;;) {
      const [message] = await client.upTo(() => true);
      if (message.id === 'p') return seen.slice(1);
      seen.push([message.method, message.params]);
      if ('id' in message) client.send(response(message.id, answers[message.method] ?? {}));
    }
  }
  const read = ['fs/read_text_file', { sessionId: 's', path: '/live/a' }];
  const asText = [
    'session/update',
    shows({ type: 'content', content: { type: 'text', text: '$ make\nbuilt' } }).params,
  ];

  test('are held back by default, and a terminal is shown as its recorded output', async () => {
    const client = await inSession(working());
    expect(await play(client)).toEqual([read, asText]);
    expect(client.warnings[0]).toBe('Not sent: fs/write_text_file /live/b (side effects are not allowed).');
  });

  test('reach the client when allowed, in its folder and with its terminal id', async () => {
    expect(await play(await inSession(working(), { sideEffects: true }))).toEqual([
      read,
      ['fs/write_text_file', { sessionId: 's', path: '/live/b', content: 'b' }],
      ['terminal/create', { sessionId: 's', command: 'make', cwd: '/live', env: [] }],
      ['session/update', shows({ type: 'terminal', terminalId: 'new' }).params],
      ['terminal/output', { sessionId: 's', terminalId: 'new' }],
      ['_x/run', { sessionId: 's' }],
      ['fs/write_text_file', { sessionId: 's', path: '/live/c', content: '' }],
    ]);
  });

  test('stop when the live user refuses what the recorded one allowed', async () => {
    const client = await inSession(working(), { sideEffects: true });
    expect(await play(client, 'no')).toEqual([read, asText]);
    expect(client.warnings[0]).toMatch(/answer is reject_once, and the recorded one .* allow_once/);
  });

  test('are not asked of a client that does not offer them', async () => {
    const seen = await play(await inSession(working(), { sideEffects: true }, {}));
    expect(seen.map(([method]) => method)).toEqual(['session/update', '_x/run']);
  });

  test('a cancelled turn releases its terminal', async () => {
    const client = await inSession(
      recording((agent) =>
        agent
          .client(prompt(3, 's'))
          .peer(ask(1, 'terminal/create', { command: 'sleep' }))
          .client(response(1, { terminalId: 'old' }))
          .peer(ask(2, 'terminal/wait_for_exit', { terminalId: 'old' })),
      ),
      { sideEffects: true },
    );
    client.send(prompt('p', 's'));
    client.send(response((await client.next('terminal/create')).id, { terminalId: 'new' }));
    await client.next('terminal/wait_for_exit');
    client.send(cancel('s'));
    expect(await client.settled()).toEqual([
      ask(2, 'terminal/release', { terminalId: 'new' }),
      response('p', CANCELLED),
    ]);
  });
});

test.each([
  ['/work', '/my app', 'See /work/a.ts, "/work" and /work.', 'See /my app/a.ts, "/my app" and /my app.'],
  ['/work/', '/my app', 'file:///work/a.ts', 'file:///my%20app/a.ts'],
  ['/work', '/live', '/workshop /home/work/a /work.bak /work-2', '/workshop /home/work/a /work.bak /work-2'],
  ['/work', '/$&', '/work/a', '/$&/a'],
  ['/', '/live', '/etc/hosts', '/etc/hosts'],
  ['C:\\code (1)', '/live', 'C:\\code (1)\\src\\a.ts', '/live/src/a.ts'],
])('the folder %s moves to %s in %s', (recorded, live, text, moved) => {
  expect(folderMover(recorded, live)(text)).toBe(moved);
});

test('as a process it writes only protocol, and does not wait out its pauses once the client has left', async () => {
  const script = recording((agent, clock) => {
    agent.peer('A banner').stderr('A log').client(prompt(3, 's'));
    clock.at += 86_400_000;
    agent.peer(update('s', chunk('in /work'))).peer(response(3, END));
  });
  const { code, stdout, stderr } = await run(
    replay('agent', '--file', fileOf(script.text())),
    ndjson(open(1), prompt(2, 's')),
  );
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(parseLines(stdout)).toEqual([
    response(1, { sessionId: 's' }),
    update('s', chunk('in /live')),
    response(2, END),
  ]);
});

test('of two offers that were answered, the second says which version the agent speaks', async () => {
  const script = new Script();
  const agent = script.connection('acp', 'agent');
  for (const protocolVersion of [2, 1])
    agent.client(request(0, 'initialize', { protocolVersion })).peer(response(0, { protocolVersion }));
  turn(agent.client(open(1)).peer(response(1, { sessionId: 's' })), 2, 's', 'Hello');
  const client = await agentOf(script);
  expect((await client.ask(request('i', 'initialize', { protocolVersion: 1 }))).result).toEqual({ protocolVersion: 1 });
  await client.ask(open('n'));
  expect((await client.ask(prompt('p', 's'))).result).toEqual(END);
  expect(client.warnings).toEqual([]);
});
