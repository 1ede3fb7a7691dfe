import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { journalFiles, lock, query } from '../support/database.js';
import { blocksOf, commandsOf, userShell } from '../support/docs.js';
import {
  answer,
  deadOrigin,
  JSON_TYPE,
  outcomesOf,
  roundTrip,
  send,
  servePuppet,
  startTap,
  tapFor,
} from '../support/http.js';
import { serveStreamable } from '../support/http-servers.js';
import {
  ACP_TAP,
  MCP_TAP,
  mcpTap,
  NODE,
  newDb,
  newFolder,
  ROOT,
  run,
  start,
  taps,
  until,
} from '../support/processes.js';
import { callTool } from '../support/recordings.js';

async function running(db = newDb()) {
  const { origin, next } = await servePuppet();
  const tap = await startTap(['--db', db, '--url', `${origin}/mcp`]);
  const call = (tool, session = 's') =>
    roundTrip({ tap, next }, callTool(1, tool), [200, JSON_TYPE, answer(1)], {
      headers: { 'mcp-session-id': session },
    });
  return { db, tap, next, call };
}

test('prints one line, ingests by itself, and on SIGTERM ends what is open', async () => {
  const { db, tap, next, call } = await running();
  await call('done');
  await until(() => expect(query(db, 'SELECT * FROM frames')).toHaveLength(2));
  const open = send(tap.url, callTool(2, 'open'));
  await next();
  tap.child.kill();
  expect(await tap.closed).toMatchObject({ code: 0, stdout: '', stderr: `mcp-tap: listening on ${tap.url}\n` });
  expect((await open.done).error.code).toBe('ECONNRESET');
  expect(outcomesOf(openRecording(db))).toEqual(['done success ok', 'open error the tap was stopped']);
  expect([openRecording(db).runs(), journalFiles(db)]).toMatchObject([[{ live: false, complete: true }], []]);

  const copy = newDb();
  await importRuns(Readable.from([(await taps(['export', '--db', db])).stdout]), { db: copy });
  const contentOf = (path) => [openRecording(path).runs(), openRecording(path).run().frames()];
  expect(contentOf(copy)).toEqual(contentOf(db));
});

test('SIGKILL loses nothing, even while the database is locked', async () => {
  const db = newDb();
  await run(mcpTap(db, ['true']));
  const release = lock(db);
  const { tap, next, call } = await running(db);
  await call('first', 'one');
  await call('second', 'two');
  send(tap.url, callTool(2, 'seen'));
  await next();
  tap.child.kill('SIGKILL');
  await tap.closed;
  release();
  expect(outcomesOf(openRecording(db))).toEqual(['first success ok', 'second success ok', 'seen pending']);
  expect(openRecording(db).run().summary()).toMatchObject({ live: false, complete: true });
});

test('with nowhere to write, traffic flows after one warning', async () => {
  const file = newDb();
  writeFileSync(file, '');
  const { tap, call } = await running(join(file, 'below.db'));
  for (const session of 'abc') expect((await call('quote', session)).text).toBe(answer(1));
  tap.child.kill();
  const { code, stderr } = await tap.closed;
  expect([code, stderr.match(/not recording/g).length]).toEqual([0, 1]);
});

test('a session that cannot be recorded makes the run incomplete', async () => {
  const { db, tap, call } = await running();
  await call('first', 'one');
  await until(() => expect(query(db, 'SELECT * FROM frames')).toHaveLength(2));
  renameSync(db, `${db}.away`);
  mkdirSync(db);
  await call('unseen', 'two');
  await tap.sees('not recording', 'stderr');
  tap.child.kill('SIGKILL');
  await tap.closed;
  rmdirSync(db);
  renameSync(`${db}.away`, db);
  expect(() => openRecording(db).run().assertToolCall('unseen', { count: 0 })).toThrow(/could not record another/);
});

test('a server that nobody called is on record under its name', async () => {
  const tap = await tapFor(await deadOrigin(), { name: 'shop' });
  expect(tap.run().summary().connections).toMatchObject([{ name: 'shop', live: true, complete: true }]);
  // Its client may have gone around the tap.
  expect(() => tap.run().assertToolCall('refund', { server: 'shop', count: 0 })).toThrow(/the run has no messages/);
});

test('a tap that the library started ends with its program', async () => {
  const db = newDb();
  const source = `import { tapHttpServer } from 'agent-taps';
    await tapHttpServer('${await deadOrigin()}', { db: '${db}' });
    process.kill(process.pid, 'SIGKILL');`;
  await run([NODE, '--input-type=module'], source, { cwd: ROOT });
  await until(() => expect(openRecording(db).runs()[0].connections).toMatchObject([{ live: false, exitCode: 0 }]));
});

test("the manual's test works, and a tap's warning reaches the program's stderr", async () => {
  const url = await serveStreamable({ stateless: true });
  const client = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
    import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
    async function useMyClient(url) {
      const client = new Client({ name: 'mine', version: '1' });
      await client.connect(new StreamableHTTPClientTransport(new URL(url)));
      await client.callTool({ name: 'echo', arguments: { message: 'hello' } });
      await client.close();
    }`;
  const example = blocksOf('docs/http.md', 'js')[0].replace('http://localhost:3000/mcp', url);
  const unwritable = `await (await tapHttpServer('${url}', { db: '${newFolder()}' })).close();`;
  expect(
    await run([NODE, '--input-type=module'], [client, example, unwritable].join('\n'), { cwd: ROOT }),
  ).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^mcp-tap: not recording .*\n$/),
  });
});

test('mistakes are refused with their cause, and record nothing', async () => {
  const [db, { origin }, free] = [newDb(), await servePuppet(), await deadOrigin()];
  const mistakes = [
    [['--url', 'localhost:3000'], 'must start with http:// or https://, not "localhost:3000"'],
    [['--url', origin, 'cat'], 'either --url or a command'],
    [['--listen', '0', 'cat'], '--listen needs --url'],
    [['--url', origin, '--listen', 'localhost'], 'must be HOST:PORT'],
    [['--url', free, '--listen', new URL(origin).host], 'the port is in use'],
    [['--url', free, '--listen', new URL(free).port], "the server's own address"],
  ];
  for (const [flags, cause] of mistakes)
    expect(await run([NODE, MCP_TAP, '--db', db, ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  expect(journalFiles(db)).toEqual([]);
  await expect(tapFor(free, { listen: new URL(origin).host })).rejects.toThrow(/^The tap did not start: .*in use$/);
});

test('the stdio taps carry no HTTP code', () => {
  for (const tap of [MCP_TAP, ACP_TAP]) {
    const code = readFileSync(tap, 'utf8');
    expect(code).not.toMatch(/node:https?/);
    // Of zlib they take only the journal's checksum.
    expect(code.match(/zlib\w*\.\w+/g)).toEqual(['zlib.crc32']);
  }
});

test('the commands of the manual work', async () => {
  const shell = userShell();
  const address = await serveStreamable({ stateless: true });
  const onFreePorts = (block) => block.replace('http://localhost:3000/mcp', address).replace(':7400', ':0');
  const [listen, read] = commandsOf('docs/http.md', onFreePorts);
  const tap = start(['sh', '-c', `exec ${listen}`], shell);
  const [url] = /http:\S+/.exec(await tap.sees('/mcp\n', 'stderr'));
  const headers = { accept: 'application/json, text/event-stream' };
  await send(url, callTool(1, 'echo', { message: 'hello' }), { headers }).done;
  expect(await run(['sh', '-ec', read], '', shell)).toMatchObject({ code: 0, stderr: '' });
});
