// Run by `mcp-list.ts`, with only loopback. Fills a home with servers, and prints which of them a host's own `mcp list`
// names and which `taps wrap` does. Then it wraps a server with a URL, and prints what the host makes of that.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Hosts run only where loopback is all there is.');
const { id, home, lists, env: own, files, remote } = JSON.parse(process.argv[2]);
const cwd = join(home, 'work/shop');
const env = {
  PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  HOME: home,
  TMPDIR: home,
  TAPS_SYSTEM_ROOT: home,
  SHOP_KEY: 'sesame',
  ...own,
};

function write(path, text) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), text);
}

async function run([program, ...args]) {
  const running = promisify(execFile)(program, args, { cwd, env });
  running.child.stdin.end();
  const { stdout, stderr } = await running;
  return stdout + stderr;
}

const taps = (...args) =>
  run([process.execPath, join(import.meta.dirname, '../../dist/cli/main.js'), ...args, '--host', id]);
const namesIn = (text) => [...new Set(text.match(/server-\d+/g))].sort();

mkdirSync(cwd, { recursive: true });
await run(['git', 'init', '--quiet']);
for (const [path, text] of Object.entries(files)) write(path, text);
let theirs = '';
for (const list of lists) theirs += await run(list);
const ours = await taps('wrap', '--json');

const keys = new Set();
const server = createServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  keys.add(request.headers['x-key']);
  if (id === undefined) return response.writeHead(202).end();
  const greeting = {
    protocolVersion: params?.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'shop', version: '1' },
  };
  const result = { initialize: greeting, 'tools/list': { tools: [] }, ping: {} }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  response
    .writeHead(200, { 'Content-Type': 'application/json' })
    .end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}).listen(0, '127.0.0.1');
await once(server, 'listening');

for (const path of Object.keys(files)) write(path, path.endsWith('.toml') ? '' : '{}');
const original = remote.text.replace('@URL@', `http://127.0.0.1:${server.address().port}/mcp`);
write(remote.path, original);
await taps('wrap', 'remote', '--yes');
const listing = await run(lists[0]);
await taps('unwrap', 'remote', '--yes');
const unwrapped = readFileSync(join(home, remote.path), 'utf8').replace(/http:\/\/127[^"]*/, '@URL@');
console.log(JSON.stringify({ theirs: namesIn(theirs), ours: namesIn(ours), listing, keys: [...keys], unwrapped }));
server.close();
server.closeAllConnections();
