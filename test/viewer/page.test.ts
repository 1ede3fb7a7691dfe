import { createWriteStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { importRuns, openRecording } from 'agent-taps';
import { expect } from 'vitest';
import { exportHtml } from '../../dist/viewer/offline.js';
import { browserTest, openPage } from '../support/browser.js';
import { runOfCapture } from '../support/captures.js';
import { Conversation } from '../support/conversations.js';
import { query } from '../support/database.js';
import { userShell } from '../support/docs.js';
import { acpTap, fixture, mcpTap, newDb, newFolder, run, start, until } from '../support/processes.js';
import { callTool, ndjson, request, response, Script, textResult } from '../support/recordings.js';
import { counts, details, selected, shows } from './page-parts.js';
import { checkout, viewerOf } from './runs.js';

const CLIPBOARD = { permissions: ['clipboard-read', 'clipboard-write'] };

browserTest('it waits for a database, and then follows a tap while the list is at its end', async () => {
  const db = newDb();
  const page = await openPage(await viewerOf(db));
  await shows(page, 'Waiting for the first run');
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  for (const colour of ['rgb(22, 24, 29)', 'rgb(255, 255, 255)']) {
    await page.keyboard.press('t');
    expect(await background()).toBe(colour);
  }

  const tap = start(mcpTap(db, ['cat'], ['--run', 'first', '--name', 'echo']));
  tap.send(ndjson(callTool(1, 'shipping_quote', { zone: 'local' })));
  await shows(page.locator('#call-1'), 'pending');
  await shows(page.getByRole('main'), 'live');
  tap.send(ndjson(response(1, textResult('9.00 USD'))));
  await shows(page.locator('#call-1'), 'success');

  await page.keyboard.press('6');
  await counts(page, '4 frames');
  tap.send('line\n'.repeat(100));
  await page.locator('#frame-204').waitFor();
  await page.locator('#rows').hover();
  await page.mouse.wheel(0, -100_000);
  await page.locator('#frame-1').waitFor();
  tap.send('line\n'.repeat(100));
  await counts(page, '404 frames');
  expect(await page.locator('#frame-1').count()).toBe(1);

  await tap.finish();
  await page.locator('main .live').waitFor({ state: 'detached' });
});

browserTest('every run lists its sessions, which can be searched and opened, also as a run grows', async () => {
  const { db } = await checkout('monday', 1_700_000_000_000).run();
  await checkout('tuesday', 1_700_100_000_000).run(db);
  const page = await openPage(await viewerOf(db));
  const runs = page.getByRole('navigation', { name: 'Runs' });
  const sessionsOf = (name) => runs.getByRole('listitem').filter({ hasText: name }).getByRole('list');
  await shows(sessionsOf('tuesday'), 'Add shipping to the price');
  await shows(sessionsOf('monday'), 'Add shipping to the price');

  const tap = start(acpTap(db, ['cat'], ['--run', 'monday']));
  for (const sessionId of ['a', 'b', 'c']) {
    const prompt = [{ type: 'text', text: `Refund order ${sessionId}` }];
    tap.send(ndjson(request(sessionId, 'session/prompt', { sessionId, prompt })));
    await shows(sessionsOf('monday'), `Refund order ${sessionId}`);
  }
  await tap.finish();
  await shows(sessionsOf('monday'), '1 earlier session');

  await runs.getByRole('searchbox').fill('no such words');
  await shows(runs, 'Nothing matches');
  await runs.getByRole('searchbox').fill('orders');
  await shows(sessionsOf('tuesday'), 'Add shipping to the price');
  await runs.getByRole('searchbox').fill(' REFUND ORDER B ');
  await sessionsOf('tuesday').waitFor({ state: 'detached' });
  await sessionsOf('monday').getByText('Refund order c').waitFor({ state: 'detached' });
  await sessionsOf('monday').getByRole('link').click();
  await shows(page.locator('#rows'), 'Refund order b');
  expect(page.url()).toMatch(/#run=monday&view=timeline&session=b/);
});

browserTest('a link reveals its run, keys work after a click, and a turn names its session', async () => {
  const db = newDb();
  await importRuns(fixture('captures/opencode-1.19.5.two-sessions.ndjson'), { db, run: 'old' });
  for (let day = 1; day < 20; day++) await checkout(`later-${day}`, 1.9e12 + day * 1e8).run(db);
  const page = await openPage(`${await viewerOf(db)}#run=old&view=conversation`);
  await shows(page.locator('.card.is-turn').nth(1), 'of session 2');
  await shows(page.locator('.runs > ul > li').nth(18), 'Add shipping');
  await until(async () => expect((await page.locator('.runs [aria-current=true]').boundingBox()).y).toBeLessThan(750));

  await page.getByRole('link', { name: 'Frames' }).first().click();
  await counts(page, '42 frames');
  await page.keyboard.press('End');
  await selected(page).and(page.locator('#frame-42')).waitFor();
  await page.keyboard.press('Enter');
  await page.locator('#details:focus').waitFor();
});

browserTest('it opens on the first problem, and one key leads on to a phantom call and its frame', async () => {
  const page = await openPage(await viewerOf((await checkout().run()).db));
  await shows(selected(page), 'contradicted-call');
  await shows(details(page), 'arguments.zone');
  expect(await page.locator('.differs').allTextContents()).toEqual(['  "zone": "local"', '  "zone": "regional"']);

  await page.keyboard.press('n');
  await shows(selected(page), 'phantom-call');
  await shows(details(page), 'No such call crossed a tap.');
  expect(await details(page).getByRole('heading', { level: 2 }).textContent()).toBe('buy_label');
  await details(page).getByRole('link', { name: 'tool_call_update' }).click();
  await shows(details(page), '"Label bought"');
  await page.keyboard.press('6');
  await shows(selected(page), 'tool_call_update');
});

browserTest('the badge says that checks pass only where a call was compared', async () => {
  const compared = await openPage(await viewerOf((await runOfCapture('claude-agent-acp-0.101.0')).db));
  await shows(compared, /checks pass, \d+ calls compared/);
  const chat = await openPage(await viewerOf((await new Conversation().turn(() => {}).run()).db));
  await shows(chat, 'protocol checked, no call compared');
  expect(await chat.getByText('checks pass').count()).toBe(0);
});

browserTest('a wire call lies inside its reported call, and that inside its turn', async () => {
  const page = await openPage(`${await viewerOf((await checkout().run()).db)}#select=call-2`);
  await shows(page, 'The selected turn');
  const boxOf = (selector) => page.locator(`.lanes ${selector}`).boundingBox();
  const [turn, reported, wire] = await Promise.all(['.band', '[href$=call-2]', '[href$=wire-2]'].map(boxOf));
  const edges = [turn.x, reported.x, wire.x, ...[wire, reported, turn].map(({ x, width }) => x + width)];
  expect(edges).toEqual(edges.toSorted((a, b) => a - b));
  expect(wire.y).toBeGreaterThan(reported.y + reported.height);
  expect(await page.locator('.lane-names .sender').allTextContents()).toEqual([
    'Editor',
    'agent',
    'shipping',
    'orders',
  ]);
});

browserTest('the address holds the run, view, filter and selection, and Back returns to them', async () => {
  const { db } = await checkout('older & "odd" #1').run();
  await checkout('newer', 1_800_000_000_000).run(db);
  const page = await openPage(await viewerOf(db));
  await page.getByRole('link', { name: 'older' }).click();
  await expect.poll(() => page.title(), { timeout: 30_000 }).toContain('older');
  await page.getByRole('link', { name: 'Calls' }).click();
  await page.getByLabel('Server').selectOption('shipping');
  await page.getByLabel('Search').fill('9.00 usd');
  await counts(page, '1 call');
  await page.locator('#call-2').click();

  await page.waitForURL(/select=call-2/);
  const again = await openPage(page.url());
  await counts(again, '1 call');
  await shows(selected(again), 'confirmed');
  await shows(details(again), '9.00 USD');
  await expect.poll(() => again.title(), { timeout: 30_000 }).toBe('older & "odd" #1 · agent-taps');
  await again.getByRole('link', { name: 'Conversation' }).click();
  await again.goBack();
  await counts(again, '1 call');

  await again.evaluate("location.hash = 'run=newer&select=call-99'");
  await shows(details(again), 'This run has no call 99.');
});

browserTest('a link that is followed just as the address catches up is not undone', async () => {
  const { db } = await checkout('older').run();
  await checkout('newer', 1_800_000_000_000).run(db);
  const page = await openPage(`${await viewerOf(db)}#run=newer&view=calls`);
  await page.locator('#call-2').click();
  await page.waitForURL(/select=call-2/);
  const timers = await page.getByLabel('Search').evaluate((search) => {
    const [usual, held] = [window.setTimeout, []];
    window.setTimeout = (callback) => held.push(callback);
    Object.assign(search, { value: 'usd' }).dispatchEvent(new Event('input'));
    window.setTimeout = usual;
    location.hash = 'run=older';
    for (const callback of held) callback();
    return held.length;
  });
  expect(timers).toBeGreaterThan(0);
  await expect.poll(() => page.title(), { timeout: 30_000 }).toBe('older · agent-taps');
});

browserTest(
  'the conversation shows folded messages, plans, diffs and permissions, and the keys move through it',
  async () => {
    const page = await openPage(`${await viewerOf((await checkout().run()).db)}#view=conversation`);
    const list = page.locator('#rows');
    await shows(list, 'Shipping is 9.00 USD, so the total is now 49.00 USD.');
    expect(await list.locator('.diff :is(.added, .removed)').allTextContents()).toEqual([
      '-total: 40',
      '+shipping: 9',
      '+total: 49',
    ]);
    expect(await list.locator('.in_progress, .chosen').allTextContents()).toEqual([
      '▸Look up the order',
      '●Allow once',
      '●Allow once',
    ]);
    for (const key of ['Home', 'j', 'j', 'j', 'k']) await page.keyboard.press(key);
    await shows(details(page), 'I need the weight of the parcel first.');
  },
);

browserTest('a long conversation comes in pages, and a link opens the page of its entry', async () => {
  const script = new Script();
  const agent = script.agent();
  for (let turn = 1; turn <= 100; turn++) {
    agent.client(request(turn, 'session/prompt', { sessionId: 's', prompt: [{ type: 'text', text: `Say ${turn}.` }] }));
    agent.peer(response(turn, { stopReason: 'end_turn' }));
  }
  const page = await openPage(`${await viewerOf((await script.run()).db)}#view=conversation&select=entry-183`);
  await shows(page.locator('.card[aria-current=true]'), 'Say 90.');
  await shows(page, '151–200');
  await page.getByRole('button', { name: 'Earlier' }).click();
  await shows(page.locator('#rows'), 'Say 75.');
  expect(await page.locator('.card').count()).toBe(150);
});

browserTest('what is copied as an assertion or as a command works in a shell', async () => {
  const { db } = await checkout().run();
  await new Conversation().turn(() => {}).run(db);
  const page = await openPage(`${await viewerOf(db)}#run=checkout&view=calls&select=call-2&server=orders`, CLIPBOARD);
  const { cwd, env } = userShell();
  const pasted = async (name) => {
    await page.getByRole('button', { name }).click();
    await page
      .locator(name.endsWith('command') ? '.list' : 'aside')
      .getByText('Copied')
      .waitFor();
    return run(['sh', '-c', await page.evaluate('navigator.clipboard.readText()')], '', {
      cwd,
      env,
    });
  };
  expect(await pasted('Copy as assertion')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('shipping_quote'),
  });
  const { stdout } = await pasted('Copy as command');
  expect(stdout.match(/get_order|shipping_quote/g)).toEqual(['get_order']);
});

browserTest('a big body loads on demand, and bytes that are no UTF-8 are shown exactly', async () => {
  const script = new Script();
  script
    .server()
    .stderr(`${'x'.repeat(100_000)}the end`)
    .stderr('a\ufffd', { base64: 'Yf8=' });
  const page = await openPage(`${await viewerOf((await script.run()).db)}#view=stderr&select=frame-1`);
  await shows(details(page), '100,007 bytes');
  expect(await page.content()).not.toContain('xthe end');
  await page.getByRole('button', { name: 'Show more' }).click();
  await shows(details(page), 'xthe end');
  await page.keyboard.press('j');
  await page.getByRole('button', { name: 'Bytes' }).click();
  await shows(details(page), '000000 61ff');
});

browserTest('every row of a list too tall for a browser can be reached, and the wheel moves by pixels', async () => {
  const script = new Script();
  script.server().stderr('first');
  const { db } = await script.run();
  query(
    db,
    `WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 250000)
     INSERT INTO frames (run_id, connection_id, at, sender, line) SELECT 1, 1, 1.8e12 + i, 'stderr', 'line ' || i FROM n`,
  );
  const page = await openPage(`${await viewerOf(db)}#view=frames&select=frame-200001`);
  await shows(selected(page), 'line 200001');
  await counts(page, '250,000 frames');
  expect(await page.locator('.window .row').count()).toBeLessThan(40);
  expect(await page.locator('#rows').evaluate((list) => list.scrollHeight)).toBeLessThan(250_000 * 26);

  const top = async () => (await selected(page).boundingBox()).y;
  const before = await top();
  await page.locator('#rows').hover();
  await page.mouse.wheel(0, 52);
  await expect.poll(top, { timeout: 60_000 }).toBe(before - 52);
  await page.locator('#rows').evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await shows(page, 'line 250000');
  await page.keyboard.press('Home');
  await shows(selected(page), 'first');
});

browserTest('the offline file is the same viewer with no server, and holds only the masked run', async () => {
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  const script = checkout();
  script
    .server('leaky', { mask: false, command: ['leaky', '--api-key', 'hunter2hunter2'] })
    .call(1, 'login', { note: token });
  const db = newDb();
  await importRuns(Readable.from([script.text()]), { db, mask: false });
  await checkout('private').run(db);
  const file = join(newFolder(), 'run.html');
  await exportHtml(openRecording(db).run('checkout'), createWriteStream(file));
  for (const secret of [token, 'hunter2', db, '"private"']) expect(readFileSync(file, 'utf8')).not.toContain(secret);

  const page = await openPage(pathToFileURL(file).href, { offline: true });
  await shows(selected(page), 'contradicted-call');
  await page.keyboard.press('n');
  await shows(details(page), 'No such call crossed a tap.');
  await page.keyboard.press('6');
  await page.getByLabel('Search').fill('login');
  await counts(page, '1 frame');
  await shows(page.locator('#rows'), '[masked:');
  await page.waitForURL(/grep=login/);
  await page.reload();
  await counts(page, '1 frame');
});
