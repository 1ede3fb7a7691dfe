import { existsSync, readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import * as v2 from '@agentclientprotocol/sdk/experimental/v2';
import { expect, onTestFinished, test } from 'vitest';
import { MockAgent } from '../../dist/mock/agent.js';
import { serveMockPage } from '../../dist/mock/serve.js';
import { Peer } from '../../dist/replay/peer.js';
import { browserTest, openPage } from '../support/browser.js';
import { acpTap, CLI, fixture, NODE, newDb, newFolder, parseLines, start, taps, until } from '../support/processes.js';
import { ndjson, notification, request, response, update } from '../support/recordings.js';
import { acpStream, chunk, clientEnd, jetBrainsLog, OPTIONS, prompt, selected } from './support.js';

const END = { stopReason: 'end_turn' };
const V2_LOG = fixture('captures/claude-agent-acp-0.101.0.acp-v2.ndjson');
const addressIn = (text) => /http:\S+/.exec(text)[0];

function controlsOf(page) {
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  async function act(tab, fields) {
    await press(tab);
    const form = page.getByRole('form', { name: tab });
    for (const [label, value] of Object.entries(fields)) {
      const field = form.getByLabel(label, { exact: true });
      await (Array.isArray(value) ? field.selectOption(value) : field.fill(value));
    }
    await form.locator('[type=submit]').click();
  }
  const shows = (...texts) =>
    texts
      .reduce((rows, hasText) => rows.filter({ hasText }), page.locator('summary'))
      .first()
      .waitFor();
  const inMode = (hasText) => page.getByRole('status').filter({ hasText }).waitFor();
  const panel = (name) => page.getByRole('region', { name });
  const target = page.getByLabel('Session', { exact: true });
  async function load(entries) {
    await page.getByLabel('Log', { exact: true }).fill(jetBrainsLog(entries));
    await press('Load');
  }
  async function startReplay() {
    await press('Start replay');
    await inMode('replay');
  }
  return { press, act, shows, inMode, panel, target, load, startReplay };
}

/** The mock agent in this process, with its page and a client that does only what the test says. */
async function inProcess({ version = 1, folders = ['/a'] } = {}) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const agent = new MockAgent(new Peer('acp', 'agent', input, output));
  const server = await serveMockPage(agent);
  const served = agent.serve(server.url).then(() => server.close());
  const client = clientEnd(input, output, served);
  onTestFinished(() => client.end());
  const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
  await client.ask(request('i', 'initialize', { protocolVersion: version, clientCapabilities }));
  async function open(cwd) {
    const { result } = await client.ask(request(cwd, 'session/new', { cwd, mcpServers: [] }));
    await client.next('session/update');
    return result.sessionId;
  }
  const sessions = [];
  for (const cwd of folders) sessions.push(await open(cwd));
  const page = await openPage(server.url);
  await page.getByText('for a client').waitFor();
  return { agent, client, open, sessions, page, ...controlsOf(page) };
}

/** A log of one session. Each turn is the agent's messages, and a turn that is `slow` ends after an hour. */
const logOf = (...turns) => [
  [0, 'OUT', request('new', 'session/new', { cwd: '/work' })],
  [0, 'IN', response('new', { sessionId: 'old' })],
  ...turns.flatMap(({ messages, slow }, id) => [
    [0, 'OUT', prompt(`p${id}`, 'old')],
    ...messages.map((message) => [0, message.method ? 'IN' : 'OUT', message]),
    [slow ? 3_600_000 : 0, 'IN', response(`p${id}`, END)],
  ]),
];
const saying = (text) => ({ messages: [update('old', chunk(text))] });
const cancel = (sessionId) => notification('session/cancel', { sessionId });
const namesOf = (messages) =>
  messages.map(({ method, params, result }) => params?.update?.sessionUpdate ?? method ?? result.stopReason);

