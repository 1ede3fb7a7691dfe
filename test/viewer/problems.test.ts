import { Readable } from 'node:stream';
import { importRuns } from 'agent-taps';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FollowedRun } from '../../dist/viewer/live/followed-run.js';
import { browserTest, openPage } from '../support/browser.js';
import { quote, runWithModel, TOOL } from '../support/model-agent.js';
import { CLI, NODE, newDb, start, taps, until } from '../support/processes.js';
import { request, response, Script, textResult, update } from '../support/recordings.js';
import { counts, details, selected, shows } from './page-parts.js';
import { checkout, liveRuns, offlineUrlOf, viewerOf } from './runs.js';

/** Session `a` has the failed calls `a1` and `a2`, and `b` has `b1`. Each writes one line to stderr. */
function twoSessions(name, at) {
  const script = new Script(name, at);
  const agent = script.agent();
  for (const [sessionId, ...failing] of [
    ['a', 'a1', 'a2'],
    ['b', 'b1'],
  ]) {
    agent.client(request(1, 'session/new', { cwd: '/', mcpServers: [] })).peer(response(1, { sessionId }));
    agent.client(request(2, 'session/prompt', { sessionId, prompt: [{ type: 'text', text: `Ask ${sessionId}` }] }));
    for (const title of ['fine', ...failing]) {
      const status = title === 'fine' ? 'completed' : 'failed';
      agent.peer(update(sessionId, { sessionUpdate: 'tool_call', toolCallId: title, title, kind: 'read', status }));
    }
    agent.stderr(`log of ${sessionId}`).peer(response(2, { stopReason: 'end_turn' }));
  }
  return script;
}

browserTest('every way into a run or session opens on its first problem, and n and stderr keep to it', async () => {
  const { db } = await twoSessions('sessions', 1.7e12).run();
  await checkout('newer', 1.71e12).run(db);
  const ui = start([NODE, CLI, 'ui', '--db', db, '--session', 'b', '--json']);
  const page = await openPage(JSON.parse(await ui.sees('\n')).url);
  const runs = page.getByRole('navigation', { name: 'Runs' });
  const selects = (name) => selected(page).getByText(name, { exact: true }).first().waitFor();
  await selects('b1');
  await runs.getByRole('link', { name: 'Ask a' }).click();
  await selects('a1');
  for (const name of ['a2', 'a1']) {
    await page.keyboard.press('n');
    await selects(name);
  }
  await page.keyboard.press('7');
  await counts(page, '1 line');
  await shows(page.locator('#rows'), 'log of a');

  await page.keyboard.press('1');
  await page.keyboard.press('[');
  await selects('contradicted-call');
  await runs.getByRole('link', { name: 'Ask b' }).click();
  await selects('b1');
  await runs.getByRole('link', { name: 'newer' }).click();
  await selects('contradicted-call');
  await page.evaluate("location.hash = 'run=sessions'");
  await selects('a1');
  await page.evaluate("location.hash = 'run=sessions&session=a&view=calls&tool=a2'");
  await selects('a2');
});

browserTest('the details have the whole result, and an assertion with its run and its exact id', async () => {
  const script = new Script();
  const link = { type: 'resource_link', uri: 'https://example.com/order', name: 'The order' };
  script.server().call(1, 'fetch', { id: 'long' }, { content: [link], _meta: { trace: 'abc123' } });
  const db = newDb();
  await importRuns(Readable.from([script.text().replace('\\"long\\"', '1234567890123456789')]), { db });
  const page = await openPage(`${await viewerOf(db)}#select=call-1`);
  await shows(details(page).getByRole('definition'), link.uri);
  await shows(details(page).locator('.block', { hasText: '_meta of the result' }), 'abc123');
  await shows(details(page), `taps expect --db ${db} --run test `);
  await page.getByRole('button', { name: 'JavaScript' }).click();
  await shows(details(page), '"id": 1234567890123456789n');
});

browserTest('injected faults are marked, and what the model was told is shown where it differs', async () => {
  const faults = ['error', { oversize: 5000 }].map((fault) => ({ tool: TOOL, fault, times: 1 }));
  const run = await runWithModel([1, 2, 3].map(quote), { faults });
  for (const url of [await viewerOf(run.db), await offlineUrlOf(run)]) {
    const page = await openPage(`${url}#view=calls&select=call-2`);
    await counts(page, '3 calls');
    const remarks = await Promise.all([1, 2, 3].map((call) => page.locator(`#call-${call} .remark`).allTextContents()));
    expect(remarks).toEqual([['injected error'], ['injected oversize', 'told differs'], []]);
    await shows(details(page), 'The scenario asked for this fault.');
    await shows(details(page), 'Told the model: 1000 characters, for 5009 on the wire');
    await page.keyboard.press('2');
    await shows(page.locator('.card[aria-current=true]'), 'Told the model');
    expect(await page.locator('.card', { hasText: 'Told the model' }).count()).toBe(1);
  }
});

