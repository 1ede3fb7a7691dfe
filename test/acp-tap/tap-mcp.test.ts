import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/experimental/v2';
import { openRecording, tapAgent } from 'agent-taps';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RewritingDirection } from '../../src/acp-tap/rewriting-direction.js';
import { tapServersIn } from '../../src/acp-tap/tap-servers.js';
import {
  acpTap,
  copyPackage,
  DEMO_SERVER,
  fixture,
  MCP_TAP,
  NODE,
  newDb,
  newFolder,
  ROOT,
  run,
  start,
  taps,
} from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';

const rewrite = (line) =>
  tapServersIn(line, { prefixFor: (name) => ({ command: '/nöde', args: ['tap', name, '--'] }) });
const inSessionNew = (entry) =>
  `{ "id":1.0, "params":{"mcpServers":[ ${entry} ],"n":9007199254740993}, "method":"session/new" }\r`;

describe('the rewrite', () => {
  test.each([
    [
      'v1',
      '{"name":"é","command":"/s\\u0072v","args":[ "a" ],"env":[]}',
      '{"name":"é","command":"/nöde","args":["tap","é","--","/s\\u0072v", "a" ],"env":[]}',
    ],
    [
      'v2 with no args',
      '{"type":"stdio","name":"n","command":"c"}',
      '{"type":"stdio","name":"n","command":"/nöde","args":["tap","n","--","c"]}',
    ],
    [
      'args first, and empty',
      '{"args":[ ],"name":"n","command" : "c"}',
      '{"args":["tap","n","--","c" ],"name":"n","command" : "/nöde"}',
    ],
    [
      'null args',
      '{"name":"n","command":"c","args":null}',
      '{"name":"n","command":"/nöde","args":["tap","n","--","c"]}',
    ],
    [
      'a repeated key',
      '{"name":"n","command":"old","command":"c","args":[]}',
      '{"name":"n","command":"old","command":"/nöde","args":["tap","n","--","c"]}',
    ],
  ])('of an entry changes only command and args: %s', (_kind, before, after) => {
    expect(rewrite(Buffer.from(inSessionNew(before))).toString()).toBe(inSessionNew(after));
  });

  test.each([
    inSessionNew('{"type":"http","name":"n","url":"https://host","command":"c"}'),
    inSessionNew('{"name":"n","command":"mcp-tap","args":["--","c"]}'),
    inSessionNew('{"name":"n","command":7}, {"name":"n","command":"c","args":"x"}, null'),
    inSessionNew('{"name":"n","command":"c"}').slice(0, -3),
    inSessionNew('{"name":"n","command":"c"}').replace('session/new', 'session/prompt'),
    JSON.stringify(request(1, 'session/new', { _meta: { mcpServers: [{ name: 'n', command: 'c' }] } })),
  ])('leaves alone %s', (line) => {
    expect(rewrite(Buffer.from(line))).toBeUndefined();
  });

  test.each(['session/load', 'session/resume', 'session/fork'])('covers %s, also in a batch', (method) => {
    const batch = [request(1, 'other'), request(2, method, { mcpServers: [{ name: 'n', command: 'c' }] })];
    expect(JSON.parse(rewrite(Buffer.from(JSON.stringify(batch))))[1].params.mcpServers[0].command).toBe('/nöde');
  });

  test('gives the same bytes in any chunking, and journals what it received', () => {
    const lines = fc.array(
      fc.constantFrom(
        inSessionNew('{"name":"n","command":"c"}'),
        '{"a":"\xff"}',
        '',
        'say "mcpServers"',
        'Servers" "myServers"',
      ),
      { minLength: 1 },
    );
    const property = fc.property(lines, fc.infiniteStream(fc.integer({ min: 1, max: 60 })), (texts, sizes) => {
      const input = Buffer.from(texts.join('\n'), 'latin1');
      const rewritten = texts.map((text) => rewrite(Buffer.from(text, 'latin1'))?.toString('latin1'));
      const [journal, sentLines, output] = [[], [], []];
      const chunk = (_stream, bytes) => journal.push(Buffer.from(bytes));
      const direction = new RewritingDirection(
        {
          chunk,
          rewrite: (stream, tail, sent) => chunk(stream, tail) && sentLines.push(sent.toString('latin1')),
          endOfStream() {},
        },
        rewrite,
      );
      for (let offset = 0; offset < input.length; ) {
        const bytes = Buffer.from(input.subarray(offset, offset + sizes.next().value));
        offset += bytes.length;
        output.push(Buffer.from(direction.chunk(bytes)));
        // The relay reuses its buffer.
        bytes.fill(0);
      }
      output.push(direction.end());
      expect(Buffer.concat(output).toString('latin1')).toBe(
        texts.map((text, index) => rewritten[index] ?? text).join('\n'),
      );
      expect([Buffer.concat(journal), sentLines]).toEqual([input, rewritten.filter(Boolean)]);
    });
    fc.assert(property, { seed: 11, numRuns: 500 });
  });
});