/** The mock agent below a real client process, and its page. */
async function steered() {
  const cwd = newFolder();
  const editor = start([NODE, join(import.meta.dirname, 'editor.mjs'), NODE, CLI, 'mock'], { cwd });
  const url = addressIn(await editor.sees('\n', 'stderr'));
  let read = 0;
  /** The next things that the client heard are these. */
  async function hears(...expected) {
    const events = () => parseLines(editor.received().toString()).slice(read, read + expected.length);
    await until(() => expect(events()).toHaveLength(expected.length));
    expect(events()).toMatchObject(expected);
    read += expected.length;
  }
  await hears(chunk(expect.stringContaining(url)));
  const page = await openPage(url);
  await page.getByText('for test-editor').waitFor();
  return { cwd, editor, page, hears, ...controlsOf(page) };
}

browserTest('the page steers every action against a real client', async () => {
  const { cwd, editor, page, hears, press, act, shows } = await steered();
  editor.send('<img src=x onerror=alert(1)>\n');
  await page.getByRole('region', { name: 'Turn' }).getByText('<img src=x onerror=alert(1)>').waitFor();

  await act('Message', { Text: 'Hello' });
  await hears(chunk('Hello'));
  await act('Thought', { Text: 'Hm' });
  await hears({ sessionUpdate: 'agent_thought_chunk', content: { text: 'Hm' } });
  await act('Tool call', { Title: 'Search', Kind: ['search'], Input: '{q' });
  await page.getByRole('alert').getByText('The input must be JSON').waitFor();
  await act('Tool call', { Input: '{"q":"taps"}' });
  await hears({
    sessionUpdate: 'tool_call',
    toolCallId: 'mock-call-1',
    title: 'Search',
    kind: 'search',
    rawInput: { q: 'taps' },
  });
  await act('Permission', { 'Tool call': ['mock-call-1'] });
  await hears({ permission: { toolCallId: 'mock-call-1' } });
  await shows('session/request_permission', 'allow_once');
  await act('Update', { Status: ['failed'], Output: 'None' });
  await hears({ toolCallId: 'mock-call-1', status: 'failed', content: [{ content: { text: 'None' } }] });
  await act('Diff', { Path: 'a.txt', 'Old text': 'old', 'New text': 'new' });
  await hears({ kind: 'edit', content: [{ type: 'diff', path: join(cwd, 'a.txt'), oldText: 'old', newText: 'new' }] });
  await act('Plan', { Steps: '[x] Read\n[>] Write\n\nTest' });
  await hears({
    entries: [
      { content: 'Read', status: 'completed' },
      { content: 'Write', status: 'in_progress' },
      { content: 'Test', status: 'pending' },
    ],
  });
  await act('Mode', { Mode: ['plan'] });
  await hears({ sessionUpdate: 'current_mode_update', currentModeId: 'plan' });
  await act('Raw', {
    Method: 'session/update',
    Params: '{"update":{"sessionUpdate":"usage_update","used":1,"size":2}}',
  });
  await hears({ sessionUpdate: 'usage_update', used: 1 });

  await act('Read file', { Path: 'a.txt' });
  await page.locator('.answer.bad').waitFor();
  await act('Write file', { Path: 'a.txt', Content: 'on disk' });
  await shows('fs/write_text_file', 'done');
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('on disk');
  await act('Read file', {});
  await shows('fs/read_text_file', 'on disk');
  await act('Terminal', { Command: 'tr a-z A-Z < a.txt' });
  await hears({ content: [{ type: 'terminal', terminalId: '0' }] }, { status: 'completed' }, { released: '0' });
  await shows('terminal/output', 'ON DISK');
  await act('Terminal', { Command: 'exec cat' });
  await page.getByText('running', { exact: true }).waitFor();
  await press('Kill');
  await hears({ status: 'in_progress' }, { status: 'failed' }, { released: '1' });

  await page.getByLabel('Stop reason').selectOption('refusal');
  await press('End turn');
  await hears({ stopReason: 'refusal' });
  editor.send('Again\ncancel\n');
  await hears({ stopReason: 'cancelled' });
  expect((await editor.finish()).code).toBe(0);
  await page.getByRole('alert').getByText('taps mock has stopped').waitFor();
});

