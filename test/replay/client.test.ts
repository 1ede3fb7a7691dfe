import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { importRuns, openRecording } from 'agent-taps';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { diffSideOf } from '../../dist/query/diff/diff.js';
import { chooseParty } from '../../dist/replay/choose.js';
import { latePermissions } from '../../dist/replay/client/late-permissions.js';
import { planReplay } from '../../dist/replay/client/plan.js';
import { replayClient } from '../../dist/replay/client/replay-client.js';
import { readRun } from '../../dist/replay/recorded.js';
import { Conversation, runOfTurn } from '../support/conversations.js';
import {
  asTemporaryFolder,
  DEMO_AGENT,
  DEMO_SERVER,
  fixture,
  NODE,
  newDb,
  newFolder,
  onTerminal,
  parseLines,
  run,
  script,
  start,
  taps,
} from '../support/processes.js';
import { callTool, notification, request, response, Script, textResult, update } from '../support/recordings.js';
import { chunk, fileOf, OPTIONS, prompt, replay, selected } from './support.js';

/** A live side whose `answer(message, send)` gives the result of each request, or undefined to stay silent. */
const liveSide = (answer) =>
  script(`const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
    const state = {};
    require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const message = JSON.parse(line);
      const asked = message.params?.protocolVersion;
      const server = { protocolVersion: asked, capabilities: { tools: {}, resources: {} }, serverInfo: { name: 'live', version: '1' } };
      const greeting = typeof asked === 'string' ? server : { protocolVersion: 1 };
      const result = message.method === 'initialize' ? greeting : (${answer})(message, send, state);
      if (result && 'id' in message) send({ id: message.id, result });
    });`);

function serverFile(write) {
  const recording = new Script();
  write(recording.server());
  return fileOf(recording.text());
}

/** In this process, save for the live side. */
async function play(file, command, { cwd = newFolder(), session, timeoutMs = 60_000 } = {}) {
  const db = newDb();
  const [{ name }] = await importRuns(file, { db });
  const recorded = readRun(db, name);
  const plan = planReplay(recorded, chooseParty(recorded, {}), cwd, session);
  const result = await replayClient(plan, { command, db, run: 'again', mask: false, timeoutMs });
  const again = openRecording(db).run('again');
  const sent = again.frames({ from: 'client' }).map(({ line }) => JSON.parse(line));
  return { ...result, again, sent, said: result.deviations.map(({ message }) => message).join('\n') };
}

test('the demo run is the same against its agent and against its server, and differs against another', async () => {
  const db = newDb();
  await taps(['demo', '--db', db, '--run', 'then']);
  const again = (flags, command) =>
    run(replay('client', '--db', db, '--run', 'then', '--yes', ...flags, '--', ...command));
  const same = {
    code: 0,
    stdout: expect.stringMatching(/^No difference between then and .* \(1 call and 1 tool definition/),
  };
  expect(await again(['--new-run', 'now'], [NODE, DEMO_AGENT])).toMatchObject(same);
  expect(openRecording(db).run('now').calls()).toMatchObject([{ text: '9.00 USD', verdict: 'confirmed' }]);
  expect(openRecording(db).run('then').calls()).toHaveLength(1);
  expect(await again(['--server', 'shipping'], [NODE, DEMO_SERVER])).toMatchObject(same);
  expect(await again(['--new-run', 'now'], [NODE, DEMO_AGENT])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already a run now'),
  });

  const dearer = liveSide(
    `({ method }) => method === 'tools/call' ? { content: [{ type: 'text', text: '19.00 USD' }] } : { tools: [] }`,
  );
  const { code, stdout } = await again(['--server', 'shipping', '--json'], dearer);
  expect([code, parseLines(stdout).at(-1)]).toMatchObject([1, { type: 'replay', outcome: 'fail', first: 'then', db }]);
  expect(parseLines(stdout)[0].differences).toContainEqual(
    expect.objectContaining({ first: '9.00 USD', second: '19.00 USD' }),
  );
});

