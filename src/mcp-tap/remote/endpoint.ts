import { parseUrl } from '../../os/web/address.js';
import { withoutQuery } from '../http/response-log.js';
import type { Outgoing } from './host.js';
import { fetchWithoutTimeouts } from './network.js';
import type { Authorizer } from './oauth/authorizer.js';
import { Refusal } from './responses.js';
import type { Settings } from './settings.js';

export interface EndpointRequest {
  method: 'GET' | 'POST' | 'DELETE';
  /** The request goes to this address, within the same origin, in place of the endpoint's own. */
  url?: URL;
  /** A header with no value is left out. */
  headers: Record<string, string | undefined>;
  body?: Buffer;
  signal?: AbortSignal;
  /** Nobody waits for this request, so it may refresh a token but opens no browser. */
  background?: boolean;
  /** A sign-in can take longer than the host waits, and a call that the host has given up must not run after it. */
  isCancelled?(): boolean;
}

/** The POST that carries one line of the host's. */
export function postOf({ bytes, isCancelled }: Outgoing, headers: EndpointRequest['headers'] = {}): EndpointRequest {
  return { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body: bytes, isCancelled };
}

const MAX_REDIRECTS = 5;
/** A request is tried with up to three tokens: one that another tap left, a fresh one, and one with a wider scope. */
const MAX_TOKENS = 3;

/** The one origin that a tap sends its headers and tokens to. */
export class Endpoint {
  readonly url: URL;
  readonly headers: Settings['headers'];
  readonly #authorizer: Authorizer | undefined;

  constructor({ url, headers }: Settings, authorizer?: Authorizer) {
    this.url = url;
    this.headers = headers;
    this.#authorizer = authorizer;
  }

  /** Resolves to a 2xx response, and throws a `Refusal` for any other. A request that lacked a token is sent again. */
  async request(request: EndpointRequest): Promise<Response> {
    const renewedAfter = new Set<number>();
    for (let tokens = 0; ; tokens++) {
      const token = this.#authorizer?.token;
      const response = await this.#followRedirects(request, token);
      if (response.ok) return response;
      const refusal = await Refusal.of(response);
      if (!this.#authorizer?.mayHelp(refusal)) throw refusal;
      if (tokens === MAX_TOKENS || renewedAfter.has(refusal.status)) throw this.#authorizer.stillRefused(refusal);
      if (await this.#authorizer.replace(token, refusal, !request.background)) renewedAfter.add(refusal.status);
      if (request.isCancelled?.()) throw refusal;
    }
  }

  async #followRedirects(request: EndpointRequest, token: string | undefined): Promise<Response> {
    const { method, body, signal } = request;
    const headers = new Headers(this.headers);
    if (token) headers.set('authorization', `Bearer ${token}`);
    for (const [name, value] of Object.entries(request.headers)) if (value !== undefined) headers.set(name, value);

    let url = request.url ?? this.url;
    for (let redirects = 0; ; redirects++) {
      const response = await fetchWithoutTimeouts(url, {
        method,
        headers: [...headers],
        body,
        signal,
        redirect: 'manual',
      });
      const location = response.headers.get('location');
      if (response.status < 300 || response.status >= 400 || location === null) return response;
      await response.body?.cancel();
      const next = parseUrl(location, url.href);
      // After any redirect but 307 and 308, a client repeats a POST as a GET, without its message.
      const keepsMessage = method === 'GET' || response.status === 307 || response.status === 308;
      if (next?.origin !== this.url.origin || !keepsMessage || redirects === MAX_REDIRECTS)
        throw new Error(`HTTP ${response.status} to ${withoutQuery(location)} was not followed: correct the URL`);
      url = next;
    }
  }
}
