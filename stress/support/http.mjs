import { once } from 'node:events';
import { createServer } from 'node:http';

/** Serves on a free port of loopback. @param {import('node:http').RequestListener} listener */
export async function serve(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    close() {
      server.close().closeAllConnections();
    },
  };
}

export const ADDRESS = /http:\/\/127\.0\.0\.1:\d+\S*(?=\s)/;

/** @param {string} url @param {string} body @param {AbortSignal} [signal] */
export function post(url, body, signal) {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return fetch(url, { method: 'POST', headers, body, signal });
}
