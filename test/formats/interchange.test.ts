import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { Conversation } from '../support/conversations.js';
import {
  acpTap,
  fixture,
  mcpTap,
  newDb,
  newFolder,
  parseLines,
  run,
  start,
  taps,
  tapsJson,
} from '../support/processes.js';
import { ndjson, request, response, Script } from '../support/recordings.js';

const CAPTURE = fixture('captures/opencode-1.19.5.two-sessions.ndjson');
const contentOf = (db) => [openRecording(db).runs(), openRecording(db).run().frames()];
const importText = (text, db, ...flags) => taps(['import', '-', '--db', db, ...flags], { input: text });

function sample(at?) {
  const script = new Script('test', at);
  script.server().call(1, 'quote', { note: 'é😀' });
  return script.text();
}

test('export then import loses nothing', async () => {
  const [db, copy] = [newDb(), newDb()];
  const server = { name: 'n', command: 'c', env: [{ name: 'A', value: 'secret' }] };
  const input = Buffer.from(
    `${ndjson(request(1, 'session/new', { mcpServers: [server] }))}\xff\r\n\n\0\xc2\x9b\nno end`,
    'latin1',
  );
  await run(
    acpTap(db, mcpTap(db, ['sh', '-c', 'cat; kill $$'], ['--no-mask']), ['--tap-mcp', '--name', 'agent']),
    input,
  );

  const exported = await taps(['export', '--db', db]);
  expect((await importText(exported.bytes, copy)).code).toBe(0);
  expect(contentOf(copy)).toEqual(contentOf(db));
  expect(contentOf(db)[0][0].connections).toMatchObject([{ signal: 'SIGTERM' }, { parent: '1', mask: false }]);
  expect((await taps(['export', '--db', copy])).stdout).toBe(exported.stdout);
});

test.each(readdirSync(fixture('captures')).filter((name) => name.endsWith('.ndjson')))(
  '%s comes out as it went in',
  async (name) => {
    const [db, file] = [newDb(), fixture(`captures/${name}`)];
    await taps(['import', file, '--db', db, '--no-mask']);
    const [first, ...rest] = parseLines(readFileSync(file, 'utf8'));
    expect(parseLines((await taps(['export', '--db', db])).stdout)).toMatchObject([{ ...first, format: 2 }, ...rest]);
  },
);

test('import masks as the taps do', async () => {
  const db = newDb();
  await importRuns(CAPTURE, { db });
  const frames = openRecording(db).run().frames({ grep: 'TAP_EXPLICIT' });
  expect(frames).toMatchObject(Array(2).fill({ masked: true, line: expect.stringContaining('"value":"[masked]"') }));
});

test('the export of a live connection is incomplete', async () => {
  const [db, copy] = [newDb(), newDb()];
  await start(mcpTap(db, ['cat'])).echo('line\n');
  expect((await importText((await taps(['export', '--db', db])).bytes, copy)).stdout).toMatch(
    /1 connection, 2 frames, incomplete\n {2}Incomplete: .* no end line .*\n {2}See it: taps calls --db \S+ --run cat-\w+\n$/,
  );
  expect(openRecording(copy).runs()).toMatchObject([{ live: false, complete: false }]);
});

test('an export to a file is owner-only, and never replaces the database or a good file with a bad one', async () => {
  const [db, file] = [newDb(), join(newFolder(), 'run.ndjson')];
  await importRuns(CAPTURE, { db });
  await taps(['export', '--db', db, file]);
  const whole = (await taps(['export', '--db', db])).stdout;
  expect((await taps(['export', '--db', db, '--session', 'typo', file])).code).toBe(2);
  expect((await taps(['export', '--db', db, db])).code).toBe(2);
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777, readdirSync(join(file, '..'))]).toEqual([
    whole,
    0o600,
    ['run.ndjson'],
  ]);
});

test('the export of one session keeps its own calls, and proves nothing about the others', async () => {
  const [db, copy] = [newDb(), newDb()];
  await importRuns(CAPTURE, { db });
  const [, { session }] = openRecording(db).run().calls();
  await importText((await taps(['export', '--db', db, '--session', session])).bytes, copy);
  expect(openRecording(copy).run().calls()).toMatchObject([{ session, turn: 1, status: 'error' }]);
  const absent = openRecording(copy).run().evaluateToolCall('shipping_quote', { status: 'success', count: 0 });
  expect([absent.outcome, absent.reasons[0]]).toEqual([
    'cannot-tell',
    expect.stringContaining(`only session ${session}`),
  ]);
});

test('the export of one session has nothing that was said about another', async () => {
  const c = new Conversation();
  const chatter = (words) => () => {
    c.acp.stderr(`${words} log`);
    c.mcp.client(request(c.nextId(), 'resources/read', { uri: `${words} file` }));
  };
  c.turn(chatter('private'), {}, 'other').turn(chatter('own'));
  c.acp.client(request(1, 'session/list')).peer(response(1, { sessions: [{ sessionId: 'other', title: 'private' }] }));
  const { stdout } = await taps(['export', '--db', (await c.run()).db, '--session', 's']);
  expect(stdout.match(/private|own \w+|tools\/list/g)).toEqual(['tools/list', 'own log', 'own file']);
});

test('an export replaces no database', async () => {
  const [db, other] = [newDb(), newDb()];
  for (const each of [db, other]) await importRuns(CAPTURE, { db: each });
  const result = await taps(['export', '--db', db, other]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('is a database') });
  expect(openRecording(other).runs()).toHaveLength(1);
});

