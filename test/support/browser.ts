import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

const executablePath = NAMES.flatMap((name) =>
  (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)),
).find(existsSync);

const skipped = !executablePath && process.env.TAPS_TEST_SKIP_NOTHING !== '1';
if (skipped) process.stderr.write('Skipped the browser tests: there is no chromium on the PATH.\n');

/** A test that needs a browser. With none it is skipped, or fails under TAPS_TEST_SKIP_NOTHING=1. */
export const browserTest = test.skipIf(skipped);

let launched;
afterAll(async () => (await launched)?.close());

/**
 * Opens a page, which is closed with the test. The test fails if the page throws, breaks its Content-Security-Policy,
 * opens a dialog or asks for anything from another place; such a request is never sent.
 */
export async function openPage(url, options = {}) {
  if (!executablePath) throw new Error('There is no chromium on the PATH, and TAPS_TEST_SKIP_NOTHING is set.');
  launched ??= chromium.launch({ executablePath, args: FLAGS, timeout: 110_000 });
  const context = await (await launched).newContext({ viewport: { width: 1400, height: 800 }, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  await page.route(
    (target) => target.origin !== new URL(url).origin,
    (route) => faults.push(`request: ${route.request().url()}`) && route.abort(),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}
