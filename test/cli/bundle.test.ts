import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import { basename, join } from 'node:path';
import { importRuns } from 'agent-taps';
import { expect, test } from 'vitest';
import { copyPackage, fixture, NODE, newDb, newFolder, ROOT, run } from '../support/processes.js';

const FOLDER = join(ROOT, 'dist/cli');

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

test.each([
  ['--tool shipping_quote', []],
  ['--tool wipe --never', ['misses.js']],
])('taps expect %s holds, and loads little more than the core', async (flags, more) => {
  const [db, preload] = [newDb(), join(newFolder(), 'list-files.cjs')];
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  writeFileSync(preload, "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));");
  const { code, stderr } = await run([
    NODE,
    '-r',
    preload,
    join(FOLDER, 'main.js'),
    'expect',
    '--db',
    db,
    ...flags.split(' '),
  ]);
  const files = stderr.split('\n').filter((file) => file.startsWith(FOLDER));
  expect([code, ...files.map((file) => basename(file))]).toEqual([
    0,
    'main.js',
    'core.js',
    'rolldown-runtime.js',
    'results.js',
    ...more,
  ]);
});

test('any file of the bundle can be the first after the core, on a Node that cannot require an ES module', async () => {
  const script = `const folder = process.argv[1];
    process.argv[2] = '--version';
    require(folder + '/core.js');
    const first = new Set(Object.keys(require.cache));
    for (const file of fs.readdirSync(folder).filter((name) => name.endsWith('.js') && name !== 'main.js')) {
      require(folder + '/' + file);
      for (const loaded in require.cache) if (loaded.startsWith(folder) && !first.has(loaded)) delete require.cache[loaded];
    }`;
  expect(await run([NODE, '--no-experimental-require-module', '-e', script, FOLDER])).toMatchObject({
    code: 0,
    stderr: '',
  });
});

test('the bundle has only the parts of zod that we call', () => {
  const withLocales = readdirSync(FOLDER).filter((file) =>
    /Ung.{1,6}ltige/.test(readFileSync(join(FOLDER, file), 'utf8')),
  );
  expect(withLocales).toEqual([]);
});

test('a command writes nothing into the installation', async () => {
  const [db, install] = [newDb(), newFolder()];
  await importRuns(fixture('captures/gemini-cli-0.72.0.ndjson'), { db });
  const taps = bareCli(install);
  const files = () => readdirSync(join(install, 'dist'), { recursive: true });
  const before = files();
  expect(await taps('expect', '--db', db, '--tool', 'shipping_quote')).toMatchObject({ code: 0, stderr: '' });
  expect(files()).toEqual(before);
});

test.runIf('enableCompileCache' in Module)("the CLI uses Node's compile cache", async () => {
  const temporary = newFolder();
  await run([
    'env',
    '-u',
    'NODE_COMPILE_CACHE',
    `TMPDIR=${temporary}`,
    NODE,
    join(ROOT, 'dist/cli/main.js'),
    '--version',
  ]);
  expect(readdirSync(temporary)).toEqual(['node-compile-cache']);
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
  for (const file of [
    'yargs/LICENSE',
    'yargs-parser/LICENSE.txt',
    'picomatch/LICENSE',
    'string-width/license',
    'zod/LICENSE',
  ])
    expect(notices).toContain(readFileSync(join(ROOT, 'node_modules', file), 'utf8').trim());
});
