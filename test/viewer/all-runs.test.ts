import { Readable } from 'node:stream';
import { importRuns } from 'agent-taps';
import { expect } from 'vitest';
import { browserTest, openPage } from '../support/browser.js';
import { newDb, until } from '../support/processes.js';
import { request, response, Script, textResult, update } from '../support/recordings.js';
import { counts, details, selected, shows } from './page-parts.js';
import { checkout, viewerOf } from './runs.js';

const DAY_MS = 86_400_000;
const NOON = new Date(2026, 0, 10, 12).getTime();
const FAILURE = { ...textResult('no such order'), isError: true };
const listOf = (page) => page.getByRole('navigation', { name: 'Runs' });
const isOpen = (page, name) => page.getByRole('main').getByRole('heading', { name, exact: true }).waitFor();

async function databaseOf(scripts) {
  const db = newDb();
  for (const script of scripts) await importRuns(Readable.from([script.text()]), { db });
  return db;
}

/** Each call is its tool, its arguments and perhaps its result. */
function serverRun(name, at, ...calls) {
  const script = new Script(name, at);
  const server = script.server('orders');
  for (const [index, [tool, values, result = textResult('ok')]] of calls.entries())
    server.call(index + 1, tool, values, result);
  return script;
}

/** An agent whose one turn costs this much. */
function paidRun(name, at, amount) {
  const script = new Script(name, at);
  script
    .connection('acp', 'payer')
    .client(request(1, 'session/new', { cwd: '/paid', mcpServers: [] }))
    .peer(response(1, { sessionId: name }))
    .client(request(2, 'session/prompt', { sessionId: name, prompt: [] }))
    .peer(update(name, { sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount, currency: 'USD' } }))
    .peer(response(2, { stopReason: 'end_turn' }));
  return script;
}

/** Reloads as soon as the first call is selected, before the address has been written. */
async function pressHomeAndReload(page) {
  await Promise.all([
    page.waitForEvent('load'),
    page.evaluate(async () => {
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'Home', bubbles: true }));
      while (!document.querySelector('#call-1[aria-selected=true]')) await new Promise(requestAnimationFrame);
      setTimeout(() => location.reload());
    }),
  ]);
}

browserTest('the one failed call among 120 runs is found, and ] walks on from it with the filters kept', async () => {
  const run = (index) =>
    serverRun(
      `run-${index}`,
      NOON - index * 1000,
      ['list', {}],
      ['refund', {}, [110, 115].includes(index) ? FAILURE : undefined],
    );
  const url = await viewerOf(await databaseOf(Array.from({ length: 120 }, (_, index) => run(index))));
  const page = await openPage(`${url}#run=run-98&view=calls&tool=refund`);
  await counts(page, '1 call');
  for (const key of ']]]]') await page.keyboard.press(key);
  await isOpen(page, 'run-102');
  await counts(page, '1 call');
  await listOf(page).locator('[aria-current=true]', { hasText: 'run-102' }).waitFor();

  await page.getByRole('button', { name: 'Filter' }).click();
  await page.getByLabel('Call status').selectOption('error');
  await until(async () => expect(await listOf(page).locator('li b').allTextContents()).toEqual(['run-110', 'run-115']));
  expect(await listOf(page).locator('.marks').allTextContents()).toEqual(['1 failed call', '1 failed call']);
  await page.getByLabel('Call status').press(']');
  await isOpen(page, 'run-110');
  await listOf(page).getByRole('link', { name: 'run-110' }).click();
  await shows(details(page), 'no such order');
  await page.keyboard.press(']');
  await isOpen(page, 'run-115');
  await shows(selected(page), 'refund');

  // The address is written a moment after a key, which the reload must not wait for.
  await page.evaluate(() => {
    document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true }));
  });
  await page.getByLabel('Status', { exact: true }).selectOption('');
  await counts(page, '2 calls');
  await pressHomeAndReload(page);
  await shows(selected(page), 'list');
});

browserTest(
  'a reload keeps the selection, also if the address is written while the server is yet to answer',
  async () => {
    const url = await viewerOf(await databaseOf([serverRun('run', NOON, ['list', {}], ['refund', {}, FAILURE])]));
    const page = await openPage(`${url}#run=run&view=calls&select=call-2`);
    await shows(selected(page), 'refund');
    const written = page.waitForEvent('framenavigated');
    await page.route(url, (route) => written.then(() => route.continue()));
    await pressHomeAndReload(page);
    expect(await selected(page).getAttribute('id')).toBe('call-1');
  },
);