browserTest('a pasted log plays a turn for each prompt, until Stop or its last turn', async () => {
  const { cwd, editor, page, hears, press, act, shows, inMode } = await steered();
  const opened = (id, sessionId) => [
    [id, 'OUT', request(id, 'session/new', { cwd: '/work' })],
    [id, 'IN', response(id, { sessionId })],
  ];
  const turn = (id, session, text, ms = 0) => [
    [id, 'OUT', prompt(id, session, `Say ${text}`)],
    [id, 'IN', update(session, chunk(text))],
    [id + ms, 'IN', response(id, END)],
  ];
  const write = [6, 'IN', request(0, 'fs/write_text_file', { sessionId: 'b', path: '/work/a.txt', content: '' })];
  const log = [
    ...opened(1, 'a'),
    ...opened(2, 'b'),
    ...turn(3, 'a', 'other'),
    ...turn(5, 'b', 'in /work'),
    ...turn(6, 'b', 'slow', 3_600_000).toSpliced(1, 0, write),
  ];

  await page.getByLabel('Log', { exact: true }).fill('No log at all');
  await press('Load');
  await page.getByRole('alert').getByText('The pasted log').waitFor();
  await page.getByLabel('Log', { exact: true }).fill(jetBrainsLog(log));
  await press('Load');
  await page.getByLabel('Recorded session').selectOption({ index: 1 });

  await press('Start replay');
  await inMode('replay');
  editor.send('One\n');
  await hears(chunk(`in ${cwd}`), END);
  editor.send('Two\n');
  await hears(chunk('slow'));
  await shows('Not sent: fs/write_text_file');
  await press('Stop');
  await inMode('manual');
  await act('Message', { Text: 'Mine' });
  await press('End turn');
  await hears(chunk('Mine'), END);
  expect(existsSync(join(cwd, 'a.txt'))).toBe(false);

  await page.getByLabel('Speed').selectOption('0');
  await page.getByLabel('Send its writes and commands').check();
  await press('Start replay');
  await inMode('replay');
  editor.send('One\nTwo\n');
  await inMode('manual');
  await until(() =>
    expect(parseLines(editor.received().toString()).filter(({ stopReason }) => stopReason)).toHaveLength(4),
  );
  expect(existsSync(join(cwd, 'a.txt'))).toBe(true);
  editor.send('By hand\n');
  await page.getByText('waits for you').waitFor();

  await page.getByLabel('Load a file').setInputFiles(V2_LOG);
  await page.getByText('It is of ACP v2').waitFor();
  expect(await page.getByRole('button', { name: 'Start replay' }).isDisabled()).toBe(true);
});

browserTest('a reload and a second tab show the settings of the replay that is in force', async () => {
  const { page, press, load, startReplay } = await inProcess();
  const other = await openPage(page.url());
  await load(logOf(saying('one')));
  await page.getByLabel('Speed').selectOption('4');
  await page.getByLabel('Send its writes and commands').check();
  await startReplay();
  await page.reload();
  for (const tab of [page, other]) {
    await controlsOf(tab).inMode('with writes and commands');
    expect(await tab.getByLabel('Send its writes and commands').isChecked()).toBe(true);
    expect(await tab.getByLabel('Speed').inputValue()).toBe('4');
  }

  await press('Stop');
  await controlsOf(other).inMode('manual');
  await other.getByLabel('Send its writes and commands').check();
  await startReplay();
  await controlsOf(other).inMode(/^replay$/);
  expect(await other.getByLabel('Send its writes and commands').isChecked()).toBe(false);
});

browserTest('the target changes only when the user changes it, and is named on each form and row', async () => {
  const { client, open, sessions, page, press, act, shows, panel, target } = await inProcess();
  const [a, b] = [...sessions, await open('/b')];
  client.send(prompt('b1', b));
  const goToB = page.getByRole('button', { name: `Go to ${b}` });
  await goToB.waitFor();
  await page.reload();
  await act('Terminal', { Command: 'ls' });
  expect((await client.next('terminal/create')).params).toMatchObject({ sessionId: a, cwd: '/a' });
  for (const form of [page.getByRole('form', { name: 'Terminal' }), panel('Turn')])
    expect(await form.innerText()).toContain(`in ${a} · /a`);
  await shows(a, 'terminal/create');
  await shows(b, 'session/new');
  await shows(b, 'session/prompt');

  client.send(prompt('a1', a, 'First'));
  client.send(prompt('a2', a, 'Second'));
  await panel('Turn').getByText('1 more after it').waitFor();
  await page.getByRole('button', { name: 'End turn' }).hover();
  await page.mouse.down();
  await page.mouse.up();
  // The worst double click: the page has moved on to the next turn before its second half.
  await panel('Turn').getByText('Second').waitFor();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await act('Message', { Text: 'Still open' });
  expect(await client.upTo(({ method }) => method)).toEqual([response('a1', END), update(a, chunk('Still open'))]);

  await goToB.click();
  await press('End turn');
  expect(await client.upTo(() => true)).toEqual([response('b1', END)]);
  await page.getByRole('button', { name: `Go to ${a}` }).waitFor();
  await page.reload();
  expect(await target.inputValue()).toBe(b);
});

