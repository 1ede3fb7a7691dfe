import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseListen } from '../../src/mcp-tap/http/addresses.js';
import { EndpointRewriter } from '../../src/mcp-tap/http/endpoint-rewriter.js';
import { EventStreamParser } from '../../src/mcp-tap/http/event-stream.js';
import { isOwnHost } from '../../src/os/web/http-server.js';

const LINES = [
  '',
  '',
  'data',
  'data:',
  'data: é😀',
  'data:  {"a"',
  'event: endpoint',
  'event:x',
  'id: 1',
  ': note',
  'datas: 1',
];
const streams = fc
  .array(fc.tuple(fc.constantFrom(...LINES), fc.constantFrom('\n', '\r', '\r\n')), { maxLength: 20, size: 'max' })
  .map((lines) => lines.flat().join(''));
const sizes = fc.infiniteStream(fc.integer({ min: 1, max: 12 }));

function chunked(text, sizes) {
  const chunks = [];
  for (let rest = Buffer.from(text); rest.length > 0; rest = rest.subarray(chunks.at(-1).length))
    chunks.push(rest.subarray(0, sizes.next().value));
  return chunks;
}

test("in any chunking, the events are those that the official clients' parser finds", () => {
  const property = fc.property(streams, sizes, (text, sizes) => {
    const [ours, theirs] = [[], []];
    const parser = new EventStreamParser(({ type, data }) => ours.push([type, data.toString()]));
    for (const chunk of chunked(text, sizes)) parser.push(chunk);
    // Their parser waits to see what follows a last CR.
    createParser({ onEvent: ({ event = 'message', data }) => theirs.push([event, data]) }).feed(`${text}:`);
    expect(ours.filter(([, data]) => data)).toEqual(theirs.filter(([, data]) => data));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

test.each(['retry: 1000\n\n', 'id: 1\ndata: \n\n', 'event: ping\r\n\r\n'])(
  '%j passes at once, and so does a comment after it',
  (start) => {
    const rewriter = new EndpointRewriter((address) => address);
    for (const text of [start, ': ping\n\n']) expect(rewriter.push(Buffer.from(text)).toString()).toBe(text);
  },
);

test('a stream whose address needs no change passes byte for byte', () => {
  const property = fc.property(streams, sizes, (text, sizes) => {
    const rewriter = new EndpointRewriter((address) => address);
    const output = chunked(text, sizes).map((chunk) => rewriter.push(chunk));
    expect(Buffer.concat([...output, rewriter.rest()]).toString()).toBe(text);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test.each([
  ['8080', { host: '127.0.0.1', port: 8080 }],
  [':0', { host: '127.0.0.1', port: 0 }],
  ['LocalHost:80', { host: 'localhost', port: 80 }],
  ['[::1]:65535', { host: '[::1]', port: 65_535 }],
])('--listen %s', (text, address) => {
  expect(parseListen(text)).toEqual(address);
});

test.each(['localhost', 'host:65536', '::1:80', 'http://localhost:80', '[:]:80'])('--listen %s is refused', (text) => {
  expect(() => parseListen(text)).toThrow('must be HOST:PORT');
});

test.each([
  ['0.0.0.0', '192.0.2.1:80', true],
  ['0.0.0.0', '[2001:db8::1]:80', true],
  ['0.0.0.0', 'host.docker.internal:80', true],
  ['0.0.0.0', 'tap:80', true],
  ['0.0.0.0', 'example.test:80', false],
  ['example.test', 'example.test:80', true],
  ['127.0.0.1', 'tap:80', false],
  ['127.0.0.1', undefined, false],
])('listening on %s, the Host %s is accepted: %s', (listenHost, host, accepted) => {
  expect(isOwnHost(host, listenHost)).toBe(accepted);
});
