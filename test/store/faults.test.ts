import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bytesIn, journalFiles, linesOf, lock, query } from '../support/database.js';
import { killLeavingJournal, rewriteHead } from '../support/journals.js';
import {
  asTemporaryFolder,
  CLI,
  copyPackage,
  MCP_TAP,
  mcpTap,
  NODE,
  newDb,
  newFolder,
  ROOT,
  run,
  start,
  taps,
  tapsJson,
  until,
} from '../support/processes.js';
import { callTool, ndjson, Script } from '../support/recordings.js';

const HEALTHY = { code: 0, stdout: 'traffic\n', stderr: '' };
const NEVER = ['expect', '--tool', 'rm', '--count', '0'];

/** A killed tap's journal, and no database. */
async function journalOnly(input) {
  const db = newDb();
  writeFileSync(db, 'in the way');
  const tapped = start(mcpTap(db, ['cat']));
  await tapped.echo(input);
  await killLeavingJournal(tapped, db);
  rmSync(db);
  return db;
}

const fileOf = (db, end) =>
  journalFiles(db).find((file) => file.endsWith(end) && (end !== '.segment' || statSync(file).size > 0));

const editHead = (db, edit) => rewriteHead(fileOf(db, '.head'), edit);

describe('a file that we cannot use is refused by name and left untouched, while the journal waits', () => {
  const foreign = (db) => new Database(db).exec('PRAGMA journal_mode = WAL; CREATE TABLE invoices (id)');
  test.each([
    ['a text file', (db) => writeFileSync(db, 'my notes\n'.repeat(100)), 'is not an agent-taps database'],
    ["another program's database", (db) => foreign(db).close(), 'belongs to another program'],
    [
      'one with a log still to be folded in',
      (db) => {
        const source = newDb();
        const open = foreign(source);
        for (const end of ['', '-wal', '-shm']) cpSync(source + end, db + end);
        open.close();
      },
      'belongs to another program',
    ],
    ['a newer schema', newer, 'newer agent-taps: its schema is version 99'],
    ['a damaged database', damaged, 'is damaged'],
  ])('%s', async (_what, make, problem) => {
    const db = newDb();
    await make(db);
    const state = () => [readdirSync(dirname(db)).filter((name) => name !== 'test.db.journal'), readFileSync(db)];
    const before = state();
    expect(await run(mcpTap(db, ['cat']), 'traffic\n')).toMatchObject(HEALTHY);
    for (const command of [['ls'], NEVER]) {
      const { code, stderr } = await taps([...command, '--db', db]);
      expect([code, stderr]).toEqual([2, expect.stringMatching(new RegExp(`^taps: ${db} .*${problem}`))]);
    }
    expect(state()).toEqual(before);

    rmSync(db);
    expect(linesOf(db)).toEqual(['traffic', 'traffic']);
  });

  async function newer(db) {
    await run(mcpTap(db, ['true']));
    query(db, 'PRAGMA user_version = 99');
  }

  async function damaged(db) {
    await run(mcpTap(db, ['true']));
    writeFileSync(db, readFileSync(db).fill(0xa5, 100));
  }
});

test('with the database locked, traffic flows, assertions cannot tell, and nothing is lost', async () => {
  const db = newDb();
  await run(mcpTap(db, ['cat'], ['--run', 'old']), ndjson(callTool(1, 'seen')));
  const release = lock(db);
  const tapped = start(mcpTap(db, ['cat'], ['--run', 'old']));
  await tapped.echo(ndjson(callTool(1, 'rm')));
  expect(await run(mcpTap(db, ['cat'], ['--run', 'new']), 'traffic\n')).toMatchObject(HEALTHY);

  const results = await Promise.all(
    [
      [...NEVER, '--run', 'old'],
      [...NEVER, '--run', 'new'],
      NEVER,
      ['export', '--run', 'old'],
      ['expect', '--tool', 'seen', '--run', 'old'],
      ['ls'],
    ].map((command) => taps([...command, '--db', db])),
  );
  expect(results.map(({ code }) => code)).toEqual([3, 3, 3, 3, 0, 0]);
  expect(results[0].stdout).toContain('is locked by another process');
  expect(results[5].stderr).toContain('runs may be missing');

  release();
  // With no more traffic and no reader, the tap tries again by itself.
  await until(() => expect(query(db, "SELECT 1 FROM frames WHERE line LIKE '%rm%'")).toHaveLength(2));
  expect((await taps([...NEVER, '--run', 'old', '--db', db])).code).toBe(1);
});