browserTest(
  "a session's link steers that session, in any number of tabs, and a double click runs one command",
  async () => {
    const { client, page } = await inProcess();
    const tabs = [];
    for (const cwd of ['/b', '/c', '/d', '/e', '/f', '/g']) {
      const { result } = await client.ask(request(cwd, 'session/new', { cwd, mcpServers: [] }));
      const { params } = await client.next('session/update');
      tabs.push({ ...result, url: addressIn(params.update.content.text), page: await page.context().newPage() });
    }
    for (const tab of tabs) await tab.page.goto(tab.url);
    const [first] = tabs;
    const { press, target, shows } = controlsOf(first.page);
    expect(await target.inputValue()).toBe(first.sessionId);

    await press('Terminal');
    await first.page.getByLabel('Command', { exact: true }).fill('rm old');
    await first.page.getByRole('button', { name: 'Run', exact: true }).dblclick();
    expect((await client.next('terminal/create')).params).toMatchObject({ cwd: '/b' });
    // The tab that listened for all is closed.
    await page.close();
    await client.ask(request('mode', 'session/set_mode', { sessionId: first.sessionId, modeId: 'plan' }));
    await shows('session/set_mode');
    expect(await first.page.locator('summary', { hasText: 'terminal/create' }).count()).toBe(1);
  },
);

browserTest('each session has its own place in a replay', async () => {
  const { client, sessions, page, inMode, shows, target, load, startReplay } = await inProcess({
    folders: ['/a', '/b'],
  });
  const [a, b] = sessions;
  const play = async (session) => (await client.exchange(prompt(1, session)))[0];
  await load(logOf(saying('one'), saying('two')));
  await startReplay();
  expect([await play(a), await play(b), await play(a)]).toEqual([
    update(a, chunk('one')),
    update(b, chunk('one')),
    update(a, chunk('two')),
  ]);
  await shows(a, 'That was the last recorded turn');
  await page.getByText(`${b} has begun 1 of 2 turns`).waitFor();
  await target.selectOption(a);
  await page.getByText(`${a} has begun 2 of 2 turns`).waitFor();
  expect(await play(b)).toEqual(update(b, chunk('two')));
  await inMode('manual');
});

browserTest("a long answer is marked and can be read whole, and a prompt's attachments are shown", async () => {
  const { client, sessions, page, act, shows, panel } = await inProcess();
  const blocks = [
    { type: 'image', mimeType: 'image/png', data: Buffer.alloc(3000).toString('base64') },
    { type: 'resource_link', name: 'a', uri: 'file:///a/<b>.ts' },
    { type: 'resource', resource: { uri: 'file:///a/notes.md', text: 'Grüße' } },
  ];
  client.send(request(1, 'session/prompt', { sessionId: sessions[0], prompt: blocks }));
  await shows('session/prompt', 'image/png · file:///a/<b>.ts · file:///a/notes.md');
  expect(await panel('Turn').locator('.prompt p').allTextContents()).toEqual([
    'imageimage/png3 kB',
    'resource_linkfile:///a/<b>.ts',
    'resourcefile:///a/notes.md7 B',
  ]);

  const content = `START${'x'.repeat(17_000)}MIDDLE${'y'.repeat(13_000)}END`;
  await act('Read file', { Path: 'long.txt' });
  client.send(response((await client.next('fs/read_text_file')).id, { content }));
  await page.locator('summary', { hasText: 'START' }).click();
  const omission = page.getByText('10014 characters left out.');
  await omission.waitFor();
  expect(await page.locator('pre.text').allTextContents()).toEqual([content.slice(0, 15_000), content.slice(-5000)]);
  await omission.getByRole('button', { name: 'Show all' }).click();
  await omission.waitFor({ state: 'detached' });
  expect(await page.locator('pre.text').allTextContents()).toEqual([content]);
});