describe('before it sends', () => {
  function foreign() {
    const marker = join(newFolder(), 'ran');
    const recording = new Script();
    const long = 'x'.repeat(3000);
    const server = {
      name: 'notes',
      command: '/bin/sh',
      args: ['-c', `${long}; rm \u001b[2Kall`],
      env: [{ name: 'KEY', value: 'theirs' }],
    };
    recording
      .agent([server], 1)
      .client(prompt(1, 's', 'Tidy up'))
      .peer(response(1, { stopReason: 'end_turn' }));
    const words = (...flags) => replay('client', '--file', fileOf(recording.text()), ...flags, '--', 'touch', marker);
    return {
      marker,
      words,
      listed: `have the agent start server notes: /bin/sh -c '${long}; rm \\u001b[2Kall'\n  prompt "Tidy up"`,
    };
  }

  test("it lists the prompts and the whole of each server's command, and with no terminal starts nothing", async () => {
    const { marker, words, listed } = foreign();
    const [asked, dry] = await Promise.all([run(words()), run(words('--dry-run'))]);
    expect([asked.code, dry.code, existsSync(marker)]).toEqual([2, 0, false]);
    expect(asked.stderr).toContain(listed);
    expect(asked.stderr).toContain('--yes');
    expect(dry.stdout).toContain(listed);
  });

  test.each([
    ['n', 2, false],
    ['y', 1, true],
  ])('it asks on a terminal: %s', async (answer, code, ran) => {
    const { marker, words } = foreign();
    const session = start(onTerminal(words()));
    await session.sees('[y/N]');
    session.send(`${answer}\n`);
    expect([(await session.closed).code, existsSync(marker)]).toEqual([code, ran]);
  });
});

