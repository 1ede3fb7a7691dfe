import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { Receiver } from 'ws';
import { failure, type HttpConnection } from '../../mcp-tap/http/connection.js';
import type { RequestLog } from '../../mcp-tap/http/request-log.js';
import { headOf } from '../../os/web/upgrade.js';
import { MAX_FRAME_BYTES } from '../../protocol/frame.js';

/** Passes the bytes of an accepted WebSocket both ways, and records its messages as one connection. */
export async function tunnelWebSocket(log: RequestLog, accepted: IncomingMessage, agent: Socket): Promise<void> {
  const { connection, connections, request } = log;
  const client = request.socket;
  log.endHandshake(randomUUID());
  client.write(headOf(`HTTP/1.1 101 ${accepted.statusMessage}`, accepted.rawHeaders));
  record('client', client, connection);
  record('server', agent, connection);
  await Promise.all([carry(client, agent), carry(agent, client)]);
  connection.abandon(failure('the WebSocket closed with no answer'));
  connections.retire(connection);
}

/** It listens before the pipe does, so each message is in the journal before its last byte is forwarded. */
function record(from: 'client' | 'server', socket: Socket, connection: HttpConnection): void {
  const { recorder } = connection;
  const frames = new Receiver({ isServer: from === 'client', maxPayload: MAX_FRAME_BYTES, skipUTF8Validation: true })
    .on('message', (data: Buffer, isBinary: boolean) => {
      // The SDK ignores such a message, but another peer may act on it.
      if (isBinary) recorder.markLoss('a binary message passed on the WebSocket');
      else connection.add(from, data, { request: connection.nextRequest(), method: 'GET' });
    })
    .on('error', ({ message }) => recorder.markLoss(`the WebSocket could not be read: ${message}`));
  socket.on('data', (chunk: Buffer) => frames.writable && frames.write(Buffer.from(chunk)));
}

async function carry(from: Socket, to: Socket): Promise<void> {
  from.setTimeout(0).setNoDelay();
  from.on('error', () => {}).pipe(to);
  if (!from.destroyed) await new Promise((resolve) => from.on('close', resolve));
  to.destroySoon();
}
