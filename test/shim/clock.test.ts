import { renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { afterEach, expect, test, vi } from 'vitest';
import { readClockSetting } from '../../src/os/steady-clock.js';
import { createClock } from '../../src/shim/clock.js';
import { outcomesOf } from '../support/conversations.js';
import { linesOf, query } from '../support/database.js';
import { editorOn, folderWith } from '../support/disk.js';
import { acpTap, mcpTap, newDb, run, start } from '../support/processes.js';
import { callTool, ndjson } from '../support/recordings.js';

const HOUR = 3_600_000;
const realNow = Date.now;
const shiftWallClock = (ms) => vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);

afterEach(() => vi.restoreAllMocks());

test('follows the wall clock over a sleep, which the monotonic clock does not count', () => {
  const now = createClock();
  const before = now();
  shiftWallClock(HOUR);
  expect(now()).toBeGreaterThan(before + HOUR - 2);
  expect(now()).toBeLessThan(Date.now() + 3);
});

test('never steps back with the wall clock, and is right again once that has caught up', () => {
  const now = createClock();
  const before = now();
  shiftWallClock(-HOUR);
  const during = now();
  expect(during).toBeGreaterThan(before);
  expect(now()).toBeGreaterThan(during);
  shiftWallClock(1000);
  expect(now()).toBeGreaterThan(before + 998);
  expect(now()).toBeLessThan(Date.now() + 3);
});

test('goes on at the true pace after the wall clock was set back, alike for all who share a setting', () => {
  const setting = readClockSetting();
  const early = createClock(setting);
  const before = early();
  const [seconds, nanoseconds] = process.hrtime();
  vi.spyOn(process, 'hrtime').mockReturnValue([seconds + 60, nanoseconds]);
  shiftWallClock(-HOUR);
  const during = early();
  expect(Math.round((during - before) / 60_000)).toBe(1);
  expect(createClock(setting)()).toBe(during);
});

/** A wall clock for the taps and their children alone. */
function shiftedClock() {
  const db = newDb();
  const [shift, preload] = ['shift', 'clock.cjs'].map((name) => join(dirname(db), name));
  const setTo = (hours) => {
    writeFileSync(`${shift}.new`, String(hours * HOUR));
    renameSync(`${shift}.new`, shift);
  };
  setTo(0);
  writeFileSync(
    preload,
    `const now = Date.now; Date.now = () => now() + Number(require('fs').readFileSync('${shift}', 'utf8'));`,
  );
  const env = { NODE_OPTIONS: `--require ${preload}` };
  const server = (flags = ['--run', 'r']) => start(mcpTap(db, ['cat'], flags), { env });
  return { db, setTo, env, server };
}

const callOf = (tool) => ndjson(callTool(tool, tool));
const outcomesIn = (db) =>
  outcomesOf(openRecording(db).run(), { tool: 'first' }, { tool: 'first', count: 0 }, { tool: 'other', count: 0 });

test("a real tap's frames follow the wall clock forwards, and never back", async () => {
  const { db, setTo, server } = shiftedClock();
  const before = Date.now();
  const tapped = server();
  for (const hours of [0, 2, 1, 3]) {
    setTo(hours);
    await tapped.echo(`at ${hours}\n`);
  }
  await tapped.finish();
  openRecording(db).runs();
  const times = query(db, "SELECT at FROM frames WHERE sender = 'client' ORDER BY id");
  expect(times.map(({ at }) => Math.round((at - before) / HOUR))).toEqual([0, 2, 2, 3]);
  expect(openRecording(db).run().summary().complete).toBe(true);
});

test.each(['TAPS_PARENT', '--parent'])(
  "a tap that starts after the clock was set back keeps its agent's time, by %s",
  async (channel) => {
    const { db, setTo, env } = shiftedClock();
    const agent = start(acpTap(db, ['sh', '-c', 'echo "$TAPS_PARENT" >&2; cat'], ['--run', 'r']), { env });
    const TAPS_PARENT = (await agent.sees('\n', 'stderr')).trim();
    await agent.echo('before\n');
    setTo(-1);
    await agent.echo('during\n');
    const flags = ['--run', 'r', '--parent', new URLSearchParams(TAPS_PARENT).get('key')];
    const [words, more] = channel === '--parent' ? [flags, {}] : [[], { TAPS_PARENT }];
    await run(mcpTap(db, ['cat'], words), 'call\n', { env: { ...env, ...more } });
    await agent.finish('after\n');
    expect(linesOf(db, { from: 'client' })).toEqual(['before', 'during', 'call', 'after']);
    expect(openRecording(db).run().summary().complete).toBe(true);
  },
);

test("a tap that has missed its agent's sleep and the step back after it leaves the run in doubt", async () => {
  const { db, setTo, env } = shiftedClock();
  const agent = start(acpTap(db, ['sh', '-c', 'echo "$TAPS_PARENT" >&2; cat']), { env });
  const TAPS_PARENT = (await agent.sees('\n', 'stderr')).trim();
  setTo(2);
  await agent.echo('awake\n');
  setTo(0);
  await run(mcpTap(db, ['cat']), callOf('first'), { env: { ...env, TAPS_PARENT } });
  await agent.finish();
  expect(outcomesIn(db)).toEqual(Array(3).fill('cannot-tell'));
});

test.each([
  ['a sleep between their starts', [0, 1, 1], true, true],
  ['a step back between their starts', [0, -1, -1], false, true],
  ['a step back after the first has ended', [0, -1, -1], false, false],
  ['a step back after both have started', [0, 0, -1], false, true],
  ['a sleep and then a step back', [0, 2, 1], false, true],
])('taps that share only a run, with %s', async (_what, hours, isSound, overlaps) => {
  const { db, setTo, server } = shiftedClock();
  const first = server();
  await first.echo(callOf('first'));
  if (!overlaps) await first.finish();
  setTo(hours[1]);
  const second = server();
  await second.echo(callOf('second'));
  setTo(hours[2]);
  await second.finish(callOf('third'));
  if (overlaps) await first.finish();
  expect(outcomesIn(db)).toEqual(isSound ? ['pass', 'fail', 'pass'] : Array(3).fill('cannot-tell'));
  if (isSound) return;
  expect(openRecording(db).run().evaluateChecks()).toMatchObject({
    outcome: 'cannot-tell',
    reasons: expect.arrayContaining([expect.stringContaining('the clock was set back')]),
  });
});

test('a change on disk after the clock was set back is not taken for one before its turn', async () => {
  const { db, setTo, env } = shiftedClock();
  // The files get the true time, so it is the tap that starts an hour late.
  setTo(1);
  const editor = await editorOn({ db, env });
  const session = await editor.open(folderWith());
  setTo(0);
  await editor.prompt(session, [{ write: { 'new.txt': 'new' } }]);
  await editor.tap.finish();
  expect(editor.run().evaluate([{ fileWritten: 'new.txt', count: 0 }])).toMatchObject([
    { outcome: 'cannot-tell', reasons: [expect.stringContaining('the clock was set back')] },
  ]);
});
