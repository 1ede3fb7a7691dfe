import { type IncomingMessage, type RequestListener, type Server, ServerResponse } from 'node:http';

const webSocketRequests = new WeakSet<IncomingMessage>();

/** Whether the request came through `serveWebSockets`, so that its socket can be taken over. */
export function opensWebSocket(request: IncomingMessage): boolean {
  return webSocketRequests.has(request);
}

/** Has a request for a WebSocket served like any other. Its socket closes after a response. */
export function serveWebSockets(server: Server, serve: RequestListener): void {
  server.on('upgrade', (request: IncomingMessage, _socket, rest: Buffer) => {
    const { socket, method, url, headers, rawHeaders } = request;
    socket.on('error', () => {}).unshift(rest);
    if (headers.upgrade?.toLowerCase() !== 'websocket') {
      // Java's client offers HTTP/2 with its first request, whose body Node then leaves unread.
      const others = rawHeaders.filter((_text, at) => rawHeaders[at - (at % 2)]?.toLowerCase() !== 'upgrade');
      socket.unshift(headOf(`${method} ${url} HTTP/1.1`, others));
      server.emit('connection', socket);
      return;
    }
    const response = new ServerResponse(request).on('finish', () => socket.destroySoon());
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    webSocketRequests.add(request);
    serve(request, response);
  });
}

/** The bytes of a request's or a response's head. */
export function headOf(firstLine: string, rawHeaders: string[]): Buffer {
  const lines = rawHeaders.map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return Buffer.from(`${firstLine}\r\n${lines.join('')}\r\n`, 'latin1');
}
