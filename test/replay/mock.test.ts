import { existsSync, readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { browserTest, openPage } from '../support/browser.js';
import { CLI, fixture, NODE, newFolder, parseLines, start, until } from '../support/processes.js';
import { ndjson, request, response, update } from '../support/recordings.js';
import { chunk, jetBrainsLog, prompt } from './support.js';

const END = { stopReason: 'end_turn' };
const addressIn = (text) => /http:\S+/.exec(text)[0];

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
  return { cwd, editor, page, hears, press, act, shows, inMode };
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

  await page.getByLabel('Load a file').setInputFiles(fixture('captures/claude-agent-acp-0.101.0.acp-v2.ndjson'));
  await page.getByText('It is of ACP v2').waitFor();
  expect(await page.getByRole('button', { name: 'Start replay' }).isDisabled()).toBe(true);
});

test('nothing reaches the client without the token, from another site, or beyond its capabilities', async () => {
  const mock = start([NODE, CLI, 'mock']);
  const url = new URL(addressIn(await mock.sees('\n', 'stderr')));
  mock.send(ndjson(request(1, 'initialize', { protocolVersion: 1 }), request(2, 'session/new', { cwd: '/' })));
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