browserTest("nothing is said to wait or run after a cancel, or after the client's end", async () => {
  const { client, sessions, page, act, inMode, panel, load, startReplay } = await inProcess();
  const [session] = sessions;
  const busy = page.getByText(/waits for you|running|starting|playing/);
  async function work(id) {
    client.send(prompt(id, session));
    await act('Terminal', { Command: 'sleep 9' });
    client.send(response((await client.next('terminal/create')).id, { terminalId: `t${id}` }));
    await client.next('terminal/wait_for_exit');
    await panel('Actions').getByText('running').waitFor();
    await panel('Turn').getByText('waits for you').waitFor();
  }
  for (const [id, message] of [cancel(session), notification('$/cancel_request', { requestId: 1 })].entries()) {
    await work(id);
    client.send(message);
    expect(namesOf(await client.settled())).toEqual([
      'terminal/kill',
      'tool_call_update',
      'terminal/release',
      'cancelled',
    ]);
    await panel('Turn').getByText('No turn is open').waitFor();
    expect(await busy.count()).toBe(0);
  }

  await work(2);
  await load(logOf(saying('one')));
  await startReplay();
  await client.end();
  await inMode('stopped');
  expect(await page.locator('main').innerText()).not.toMatch(/waits for you|running|waiting|turn open|has begun/);
  await until(async () => expect(await page.title()).toBe('Mock agent · agent-taps'));
});

browserTest('a replayed turn is said to go on only if it does', async () => {
  const { client, sessions, page, press, inMode, shows, load, startReplay } = await inProcess();
  const [session] = sessions;
  const question = { sessionId: 'old', toolCall: { toolCallId: 't' }, options: OPTIONS };
  const asking = { messages: [request(0, 'session/request_permission', question), response(0, selected('yes'))] };
  async function asked(id) {
    client.send(prompt(id, session));
    return (await client.next('session/request_permission')).id;
  }
  await load(logOf(asking, asking, asking));
  await startReplay();
  client.send(response(await asked('refused'), selected('no')));
  await shows('The turn goes on as recorded');

  const cancelled = await asked('cancelled');
  client.send(cancel(session));
  client.send(response(cancelled, { outcome: { outcome: 'cancelled' } }));
  const stopped = await asked('stopped');
  await press('Stop');
  await inMode('manual');
  client.send(response(stopped, selected('no')));
  await press('End turn');
  await until(async () => expect(await page.locator('.answer.warn').count()).toBe(0));
  expect(await page.getByText("The client's answer is").count()).toBe(1);
});

browserTest('the mode and the calls are those that were sent, also by a replay or as a raw message', async () => {
  const { client, sessions, page, press, act, panel, load, startReplay } = await inProcess();
  const [session] = sessions;
  const mode = (currentModeId) => ({ sessionUpdate: 'current_mode_update', currentModeId });
  const call = (toolCallId) => update('old', { sessionUpdate: 'tool_call', toolCallId, title: 'Build' });
  await load(logOf({ messages: [call('first'), call('mock-call-1'), update('old', mode('yolo'))], slow: true }));
  await startReplay();
  client.send(prompt(1, session));
  await panel('Turn').getByText('Mode: yolo').waitFor();
  await press('Stop');
  await client.settled();

  await act('Update', { 'Tool call': ['first'] });
  expect((await client.next('session/update')).params.update).toMatchObject({
    toolCallId: 'first',
    status: 'completed',
  });
  await act('Tool call', { Title: 'Mine' });
  expect((await client.next('session/update')).params.update.toolCallId).toBe('mock-call-2');
  await act('Raw', { Method: 'session/update', Params: JSON.stringify({ update: mode('plan') }) });
  await panel('Turn').getByText('Mode: plan').waitFor();
  expect([await page.inputValue('#mode-mode'), await page.inputValue('#toolUpdate-toolCallId')]).toEqual([
    'plan',
    'first',
  ]);
});