browserTest('each filter selects among all runs, and idle servers are left out until they are asked for', async () => {
  const idle = new Script('idle', NOON);
  idle
    .server()
    .client(request(1, 'tools/list'))
    .peer(response(1, { tools: [] }));
  const failed = serverRun('failed', NOON - DAY_MS, ['refund', {}, FAILURE], ['list', {}]);
  const db = await databaseOf([
    checkout('lies', NOON - 2 * DAY_MS),
    failed,
    idle,
    paidRun('paid', Date.now() - 60_000, 1),
  ]);
  const page = await openPage(await viewerOf(db));
  const lists = (...names) =>
    until(async () => expect(await listOf(page).locator('li b').allTextContents()).toEqual(names));
  await shows(listOf(page), '2 errors');
  await listOf(page).getByRole('button', { name: '1 idle server' }).click();
  await lists('paid', 'idle', 'failed', 'lies');
  await listOf(page).getByRole('button', { name: 'Hide idle servers' }).click();
  await lists('paid', 'failed', 'lies');

  await page.getByRole('button', { name: 'Filter' }).click();
  for (const [filters, expected] of [
    [{ 'Tool called': 'buy_label' }, ['lies']],
    [{ 'Tool called': 'refund', 'Call status': 'error' }, ['failed']],
    [{ 'Tool called': 'list', 'Call status': 'error' }, []],
    [{ Finding: 'phantom-call' }, ['lies']],
    [{ Agent: 'payer' }, ['paid']],
    [{ Folder: '/paid' }, ['paid']],
    [{ Time: 'Last hour' }, ['paid']],
  ]) {
    const pickerOf = (label) => listOf(page).getByLabel(label, { exact: true });
    for (const [label, value] of Object.entries(filters)) await pickerOf(label).selectOption(value);
    await lists(...expected);
    for (const label of Object.keys(filters)) await pickerOf(label).selectOption('');
    await lists('paid', 'failed', 'lies');
  }
  for (const [hash, expected] of [
    ['when=2026-01-09', ['failed']],
    ['when=never', []],
    ['find=IDLE', ['idle']],
  ]) {
    await page.evaluate((to) => location.assign(`#${to}`), hash);
    await lists(...expected);
  }
});

browserTest('the overview plots each day, a session finds its run, and two runs stand side by side', async () => {
  const markup = '<img src=x data-planted>';
  const before = serverRun(
    'before',
    NOON - 2 * DAY_MS,
    ['list', {}],
    [markup, {}],
    ['refund', { id: 1 }],
    ['close', {}],
  );
  const after = serverRun('after', NOON, ['list', {}], ['refund', { id: 1 }, FAILURE], ['close', {}], ['retry', {}]);
  after.server('noisy').peer('Starting up');
  const scripts = [before, after, checkout('lies', NOON - 3 * DAY_MS), paidRun('paid', NOON + 1000, 0.25)];
  const page = await openPage(`${await viewerOf(await databaseOf(scripts))}#session=s`);
  await isOpen(page, 'lies');
  await shows(selected(page), 'contradicted-call');

  await page.keyboard.press('o');
  await shows(page, '4 runs');
  const barsOf = (name) => page.getByRole('figure', { name, exact: true }).getByRole('link');
  const labelsOf = (name) => barsOf(name).evaluateAll((bars) => bars.map((bar) => bar.ariaLabel));
  expect(await labelsOf('Calls')).toEqual(['2026-01-07: 5', '2026-01-08: 4', '2026-01-10: 4']);
  expect(await labelsOf('Cost')).toEqual(['2026-01-10: 0.25 USD']);
  await barsOf('Failed calls').click();
  await until(async () => expect(await listOf(page).locator('li b').allTextContents()).toEqual(['after']));
  await page.getByRole('button', { name: 'Clear' }).click();

  await listOf(page).getByRole('link', { name: 'before' }).click();
  await listOf(page).getByRole('listitem').filter({ hasText: 'after' }).getByRole('link', { name: 'Compare' }).click();
  await shows(page, '4 differences');
  const rows = await page
    .locator('.sides tr[class^=is-]')
    .evaluateAll((all) =>
      all.map(({ cells }) => [...cells].map((cell) => (cell.querySelector('b') ?? cell).textContent)),
    );
  expect(rows).toEqual([
    ['', 'list', 'list'],
    ['dropped', markup, ''],
    ['changed', 'refund', 'refund'],
    ['', 'close', 'close'],
    ['added', '', 'retry'],
    ['added', '', expect.stringMatching(/^The finding stdout-noise: .*Starting up/)],
  ]);
  await shows(page.locator('.is-changed'), '≠ status');
  await page.locator('.is-changed .call').last().click();
  await isOpen(page, 'after');
  await shows(details(page), 'no such order');
});