test.each([
  ['does not load', '12.0.0', "throw new Error('invalid ELF header')", 'invalid ELF header'],
  ...(Number.parseInt(process.versions.node, 10) < 22
    ? [['would crash this Node', '13.0.0', 'process.abort()', 'needs Node 22']]
    : []),
])('when the addon %s, traffic flows and the journal waits', async (_how, version, source, problem) => {
  const install = newFolder();
  const addon = join(install, 'dist/node_modules/better-sqlite3');
  copyPackage(install);
  symlinkSync(join(ROOT, 'node_modules'), join(install, 'node_modules'));
  mkdirSync(addon, { recursive: true });
  writeFileSync(join(addon, 'package.json'), JSON.stringify({ version }));
  writeFileSync(join(addon, 'index.js'), source);

  const db = newDb();
  expect(await run([NODE, MCP_TAP.replace(ROOT, install), '--db', db, 'cat'], 'traffic\n')).toMatchObject({
    ...HEALTHY,
    stderr: expect.stringContaining('stays unmasked'),
  });
  const reader = await run(
    [NODE, '--input-type=module', '-e', `(await import('agent-taps')).openRecording('${db}')`],
    '',
    { cwd: install },
  );
  expect(reader.stderr).toMatch(new RegExp(`better-sqlite3 does not load under Node .*${problem}`));
  expect(linesOf(db)).toEqual(['traffic', 'traffic']);
});

test.each([
  ['below a file', () => '/dev/null/test.db'],
  ['where no folder can be made', () => '/proc/nowhere/test.db'],
  ['that is a folder', newFolder],
])('with a database %s, traffic flows after one warning', async (_where, path) => {
  const { code, stdout, stderr } = await run(mcpTap(path(), ['cat']), 'traffic\n');
  expect([code, stdout]).toEqual([0, 'traffic\n']);
  expect(stderr).toMatch(/^mcp-tap: not recording to .*\n$/);
});

test('when a write to the journal fails, traffic flows and the connection is incomplete', async () => {
  const db = newDb();
  const input = Buffer.alloc(3_000_000, `${'x'.repeat(99)}\n`);
  const { code, bytes, stderr } = await run(
    ['sh', '-c', 'ulimit -f 64; exec "$@"', '-', ...mcpTap(db, ['cat'])],
    input,
  );
  expect([code, bytes.equals(input)]).toEqual([0, true]);
  expect(stderr).toMatch(/^mcp-tap: not recording to .*\n$/);
  expect(openRecording(db).runs()[0]).toMatchObject({ complete: false, live: false });
  expect((await taps([...NEVER, '--db', db])).code).toBe(3);
});

// A small disk of our own needs a mount namespace.
const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', tmpdir()]).status === 0;