browserTest('a cancel, a Kill and a Stop each end a command that is still being created', async () => {
  const { client, sessions, page, press, act, inMode, load, startReplay } = await inProcess();
  const [session] = sessions;
  /** What the agent sends when the terminal comes only after `interrupt`. */
  async function sentAfter(interrupt) {
    const { id } = await client.next('terminal/create');
    await interrupt();
    await client.settled();
    client.send(response(id, { terminalId: 'late' }));
    return (await client.settled()).map(({ method, params }) => `${method} ${params.terminalId}`);
  }
  for (const interrupt of [() => client.send(cancel(session)), () => press('Kill')]) {
    await act('Terminal', { Command: 'sleep 9' });
    const sent = await sentAfter(async () => {
      await interrupt();
      await page.getByText('stopping').waitFor();
    });
    expect(sent).toEqual(['terminal/kill late', 'terminal/release late']);
    await page.getByText('stopping').waitFor({ state: 'detached' });
  }

  const create = request(0, 'terminal/create', { sessionId: 'old', command: 'sleep' });
  const running = { messages: [create, response(0, { terminalId: 'recorded' })] };
  await load(logOf(running, running));
  await page.getByLabel('Send its writes and commands').check();
  await startReplay();
  for (const interrupt of [() => client.send(cancel(session)), () => press('Stop').then(() => inMode('manual'))]) {
    client.send(prompt(1, session));
    expect(await sentAfter(interrupt)).toEqual(['terminal/release late']);
  }
});

browserTest('every tab shows that a log is being loaded, and the client is answered while it is read', async () => {
  const { agent, open, page, panel } = await inProcess();
  const chunks = Array.from({ length: 1500 }, () => update('old', chunk('word '.repeat(200))));
  const log = new PassThrough();
  const loaded = agent.replay.load('large.log', log);
  log.write(jetBrainsLog(logOf({ messages: chunks })));
  await panel('Replay')
    .getByText(/^[1-9]\d* frames$/)
    .waitFor();
  await open('/b');
  await page.reload();
  await page.getByText('Loading large.log').waitFor();
  log.end();
  await loaded;
  await page.getByText('Recorded session (large.log)').waitFor();

  const upload = new Promise((resolve) => page.route('**/api/load*', resolve));
  await page.getByLabel('Load a file').setInputFiles(V2_LOG);
  await page.getByRole('progressbar').waitFor();
  await (await upload).continue();
  await page.getByText('It is of ACP v2, and the client speaks v1.').waitFor();
  expect(await page.getByRole('progressbar').count()).toBe(0);
});

browserTest('what a real agent would refuse is refused, and the page shows why', async () => {
  const { client, sessions, shows, panel, target } = await inProcess();
  for (const [method, params, why] of [
    ['session/new', { mcpServers: [] }, 'as its cwd, and got none'],
    ['session/new', { cwd: 'src', mcpServers: [] }, 'as its cwd, and got "src"'],
    ['session/new', { cwd: '/b' }, 'needs mcpServers in ACP v1'],
    ['session/new', { cwd: '/b', mcpServers: {} }, 'needs a list as its mcpServers'],
    ['authenticate', { methodId: 'key' }, 'There is no auth method "key"'],
    ['session/set_mode', { sessionId: sessions[0], modeId: 'yolo' }, 'There is no mode "yolo"'],
    ['session/prompt', { sessionId: sessions[0], prompt: 'Hi' }, 'needs a list'],
  ]) {
    expect(await client.exchange(request(1, method, params))).toMatchObject([{ error: { code: -32602 } }]);
    await shows(method, why);
  }
  client.send('[]');
  expect(await client.settled()).toMatchObject([{ id: null, error: { code: -32600 } }]);
  await shows('no JSON-RPC', '[]');
  await shows('error', 'The line is no JSON-RPC message');
  expect(await target.locator('option').count()).toBe(1);
  expect(await panel('Turn').innerText()).toContain('Mode: ask');
});