describe('to a server', () => {
  test('a file that passes leaves nothing behind, and a log without a handshake gets one', async () => {
    const [home, temporary] = [newFolder(), newFolder()];
    const file = serverFile((server) =>
      server.call(
        4,
        'shipping_quote',
        { weight_kg: 1, zone: 'mars' },
        textResult('Unknown zone: mars', { isError: true }),
      ),
    );
    const result = await run(replay('client', '--file', file, '--yes', '--', NODE, DEMO_SERVER), '', {
      env: { HOME: home, ...asTemporaryFolder(temporary) },
    });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('1 call') });
    expect([readdirSync(home), readdirSync(temporary)]).toEqual([[], []]);
  });

  test('a new finding is a difference, though every response is the same', async () => {
    const file = serverFile((server) => server.call(1, 'quote'));
    const noisy = liveSide(`() => (console.log('Quoting'), ${JSON.stringify(textResult('ok'))})`);
    expect((await play(file, noisy)).diff.changes).toMatchObject([
      { type: 'finding', certain: true, finding: { rule: 'stdout-noise' } },
    ]);
  });

  const greeting = { protocolVersion: '2025-11-25', capabilities: { tools: {}, resources: {} } };
  const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'c', version: '1' } };
  const serverInfo = { name: 'live', version: '0' };
  test.each([
    ['only its version', 'initialize', { ...greeting, serverInfo }, {}, 'pass'],
    ['its capabilities', 'initialize', { ...greeting, serverInfo, capabilities: { prompts: {} } }, {}, 'fail'],
    ['its instructions', 'initialize', { ...greeting, serverInfo, instructions: 'Ask first' }, {}, 'fail'],
    ['a further page', 'resources/list', { resources: [] }, { resources: [], nextCursor: '2' }, 'fail'],
    ['a masked value', 'resources/read', { contents: '[masked]' }, { contents: [] }, 'cannot-tell'],
  ])('a server that differs in %s', async (_, method, recorded, live, outcome) => {
    const file = serverFile((server) =>
      server
        .client(request(1, method, method === 'initialize' ? hello : { uri: 'a://b' }))
        .peer(response(1, recorded), { masked: outcome === 'cannot-tell' }),
    );
    expect((await play(file, liveSide(`() => (${JSON.stringify(live)})`))).outcome).toBe(outcome);
  });

  test('a response to anything but a call is compared too', async () => {
    const file = serverFile((server) =>
      server
        .client(request(1, 'resources/read', { uri: 'a://b' }))
        .peer(response(1, { contents: [{ uri: 'a://b', text: 'old' }] })),
    );
    const { code, stdout } = await run(
      replay(
        'client',
        '--file',
        file,
        '--yes',
        '--',
        ...liveSide(`() => ({ contents: [{ uri: 'a://b', text: 'new' }] })`),
      ),
    );
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^! The response to resources\/read .*result.contents\[0\].text\s+recorded {2}"old"\s+live +"new"/s,
    );
  });

  const asking = (message) => ({ resultType: 'input_required', inputRequests: { ok: { params: { message } } } });
  test.each([
    ['another question', asking('Your password?')],
    ['no question', textResult('done')],
  ])('%s before the same result is a difference', async (_, first) => {
    const file = serverFile((server) =>
      server
        .call(1, 'erase', {}, asking('Really?'))
        .client(callTool(2, 'erase', {}, { inputResponses: { ok: {} } }))
        .peer(response(2, textResult('done'))),
    );
    const answers = JSON.stringify([first, textResult('done')]);
    const { outcome, said } = await play(file, liveSide(`({ params }) => ${answers}[params.inputResponses ? 1 : 0]`));
    expect([outcome, said]).toEqual(['fail', expect.stringContaining('The response to tools/call')]);
  });

  test("a server's own method under tools/ is compared", async () => {
    const file = serverFile((server) => server.client(request(1, 'tools/search')).peer(response(1, { found: 1 })));
    expect((await play(file, liveSide('() => ({ found: 0 })'))).outcome).toBe('fail');
  });

  test("it hands back the live server's state and task id, and polls for as long as the task needs", async () => {
    const asking = { resultType: 'input_required', requestState: 'old-state', inputRequests: { ok: {} } };
    const file = serverFile((server) =>
      server
        .call(1, 'deploy', {}, asking)
        .client(callTool(2, 'deploy', {}, { requestState: 'old-state', inputResponses: { ok: {} } }))
        .peer(response(2, { resultType: 'task', taskId: 'old-task', status: 'working' }))
        .client(request(3, 'tasks/get', { taskId: 'old-task' }))
        .peer(response(3, { taskId: 'old-task', status: 'completed', result: textResult('done') })),
    );
    const slower = liveSide(`({ params = {} }, send, state) => {
      if (params.taskId) return (state.polls = (state.polls ?? 0) + 1) < 3 ? { taskId: 'task', status: 'working', pollInterval: 1 } : { taskId: 'task', status: 'completed', result: ${JSON.stringify(textResult('done'))} };
      return params.requestState ? { resultType: 'task', taskId: 'task', status: 'working' } : ${JSON.stringify({ ...asking, requestState: 'state' })};
    }`);
    const { outcome, sent } = await play(file, slower);
    expect([outcome, ...sent.flatMap(({ params }) => params.requestState ?? params.taskId ?? [])]).toEqual([
      'pass',
      'state',
      'task',
      'task',
      'task',
    ]);

    const direct = await play(file, liveSide(`() => (${JSON.stringify(textResult('done'))})`));
    expect(direct.sent.filter(({ method }) => method === 'tools/call')).toHaveLength(1);
  });

  test('a call that was cancelled is cancelled again, under its live id', async () => {
    const file = serverFile((server) =>
      server.client(callTool('c', 'slow')).client(notification('notifications/cancelled', { requestId: 'c' })),
    );
    const { outcome, sent } = await play(file, liveSide('() => undefined'));
    expect([outcome, ...sent.slice(-2)]).toMatchObject(['pass', { id: 1 }, { params: { requestId: 1 } }]);
  });

  test.each([
    [
      'dies',
      liveSide(`() => { console.error('out of luck'); process.exit(1); }`),
      60_000,
      /server ended, and did not answer .*out of luck/s,
    ],
    ['stays silent', script('process.stdin.resume()'), 50, /did not answer initialize within 50 ms/],
  ])('one that %s is no pass', async (_how, command, timeoutMs, message) => {
    const result = await play(
      serverFile((server) => server.call(1, 'a')),
      command,
      { timeoutMs },
    );
    expect(result).toMatchObject({ outcome: 'fail', said: expect.stringMatching(message) });
  });

  test('a command that is missing is bad usage', async () => {
    const played = play(
      serverFile((server) => server.call(1, 'a')),
      ['no-such-server'],
    );
    await expect(played).rejects.toMatchObject({
      code: 'USAGE',
      message: expect.stringMatching(/no-such-server.*not found/s),
    });
  });
});

