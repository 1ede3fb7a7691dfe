import {
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { importRuns } from 'agent-taps';
import { expect, test } from 'vitest';
import { copyPackage, fixture, NODE, newDb, newFolder, ROOT, run } from '../support/processes.js';

/** The CLI of an installation that has no package but the SQLite driver, so that loading any other one fails. */
function bareCli(install = newFolder()) {
  copyPackage(install, 'dist/cli');
  mkdirSync(join(install, 'node_modules'));
  symlinkSync(join(ROOT, 'node_modules/better-sqlite3'), join(install, 'node_modules/better-sqlite3'));
  return (...args) => run([NODE, join(install, 'dist/cli/main.js'), ...args]);
}

test('taps expect starts without loading any package but the SQLite driver', async () => {
  const db = newDb();
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  expect(await bareCli()('expect', '--db', db, '--tool', 'shipping_quote')).toMatchObject({ code: 0, stderr: '' });
});

test('compiled code is kept and used, and made anew if it is damaged, foreign or of another script', async () => {
  const [db, install] = [newDb(), newFolder()];
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  const taps = bareCli(install);
  const [folder, script] = ['compiled', 'quick.cjs'].map((name) => join(install, 'dist/cli', name));
  const holds = async (word = 'Holds') => {
    const result = await taps('expect', '--db', db, '--tool', 'shipping_quote');
    expect(result).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining(word) });
  };

  await taps('expect', '--help');
  await taps('expect', '--no-such-flag');
  expect(existsSync(folder)).toBe(false);
  await holds();
  const [cache, ...others] = readdirSync(folder).map((name) => join(folder, name));
  const { ino, size } = statSync(cache);
  await holds();
  expect([others, statSync(cache).ino]).toEqual([[], ino]);

  const holed = readFileSync(cache).fill(0, 40_960, 45_056);
  for (const damaged of ['', 'no code', readFileSync(cache).subarray(0, size / 2), holed]) {
    writeFileSync(cache, damaged);
    await holds();
    expect(statSync(cache).size).toBeGreaterThan(size * 0.9);
  }
  writeFileSync(script, readFileSync(script, 'utf8').replaceAll('Holds', 'Stays'));
  await holds('Stays');
});

test.runIf(process.getuid?.() === 0)(
  "root leaves nothing in a user's installation, and nothing writable in its own",
  async () => {
    const [db, install] = [newDb(), newFolder()];
    await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
    bareCli(install);
    const [folder, script, main] = ['compiled', 'quick.cjs', 'main.js'].map((name) => join(install, 'dist/cli', name));
    const calls = () => run(['sh', '-c', 'umask 0; exec "$@"', 'sh', NODE, main, 'calls', '--db', db]);
    chownSync(script, 1000, 1000);
    expect([(await calls()).code, existsSync(folder)]).toEqual([0, false]);
    chownSync(script, 0, 0);
    await calls();
    expect([folder, join(folder, readdirSync(folder)[0])].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o755, 0o644,
    ]);
  },
);

test('with nowhere to keep compiled code, a command works as ever', async () => {
  const [db, install] = [newDb(), newFolder()];
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  const taps = bareCli(install);
  writeFileSync(join(install, 'dist/cli/compiled'), '');
  expect(await taps('expect', '--db', db, '--tool', 'other')).toMatchObject({ code: 1, stderr: '' });
});

test('wide characters are still measured, and yargs still has its words', async () => {
  const db = newDb();
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  const taps = bareCli();
  const { stdout } = await taps('sql', '--db', db, "SELECT '日本語' AS a, 'x' AS b UNION ALL SELECT 'abc', 'y'");
  expect(stdout).toContain('日本語  x\nabc     y\n');
  expect((await taps('expect', '--one', '--two')).stderr).toContain('Unknown arguments: one, two');
});

test('the bundled packages come with their licences', () => {
  const notices = readFileSync(join(ROOT, 'dist/cli/LICENSES.txt'), 'utf8');
  for (const file of ['yargs/LICENSE', 'yargs-parser/LICENSE.txt', 'picomatch/LICENSE', 'string-width/license'])
    expect(notices).toContain(readFileSync(join(ROOT, 'node_modules', file), 'utf8').trim());
});