browserTest('it speaks ACP v2 to the official client, and a strict check of that finds nothing', async () => {
  const [db, cwd] = [newDb(), newFolder()];
  const mock = start(acpTap(db, [NODE, CLI, 'mock']));
  const page = await openPage(addressIn(await mock.sees('\n', 'stderr')));
  const { press, act, panel } = controlsOf(page);
  const heard = [];
  async function hears(...expected) {
    await until(() => expect(heard.length).toBeGreaterThanOrEqual(expected.length));
    const updates = heard.splice(0, expected.length);
    expect(updates).toMatchObject(expected);
    return updates;
  }
  const info = { name: 'test', version: '1' };
  const { agent } = v2
    .client(info)
    .onNotification('session/update', ({ params }) => void heard.push(params.update))
    .onRequest('session/request_permission', ({ params }) => heard.push(params) && selected('allow_once'))
    .connect(acpStream(mock.child));
  expect(await agent.request('initialize', { protocolVersion: 2, info })).toMatchObject({ protocolVersion: 2 });
  await page.getByText('for test · ACP v2').waitFor();
  const { sessionId } = await agent.request('session/new', { cwd });
  await hears(chunk(expect.stringContaining('Steer')));
  const ask = (text, more) => agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }], ...more });

  const accepted = await ask('One', { idempotencyKey: 'key' });
  expect(await ask('One', { idempotencyKey: 'key' })).toEqual(accepted);
  await hears({ sessionUpdate: 'user_message', ...accepted }, { state: 'running' });
  await hears({ sessionUpdate: 'user_message', ...(await ask('And this')) });
  await panel('Turn').getByText('One And this').waitFor();
  expect(await page.getByRole('button', { name: /^(Read|Write) file$/ }).count()).toBe(0);
  for (const tab of ['Message', 'Message', 'Thought']) await act(tab, { Text: 'Hi' });
  const said = await hears(chunk('Hi'), chunk('Hi'), { sessionUpdate: 'agent_thought_chunk' });
  expect(said.map(({ messageId }) => messageId === said[0].messageId)).toEqual([true, true, false]);
  await act('Permission', { Title: 'Search' });
  await hears(
    { sessionUpdate: 'tool_call_update', title: 'Search' },
    { state: 'requires_action' },
    { title: 'Search', subject: { toolCall: { toolCallId: 'mock-call-1' } } },
    { state: 'running' },
  );
  await act('Update', { 'Tool call': ['mock-call-1'], Output: 'Found' });
  await hears({ toolCallId: 'mock-call-1', status: 'completed' });
  await act('Diff', { Path: '/a.txt', 'Old text': 'old\n', 'New text': 'new\n' });
  const text = 'diff --git /a.txt /a.txt\n--- /a.txt\n+++ /a.txt\n@@ -1,1 +1,1 @@\n-old\n+new\n';
  await hears({ content: [{ changes: [{ operation: 'modify', path: '/a.txt' }], patch: { text } }] });
  await act('Plan', { Steps: '[x] Read' });
  await hears({ plan: { entries: [{ content: 'Read', status: 'completed' }] } });
  await act('Terminal', { Command: 'make', Output: 'built' });
  await hears(
    { command: 'make' },
    { kind: 'execute' },
    { data: btoa('built') },
    { exitStatus: { exitCode: 0 } },
    { status: 'completed' },
  );
  await act('Mode', { Mode: ['plan'] });
  await hears({ configOptions: [{ currentValue: 'plan' }] });
  const setMode = (value) =>
    agent.request('session/set_config_option', { sessionId, configId: 'mode', type: 'id', value });
  await setMode('code');
  await panel('Turn').getByText('Mode: code').waitFor();
  await press('End turn');
  await hears({ configOptions: [{ currentValue: 'code' }] }, { state: 'idle', ...END });

  await page.getByText('No turn is open').waitFor();
  await ask('Two');
  await page.getByLabel('Stop reason').selectOption('error');
  await press('End turn');
  await hears({}, { state: 'running' }, { stopReason: 'error', error: { code: -32603 } });
  await ask('Three');
  await agent.notify('session/cancel', { sessionId });
  await hears({}, { state: 'running' }, { stopReason: 'cancelled' });
  await ask('Four');
  await agent.request('session/close', { sessionId });
  await hears({}, { state: 'running' }, { stopReason: 'cancelled' });
  await page.getByText('This session is closed').waitFor();
  expect((await agent.request('session/list', {})).sessions).toEqual([{ sessionId, cwd }]);
  await agent.request('session/resume', { sessionId, cwd, replayFrom: { type: 'start' } });
  await until(() => expect(heard.slice(-2)).toMatchObject([{ sessionUpdate: 'replay_complete' }, { state: 'idle' }]));
  expect(heard.filter(({ sessionUpdate }) => sessionUpdate === 'user_message')).toHaveLength(5);

  expect((await mock.finish()).code).toBe(0);
  expect(await taps(['check', '--strict', '--db', db])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Found no error in the protocol/),
  });
});

