import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { read } from '../hosts/support.js';
import { serveStreamable } from '../support/http-servers.js';
import { parseLines } from '../support/processes.js';
import { callTool, ndjson, notification, request } from '../support/recordings.js';
import { eventually, processes } from './support.js';
import { inPackage, NODE, newWindowsUser, onLinux, send, WITHOUT_KEEP_ALIVE } from './wine.js';

const tap = (protocol, command, flags = []) => [NODE, inPackage(`bin/${protocol}-tap.cjs`), ...flags, '--', ...command];
const script = (source) => [NODE, '-e', source];
const TEE = script('process.stdin.pipe(process.stdout); process.stdin.pipe(process.stderr)');
const CAT = script('process.stdin.pipe(process.stdout)');
const SERVER_CMD = `@echo off\r\n"${NODE}" "${inPackage('demo/server.js')}" %*\r\n`;
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
const json = async (user, ...args) => parseLines((await user.taps(...args, '--json')).stdout);

const clientInfo = { name: 'host', version: '1' };
const callSteps = (tool, given) => [
  {
    ...send(ndjson(request(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }))),
    sees: '"id":1',
  },
  { ...send(ndjson(notification('notifications/initialized'), callTool(2, tool, given))), sees: '"id":2' },
];
const QUOTE = callSteps('shipping_quote', { weight_kg: 2, zone: 'local' });

test.each([
  ['mcp', [], 'server'],
  ['acp', ['--tap-mcp'], 'agent'],
])('%s-tap %j forwards and records awkward bytes exactly, on all three streams', async (protocol, flags, peer) => {
  const user = newWindowsUser();
  const awkward = Buffer.concat([
    Buffer.from('\ufeff{"n":1.0}\r\n\n\0\x1a😀\n'),
    Buffer.from([0xff, 0xc3, 0x28, 0x0a]),
  ]);
  const { code, bytes, errorBytes } = await user.run(tap(protocol, TEE, flags), [send(awkward)]);
  expect([code, bytes, errorBytes]).toEqual([0, awkward, awkward]);
  for (const from of ['client', peer, 'stderr'])
    expect((await user.taps('frames', '--raw', '--from', from)).bytes).toEqual(awkward);
});

test('a part of a line passes at once, and a large stream passes whole', async () => {
  const user = newWindowsUser();
  const large = Buffer.alloc(8 * 1024 * 1024, `${'x'.repeat(1023)}\n`);
  const { code, bytes, stderr } = await user.run(tap('mcp', CAT), [{ ...send('{"par'), sees: '{"par' }, send(large)]);
  expect([code, stderr, digest(bytes)]).toEqual([0, '', digest(`{"par${large}`)]);
  expect(digest((await user.taps('frames', '--raw', '--from', 'server')).bytes)).toBe(digest(bytes));
});

test('the child gets its arguments, variables and folder, outlives its input, and gives its exit code', async () => {
  const user = newWindowsUser();
  const source = `process.stdin.resume().on('end', () => {
    console.log(JSON.stringify([process.argv.slice(1), process.env, process.cwd()]));
    process.exitCode = 7;
  })`;
  const command = [...script(source), '--', '--db', '', 'a b', '"q"', '%PATH%', 'a&b', 'ü\\', '--'];
  const options = { env: { ODD: 'a=b ü' } };
  const [direct, tapped] = [await user.run(command, [], options), await user.run(tap('mcp', command), [], options)];
  expect([tapped.code, JSON.parse(tapped.stdout)]).toEqual([7, JSON.parse(direct.stdout)]);
});

test('a program that is not there fails the tap, with its name', async () => {
  const { code, stdout, stderr } = await newWindowsUser().run(tap('mcp', ['no-such-server']));
  // The code is that of cmd, in which Wine and Windows differ.
  expect([code > 0, stdout, stderr]).toEqual([true, '', expect.stringContaining('no-such-server')]);
});

test('a tap that is killed takes its child along, and has lost nothing', async () => {
  const user = newWindowsUser();
  const stubborn = script('process.stdin.pipe(process.stdout); setInterval(() => {}, 987654)');
  await user.run(tap('mcp', stubborn), [{ ...send('one\n'), sees: 'one\n', kill: true }]);
  await eventually(() => expect(processes().filter((line) => line.includes('987654'))).toEqual([]));
  expect(await json(user, 'frames')).toMatchObject([
    { from: 'client', line: 'one' },
    { from: 'server', line: 'one' },
  ]);
});

