import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { tapHttpServer } from 'agent-taps';
import { onTestFinished } from 'vitest';
import { MCP_TAP, NODE, start } from './processes.js';
import { response, textResult } from './recordings.js';

export const JSON_TYPE = { 'content-type': 'application/json' };
export const SSE_TYPE = { 'content-type': 'text/event-stream' };
export const answer = (id, text = 'ok') => JSON.stringify(response(id, textResult(text)));
export const event = (data, fields = '') => `${fields}data: ${data}\n\n`;

/** A server on loopback for the length of a test. Resolves to its origin. */
export async function serve(handler, server = createServer()) {
  await once(server.on('request', handler).listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** An address on loopback where nothing listens any more. */
export async function deadOrigin() {
  const server = createServer();
  const origin = await serve(() => {}, server);
  await once(server.close(), 'close');
  return origin;
}

export async function tapFor(url, options = {}) {
  const tap = await tapHttpServer(url, options);
  onTestFinished(() => tap.close());
  return tap;
}

/** Starts the command itself, and waits for its address. */
export async function startTap(flags, options = {}) {
  const tap = start([NODE, MCP_TAP, ...flags], options);
  const [, url] = /listening on (\S+)\n/.exec(await tap.sees('listening on', 'stderr'));
  return { ...tap, url };
}

/** A tap before a server that the test plays by hand: `next()` gives each request as it has arrived. */
export async function tappedPuppet(options = {}, path = '/mcp') {
  const puppet = await servePuppet();
  return { ...puppet, tap: await tapFor(puppet.origin + path, options) };
}

export async function servePuppet() {
  const arrived = [];
  const waiting = [];
  const origin = await serve(async (request, reply) => {
    const closed = once(reply, 'close');
    const body = await buffer(request).catch(() => undefined);
    const received = { request, reply, body, closed };
    if (waiting.length > 0) waiting.shift()(received);
    else arrived.push(received);
  });
  return { origin, arrived, next: async () => arrived.shift() ?? new Promise((resolve) => waiting.push(resolve)) };
}

/** One request, with nothing decoded or followed. An object is sent as JSON. */
export function send(url, body, { headers, ...options } = {}) {
  const bytes = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const method = body === undefined ? 'GET' : 'POST';
  const request = httpRequest(url, { method, agent: false, headers: { ...JSON_TYPE, ...headers }, ...options });
  const chunks = [];
  const head = new Promise((resolve) =>
    request.on('error', resolve).on('response', (incoming) => resolve(incoming.on('error', () => {}))),
  );
  const done = head.then(async (incoming) => {
    if (incoming instanceof Error) return { error: incoming };
    await new Promise((resolve) => incoming.on('data', (chunk) => chunks.push(chunk)).on('close', resolve));
    const { statusCode: status, headers, complete } = incoming;
    return { status, headers, complete, bytes: Buffer.concat(chunks), text: Buffer.concat(chunks).toString() };
  });
  request.end(bytes);
  async function sees(text) {
    const incoming = await head;
    while (!Buffer.concat(chunks).includes(text)) await once(incoming, 'data');
    return Buffer.concat(chunks).toString();
  }
  return { head, done, sees, disconnect: () => request.destroy() };
}

/** Sends a request through the tap, and has the puppet answer it. */
export async function roundTrip({ tap, next }, body, [status, headers, content], options = {}) {
  const client = send(options.url ?? tap.url, body, options);
  const received = await next();
  received.reply.writeHead(status, headers).end(content);
  return { ...(await client.done), received };
}

export const outcomesOf = (tap) =>
  tap
    .run()
    .calls()
    .map(({ tool, status, text, error }) => [tool, status, text ?? error?.message].filter(Boolean).join(' '));

export const linesIn = (tap, filter = {}) =>
  tap
    .run()
    .frames(filter)
    .map(({ line }) => line);
