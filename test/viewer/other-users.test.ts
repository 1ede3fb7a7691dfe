import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { servePage } from '../../dist/os/web/page-server.js';
import { isStrangerInListing, isStrangerInTable, listSockets } from '../../dist/os/web/socket-owner.js';
import { browserTest, openPage } from '../support/browser.js';
import { CLI, NODE, newDb, run, script, start } from '../support/processes.js';

const NOBODY = { uid: 65_534, gid: 65_534, cwd: '/' };
const canBeNobody = process.getuid?.() === 0 && spawnSync(NODE, ['-e', '0'], NOBODY).status === 0;

async function serve(options = {}) {
  const server = await servePage({ page: 'viewer', routes: {}, ...options });
  onTestFinished(() => server.close());
  return server;
}

const statusOf = async (url) => (await fetch(url, { redirect: 'manual' })).status;
async function statusForNobody(url) {
  const source = `fetch(${JSON.stringify(url)}, { redirect: 'manual' }).then(({ status }) => console.log(status))`;
  return Number((await run(script(source), '', NOBODY)).stdout);
}

browserTest('the address for a browser has no token, leads to the page and its place, and works once', async () => {
  const { url, oneTimeUrl } = await serve();
  expect(oneTimeUrl).not.toContain(new URL(url).searchParams.get('token'));
  expect(await statusOf(`${oneTimeUrl}0`)).toBe(403);
  const page = await openPage(`${oneTimeUrl}#view=frames`);
  await page.getByRole('heading', { name: 'agent-taps' }).waitFor();
  expect(page.url()).toBe(`${url}#view=frames`);
  expect((await page.reload()).status()).toBe(200);
  expect(await statusOf(oneTimeUrl)).toBe(403);
});

test.skipIf(!canBeNobody)('another user is refused with either address, and does not spend the code', async () => {
  const { url, oneTimeUrl } = await serve();
  expect([await statusForNobody(url), await statusForNobody(oneTimeUrl)]).toEqual([403, 403]);
  expect([await statusOf(url), await statusOf(oneTimeUrl)]).toEqual([200, 303]);
});

test.skipIf(!canBeNobody).each([
  ['ui', ['--db', newDb()], 'stdout'],
  ['mock', [], 'stderr'],
])('taps %s answers another user only with --any-user', async (command, flags, stream) => {
  const statuses = [];
  for (const more of [[], ['--any-user']]) {
    const printed = await start([NODE, CLI, command, ...flags, ...more]).sees('\n', stream);
    statuses.push(await statusForNobody(/http:\S+/.exec(printed)[0]));
  }
  expect(statuses).toEqual([403, 200]);
});

const ENDS = { localAddress: '127.0.0.1', localPort: 0x1b9e, remoteAddress: '127.0.0.1', remotePort: 0xc350 };
const row = (from, to, uid, inode = 77) =>
  `  1: ${from} ${to} 01 00000000:00000000 00:00000000 00000000 ${uid} 0 ${inode}`;
const [SERVER, CLIENT, MAPPED] = ['0100007F:1B9E', '0100007F:C350', '0000000000000000FFFF0000'];
const OURS = row(SERVER, CLIENT, 1000);

test.each([
  ['our own user', [OURS, row(CLIENT, SERVER, 1000)], false, false],
  ['our own user over IPv6', [OURS, row(MAPPED + CLIENT, MAPPED + SERVER, 1000)], false, false],
  ["root, such as WSL's relay", [OURS, row(CLIENT, SERVER, 0)], true, false],
  ['another user', [OURS, row(CLIENT, SERVER, 1001)], false, true],
  ['another user under WSL', [OURS, row(CLIENT, SERVER, 1001)], true, true],
  ['a socket that was closed', [OURS, row(CLIENT, SERVER, 0, 0)], false, true],
  ['a socket that is gone', [OURS], false, true],
  ['Windows, under WSL', [OURS], true, false],
  ['a system that lists no sockets', [], false, false],
])("Linux's table of sockets: %s", (_who, rows, isWsl, isStranger) => {
  expect(isStrangerInTable(rows.join('\n'), ENDS, [1000, 0], isWsl)).toBe(isStranger);
});

test.skipIf(spawnSync('lsof', ['-v']).error)("lsof's listing shows a connection of our own, and no other", async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect(server.address().port, '127.0.0.1');
  const [socket] = await once(server, 'connection');
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const listing = await listSockets(socket, [process.getuid(), 0]);
  const { localAddress, localPort, remoteAddress } = socket;
  expect(isStrangerInListing(listing, socket)).toBe(false);
  expect(isStrangerInListing(listing, { localAddress, localPort, remoteAddress, remotePort: 1 })).toBe(true);
});
