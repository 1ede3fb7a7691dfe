import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { linesOf, query, streamOf } from '../support/database.js';
import { acpTap, mcpTap, newDb, newFolder, run, script, start } from '../support/processes.js';

const AWKWARD = Buffer.concat([
  Buffer.from('\ufeff{ "id" : 9007199254740993, "n":1.0 }\r\n\n \nnull\nnot json\n\0\u001b[31m😀\n'),
  Buffer.from([0xff, 0xc3, 0x28, 0x0a, 0xed, 0xa0, 0x80, 0x0a]),
  Buffer.from('no line end'),
]);
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
/** Copies its input to both outputs. */
const TEE = script('process.stdin.pipe(process.stdout); process.stdin.pipe(process.stderr)');

describe.each([
  ['mcp-tap', mcpTap, 'server'],
  ['acp-tap', acpTap, 'agent'],
  ['acp-tap --tap-mcp', (db, command) => acpTap(db, command, ['--tap-mcp']), 'agent'],
])('%s', (_name, tap, peer) => {
  test('forwards and records awkward bytes exactly, on all three streams', async () => {
    const db = newDb();
    const { code, bytes, errorBytes } = await run(tap(db, TEE), AWKWARD);
    expect([code, bytes, errorBytes]).toEqual([0, AWKWARD, AWKWARD]);
    for (const from of ['client', peer, 'stderr'])
      expect(streamOf(openRecording(db).run().frames({ from }))).toEqual(AWKWARD);
  });

  test('passes part of a line at once, and records the line as one frame', async () => {
    const db = newDb();
    const tapped = start(tap(db, ['cat']));
    await tapped.echo('{"par');
    expect(linesOf(db)).toEqual([]);
    await tapped.echo('tial');
    expect(linesOf(db)).toEqual([]);
    await tapped.echo('":1}\n');
    expect(linesOf(db)).toEqual(['{"partial":1}', '{"partial":1}']);
  });

  test('forwards and records any bytes in any chunking', async () => {
    const piece = fc.oneof(
      fc.uint8Array({ minLength: 1, maxLength: 40 }).map(Buffer.from),
      fc.string({ unit: 'binary', minLength: 1 }).map(Buffer.from),
      fc.constantFrom('\n', '\r\n', '\n\n', '{"a":1}\n').map(Buffer.from),
      fc.integer({ min: 60_000, max: 140_000 }).map((length) => Buffer.alloc(length, 'é-')),
    );
    const cuts = fc.array(fc.tuple(fc.nat(), fc.boolean()), { minLength: 10, maxLength: 30 });
    const property = fc.asyncProperty(
      fc.array(piece, { minLength: 10, maxLength: 30 }),
      cuts,
      async (pieces, places) => {
        const input = Buffer.concat(pieces);
        const db = newDb();
        const tapped = start(tap(db, ['cat']));
        let sent = 0;
        for (const [end, ingestNow] of places
          .map(([place, flag]) => [place % input.length, flag])
          .sort(([a], [b]) => a - b)) {
          tapped.send(input.subarray(sent, end));
          sent = end;
          // Waiting for the echo makes the tap see this very chunking.
          while (tapped.received().length < sent) await once(tapped.child.stdout, 'data');
          if (ingestNow && sent > 0) openRecording(db).runs();
        }
        const { bytes, stderr } = await tapped.finish(input.subarray(sent));
        expect([digest(bytes), stderr]).toEqual([digest(input), '']);
        const recorded = openRecording(db).run();
        for (const from of ['client', peer]) expect(digest(streamOf(recorded.frames({ from })))).toBe(digest(input));
        expect(recorded.summary().complete).toBe(true);
      },
    );
    await fc.assert(property, { seed: 20_261_225, numRuns: 6, endOnFailure: true });
  });
});

test('holds the client back while nobody reads, and then delivers everything', async () => {
  const db = newDb();
  const input = Buffer.alloc(24 * 1024 * 1024, `${'x'.repeat(1023)}\n`);
  const child = script("process.stdin.pipe(process.stdout); setInterval(() => console.error('tick'), 20).unref()");
  const tapped = start(mcpTap(db, child));
  tapped.child.stdout.pause();
  tapped.send(input);
  // Stderr flows on meanwhile, and gives a tap without backpressure the time to swallow the input.
  await tapped.sees('tick\n'.repeat(25), 'stderr');
  expect(linesOf(db, { from: 'client' }).length).toBeLessThan(4096);
  tapped.child.stdout.resume();
  expect(digest((await tapped.finish()).bytes)).toBe(digest(input));
  expect(digest(streamOf(openRecording(db).run().frames({ from: 'server' })))).toBe(digest(input));
});

test('keeps stdout flowing while stderr is blocked', async () => {
  const tapped = start(mcpTap(newDb(), ['sh', '-c', 'head -c 4000000 /dev/zero >&2 & cat; wait']));
  tapped.child.stderr.pause();
  for (let count = 0; count < 200; count++) await tapped.echo(`line ${count}\n`);
  tapped.child.stderr.resume();
  expect((await tapped.finish()).errorBytes.length).toBe(4_000_000);
});

test('gives the child its arguments, the whole environment and the working folder', async () => {
  const cwd = newFolder();
  const report = [...script('console.log(JSON.stringify([process.argv.slice(1), process.env, process.cwd()]))'), '--'];
  const words = ['--db', 'x', '', 'a b', '--env-file', 'missing', '$HOME', '--'];
  const options = { cwd, env: { ODD: 'a=b\nü', TAPS_RUN: 'mine' } };
  const direct = await run([...report, ...words], '', options);
  expect(JSON.parse(direct.stdout)[0]).toEqual(words);
  expect((await run(mcpTap(newDb(), [...report, ...words]), '', options)).stdout).toBe(direct.stdout);

  const [, { TAPS_PARENT, ...environment }] = JSON.parse((await run(acpTap(newDb(), report), '', options)).stdout);
  expect({ ...environment, TAPS_PARENT: 'none' }).toEqual(JSON.parse(direct.stdout)[1]);
  expect(TAPS_PARENT).toContain('run=mine');
});

