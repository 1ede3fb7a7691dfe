// Each of these starts a process, kills it at a random moment, and says how to check its recording.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { streamOf } from './evidence.mjs';
import { ADDRESS, post, serve } from './http.mjs';
import { NODE, Process, tapCommand, until } from './processes.mjs';
import { EchoClient, ping } from './traffic.mjs';

/** @typedef {import('./random.mjs').Random} Random */
/**
 * @typedef {object} Victim
 * @property {string} name Of its run.
 * @property {boolean} killed False if it ended by itself first.
 * @property {boolean} delivered Whether anything crossed it.
 * @property {(run: import('agent-taps').Run) => void} check
 */

/** Like some agents, it stays after the end of its input. It keeps what it was sent. */
const STUBBORN_ECHO = 'echo $$ > "$0.pid"; tee "$0.seen"; exec sleep 100 <&- >&- 2>&-';

/** Some lines span many chunks, and now and then a journal window. @param {Random} random */
const paddingOf = (random) => (random.oneIn(100) ? random.integer(60_000, 1_200_000) : random.integer(0, 400));

/** @param {string} path */
const contentOf = (path) => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** @param {string} db @param {string} name @param {Random} random @returns {Promise<Victim>} */
export async function killStdioTap(db, name, random) {
  const files = `${db}.${name}`;
  const protocol = random.oneIn(3) ? 'acp' : 'mcp';
  const flags = protocol === 'acp' && random.oneIn(2) ? ['--tap-mcp'] : [];
  const moment = random.pick(['start', 'traffic', 'traffic', 'traffic', 'traffic', 'exit']);
  const script = moment === 'exit' ? 'exec tee "$0.seen"' : STUBBORN_ECHO;
  const [lifeMs, exitMs] = [random.integer(0, moment === 'start' ? 200 : 500), random.integer(0, 200)];
  const client = new EchoClient(tapCommand(protocol, db, name, ...flags, '--', 'sh', '-c', script, files));
  const first = client.trip(0);
  if (moment !== 'start') await first;
  let isOver = false;
  const traffic = first.then(async () => {
    while (!isOver && client.sentBytes < 2e6)
      await client.trip(...Array.from({ length: random.integer(1, 8) }, () => paddingOf(random)));
  });
  await delay(lifeMs);
  isOver = true;
  if (moment === 'exit') {
    client.child.stdin.end();
    await delay(exitMs);
  }
  const exit = await client.kill();
  await traffic;
  assert(exit === 'SIGKILL' || (moment === 'exit' && exit === 0), `the tap ended with ${exit}: ${client.stderr}`);
  await requireGone(Number(contentOf(`${files}.pid`)));

  return {
    name,
    killed: exit === 'SIGKILL',
    delivered: contentOf(`${files}.seen`).length > 0,
    check(run) {
      const sides = /** @type {const} */ ([
        ['client', contentOf(`${files}.seen`)],
        [protocol === 'acp' ? 'agent' : 'server', client.received],
      ]);
      for (const [from, delivered] of sides) {
        const recorded = streamOf(run, from);
        assert(
          recorded.equals(client.sent.subarray(0, recorded.length)),
          `the ${from}'s frames are doubled or changed`,
        );
        assert(recorded.length >= delivered.length, `${delivered.length - recorded.length} delivered bytes are lost`);
      }
    },
  };
}

/** @param {string} db @param {string} name @param {Random} random @returns {Promise<Victim>} */
export async function killHttpTap(db, name, random) {
  /** @type {Record<'client' | 'server', string[]>} */
  const delivered = { client: [], server: [] };
  const server = await serve(async (request, response) => {
    const body = await text(request).catch(() => '');
    if (!body) return;
    delivered.client.push(body.trim());
    const { id, params } = JSON.parse(body);
    const answer = JSON.stringify({ jsonrpc: '2.0', id, result: { structuredContent: params.arguments } });
    if (id % 2) response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
    else response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${answer}\n\n`);
  });
  const tap = new Process(tapCommand('mcp', db, name, '--url', server.url));
  const url = await tap.prints('stderr', ADDRESS);
  const killed = delay(random.integer(0, 600)).then(() => tap.kill());
  // Node's fetch may not notice a server that dies while it connects.
  const late = new AbortController();
  void killed.then(() => setTimeout(() => late.abort(), 2000));
  try {
    for (let id = 1; ; id++) {
      const answer = await (await post(url, ping(id, paddingOf(random)), late.signal)).text();
      delivered.server.push(answer.replace('data: ', '').trim());
    }
  } catch {
    assert.equal(await killed, 'SIGKILL');
  } finally {
    server.close();
  }

  return {
    name,
    killed: true,
    delivered: delivered.client.length > 0,
    check(run) {
      for (const from of /** @type {const} */ (['client', 'server'])) {
        const lines = run.frames({ from }).map(({ line }) => line);
        // One more may have been on its way.
        assert(lines.length <= delivered[from].length + 1, `the ${from}'s frames are doubled`);
        assert(
          delivered[from].every((line, index) => line === lines[index]),
          `a delivered frame of the ${from} is lost`,
        );
      }
    },
  };
}

/** Returns whether the kill came in mid-ingest. @param {string} db @param {Random} random */
export async function killReader(db, random) {
  const reader = new Process([NODE, join(import.meta.dirname, 'reader.mjs'), db]);
  await reader.prints('stdout', /ingesting/);
  await delay(random.integer(0, 30));
  const exit = await reader.kill();
  assert(exit === 'SIGKILL' || exit === 0, `the reader ended with ${exit}: ${reader.stderr}`);
  return !reader.stdout.includes('done');
}

/** @param {number} pid 0 if the child did not get as far as saying it. */
async function requireGone(pid) {
  const isGone = () => {
    try {
      return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    } catch {
      return true;
    }
  };
  await until('the end of an orphan', isGone, 20_000).catch((error) => {
    process.kill(pid, 'SIGKILL');
    throw error;
  });
}