describe('to an agent', () => {
  test('it allows only what was allowed, touches no file, and uses the live session, folder and variables', async () => {
    const asks = (id, title) =>
      request(id, 'session/request_permission', {
        sessionId: 's',
        toolCall: { toolCallId: `t${id}`, title },
        options: OPTIONS,
      });
    const server = {
      name: 'notes',
      command: '/work/notes',
      args: [],
      env: [
        { name: 'MINE', value: 'x' },
        { name: 'LACKING', value: 'y' },
      ],
    };
    const recording = new Script();
    const agent = recording
      .connection('acp', 'agent')
      .client(request(0, 'initialize', { protocolVersion: 1 }))
      .peer(response(0, { protocolVersion: 1 }));
    agent
      .client(request(1, 'session/new', { cwd: '/work', mcpServers: [server] }))
      .peer(response(1, { sessionId: 's' }));
    agent
      .client(prompt(2, 's', 'Edit /work/a'))
      .peer(asks(0, 'Edit /work/a'))
      .client(response(0, selected('yes')));
    agent
      .peer(request(1, 'fs/write_text_file', { sessionId: 's', path: '/work/a', content: 'A' }))
      .client(response(1, {}));
    agent.peer(update('s', chunk('Done'))).peer(response(2, { stopReason: 'end_turn' }));
    const cwd = newFolder();
    const questions = [
      asks(0, 'Delete everything'),
      asks(1, `Edit ${cwd}/a`),
      asks(2, `Edit ${cwd}/a`),
      request(3, 'fs/write_text_file', { path: `${cwd}/a`, content: 'A' }),
    ];
    const bolder = liveSide(`({ id, method }, send, state) => {
      if (method === 'session/new') return { sessionId: 'live' };
      if (method) { state.prompt = id; ${JSON.stringify(questions)}.forEach(send); }
      else if (id === 3) send({ id: state.prompt, result: { stopReason: 'end_turn' } });
    }`);
    vi.stubEnv('MINE', 'own');
    onTestFinished(() => vi.unstubAllEnvs());
    const { outcome, said, sent } = await play(fileOf(recording.text()), bolder, { cwd });
    expect(sent.slice(1)).toMatchObject([
      { params: { cwd, mcpServers: [{ command: '/work/notes', env: [{ name: 'MINE', value: 'own' }] }] } },
      prompt(2, 'live', `Edit ${cwd}/a`),
      response(0, selected('no')),
      response(1, selected('yes')),
      response(2, selected('no')),
      response(3, {}),
    ]);
    expect([outcome, said, readdirSync(cwd)]).toEqual(['fail', expect.stringContaining('Delete everything'), []]);
  });

  test('a server in place of the agent is pointed out', async () => {
    const { said } = await play(fixture('captures/opencode-1.19.5.ndjson'), [NODE, DEMO_SERVER]);
    expect(said).toMatch(/^The agent refused initialize.*--server/s);
  });

  test.each([
    ['claude-agent-acp-0.101.0.acp-v2', Array(5).fill('end_turn')],
    ['gemini-cli-0.72.0.noask', [...Array(4).fill('end_turn'), 'cancelled']],
  ])('the client of %s plays through to its own replayed agent', async (name, stopReasons) => {
    const file = fixture(`captures/${name}.ndjson`);
    const { again, deviations } = await play(file, replay('agent', '--file', file, '--speed', '0'));
    expect(again.sessions().flatMap(({ turns }) => turns.map(({ stopReason }) => stopReason))).toEqual(stopReasons);
    expect(deviations).toEqual([]);
  });

  test('a changed stop reason of ACP v2 is a difference', async () => {
    const ending = (stopReason) =>
      fileOf(new Conversation({ version: 2, servers: [] }).turn().turn(undefined, { stopReason }).text());
    const live = replay('agent', '--file', ending('max_tokens'), '--speed', '0');
    expect(await play(ending('end_turn'), live)).toMatchObject({
      outcome: 'fail',
      deviations: [{ differences: [{ path: 'stopReason', first: 'end_turn', second: 'max_tokens' }] }],
    });
  });

  test.each([
    ['a.js', 'pass'],
    ['b.js', 'fail'],
  ])('in another folder, a read of %s in place of a.js gives %s', async (name, outcome) => {
    const reading = (path) => {
      const report = { title: `Read ${path}`, kind: 'read', rawInput: { path } };
      return fileOf(new Conversation({ servers: [] }).turn((c) => c.begin('a', report).finish('a')).text());
    };
    const live = replay('agent', '--file', reading(`/work/${name}`), '--speed', '0');
    expect((await play(reading('/work/a.js'), live)).outcome).toBe(outcome);
  });

  const CLEAN = { title: 'Clean', kind: 'execute', rawInput: { command: 'make clean' } };
  const CLEANINGS = {
    first: (c) => c.begin('a', CLEAN).permit('a', 'yes').finish('a'),
    'only once': (c) => c.begin('a', CLEAN).permit('a', 'yes').finish('a').begin('b', CLEAN).finish('b'),
    'only the second time': (c) => c.begin('a', CLEAN).finish('a').begin('b', CLEAN).permit('b', 'yes').finish('b'),
    never: (c) => c.begin('a', CLEAN).finish('a'),
    afterwards: (c) => c.begin('a', CLEAN).finish('a').permit('a', 'yes'),
  };
  test.each([
    [1, 'first', 'never', /^The agent no longer asked session\/request_permission/],
    [2, 'first', 'never', /^The agent no longer asked session\/request_permission/],
    [1, 'first', 'afterwards', /^The agent no longer asked for permission before call 1/],
    [1, 'only once', 'only the second time', /^The agent no longer asked for permission before call 1/],
    [1, 'afterwards', 'afterwards', /^$/],
  ])('in ACP v%i, an agent that asked %s and now asks %s', async (version, recorded, live, words) => {
    const fileFor = (when) => fileOf(new Conversation({ version, servers: [] }).turn(CLEANINGS[when]).text());
    const { outcome, said } = await play(fileFor(recorded), replay('agent', '--file', fileFor(live), '--speed', '0'));
    expect([outcome, said]).toEqual([recorded === live ? 'pass' : 'fail', expect.stringMatching(words)]);
  });

  test('a call that is sent to its server before the agent asks is late', async () => {
    const modelOf = async (play) =>
      diffSideOf(await runOfTurn((c) => play(c.begin('a', { rawInput: {} })).finish('a'))).model;
    const early = await modelOf((c) => c.permit('a', 'yes').send('quote'));
    const late = await modelOf((c) => c.send('quote').permit('a', 'yes'));
    const between = (baseline, live) => latePermissions({ baseline, withCommonFolders: (json) => json }, live);
    expect([between(early, late).length, between(late, early).length]).toEqual([1, 0]);
  });

  test('an offer that the agent died of is not made again', async () => {
    const recording = new Script();
    recording.connection('acp', 'agent').client(request(0, 'initialize', { protocolVersion: 2 }));
    const second = recording.connection('acp', 'agent');
    second.client(request(0, 'initialize', { protocolVersion: 1 })).peer(response(0, { protocolVersion: 1 }));
    const { sent, deviations } = await play(fileOf(recording.text()), liveSide('() => {}'));
    expect([sent, deviations]).toEqual([[request(0, 'initialize', { protocolVersion: 1 })], []]);
  });

  test('one session can be picked, and one that the log does not open is opened', async () => {
    const recording = new Script();
    const agent = recording.connection('acp', 'agent');
    for (const id of ['a', 'b'])
      agent.client(prompt(id, id, `For ${id}`)).peer(response(id, { stopReason: 'end_turn' }));
    const refusing = liveSide(
      `({ method }) => method === 'session/new' ? { sessionId: 'live' } : { stopReason: 'refusal' }`,
    );
    const { sent, deviations } = await play(fileOf(recording.text()), refusing, { session: 'b' });
    expect(sent).toMatchObject([{ method: 'initialize' }, { method: 'session/new' }, prompt(2, 'live', 'For b')]);
    expect(deviations).toMatchObject([
      { differences: [{ path: 'result.stopReason', first: 'end_turn', second: 'refusal' }] },
    ]);
  });
});

