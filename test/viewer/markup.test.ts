import { expect, test } from 'vitest';
import { browserTest, openPage } from '../support/browser.js';
import { callTool, notification, request, response, Script, update } from '../support/recordings.js';
import { ask, offlineUrlOf, viewerOf } from './runs.js';

const MARKUP = '"></script><!--<img src=x data-planted onerror=alert(1)>\u202e\u001b[31m';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const VIEWS = ['timeline', 'conversation', 'calls', 'changes', 'findings', 'frames', 'stderr'];

/** A run with `x` in every field that the viewer shows. */
function runWith(x) {
  const script = new Script(MARKUP);
  const own = { command: [MARKUP], cwd: MARKUP, url: MARKUP };
  const agent = script.connection('acp', MARKUP, own);
  const server = script.server(MARKUP, { ...own, parent: agent.id });
  const sessionId = MARKUP;
  const tell = (sessionUpdate, fields) =>
    agent.peer(update(sessionId, { sessionUpdate, ...fields, _meta: { [MARKUP]: x } }));
  const asks = (id, method, params, result) =>
    agent.peer(request(id, method, { sessionId, ...params })).client(response(id, result));
  const content = [
    x,
    { type: 'text', text: x },
    { type: 'resource_link', uri: 'javascript:alert(1)', name: x },
    { type: 'resource', resource: { uri: x, text: x } },
    { type: 'image', mimeType: 'image/png', data: x, uri: 'remote.png' },
    { type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg onload="alert(1)"/>') },
    { type: 'image', mimeType: 'image/png', data: PIXEL },
  ];
  agent
    .client(request(1, 'session/new', { cwd: x, mcpServers: [{ name: x, command: x }] }))
    .peer(response(1, { sessionId }));
  agent.client(request(2, 'session/prompt', { sessionId, prompt: content }));
  tell('session_info_update', { title: x });
  tell('agent_thought_chunk', { content: content[1] });
  tell('plan', { entries: [{ content: x, status: x }, x] });
  tell('current_mode_update', { currentModeId: x });
  tell('usage_update', { used: x, size: x, cost: { amount: 1, currency: x } });
  tell(x, {});
  const diff = { type: 'diff', path: x, oldText: 'old', newText: x };
  tell('tool_call', {
    toolCallId: MARKUP,
    title: x,
    name: x,
    kind: x,
    status: x,
    rawInput: { [MARKUP]: 1 },
    rawOutput: x,
  });
  const options = [{ optionId: x, name: x, kind: x }, x];
  asks(1, 'session/request_permission', { toolCall: { toolCallId: MARKUP }, options }, { outcome: { optionId: x } });
  server.client(callTool(MARKUP, x, { [MARKUP]: x }, { _meta: { toolCallId: MARKUP, progressToken: 1 } }));
  server.peer(notification('notifications/progress', { progressToken: 1, progress: 1, message: x }));
  server.peer(response(MARKUP, { content, structuredContent: x }), { note: MARKUP, http: { [MARKUP]: x } });
  tell('tool_call_update', {
    toolCallId: MARKUP,
    content: [diff, x, ...content.map((part) => ({ type: 'content', content: part }))],
  });
  asks(2, 'fs/write_text_file', { path: x, content: x }, {});
  asks(3, 'terminal/create', { command: x, cwd: x }, { terminalId: 't' });
  asks(4, 'terminal/output', { terminalId: 't' }, { output: x, exitStatus: { signal: x } });
  server.client(request(2, MARKUP, x)).peer({ jsonrpc: '2.0', id: 2, error: { code: x, message: x } });
  server.peer(MARKUP).stderr(MARKUP);
  agent.peer(response(2, { stopReason: x, usage: { totalTokens: x } }));
  server.end({ signal: MARKUP, loss: MARKUP });
  return script.run();
}

/** Runs in the page: whatever in it is not text, or is text that could mislead. */
function intruders() {
  const html = (selector) => [...document.querySelectorAll(selector)].map((element) => element.outerHTML);
  const titles = [...document.querySelectorAll('[title]')].map((element) => element.title);
  const text = [document.title, document.getElementById('app').textContent, ...titles].join();
  return [
    ...html(
      '[data-planted], #app :is(script, svg, iframe), a:not([href^="#"]), img:not([src^="data:image/png;base64,iVBOR"])',
    ),
    ...['\u202e', '\u001b'].filter((character) => text.includes(character)).map(escape),
  ];
}

/** Runs in the page, where waiting costs far less than it does from outside. */
function showDetails(id) {
  document.getElementById(id).click();
  return new Promise((resolve) => {
    const check = () => document.getElementById('details')?.dataset.of === id && resolve();
    new MutationObserver(check).observe(document.body, { subtree: true, childList: true, attributes: true });
    check();
  });
}

browserTest.for([
  ['served', (run) => viewerOf(run.db), VIEWS],
  ['offline', offlineUrlOf, ['timeline']],
])('markup in every recorded field stays text: %s', async ([, urlOf, views]) => {
  // Tall enough for every row.
  const page = await openPage(await urlOf(await runWith(MARKUP)), { viewport: { width: 1000, height: 1100 } });
  for (const view of views) {
    await page.evaluate(`location.hash = 'view=${view}&select=run'`);
    const rows = page.locator(`.list.${view} :is([role=option], .card > a)`);
    await rows.first().waitFor();
    expect(await page.evaluate(intruders)).toEqual([]);
    expect(await page.locator('#rows').textContent()).toContain(
      '<img src=x data-planted onerror=alert(1)>\\u202e\\u001b',
    );
    for (const id of await page.locator('.row[id]').evaluateAll((all) => all.map((row) => row.id))) {
      await page.evaluate(showDetails, id);
      expect(await page.evaluate(intruders)).toEqual([]);
    }
  }
});

test.for([[null], [7], [[[]]], [{ toString: 1 }]])('a field that should be text may be %j', async ([value]) => {
  const run = await runWith(value);
  const url = await viewerOf(run.db);
  const texts = [];
  for (const view of VIEWS) {
    const list = { run: run.name, view, filter: {} };
    const { rows } = await ask(url, 'rows', { ...list, start: 0, count: 100 });
    expect(rows).not.toEqual([]);
    for (const { id, label, summary, lane, status } of rows) {
      const { facts } = await ask(url, 'detail', { run: run.name, select: id, limit: 1000 });
      texts.push(label, summary, lane, status ?? '', ...facts.flat());
    }
  }
  expect(texts.filter((text) => typeof text !== 'string')).toEqual([]);
});