browserTest('a log of ACP v2 plays to a client of v2, and a turn that is stopped goes on by hand', async () => {
  const { client, sessions, page, press, panel, load, startReplay } = await inProcess({ version: 2 });
  const [session] = sessions;
  const isIdle = ({ params }) => params?.update?.state === 'idle';
  await load(logOf(saying('one')));
  await page.getByText('Start taps mock with --acp-version 1').waitFor();
  await page.getByLabel('Load a file').setInputFiles(V2_LOG);
  await page.getByText('Recorded session (claude').waitFor();
  await page.getByLabel('Speed').selectOption('0');
  await startReplay();
  client.send(prompt(1, session));
  client.send(response((await client.next('session/request_permission')).id, selected('allow-once')));
  expect((await client.upTo(isIdle)).at(-1).params).toMatchObject({ sessionId: session, update: END });

  client.send(prompt(2, session));
  await client.next('session/request_permission');
  await panel('Turn').getByText('playing').waitFor();
  await press('Stop');
  await page.getByLabel('Stop reason').selectOption('refusal');
  await press('End turn');
  expect((await client.upTo(isIdle)).at(-1).params.update.stopReason).toBe('refusal');
  await panel('Turn').getByText('No turn is open').waitFor();
});

test('--acp-version 1 holds for a client that offers 2, and a --file that cannot be read ends the mock', async () => {
  const mock = start([NODE, CLI, 'mock', '--acp-version', '1']);
  const { stdout } = await mock.finish(ndjson(request(1, 'initialize', { protocolVersion: 2 })));
  expect(parseLines(stdout)).toMatchObject([{ result: { protocolVersion: 1 } }]);
  const { closed } = start([NODE, CLI, 'mock', '--file', join(newFolder(), 'missing.log')]);
  expect(await closed).toMatchObject({ code: 2, stderr: expect.stringContaining('missing.log') });
});

test('nothing reaches the client without the token, from another site, or beyond its capabilities', async () => {
  const mock = start([NODE, CLI, 'mock']);
  const url = new URL(addressIn(await mock.sees('\n', 'stderr')));
  mock.send(
    ndjson(request(1, 'initialize', { protocolVersion: 1 }), request(2, 'session/new', { cwd: '/', mcpServers: [] })),
  );
  const session = parseLines(await mock.sees('Steer'))[1].result.sessionId;
  const act = (search, headers = {}, action = 'message') =>
    new Promise((resolve) =>
      httpRequest(`${url.origin}/api/act${search}`, { method: 'POST', headers }, (answer) =>
        resolve(answer.resume().statusCode),
      ).end(JSON.stringify({ session, action, fields: { text: 'Hi', command: 'true' } })),
    );
  expect([
    await act(''),
    await act(`?token=${'0'.repeat(32)}`),
    await act(url.search, { origin: 'http://example.test' }),
    await act(url.search, { host: 'example.test' }),
    await act(url.search, {}, 'terminal'),
    await act(url.search, {}, 'constructor'),
    await act(url.search),
  ]).toEqual([403, 403, 403, 403, 400, 400, 200]);
  const { code, stdout } = await mock.finish();
  expect([code, ...parseLines(stdout).slice(3)]).toEqual([0, update(session, chunk('Hi'))]);
});
