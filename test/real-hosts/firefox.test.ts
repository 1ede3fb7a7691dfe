import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { CLI, mcpTap, NODE, newDb, newFolder, start, taps } from '../support/processes.js';
import { callTool, ndjson, response, textResult } from '../support/recordings.js';
import { checkout } from '../viewer/runs.js';
import { openInFirefox } from './firefox.js';
import './support.js';

async function viewerOf(db) {
  const viewer = start([NODE, CLI, 'ui', '--db', db, '--no-open']);
  return /http:\S+/.exec(await viewer.sees('\n'))[0];
}

async function offlineFileOf(db) {
  const file = join(newFolder(), 'run.html');
  expect((await taps(['export', '--db', db, file])).code).toBe(0);
  return pathToFileURL(file).href;
}

test.each([
  ['the viewer', viewerOf],
  ['the offline file', offlineFileOf],
])('%s opens on the first problem, draws each view, and keeps a search in its address', async (_name, addressOf) => {
  const { page, shows } = await openInFirefox(await addressOf((await checkout().run()).db));
  await shows('.row[aria-selected=true]', 'contradicted-call');
  await shows('#details', 'arguments.zone');
  await page.keyboard.press('n');
  await shows('#details', 'No such call crossed a tap.');

  for (const [view, text] of Object.entries({
    conversation: 'Add shipping',
    timeline: 'shipping_quote',
    calls: 'buy_label',
    frames: 'tool_call_update',
  })) {
    await page.locator(`main a[href*="view=${view}"]`).click();
    await shows('#rows', text);
  }
  await page.type('main input[type=search]', 'Label bought');
  await page.waitForFunction(() => /grep=Label.bought/.test(decodeURIComponent(location.hash)));
  await page.reload();
  await shows('[role=status]', '1 frame');
});

test('the viewer follows a live tap', async () => {
  const db = newDb();
  const { page, shows } = await openInFirefox(await viewerOf(db));
  await shows('body', 'Waiting for the first run');
  const tap = start(mcpTap(db, ['cat'], ['--name', 'echo']));
  tap.send(ndjson(callTool(1, 'shipping_quote', { zone: 'local' })));
  await shows('#call-1', 'pending');
  tap.send(ndjson(response(1, textResult('9.00 USD'))));
  await shows('#call-1', 'success');
  await page.locator('main a[href*="view=frames"]').click();
  await shows('[role=status]', '4 frames');
  tap.send('line\n'.repeat(100));
  await page.waitForSelector('#frame-204', { visible: true });
  await tap.finish();
});
