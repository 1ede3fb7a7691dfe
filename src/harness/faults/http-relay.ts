import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { endToEndHeaders, isEventStream, withHeader } from '../../mcp-tap/http/headers.js';
import { Upstream } from '../../mcp-tap/http/upstream.js';
import { linesOf } from '../../os/lines.js';
import { type HttpServer, startHttpServer } from '../../os/web/http-server.js';
import type { Saboteur } from './saboteur.js';

/** Stands between an HTTP server and its tap. With `isLegacy`, responses travel on a stream that a GET has opened. */
export async function startHttpRelay(url: URL, isLegacy: boolean, saboteur: Saboteur): Promise<HttpServer> {
  const upstream = new Upstream(url);
  const streams = new Set<ServerResponse>();

  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const body = await buffer(request);
    const fate = await saboteur.fateOf(body.toString());
    if (fate === 'forward') return forward(request, body, response);
    if (fate === 'crash') for (const open of [response, ...streams]) open.destroy();
    else if (isLegacy) {
      response.writeHead(202).end();
      if (fate !== 'drop') [...streams].at(-1)?.write(`event: message\ndata: ${fate.answer}\n\n`);
    } else if (fate !== 'drop') response.writeHead(200, { 'Content-Type': 'application/json' }).end(fate.answer);
  };

  const forward = async (request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<void> => {
    // A compressed result could not be made larger.
    request.rawHeaders = withHeader(endToEndHeaders(request), 'accept-encoding', 'identity').flat();
    const sent = upstream.send(request).on('error', () => response.destroy());
    response.on('close', () => response.writableEnded || sent.destroy());
    const [answer] = (await once(sent.end(body), 'response')) as [IncomingMessage];
    let headers = withHeader(endToEndHeaders(answer), 'content-length', undefined);
    // A redirect within the server, as from /mcp to /mcp/, must lead here too.
    const location = answer.headers.location && upstream.follow(answer.headers.location, request)?.forClient;
    if (location) headers = withHeader(headers, 'location', location);
    response.writeHead(answer.statusCode ?? 502, headers.flat()).flushHeaders();
    if (isEventStream(answer)) return relayEvents(request, answer, response);
    const bytes = await buffer(answer);
    const text = bytes.toString();
    const reshaped = saboteur.reshaped(text);
    response.end(reshaped === text ? bytes : reshaped);
  };

  const relayEvents = async (
    request: IncomingMessage,
    answer: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> => {
    streams.add(response.on('close', () => streams.delete(response)));
    let event = '';
    for await (const line of linesOf(answer)) {
      const text = line.toString();
      // The older transport names the address for requests in an event, and they must come here too.
      const isEndpoint = /^event: ?endpoint\s*$/m.test(event);
      event += text.replace(/^(data: ?)(.*)/, (_, field: string, data: string) => {
        return field + (isEndpoint ? (upstream.follow(data, request)?.forClient ?? data) : saboteur.reshaped(data));
      });
      if (text.trim() !== '') continue;
      // Only whole events are written, so that an injected one never lands within another.
      response.write(event);
      event = '';
    }
    response.end(event);
  };

  const server = await startHttpServer({ name: 'fault relay' }, serve);
  return { ...server, close: () => server.close().finally(() => upstream.close()) };
}