test('wrap taps a .cmd server and one with a URL, doctor finds them well, and unwrap gives the same bytes', async () => {
  const user = newWindowsUser();
  user.write('bin\\shipping.cmd', SERVER_CMD);
  const mcpServers = {
    bare: { command: 'shipping' },
    path: { command: `${user.home}\\bin\\shipping.cmd`, args: ['a b'] },
    shell: { command: 'cmd', args: ['/c', 'shipping'] },
    remote: { url: await serveStreamable() },
  };
  const original = `\ufeff${JSON.stringify({ servers: mcpServers }, null, '\t').replaceAll('\n', '\r\n')}`;
  const file = user.write('AppData\\Roaming\\Code\\User\\mcp.json', original);
  const wrapped = await user.taps('wrap', '--all', '--tap-http', '--yes');
  expect(wrapped).toMatchObject({ code: 0, stderr: expect.stringContaining('unwrap first') });

  for (const [name, { command, args, env }] of Object.entries(JSON.parse(read(file).slice(1)).servers)) {
    const steps = name === 'remote' ? callSteps('echo', { message: 'hi' }) : QUOTE;
    const options = { env: { ...env, ...WITHOUT_KEEP_ALIVE } };
    expect(await user.run([command, ...args], steps, options), name).toMatchObject({ code: 0, stderr: '' });
    expect(await json(user, 'calls')).toMatchObject([{ server: name, status: 'success' }]);
  }
  expect((await json(user, 'doctor')).filter(({ level }) => level !== 'ok')).toEqual([]);
  expect((await user.taps('unwrap', '--all', '--yes')).code).toBe(0);
  expect(read(file)).toBe(original);
});

test('taps run drives an agent with a .cmd server, and its checks pass', async () => {
  const user = newWindowsUser();
  user.write('bin\\shipping.cmd', SERVER_CMD);
  const scenario = {
    agents: { demo: { command: NODE, args: [inPackage('demo/agent.js')] } },
    mcpServers: { shipping: { command: 'shipping' } },
    permissions: 'allow',
    prompts: ['Quote 2 kg, zone local'],
    expect: [{ tool: 'shipping_quote', count: 1, textInclude: '9.00' }],
  };
  user.write('my shop\\scenario.json', JSON.stringify(scenario));
  const result = await user.taps('run', 'scenario.json', '--db', 'run.db');
  expect(result.code, result.stdout + result.stderr).toBe(0);
  expect(await json(user, 'calls', '--db', 'run.db')).toMatchObject([{ status: 'success', verdict: 'confirmed' }]);
  expect((await user.taps('check', '--db', 'run.db')).code).toBe(0);
});

test('--tap-files sees what a turn added, changed and deleted', async () => {
  const user = newWindowsUser();
  user.write('my shop\\old.txt', 'old\r\n');
  user.write(
    'agent.cjs',
    `const fs = require('node:fs');
    require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (method === 'session/prompt') {
        fs.writeFileSync('price.txt', 'The price is 9.00 USD.\\r\\n');
        fs.mkdirSync('src');
        fs.writeFileSync('src/new é.txt', 'new\\r\\n');
        fs.rmSync('old.txt');
      }
      const results = { initialize: { protocolVersion: 1 }, 'session/new': { sessionId: 's' } };
      console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? { stopReason: 'end_turn' } }));
    });`,
  );
  const db = `${user.home}\\run.db`;
  const result = await user.taps(
    'run',
    '--db',
    db,
    '--workspace',
    user.cwd,
    '--prompt',
    'Go',
    '--',
    NODE,
    `${user.home}\\agent.cjs`,
  );
  expect(result.code, result.stdout + result.stderr).toBe(0);
  expect((await json(user, 'changes', '--db', db)).map(({ path, change }) => `${change} ${path}`).sort()).toEqual([
    'added src/new é.txt',
    'deleted old.txt',
    'modified price.txt',
  ]);
  expect((await user.taps('changes', '--db', db, '--patch')).stdout).toContain('+The price is 9.00 USD.\r\n');
  expect(read(onLinux(`${user.cwd}\\price.txt`))).toContain('9.00');
});
