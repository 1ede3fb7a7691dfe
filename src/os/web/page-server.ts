import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { attempt, messageOf, TapsError } from '../../text/errors.js';
import { parseJson, stringifyJson } from '../../text/json.js';
import { type Address, ANY_LOOPBACK_PORT } from './address.js';
import { startHttpServer } from './http-server.js';
import { builtPage } from './page-html.js';
import { isFromAnotherUser } from './socket-owner.js';

/** Where a page is served, and to whom. */
export interface Access {
  listen?: Address;
  /** The token is enough, whichever user of the machine brings it. */
  anyUser?: boolean;
}

export interface PageServerOptions extends Access {
  /** The source folder whose `page/main.tsx` is served. */
  page: string;
  /** Each route answers `POST /api/<name>`, taking and giving JSON. */
  routes: Record<string, (body: unknown) => unknown>;
  /** Called for each page that listens for events. Returns what to do when that page has gone. */
  onListener?: (send: (event: unknown) => void) => () => void;
}

export interface PageServer {
  /** The page's address, with the token. */
  url: string;
  /** The address to put on a browser's command line. It has no token, and leads to `url` once. */
  oneTimeUrl: string;
  close(): Promise<void>;
}

const MAX_BODY_BYTES = 128 * 1024 * 1024;

const ANOTHER_USER = 'This server answers only to the user who started it. To allow others, start it with --any-user.';
const SPENT_CODE = 'This link works only once. Open the whole address that the command printed.';
const WRONG_TOKEN = 'The token is missing or wrong. Open the whole address that the command printed.';

/** Serves one page and its routes on loopback, to our own user with the token. Resolves once it listens. */
export async function servePage(options: PageServerOptions): Promise<PageServer> {
  const { host, port } = options.listen ?? ANY_LOOPBACK_PORT;
  const token = randomBytes(16).toString('hex');
  const code = randomBytes(16).toString('hex');
  let isCodeSpent = false;
  const { opening, closing, policy } = builtPage(options.page, "'self'");
  const routes = new Map(Object.entries(options.routes).map(([name, route]) => [`POST /api/${name}`, route]));

  const strangers = new WeakMap<Socket, Promise<boolean>>();
  const refusalOfUser = async (socket: Socket): Promise<string | undefined> => {
    if (options.anyUser) return undefined;
    if (!strangers.has(socket)) strangers.set(socket, isFromAnotherUser(socket));
    return (await strangers.get(socket)) ? ANOTHER_USER : undefined;
  };

  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const start = (status: number, type: string): ServerResponse =>
      response.writeHead(status, {
        'content-type': `${type}; charset=utf-8`,
        'content-security-policy': `${policy}; frame-ancestors 'none'`,
        'cache-control': 'no-store',
        'cross-origin-resource-policy': 'same-origin',
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
      });
    const [path, query] = (request.url ?? '').split('?');
    const target = `${request.method} ${path}`;
    const route = routes.get(target);
    const bringsCode = target === 'GET /open';
    const given = new URLSearchParams(query).get(bringsCode ? 'code' : 'token');
    // Another user who is quicker than the browser is refused, and does not spend the code.
    const refusal =
      refusalOf(request, given, bringsCode ? code : token) ??
      (await refusalOfUser(request.socket)) ??
      (bringsCode && isCodeSpent ? SPENT_CODE : undefined);
    // A page that left meanwhile would never be heard to close.
    if (request.socket.destroyed) return;

    if (refusal) start(403, 'text/plain').end(refusal);
    else if (bringsCode) {
      isCodeSpent = true;
      response.setHeader('location', `/?token=${token}`);
      start(303, 'text/plain').end();
    } else if (target === 'GET /') start(200, 'text/html').end(opening + closing);
    else if (target === 'GET /events' && options.onListener) {
      start(200, 'text/event-stream').write('retry: 1000\n\n');
      const leave = options.onListener((event) => response.write(`data: ${stringifyJson(event)}\n\n`));
      response.once('close', leave);
    } else if (route) {
      readBody(request)
        .then(async (body) => stringifyJson((await route(body)) ?? null))
        .then(
          (json) => start(200, 'application/json').end(json),
          (error) => start(error instanceof TapsError ? 400 : 500, 'text/plain').end(messageOf(error)),
        );
    } else start(404, 'text/plain').end('There is nothing here.');
  };

  const { origin, close } = await startHttpServer({ name: 'taps', listen: { host, port } }, serve).catch((error) => {
    throw new TapsError('USAGE', `Cannot listen on ${host}:${port}: ${messageOf(error)}.`);
  });
  return { url: `${origin}/?token=${token}`, oneTimeUrl: `${origin}/open?code=${code}`, close };
}

/** The token travels in the address and never in a cookie, which a browser would also send to every other local port. */
function refusalOf(
  { headers: { host, origin } }: IncomingMessage,
  given: string | null,
  secret: string,
): string | undefined {
  if (origin !== undefined && origin !== `http://${host}`) return 'This server answers only to its own page.';
  const bytes = Buffer.from(given ?? '');
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret)) ? undefined : WRONG_TOKEN;
}

async function readBody(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new TapsError('USAGE', 'The request is larger than 128 MiB.');
  const body = attempt(() => parseJson(Buffer.concat(chunks).toString()));
  if (body === undefined) throw new TapsError('USAGE', 'The request is no JSON.');
  return body;
}
