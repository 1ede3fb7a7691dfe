import type { HttpDetails } from '../../../protocol/http.js';
import { type LogFrame, messagesOf } from './log.js';

/**
 * Puts the frames of an HTTP capture into HTTP requests, given only their sockets. One client uses several sockets, and
 * several clients may use the same ids, so an id counts only within its socket.
 */
export class Sockets {
  #requests = 0;
  readonly #lastPost = new Map<string, HttpDetails>();
  /** The POST that carried each open request, by socket and id. */
  readonly #carriers = new Map<string, HttpDetails>();

  /** Gives a frame its place in HTTP. An empty success is no frame, and gives undefined. */
  place(
    frame: LogFrame,
    socket: string,
    status: number | undefined,
    revision: string | undefined,
  ): LogFrame | undefined {
    const [message] = messagesOf(frame);
    const key = message && message.kind !== 'notification' ? `${socket} ${message.id}` : '';
    if (frame.from === 'client') {
      const post = { request: ++this.#requests, method: 'POST', sessionless: true };
      this.#lastPost.set(socket, post);
      if (message?.kind === 'request') this.#carriers.set(key, post);
      return { ...frame, http: revision ? { ...post, headers: { 'mcp-protocol-version': revision } } : post };
    }
    const carrier = message?.kind === 'response' ? this.#carriers.get(key) : undefined;
    if (carrier) {
      this.#carriers.delete(key);
      return { ...frame, http: { ...carrier, status } };
    }
    if (status === undefined || status < 400) return frame.line === '' ? undefined : frame;
    // The refusal of a GET comes with no message before it, and the socket's last POST has its answer by then.
    const post = this.#lastPost.get(socket) ?? { request: ++this.#requests, method: 'GET' };
    const line = `HTTP ${status}${frame.line && `: ${frame.line.trim()}`}`;
    return { ...frame, line, http: { ...post, status, event: 'failure' } };
  }
}
