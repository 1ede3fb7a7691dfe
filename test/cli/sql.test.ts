import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { read } from '../../src/store/reader.js';
import { queryRows } from '../../src/store/user-query.js';
import { lock } from '../support/database.js';
import { CLI, mcpTap, NODE, newDb, start, taps, tapsJson } from '../support/processes.js';
import { Script } from '../support/recordings.js';

const db = newDb();
const beside = join(dirname(db), 'other.db');
const rowsOf = (sql) => read(db, (reader) => [...queryRows(reader, sql)]);

beforeAll(async () => {
  const script = new Script();
  script.server().stderr('\x1b[2Jone').stderr('two');
  await script.run(db);
});

test('prints a table, with recorded text escaped', async () => {
  const { stdout } = await taps(['sql', '--db', db, "SELECT id, line, sent, x'00ff' AS b FROM frames"]);
  expect(stdout.split('\n')).toEqual([
    'id  line          sent  b',
    " 1  \\u001b[2Jone  NULL  x'00ff'",
    " 2  two           NULL  x'00ff'",
    '',
  ]);
});

test('JSON keeps every value and every column', async () => {
  const input = "-- a comment\nSELECT 9007199254740993 AS a, 1.5 AS a, x'ff00' AS b, NULL AS c, 1e999 AS __proto__;";
  expect((await taps(['sql', '-', '--db', db, '--json'], { input })).stdout).toBe(
    '{"a":9007199254740993,"a:2":1.5,"b":{"base64":"/wA="},"c":null,"__proto__":"Infinity"}\n',
  );
});

test.each([
  'DELETE FROM frames',
  'DELETE FROM frames RETURNING id',
  'WITH one AS (SELECT 1) DELETE FROM frames RETURNING id',
  'SELECT 1; DELETE FROM frames',
  '/* SELECT */ DROP TABLE frames',
  'CREATE TEMP TABLE copy AS SELECT 1',
  `ATTACH '${beside}' AS other`,
  `VACUUM INTO '${beside}'`,
  'BEGIN EXCLUSIVE',
  'PRAGMA user_version = 9',
  'PRAGMA user_version(9)',
  'PRAGMA journal_mode = DELETE',
  'EXPLAIN PRAGMA query_only = 0',
  'PRAGMA wal_checkpoint',
  'SELECT * FROM pragma_optimize(0x10002)',
  `SELECT load_extension('${beside}')`,
])('refuses %s', (sql) => {
  const before = readFileSync(db);
  expect(() => rowsOf(sql)).toThrow(expect.objectContaining({ code: 'USAGE' }));
  expect(readFileSync(db).equals(before)).toBe(true);
  expect(readdirSync(dirname(db))).toEqual(['test.db']);
});

test.each(['PRAGMA table_info(frames);', 'pragma user_version', 'EXPLAIN QUERY PLAN SELECT 1', 'VALUES (1)'])(
  'runs %s',
  (sql) => expect(rowsOf(sql).length).toBeGreaterThan(1),
);

test.each([
  ['SELECT nope FROM frames', 'no such column: nope'],
  ["SELECT line ->> 'id' FROM frames", 'malformed JSON'],
  ['SELECT ?', 'parameter'],
  [' -- nothing', 'is empty'],
])('%s is refused with its cause', (sql, cause) => {
  expect(() => rowsOf(sql)).toThrow(cause);
});

test('an endless result streams, and ends with its reader', async () => {
  const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
  const sql = start([NODE, CLI, 'sql', '--db', db, endless]);
  await sql.sees('\n5000\n');
  sql.child.stdout.destroy();
  expect(await sql.exited).toEqual({ code: 0, signal: null });
});

test('sees what a killed tap left in its journal', async () => {
  const script = new Script();
  script.server();
  const { db: own } = await script.run();
  const release = lock(own);
  const tap = start(mcpTap(own, ['cat']));
  await tap.echo('last words\n');
  tap.child.kill('SIGKILL');
  await tap.exited;
  release();
  expect(await tapsJson(['sql', '--db', own, 'SELECT DISTINCT line FROM frames'])).toEqual([{ line: 'last words' }]);
});