test.skipIf(!canMount).each([
  ['ordinary lines', JSON.stringify(callTool(1, 'x'.repeat(200))), true],
  ['lines whose rows take far more room than they do', 'y', false],
])('recording stops before it fills the disk with %s', async (_kind, line, thenMakeRoom) => {
  const disk = newFolder();
  const db = join(disk, 'test.db');
  const list = `'${NODE}' '${CLI}' ls --json --db '${db}' 2>/dev/null`;
  const shell = `mount -t tmpfs -o size=8m none '${disk}' && yes '${line}' | head -c 20000000 | "$@" | wc -c
    df -k --output=avail '${disk}' | tail -n 1; ${thenMakeRoom ? `mount -o remount,size=200m '${disk}';` : ''} ${list}`;
  const { stdout, stderr } = await run(['unshare', '-rm', 'sh', '-c', shell, '-', ...mcpTap(db, ['cat'])]);
  const [passed, freeKiB, listing] = stdout.split('\n');
  expect(Number(passed)).toBe(20_000_000);
  expect(Number(freeKiB)).toBeGreaterThan(200);
  expect(JSON.parse(listing)).toMatchObject({ complete: false, live: !thenMakeRoom });
  expect(stderr).toMatch(/^mcp-tap: not recording to .*: the disk is nearly full\. Traffic still flows\.\n$/);
});

test.each([
  ['database', (db) => rmSync(db)],
  ['whole folder', (db) => rmSync(dirname(db), { recursive: true, maxRetries: 5 })],
])('when the %s is deleted under a live tap, what follows is recorded as incomplete', async (_what, remove) => {
  const db = newDb();
  const tapped = start(mcpTap(db, ['cat']));
  await tapped.echo('before\n');
  await until(() => expect([query(db, 'SELECT 1 FROM frames').length, fileOf(db, '.segment')]).toEqual([2, undefined]));
  remove(db);
  await tapped.echo('meanwhile\n');
  await until(() => expect(query(db, 'SELECT 1 FROM connections')).toHaveLength(1));
  expect(await tapped.finish('after\n')).toMatchObject({ code: 0, stderr: '' });
  expect(linesOf(db).slice(-2)).toEqual(['after', 'after']);
  expect(openRecording(db).runs()).toMatchObject([{ complete: false, live: false }]);
});

test('traffic between the deletion of a journal and a quick exit is not lost in silence', async () => {
  const db = newDb();
  const tapped = start(mcpTap(db, ['cat']));
  await tapped.echo('before\n');
  rmSync(dirname(db), { recursive: true, maxRetries: 5 });
  await tapped.finish('after\n');
  expect(openRecording(db).runs()[0]).toMatchObject({ complete: false, live: false });
});

test('a copy of a live database without its journal is incomplete', async () => {
  const [db, copy] = [newDb(), newDb()];
  await start(mcpTap(db, ['cat'])).echo('line\n');
  openRecording(db).runs();
  query(db, 'VACUUM INTO ?', copy);
  expect(openRecording(copy).runs()[0].connections).toMatchObject([{ live: false, loss: 'its journal is missing' }]);
});

