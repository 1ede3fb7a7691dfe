// Measures the viewer on a generated run, in a real browser. Usage: viewer.mjs BROWSER [FRAMES]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns } from 'agent-taps';
import { chromium } from 'playwright-core';
import { longRun } from './long-run.mjs';
import { percentile } from './samples.mjs';

const [executablePath, frames = '1000000'] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'agent-taps-bench-'));
const db = join(folder, 'bench.db');
await importRuns(Readable.from(longRun(Number(frames))), { db });

/** @param {string} file @param {string[]} args */
const start = (file, ...args) => spawn(process.execPath, [join(import.meta.dirname, '../dist', file), ...args]);

// This makes the derived tables, as any command about all runs does.
await once(start('cli/main.js', 'ls', '--db', db), 'exit');

/** On a busy machine this says more than the clock. Linux counts in hundredths of a second. */
function processorMs() {
  if (process.platform !== 'linux') return Number.NaN;
  const fields = readFileSync(`/proc/${ui.pid}/stat`, 'utf8').split(' ');
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

/** @param {string} what @param {number} rounds @param {(round: number) => Promise<unknown>} action */
async function measure(what, rounds, action) {
  const times = [];
  const before = processorMs();
  for (let round = 0; round < rounds; round++) {
    const begin = performance.now();
    await action(round);
    times.push(performance.now() - begin);
  }
  const range = rounds > 1 ? ` (longest of ${rounds}: ${Math.round(Math.max(...times))} ms)` : '';
  const spent = Math.round((processorMs() - before) / rounds);
  console.log(`${what}: ${Math.round(percentile(times, 0.5))} ms${range}; processor time of taps ui: ${spent} ms`);
}

const ui = start('cli/main.js', 'ui', '--db', db, '--json');
const { url } = JSON.parse(String((await once(ui.stdout, 'data'))[0]));
/** @param {string} when */
function printMemory(when) {
  if (process.platform !== 'linux') return;
  const [, kibibytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${ui.pid}/status`, 'utf8')) ?? [];
  console.log(`peak memory of taps ui, ${when}: ${Math.round(Number(kibibytes) / 1024)} MiB`);
}

const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-background-networking'] });
try {
  // The page's policy would forbid the expressions that are waited for here.
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, bypassCSP: true });
  page.setDefaultTimeout(900_000);
  /** @param {string} selector @param {string} [text] */
  const shows = (selector, text = '') =>
    page.waitForFunction(
      `document.querySelector(${JSON.stringify(selector)})?.textContent.includes(${JSON.stringify(text)})`,
    );

  await measure('first frames shown', 1, () => page.goto(`${url}#view=frames`).then(() => shows('#frame-1')));
  await measure('outline of all the other views shown', 1, async () => {
    for (const [key, first] of Object.entries({
      1: '.timeline #call-1',
      2: '.card.is-message .prose',
      3: '.calls #call-1',
      4: '.changes .empty',
      5: '.findings .empty',
    })) {
      await page.keyboard.press(key);
      await shows(first);
    }
  });
  await page.keyboard.press('3');
  await shows('.calls #call-1');
  await measure('result of a call shown', 1, () => page.click('#call-1').then(() => shows('#details', '13.00 USD')));
  await page.keyboard.press('Escape');
  await measure('whole run read and checked', 1, () => page.locator('.reading').waitFor({ state: 'detached' }));
  printMemory('before it is live');
  for (const key of ['1', '3', '6']) {
    await page.keyboard.press(key);
    await shows('[aria-posinset="1"]');
    const total = Number(await page.getAttribute('[aria-posinset="1"]', 'aria-setsize'));
    await measure(`jump in ${total} rows`, 20, async (round) => {
      const share = (((round + 1) * 7) % 23) / 23;
      await page.evaluate(
        `{ const list = document.getElementById('rows'); list.scrollTop = ${share} * (list.scrollHeight - list.clientHeight) }`,
      );
      await shows(`[aria-posinset="${Math.round(share * (total - 24)) + 8}"]`);
    });
  }

  await page.mouse.move(500, 400);
  await page.evaluate(`window.gaps = []; let last = performance.now();
    (function draw() { gaps.push(-last + (last = performance.now())); requestAnimationFrame(draw) })()`);
  for (let step = 0; step < 200; step++) await page.mouse.wheel(0, 120);
  const gaps = /** @type {number[]} */ (await page.evaluate('gaps'));
  console.log(
    `between pictures while scrolling: ${percentile(gaps, 0.5).toFixed(1)} ms, p95 ${percentile(gaps, 0.95).toFixed(1)} ms`,
  );

  await measure('search of every frame', 1, async () => {
    await page.fill('[aria-label=Search]', 'order 77.');
    await page.waitForFunction(`document.querySelector('[role=status]').textContent === '1 frame'`);
  });
  await page.fill('[aria-label=Search]', '');

  const tap = start('bin/mcp-tap.cjs', '--db', db, '--run', 'long', '--', 'cat');
  await shows('main .live');
  await measure('new frame shown', 10, (round) => {
    tap.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
    return shows('[role=status]', (Number(frames) + 2 * round + 2).toLocaleString('en-US'));
  });
  await page.keyboard.press('Escape');
  await page.keyboard.press('3');
  await measure('new call shown', 3, (id) => {
    tap.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'echo' } })}\n`);
    return shows('[role=status]', (Number(frames) / 25 + id + 1).toLocaleString('en-US'));
  });
  tap.stdin.end();
  await once(tap, 'exit');
  printMemory('in all');
} finally {
  await browser.close();
  ui.kill();
  await once(ui, 'exit');
  rmSync(folder, { recursive: true });
}