browserTest('the repeats of a finding are one row and one stop of n, and each leads to the next', async () => {
  const script = new Script();
  const server = script.server();
  for (const id of [1, 2, 3]) server.client(request(id, 'ping')).peer(response(id, {})).peer(response(id, {}));
  server.call(4, 'refund', {}, textResult('no such order', { isError: true }));
  const run = await script.run();
  const [{ rule }] = run.evaluateChecks().findings;
  for (const url of [await viewerOf(run.db), await offlineUrlOf(run)]) {
    const page = await openPage(url);
    await shows(page.locator('.outcome'), '1 warning');
    await shows(selected(page), `${rule} (3 times)`);
    await page.keyboard.press('n');
    await shows(selected(page), 'refund');
    await page.keyboard.press('5');
    await counts(page, '1 finding');
    await page.getByText(`${rule} (3 times)`).click();
    await details(page).getByRole('link', { name: 'Next of its kind, 2 of 3, in frame 6' }).click();
    await shows(details(page), 'Next of its kind, 3 of 3, in frame 9');
  }
});

/** A run that takes more than one step to read, and whose tables are up to date. */
async function longRunReadBefore() {
  const script = checkout();
  const server = script.server('chatty');
  for (let line = 0; line < 2000; line++) server.stderr('busy');
  const { db } = await script.run();
  expect(await taps(['ls', '--db', db])).toMatchObject({ code: 0 });
  return db;
}

test('the outline of a long run says what the run will say, and is not shown once the run has grown', async () => {
  const db = await longRunReadBefore();
  const { overview, rows, problem, detail } = liveRuns(db).questions();
  const run = 'checkout';
  const answers = () => {
    const { check, counts, sessions } = overview({ run });
    const lists = [['calls'], ['calls', { server: 'orders' }], ['findings'], ['changes']].map(([view, filter = {}]) =>
      rows({ run, view, filter, start: 0, count: 9 }).rows.map(({ id, kind, label, status, call, change }) =>
        kind === 'turn' ? id : [id, label, status, call, change],
      ),
    );
    const first = problem({ run, view: 'timeline', filter: {}, by: 1 });
    const messages = ['timeline', 'conversation'].map((view) =>
      rows({ run, view, filter: {}, start: 0, count: 99 })
        .rows.filter(({ kind }) => kind === 'message')
        .map(({ session, ...row }) => row),
    );
    expect(messages[1]).toHaveLength(6);
    return [check, { ...counts, frames: 0, stderr: 0 }, sessions.map(({ title }) => title), lists, first, messages];
  };
  expect(overview({ run }).outlined).toBe(true);
  const outlined = answers();
  const detailOf = (select) => detail({ run, select, limit: 9999 });
  const shownFrames = detailOf('call-2').blocks.slice(0, -1);
  const byReport = { run, view: 'calls', filter: { tool: 'edit' }, start: 0, count: 9 };
  expect(rows(byReport)).toMatchObject({ total: 0, caveat: expect.stringContaining('1 more call may match') });
  await until(() => expect(overview({ run }).read).toBe(1));
  expect(outlined).toEqual(answers());
  expect(shownFrames).toEqual(
    detailOf('call-2').frames.map(({ id, frame, from }) => ({
      ...detailOf(id).forms[0],
      title: `Frame ${frame}, from the ${from}`,
    })),
  );
  expect(rows(byReport)).toMatchObject({ total: 1, caveat: undefined });

  await importRuns(Readable.from([twoSessions('more', 1.8e12).text()]), { db, run });
  expect(liveRuns(db).questions().overview({ run })).toMatchObject({ check: null, counts: { calls: 0 } });
});

browserTest('a long run that was read before opens on its first problem at once, and keeps it', async () => {
  const settle = vi.spyOn(FollowedRun.prototype, 'settle').mockReturnValue(false);
  onTestFinished(() => settle.mockRestore());
  const page = await openPage(await viewerOf(await longRunReadBefore()));
  await shows(page, 'This is an outline.');
  await shows(selected(page), 'contradicted-call');
  await page.keyboard.press('n');
  await shows(details(page), 'phantom-call');
  settle.mockRestore();
  await shows(details(page), 'No such call crossed a tap.');
  await shows(selected(page), 'phantom-call');
});