describe('a journal with no database', () => {
  test('is ingested by the first reader', async () => {
    const db = await journalOnly('whole\npartial');
    expect(await tapsJson(['frames', '--db', db, '--from', 'server'])).toMatchObject([
      { line: 'whole', unterminated: false },
      { line: 'partial', unterminated: true, cut: false },
    ]);
    expect(openRecording(db).runs()[0]).toMatchObject({ live: false, complete: true });
  });

  test('is complete if a kill tore its last record, which was never forwarded', async () => {
    const db = await journalOnly('line\n');
    const header = Buffer.from(readFileSync(fileOf(db, '.segment')).subarray(0, 20));
    header.writeUInt32LE(60_000, 4);
    // On a slow machine the tap has already begun a new segment, which is still empty.
    const segment = journalFiles(db)
      .sort()
      .findLast((file) => file.endsWith('.segment'));
    truncateSync(segment, Math.max(0, statSync(segment).size - 1));
    appendFileSync(segment, header);
    truncateSync(segment, 8192);
    expect([linesOf(db), openRecording(db).runs()[0].complete]).toEqual([['line', 'line'], true]);
  });

  test.each([
    ['was truncated', (segment) => truncateSync(segment, statSync(segment).size - 2), ['line']],
    ['holds something else', (segment) => appendFileSync(segment, 'x'.repeat(100)), ['line', 'line']],
    ['has lost a segment', (segment) => rmSync(segment), []],
  ])('is incomplete if it %s', async (_how, damage, lines) => {
    const db = await journalOnly('line\n');
    damage(fileOf(db, '.segment'));
    expect([linesOf(db), openRecording(db).runs()[0].complete]).toEqual([lines, false]);
  });

  test.each([
    ['another boot', { boot: 'other' }, false],
    ['a pid that now belongs to another process', { pid: process.pid }, false],
    ['another pid namespace, where nothing can be proved', { pidNamespace: 'pid:[1]' }, true],
  ])('from %s', async (_where, identity, live) => {
    const db = await journalOnly('line\n');
    editHead(db, (head) => ({ ...head, process: { ...head.process, ...identity } }));
    expect(openRecording(db).runs()[0].live).toBe(live);
  });

  test('from a container that was killed whole is ingested and wiped by the next tap', async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const db = await journalOnly(`${token}\n`);
    editHead(db, (head) => ({ ...head, run: 'gone', process: { ...head.process, pidNamespace: 'pid:[1]' } }));
    for (const file of journalFiles(db)) if (file.endsWith('.segment')) utimesSync(file, 1, 1);
    await run(mcpTap(db, ['true']));
    expect(bytesIn(dirname(db)).includes(token)).toBe(false);
    expect(linesOf(db, {}, 'gone')).toEqual(Array(2).fill(expect.stringMatching(/^\[masked:/)));
    expect(openRecording(db).run('gone').summary()).toMatchObject({ live: true, complete: true });
  });

  test.each([
    ['of a newer format', (head) => ({ ...head, format: 3 }), 'was written by a newer agent-taps'],
    ['with a damaged head', () => ({ nonsense: true }), 'is damaged'],
  ])('%s is kept, and no assertion passes without it', async (_what, edit, problem) => {
    const db = await journalOnly('line\n');
    editHead(db, edit);
    await run(mcpTap(db, ['true']));
    expect(await taps([...NEVER, '--db', db])).toMatchObject({ code: 3, stderr: expect.stringContaining(problem) });
    expect(fileOf(db, '.segment')).toBeDefined();
  });
});

test('a read-only copy is read with its journal, and left as it was', async () => {
  const db = await journalOnly(ndjson(callTool(1, 'from_journal')));
  const script = new Script('from-rows');
  script.server().call(1, 'from_rows', {});
  cpSync((await script.run()).db, db);
  const folder = dirname(db);
  const setMode = (file, writable) =>
    chmodSync(file, (statSync(file).isDirectory() ? 0o500 : 0o400) | (writable ? 0o200 : 0));
  const files = () => [folder, ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name))];
  const state = () => files().map((file) => [file, statSync(file).mtimeMs]);
  for (const file of files()) setMode(file, false);
  onTestFinished(() => {
    for (const file of files()) setMode(file, true);
  });

  const [before, TMPDIR] = [state(), newFolder()];
  expect(
    (await taps(['expect', '--db', db, '--tool', 'from_journal', '--count', '1'], { env: asTemporaryFolder(TMPDIR) }))
      .code,
  ).toBe(0);
  expect(await tapsJson(['calls', '--db', db, '--run', 'from-rows'], { env: asTemporaryFolder(TMPDIR) })).toMatchObject(
    [{ tool: 'from_rows' }],
  );
  expect([state(), readdirSync(TMPDIR)]).toEqual([before, []]);
});

test('a reader creates no database where there is none', async () => {
  const db = newDb();
  expect(await taps(['ls', '--db', db])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`no database at ${db}`),
  });
  expect(existsSync(db)).toBe(false);
});

test('an empty file is taken as a new database', async () => {
  const db = newDb();
  writeFileSync(db, '', { mode: 0o644 });
  await run(mcpTap(db, ['cat']), 'line\n');
  expect([linesOf(db), statSync(db).mode & 0o777]).toEqual([['line', 'line'], 0o600]);
});