const SERVER = { name: 'srv', command: '/bin/srv', args: ['-x'], env: [{ name: 'KEY', value: 'hunter2' }] };
const SESSION_NEW = ndjson(request(1, 'session/new', { cwd: '/', mcpServers: [SERVER] }));

test('without the flag, nothing is rewritten', async () => {
  expect((await run(acpTap(newDb(), ['cat']), SESSION_NEW)).stdout).toBe(SESSION_NEW);
});

test('one frame keeps the line as received and as sent, both masked', async () => {
  const db = newDb();
  const tapped = start(acpTap(db, ['cat'], ['--tap-mcp', '--run', 'r']));
  tapped.send(SESSION_NEW.slice(0, 90));
  await tapped.sees('"mcpServers"');
  const { stdout } = await tapped.finish(SESSION_NEW.slice(90));
  const flags = ['--db', db, '--run', 'r', '--name', 'srv', '--parent', expect.any(String)];
  expect(JSON.parse(stdout).params.mcpServers).toEqual([
    {
      ...SERVER,
      command: '/bin/sh',
      args: [join(ROOT, 'dist/bin/tap-launcher.sh'), NODE, MCP_TAP, ...flags, '--', '/bin/srv', '-x'],
    },
  ]);

  const [received, sent] = [SESSION_NEW, stdout].map((line) => line.replace('hunter2', '[masked]'));
  expect(openRecording(db).run().frames({ from: 'client' })).toMatchObject([
    { line: received.trim(), sent: sent.trim(), masked: true },
  ]);
  expect((await taps(['frames', '--db', db, '--raw', '--from', 'client'])).stdout).toBe(received);
  expect((await taps(['frames', '--db', db, '--raw', '--sent', '--from', 'client'])).stdout).toBe(sent);
});

test('a server is never tapped twice, even behind two agent taps', async () => {
  const { stdout } = await run(acpTap(newDb(), acpTap(newDb(), ['cat'], ['--tap-mcp']), ['--tap-mcp']), SESSION_NEW);
  expect(stdout.split('mcp-tap.cjs')).toHaveLength(2);
});

test('works between an ACP v2 client and agent of the official SDK', async () => {
  const tap = tapAgent(NODE, [fixture('agent-v2.mjs')]);
  const agent = spawn(tap.command, tap.args, { stdio: ['pipe', 'pipe', 'inherit'] });
  let onIdle;
  const idle = new Promise((resolve) => {
    onIdle = resolve;
  });
  await acp
    .client({ name: 'editor' })
    .onNotification('session/update', ({ params }) => void (params.update.state === 'idle' && onIdle()))
    .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (context) => {
      await context.request('initialize', { protocolVersion: 2, info: { name: 'editor', version: '1' } });
      const mcpServers = [{ type: 'stdio', name: 'rates', command: NODE, args: [DEMO_SERVER] }];
      const { sessionId } = await context.request('session/new', { cwd: '/', mcpServers });
      await context.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Quote' }] });
      await idle;
      const calls = tap.run().assertToolCall('shipping_quote', { server: 'rates', text: '12.00 USD', count: 1 });
      expect(calls).toMatchObject([{ session: sessionId, turn: 1 }]);
    });
  agent.stdin.end();
  await once(agent, 'exit');
});

test('a running tap still forwards a new session after its installation was removed', async () => {
  const install = newFolder();
  copyPackage(install, 'dist/bin');
  const tapped = start([NODE, join(install, 'dist/bin/acp-tap.cjs'), '--db', newDb(), '--tap-mcp', '--', 'cat']);
  await tapped.echo('started\n');
  rmSync(join(install, 'dist'), { recursive: true });
  const mcpServers = [{ name: 'shipping', command: 'serve', args: [], env: [] }];
  const line = ndjson(request(1, 'session/new', { cwd: '/', mcpServers }));
  expect(await tapped.finish(line)).toMatchObject({
    code: 0,
    stdout: `started\n${line}`,
    stderr: expect.stringContaining('server shipping is not tapped'),
  });
});
