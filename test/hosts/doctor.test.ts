import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { diagnose } from '../../dist/hosts/doctor/diagnose.js';
import { checkNode } from '../../dist/hosts/doctor/runtime.js';
import { killLeavingJournal } from '../support/journals.js';
import { CLI, MCP_TAP, mcpTap, NODE, parseLines, until } from '../support/processes.js';
import { newUser } from './support.js';

const snapshot = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => {
    const path = join(folder, name);
    return [name, statSync(path).isFile() ? readFileSync(path, 'hex') : 'folder'];
  });
const troubles = (findings) => findings.filter(({ level }) => level !== 'ok');
const servers = (entries) => JSON.stringify({ mcpServers: entries });
const tapped = (name, flags = []) => ({ command: NODE, args: [MCP_TAP, '--name', name, ...flags, '--', 'cat'] });

function newPatient() {
  const user = newUser();
  const db = join(user.home, '.agent-taps/recordings.db');
  const examine = ({ mayChange = false } = {}) => {
    vi.stubEnv('HOME', user.home);
    const before = snapshot(user.home);
    const findings = diagnose(user.machine, {}, undefined);
    if (!mayChange) expect(snapshot(user.home)).toEqual(before);
    vi.unstubAllEnvs();
    return findings;
  };
  const record = (name, to = db) => user.start(mcpTap(to, ['cat'], ['--name', name])).finish('{}\n');
  return { ...user, db, examine, record };
}

test('a new machine is healthy, and gets no database', async () => {
  const { home, taps } = newPatient();
  const before = snapshot(home);
  const { code, stdout } = await taps(['doctor', '--json']);
  const findings = parseLines(stdout);
  expect([code, troubles(findings), snapshot(home)]).toEqual([0, [], before]);
  expect(findings.map(({ check }) => check)).toEqual(['node', 'addon', 'installation', 'database', 'config']);
  expect(findings[0].message).toContain(process.versions.node);
  expect(findings[1].message).toMatch(/better-sqlite3 \d+\.\d+/);
});

test('a vanished path is an error, and the command that it prints mends it', async () => {
  const { write, taps, start } = newPatient();
  write('.cursor/mcp.json', servers({ 'my a': { command: '/gone/node', args: [MCP_TAP, '--', 'cat'] } }));
  const { code, stdout } = await taps(['doctor']);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/error +my a in .* \/gone\/node has vanished/)]);
  const [, fix] = /To mend it: taps (.*)/.exec(stdout);
  await start(['sh', '-c', `"$@" ${fix} --yes`, 'sh', NODE, CLI]).closed;
  expect(await taps(['doctor'])).toMatchObject({ code: 0, stdout: expect.stringContaining('never recorded') });
});