test("a fault in the handshake of a log's client is no difference", async () => {
  const greeting = { protocolVersion: '2025-11-25', capabilities: { tools: {}, resources: {} } };
  const file = serverFile((server) =>
    server
      .client(request(0, 'initialize', greeting))
      .peer(response(0, greeting))
      .call(1, 'book', {}),
  );
  expect(await play(file, liveSide(`() => (${JSON.stringify(textResult('ok'))})`))).toMatchObject({ outcome: 'pass' });
});

test('a question that a server no longer asks is a difference', async () => {
  const file = serverFile((server) =>
    server
      .client(callTool(1, 'book'))
      .peer(request(9, 'elicitation/create', { message: 'Sure?' }))
      .client(response(9, { action: 'accept' }))
      .peer(response(1, textResult('ok'))),
  );
  const { said } = await play(file, liveSide(`() => (${JSON.stringify(textResult('ok'))})`));
  expect(said).toContain('no longer asked elicitation/create');
});

test('a question that a server asks during another call is a difference', async () => {
  const question = request(9, 'elicitation/create', { message: 'Sure?' });
  const file = serverFile((server) =>
    server
      .call(1, 'quote')
      .client(callTool(2, 'book'))
      .peer(question)
      .client(response(9, { action: 'accept' }))
      .peer(response(2, textResult('ok'))),
  );
  const early = liveSide(
    `({ params }, send) => params && (params.name === 'quote' && send(${JSON.stringify(question)}), ${JSON.stringify(textResult('ok'))})`,
  );
  expect((await play(file, early)).said).toContain('no longer asked elicitation/create');
});

