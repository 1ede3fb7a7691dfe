import { once } from 'node:events';
import { WebSocket } from 'undici';
import type { Host, Outgoing } from '../../mcp-tap/remote/host.js';
import type { Link } from '../../mcp-tap/remote/life.js';
import { causeOf, dispatcherFor } from '../../mcp-tap/remote/network.js';
import type { Settings } from '../../mcp-tap/remote/settings.js';

/** ACP over a WebSocket, where each text message is one line. */
export class WebSocketLink implements Link {
  readonly lost: Promise<string>;
  readonly #socket: WebSocket;
  readonly #opened: Promise<unknown>;
  #isClosing = false;

  constructor({ url, headers }: Settings, host: Host) {
    const socket = new WebSocket(url, { headers, dispatcher: dispatcherFor(url) });
    const details = host.newRequest('GET');
    let wasOpen = false;
    let cause = '';
    this.#socket = socket;
    this.#opened = once(socket, 'open').then(
      () => {
        wasOpen = true;
      },
      () => this.lost,
    );
    // The SDK ignores binary messages too.
    socket.onmessage = ({ data }) => typeof data === 'string' && void host.deliver(Buffer.from(data), details);
    socket.onerror = ({ error }) => {
      cause = causeOf(error);
    };
    this.lost = new Promise((resolve) => {
      socket.onclose = ({ code, reason }) => {
        if (this.#isClosing) return;
        const what = wasOpen
          ? `the WebSocket closed with code ${code}`
          : `${url.host} did not accept a WebSocket: check the URL and the headers`;
        resolve(reason || cause ? `${what} (${reason || cause})` : what);
      };
    });
  }

  async send({ bytes, settled }: Outgoing): Promise<void> {
    await this.#opened;
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(bytes.toString());
    await settled;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    if (this.#socket.readyState === WebSocket.CLOSED) return;
    this.#socket.close();
    await once(this.#socket, 'close').catch(() => {});
  }
}