test('an import starts a new run unless it is given a name', async () => {
  const db = newDb();
  for (const [at, flags] of [[], [], ['--run', 'both'], ['--run', 'both']].entries())
    await importText(sample(at * 1000), db, ...flags);
  await importText(sample(5000) + sample(6000), db);
  const runs = await tapsJson(['ls', '--db', db]);
  expect(
    Object.fromEntries(runs.map(({ name, connections }) => [name, connections.map(({ id }) => id).join()])),
  ).toEqual({
    test: '1',
    'test-2': '1',
    both: '1,2',
    'test-3': '1',
    'test-4': '1',
  });
});

test.each([
  ['a BOM', (text) => Buffer.from(`\ufeff${text}`)],
  ['CRLF and blank lines', (text) => Buffer.from(text.replaceAll('\n', '\r\n \r\n'))],
  ['a code fence and words above it', (text) => Buffer.from(`The run:\n\`\`\`json\n${text}\`\`\`\n`)],
  ['no final line end', (text) => Buffer.from(text.trim())],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['big-endian UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['fields of a later version', (text) => Buffer.from(text.replaceAll('{"type"', '{"later":1,"type"'))],
])('a file with %s reads the same, even a byte at a time', async (_how, save) => {
  const [db, reference] = [newDb(), newDb()];
  await importRuns(Readable.from([sample()]), { db: reference });
  await importRuns(Readable.from([...save(sample())].map((byte) => Buffer.of(byte))), { db });
  expect(contentOf(db)).toEqual(contentOf(reference));
});

test('a file that was cut off gives what it has, as incomplete', async () => {
  const db = newDb();
  expect(await importRuns(Readable.from([sample().slice(0, -80)]), { db })).toEqual([
    {
      name: 'test',
      format: 'interchange',
      connections: 1,
      frames: 1,
      knownFrames: 0,
      complete: false,
      losses: ['the file that it came from was cut off'],
    },
  ]);
});

describe('bad input is refused with its cause, and nothing is imported', () => {
  const frame = { type: 'frame', connection: '1', at: 1, from: 'client', line: '' };
  test.each([
    [`${sample()}{"type":\n${sample()}`, 'line 6: it is no JSON'],
    [`${sample()}null\n`, 'line 6: it is no JSON object'],
    [sample() + ndjson({ type: 'note' }), 'line 6: "type" cannot be "note"'],
    [sample() + ndjson({ ...frame, at: '1' }), 'line 6: "at" cannot be "1"'],
    [
      sample() + ndjson({ ...frame, at: 1798194359.376 }),
      'line 6: "at" cannot be 1798194359.376 .it looks like seconds',
    ],
    [sample() + ndjson({ ...frame, at: 1798194359376100 }), 'line 6: "at" cannot be \\d+ .it looks like a finer unit'],
    [sample() + ndjson({ ...frame, line: undefined }), 'line 6: "line" is missing'],
    [sample() + ndjson({ ...frame, line: 'a\nb' }), 'a frame is one line'],
    [sample() + ndjson({ ...frame, connection: '9' }), 'line 6: connection 9 was not declared'],
    [sample() + ndjson({ ...frame, from: 'agent' }), '"from" cannot be "agent" in an MCP connection'],
    [sample() + sample().split('\n')[1], 'line 6: connection 1 is declared twice'],
    [Buffer.from(sample(), 'latin1'), 'neither UTF-8 nor UTF-16'],
    [Buffer.from(sample(), 'utf16le'), 'nor UTF-16 with a byte order mark'],
    [Buffer.from(sample(), 'utf16le').swap16(), 'nor UTF-16 with a byte order mark'],
    [sample().replace('"format":1', '"format":3'), 'newer agent-taps: it has format 3.*Upgrade'],
    ['some log\n', 'is in no format that we know'],
    ['', 'is empty'],
    [sample().split('\n')[0], 'holds no connection'],
  ])('case %#', async (content, problem) => {
    const [db, file] = [newDb(), join(newFolder(), 'in.ndjson')];
    await importRuns(CAPTURE, { db });
    const before = contentOf(db);
    writeFileSync(file, content);
    await expect(importRuns(file, { db })).rejects.toThrow(new RegExp(`^${file}.*${problem}`));
    expect(contentOf(db)).toEqual(before);
  });

  test.each([
    [ndjson({ ...frame, http: 'Authorization: Bearer SECRET-1' }), '"http" cannot be "Authorization: Bearer [masked]"'],
    [ndjson({ ...frame, at: `${'x '.repeat(20)}ghp_SECRET${'a1'.repeat(15)}` }), 'x [masked]"'],
    [ndjson({ ...frame, at: 'serve -e GH=SECRET-2' }), '"serve -e GH=[masked]"'],
    [ndjson({ ...frame, connection: 'pg://u:SECRET@h' }), 'connection pg://u:[masked]@h was not declared'],
    ['{"type":"frame","password":SECRET-3}\n', "it is no JSON (Unexpected token 'S')"],
    ['SECRET-4\n', 'it is no JSON'],
  ])('and without its secret: %s', async (line, problem) => {
    const file = join(newFolder(), 'in.ndjson');
    writeFileSync(file, sample() + line);
    const { message } = await importRuns(file, { db: newDb() }).catch((error) => error);
    expect(message).toContain(problem);
    expect(message).not.toContain('SECRET');
  });

  test('a missing file creates no database', async () => {
    const db = newDb();
    expect(await taps(['import', 'missing.ndjson', '--db', db])).toMatchObject({
      code: 2,
      stderr: 'taps: missing.ndjson cannot be read: there is no such file\n',
    });
    expect(existsSync(db)).toBe(false);
  });
});