// Node gives its children sockets. Each helper holds only the one stream that it copies.
const THROUGH_FIFOS = `cd "$0" && mkfifo in out err && exec 3<&0
  cat <&3 >in 2>&- & cat <out 2>&- & cat >&2 <err &
  exec "$@" <in >out 2>err 3<&-`;

describe.each([
  ['sockets', (command) => command],
  ['pipes', (command) => ['sh', '-c', THROUGH_FIFOS, newFolder(), ...command]],
])('end of stream, over %s', (_kind, over) => {
  test('of stdin leaves the outputs open', async () => {
    const { stdout, stderr } = await run(over(mcpTap(newDb(), ['sh', '-c', 'cat; echo after; echo also >&2'])), 'in\n');
    expect([stdout, stderr]).toEqual(['in\nafter\n', 'also\n']);
  });

  test.each([
    ['stdout', 'exec >&-; cat >&2', 'stderr'],
    ['stderr', 'exec 2>&-; cat', 'stdout'],
  ])('of %s arrives while the child lives', async (closed, shell, open) => {
    const tapped = start(over(mcpTap(newDb(), ['sh', '-c', shell])));
    await once(tapped.child[closed], 'end');
    tapped.send('still here\n');
    await tapped.sees('still here\n', open);
    expect((await tapped.finish()).code).toBe(0);
  });
});

test('lets the client see a broken pipe when the child closes its input', async () => {
  const tapped = start(mcpTap(newDb(), ['sh', '-c', 'exec <&-; echo closed; exec sleep 600']));
  await tapped.sees('closed');
  const writer = setInterval(() => tapped.send('x\n'), 5);
  const [error] = await once(tapped.child.stdin, 'error');
  clearInterval(writer);
  expect(error.code).toMatch(/EPIPE|ECONNRESET/);
  expect(tapped.child.exitCode).toBe(null);
});

test('lets the child see a broken pipe when the client stops reading', async () => {
  const { stdout, stderr } = await run([
    'bash',
    '-c',
    '"$@" | head -n 1; echo $PIPESTATUS',
    '-',
    ...mcpTap(newDb(), ['yes']),
  ]);
  expect(stdout).toMatch(/^y\n(141|1)\n$/);
  expect(stderr).not.toContain('mcp-tap');
});

test('works with files and the null device as its streams', async () => {
  const folder = newFolder();
  const [db, input, output] = ['test.db', 'in', 'out'].map((name) => join(folder, name));
  const bytes = Buffer.concat([Buffer.alloc(300_000, 'line\n'), AWKWARD]);
  writeFileSync(input, bytes);
  const stdio = [openSync(input, 'r'), openSync(output, 'w'), 'ignore'];
  expect((await start(mcpTap(db, TEE), { stdio }).exited).code).toBe(0);
  stdio.slice(0, 2).forEach(closeSync);
  expect(digest(readFileSync(output))).toBe(digest(bytes));
  expect(digest(streamOf(openRecording(db).run().frames({ from: 'stderr' })))).toBe(digest(bytes));

  const empty = await start(mcpTap(db, ['sh', '-c', 'cat; echo done']), { stdio: ['ignore', 'pipe', 'pipe'] }).closed;
  expect([empty.code, empty.stdout, empty.stderr]).toEqual([0, 'done\n', '']);
});

test('leaves a shared pipe in blocking mode for the next program', async () => {
  const shell = `: | { "$@"; python3 -c 'import os; print(os.get_blocking(0), os.get_blocking(1))'; } | cat`;
  expect((await run(['sh', '-c', shell, '-', ...mcpTap(newDb(), ['echo', 'hi'])])).stdout).toBe('hi\nTrue True\n');
});

test('keeps a frame of 64 MiB whole; a longer one passes whole, is kept cut, and makes the connection incomplete', async () => {
  const limit = 64 * 1024 * 1024;
  for (const [length, cut] of [
    [limit, 0],
    [limit + 1, 1],
  ]) {
    const db = newDb();
    const input = Buffer.concat([Buffer.alloc(length, 'x'), Buffer.from('\nnext\n')]);
    const hash = script(
      "process.stdin.pipe(require('crypto').createHash('sha256').setEncoding('hex')).pipe(process.stdout)",
    );
    expect((await run(mcpTap(db, hash), input)).stdout).toBe(digest(input));
    expect(openRecording(db).runs()[0].complete).toBe(!cut);
    expect(query(db, "SELECT length(line) AS length, cut FROM frames WHERE sender = 'client' ORDER BY id")).toEqual([
      { length: limit, cut },
      { length: 4, cut: 0 },
    ]);
  }
});

test('gives times of the wall clock that have a fraction and never step back', async () => {
  const db = newDb();
  const before = Date.now();
  const tapped = start(mcpTap(db, ['cat']));
  for (let count = 0; count < 50; count++) await tapped.echo(`${count}.\n`);
  await tapped.finish();
  const times = openRecording(db)
    .run()
    .frames()
    .map((frame) => frame.at);
  expect(query(db, 'SELECT at FROM frames ORDER BY id').map((row) => row.at)).toEqual(times);
  expect(times.some((at) => !Number.isInteger(at))).toBe(true);
  expect(times[0]).toBeGreaterThan(before);
  expect(times.at(-1)).toBeLessThan(Date.now() + 2);
});