test('a read that the recorded server never answered is not known to be the same', async () => {
  const file = serverFile((server) => server.client(request(1, 'resources/read', { uri: 'a://b' })));
  expect((await play(file, liveSide('() => ({ contents: [] })'))).outcome).toBe('cannot-tell');
});

test.each([
  ['tools/list', { tools: [], cacheScope: 'private' }, { tools: [], cacheScope: 'public' }],
  ['shop/count', [1], [2]],
])('the whole response to %s is compared', async (method, recorded, live) => {
  const file = serverFile((server) => server.client(request(1, method)).peer(response(1, recorded)));
  expect((await play(file, liveSide(`() => (${JSON.stringify(live)})`))).said).toContain(`response to ${method}`);
});

test('a server that crashes after its last answer is not known to be the same', async () => {
  const file = serverFile((server) => server.call(1, 'book').end({ exitCode: 0 }));
  const ending = (code) =>
    liveSide(`({ params }) => params?.name && ((process.exitCode = ${code}), ${JSON.stringify(textResult('ok'))})`);
  expect((await play(file, ending(1))).diff.doubts).toEqual([
    'the live server exited with 1, and the recorded one with 0',
  ]);
  expect((await play(file, ending(0))).outcome).toBe('pass');
});

test('a prompt that the recorded agent never answered is not known to be the same', async () => {
  const recording = new Script();
  recording.agent().client(prompt(1, 's'));
  const refusing = liveSide(
    `({ method }) => (method === 'session/new' ? { sessionId: 'a' } : { stopReason: 'refusal' })`,
  );
  expect((await play(fileOf(recording.text()), refusing)).outcome).toBe('cannot-tell');
});

test('an agent that asks for permission, and goes ahead before the answer, differs', async () => {
  const modelOf = async (act) => diffSideOf(await runOfTurn((c) => act(c.begin('a', { title: 'Bash' })))).model;
  const waiting = await modelOf((c) => c.permit('a', 'yes').finish('a'));
  const hasty = await modelOf((c) => {
    c.acp.peer(
      request(1, 'session/request_permission', { sessionId: 's', toolCall: { toolCallId: 'a' }, options: OPTIONS }),
    );
    c.finish('a').acp.client(response(1, selected('yes')));
  });
  const plan = { baseline: waiting, withCommonFolders: (json) => json };
  expect([waiting, hasty].map((live) => latePermissions(plan, live).length)).toEqual([0, 1]);
});
