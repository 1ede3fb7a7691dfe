// Traffic that is too long, too deep or too slow to validate: through a tap and then each reader, under a memory cap.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { CAP_MIB, CAP_SECONDS, Capped, WAIT_LIMIT_MS } from '../support/capped.mjs';
import { chunksOf, HUGE, SMALL } from '../support/hostile-traffic.mjs';
import { ADDRESS, post, serve } from '../support/http.mjs';
import { NODE, tapCommand, withinTime } from '../support/processes.mjs';
import { READERS } from '../support/readers.mjs';
import { during } from '../support/scenario.mjs';
import { ping } from '../support/traffic.mjs';

const PEER = join(import.meta.dirname, '../support/hostile-peer.mjs');
const OVER_HTTP = 'a response of 1 GiB over HTTP';

/** @typedef {import('../support/hostile-traffic.mjs').Conversation} Conversation */

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder, only }) {
  const all = Object.entries(quick ? SMALL : { ...SMALL, ...HUGE }).filter(([name]) => name.includes(only));
  const readers = random.some(Object.entries(READERS), quick ? 3 : Number.POSITIVE_INFINITY);
  const facts = [`${readers.length} readers of each, within ${CAP_MIB} MiB and ${CAP_SECONDS} s of processor time`];
  /** @type {string[]} */
  const failures = [];
  for (const [name, build] of quick ? random.some(all, 1) : all) {
    const place = mkdtempSync(join(folder, 'case-'));
    const conversation = build();
    const db = join(place, 'test.db');
    const tap = await during(name, () => record(place, db, name, conversation));
    const input = Buffer.concat([...chunksOf(conversation.client)]).toString('latin1');
    /** @param {[string, import('../support/readers.mjs').Read]} reader */
    const measure = ([reader, read]) =>
      read({ db, folder: place, protocol: conversation.protocol, input }).then(
        ({ usage }) => [{ reader, ...usage }],
        ({ message }) => {
          failures.push(`${name}, ${reader}: ${message}`);
          return [];
        },
      );
    // The first one ingests. Beside it, another could get away with "locked".
    const first = await Promise.all(readers.slice(0, 1).map(measure));
    const costs = [...first, ...(await pLimit(2).map(readers.slice(1), measure))].flat();
    const [slowest] = costs.toSorted((one, other) => other.seconds - one.seconds);
    const peak = Math.max(...costs.map(({ peakMiB }) => peakMiB));
    facts.push(`${name}: tap ${tap}; readers ${peak} MiB and ${slowest?.seconds.toFixed(1)} s (${slowest?.reader})`);
    rmSync(place, { recursive: true });
  }
  if (!quick && OVER_HTTP.includes(only)) facts.push(await during(OVER_HTTP, () => recordOverHttp(folder)));
  assert(facts.length > 1, `no case has "${only}" in its name`);
  assert(failures.length === 0, [...failures, ...facts].join('\n'));
  return facts;
}

/** @param {Iterable<Uint8Array> | AsyncIterable<Uint8Array>} chunks */
async function digestOf(chunks) {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** @param {string} folder @param {string} db @param {string} name @param {Conversation} conversation */
async function record(folder, db, name, { protocol, client, peer }) {
  const tap = new Capped(folder, tapCommand(protocol, db, 'run', '--', NODE, PEER, name));
  const { stdin, stdout } = tap.child;
  const received = createHash('sha256');
  let lastByteAt = 0;
  stdout.on('data', (chunk) => {
    received.update(chunk);
    lastByteAt = performance.now();
  });
  Readable.from(chunksOf(client)).pipe(stdin);
  const exit = await withinTime(WAIT_LIMIT_MS, 'the traffic', tap.ended);
  const exitSeconds = (performance.now() - lastByteAt) / 1000;
  assert(exit === 0 && tap.stderr === '', `the tap ended with ${exit}: ${tap.stderr.slice(0, 300)}`);
  assert.equal(received.digest('hex'), await digestOf(chunksOf(peer)), 'the traffic was changed');
  return `${tap.usage.peakMiB} MiB, gone ${exitSeconds.toFixed(1)} s after the last byte`;
}

/** @param {string} folder */
async function recordOverHttp(folder) {
  const peaks = [];
  for (const [type, before, after] of [
    ['application/json', '', ''],
    ['text/event-stream', 'data: ', '\n\n'],
  ]) {
    /** @type {import('../support/hostile-traffic.mjs').Piece[]} */
    const body = [`${before}{"jsonrpc":"2.0","id":1,"result":"`, ['x', 1024 ** 3], `"}${after}`];
    const server = await serve((request, response) => {
      request
        .resume()
        .on('end', () => pipeline(chunksOf(body), response.setHeader('content-type', type ?? '')).catch(() => {}));
    });
    const tap = new Capped(folder, tapCommand('mcp', join(folder, 'http.db'), 'run', '--url', server.url));
    const response = await post(await tap.prints('stderr', ADDRESS), ping(1));
    assert.equal(await digestOf(response.body ?? []), await digestOf(chunksOf(body)), 'the traffic was changed');
    assert.equal(await tap.kill('SIGTERM'), 0, tap.stderr);
    server.close();
    peaks.push(`${tap.usage.peakMiB} MiB as ${type}`);
  }
  return `${OVER_HTTP}: tap ${peaks.join(', ')}`;
}