test('each wrapped entry is judged by the database that it records to', async () => {
  const { home, db, write, record, examine } = newPatient();
  const other = join(home, 'other.db');
  await record('used');
  await record('apart', other);
  const entries = {
    used: tapped('used'),
    apart: tapped('apart', ['--db', other]),
    elsewhere: tapped('used', ['--db', other]),
    unused: tapped('unused'),
    off: { ...tapped('off'), disabled: true },
    relative: tapped('relative', ['--db', 'some.db']),
    boxed: { command: 'docker', args: ['exec', 'box', '/in/box/mcp-tap', '--', '/in/box/x'] },
    lost: { command: NODE, args: [MCP_TAP, '--', '/gone/server'] },
    twice: { command: NODE, args: [MCP_TAP, '--', NODE, MCP_TAP, '--', 'cat'] },
    mixed: { command: 'acp-tap', args: ['cat'] },
    bare: { command: 'mcp-tap.exe', args: ['cat'] },
    plain: { command: 'cat' },
  };
  write('.cursor/mcp.json', servers(entries));
  write('.gemini/settings.json', '{');
  const findings = examine();
  const summaries = findings.filter(({ check }) => check === 'entry').map((it) => `${it.level} ${it.message}`);
  expect(summaries).toEqual(
    [
      /^ok used .* last started/,
      /^ok apart .* last started/,
      /^warning elsewhere .* never recorded/,
      /^warning unused .* never recorded/,
      /^ok off .* disabled/,
      /^ok relative .* cannot be told/,
      /^ok boxed .* not checked/,
      /^error lost .* \/gone\/server has vanished/,
      /^warning twice .* twice/,
      /^error mixed .* speaks MCP/,
      /^warning bare .* not on the PATH/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(findings).toContainEqual(expect.objectContaining({ message: `${db} holds 1 run`, bytes: statSync(db).size }));
  expect(troubles(findings)[0]).toMatchObject({
    check: 'config',
    level: 'error',
    message: expect.stringMatching(/line 1/),
  });
});

test('an entry whose last start failed is named, and one that fails only at its end is not', async () => {
  const { db, start, write, examine } = newPatient();
  const record = (name, command) => start(mcpTap(db, command, ['--name', name, '--run', name])).finish('{}\n');
  await record('missing', ['cat']);
  await record('missing', ['no-such-program']);
  await record('mended', ['no-such-program']);
  await record('mended', ['sh', '-c', 'cat; exit 1']);
  write('.cursor/mcp.json', servers({ missing: tapped('missing'), mended: tapped('mended') }));
  const [missing, mended] = examine().filter(({ check }) => check === 'entry');
  expect(missing).toMatchObject({ level: 'warning', message: expect.stringContaining('exited with 127 before it') });
  expect(JSON.stringify(missing)).toContain('--run missing --from stderr');
  expect(mended.level).toBe('ok');
});

test("a live tap is no trouble; a killed one's journal waits, untouched, until a reader comes", async () => {
  const { db, start, taps, examine } = newPatient();
  const tap = start(mcpTap(db, ['cat']));
  await tap.echo('{}\n');
  await until(() => expect(examine({ mayChange: true })[3].message).toContain('holds 1 run'));
  const live = examine({ mayChange: true });
  expect([troubles(live), live[4].message]).toEqual([[], `1 tap recording to ${db} now`]);

  await killLeavingJournal(tap, db);
  const waiting = { check: 'journals', level: 'warning', fix: expect.stringContaining(`taps ls --db ${db}`) };
  expect(troubles(examine())).toMatchObject([waiting]);
  await taps(['ls']);
  expect(troubles(examine())).toEqual([]);
});

test('a writer that keeps the lock is named, and one that only has the database open is not', async () => {
  const { db, record, taps } = newPatient();
  await record('a');
  const writer = new Database(db).exec('BEGIN IMMEDIATE');
  const holder = process.platform === 'linux' ? `process ${process.pid}` : 'another process';
  const locked = await taps(['doctor', '--json']);
  expect([locked.code, troubles(parseLines(locked.stdout))]).toMatchObject([
    1,
    [{ check: 'database', level: 'error', message: expect.stringContaining(`is locked by ${holder}`) }],
  ]);
  writer.exec('ROLLBACK');
  expect((await taps(['doctor'])).code).toBe(0);
  writer.close();
});

const execute = (db, sql) => new Database(db).exec(sql).close();

test('each fault of a database is named', async () => {
  const { db, record, examine, write } = newPatient();
  await record('a');
  const healthy = readFileSync(db);
  for (const [harm, level, message] of [
    [() => writeFileSync(db, 'some notes of mine'), 'error', /no SQLite file/],
    [() => execute(db, 'PRAGMA application_id = 1'), 'error', /another program/],
    [() => execute(db, 'PRAGMA user_version = 999'), 'error', /newer agent-taps/],
    [() => writeFileSync(db, Buffer.from(healthy).fill(7, 4096)), 'error', /damaged/],
    [() => chmodSync(db, 0o400), 'error', /cannot write/],
    [() => chmodSync(db, 0o644), 'warning', /open to other users/],
    [() => write('.agent-taps/recordings.db.journal/a-b.head', '{"format":999}'), 'error', /newer agent-taps/],
  ]) {
    chmodSync(db, 0o600);
    writeFileSync(db, healthy);
    harm();
    expect(troubles(examine())).toMatchObject([
      { level, message: expect.stringMatching(message), fix: expect.any(String) },
    ]);
  }
});

test('a file in the place of its folder is an error', () => {
  const { write, examine } = newPatient();
  write('.agent-taps', '');
  expect(troubles(examine())).toMatchObject([{ level: 'error', message: expect.stringContaining('cannot write') }]);
});

test('an addon that does not load is an error, and the rest is still checked', async () => {
  const { start } = newPatient();
  const { code, stdout } = await start([NODE, '--no-addons', CLI, 'doctor', '--json']).closed;
  expect([code, parseLines(stdout).length]).toEqual([1, 5]);
  expect(troubles(parseLines(stdout))).toMatchObject([{ check: 'addon', fix: expect.stringContaining('Install') }]);
});

test('Node versions are compared as numbers', () => {
  const levels = ['18.20.0', '20.9.0', '20.19.0', '100.0.0'].map((version) => checkNode(version).level);
  expect(levels).toEqual(['error', 'error', 'ok', 'ok']);
});

test("an agent of Zed that was tapped under another name than the registry's is warned of", () => {
  const { write, examine } = newPatient();
  const agent = { type: 'custom', command: 'acp-tap', args: ['--', 'cat'] };
  write(
    '.config/zed/settings.json',
    JSON.stringify({ agent_servers: { 'claude-acp (tapped)': agent, gemini: agent } }),
  );
  expect(troubles(examine()).filter(({ check }) => check === 'config')).toMatchObject([
    { message: expect.stringContaining('bill your API key'), fix: expect.stringContaining('Name it "claude-acp"') },
  ]);
});
