import { randomUUID } from 'node:crypto';
import { sendText, startHttpServer } from '../../../os/web/http-server.js';
import { messageOf } from '../../../text/errors.js';

/** The page on loopback to which the browser returns from a sign-in. */
export interface Callback {
  url: string;
  state: string;
  /** The query that the browser came back with. */
  returned: Promise<URLSearchParams>;
  close(): Promise<void>;
}

/** Hosts that take a fixed port use `http://localhost:PORT/callback`, so that is what their users have registered. */
export async function listenForCallback(port: number | undefined): Promise<Callback> {
  const state = randomUUID();
  let finish: (query: URLSearchParams) => void = () => {};
  const returned = new Promise<URLSearchParams>((resolve) => {
    finish = resolve;
  });
  const listen = port === undefined ? undefined : { host: 'localhost', port };
  const server = await startHttpServer({ name: 'mcp-tap', listen }, async (request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    if (query.get('state') !== state)
      return sendText(response, 400, 'mcp-tap: this is not the sign-in that is under way.');
    response.on('close', () => finish(query));
    sendText(
      response,
      200,
      `mcp-tap: ${query.has('code') ? 'access was granted' : 'access was refused'}. You can close this tab.`,
    );
  }).catch((error) => {
    throw new Error(`cannot listen on port ${port ?? 0} for the browser's return: ${messageOf(error)}`);
  });
  return { url: `${server.origin}/callback`, state, returned, close: server.close };
}
