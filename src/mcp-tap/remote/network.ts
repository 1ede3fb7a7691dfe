import { Agent, type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { isLoopback } from '../../os/web/address.js';
import { codeOf, messageOf } from '../../text/errors.js';

/** Node's own `fetch` gives up after five silent minutes. How long a call may last is for the two sides to decide. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

let direct: Dispatcher | undefined;
let proxied: Dispatcher | undefined;

/** Follows `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, except to this machine. */
export function dispatcherFor({ hostname }: URL): Dispatcher {
  direct ??= new Agent(NO_TIMEOUTS);
  if (isLoopback(hostname)) return direct;
  proxied ??= new EnvHttpProxyAgent(NO_TIMEOUTS);
  return proxied;
}

export async function fetchWithoutTimeouts(url: URL, init: RequestInit = {}): Promise<Response> {
  try {
    // The types of Node describe an older copy of this same library.
    const response = await fetch(url, { ...(init as object), dispatcher: dispatcherFor(url) });
    return response as unknown as Response;
  } catch (error) {
    throw init.signal?.aborted ? error : new Error(`${url.host} did not answer: ${causeOf(error)}`);
  }
}

/** The error itself says only "fetch failed" or "terminated". */
export function causeOf(error: unknown): string {
  if (error instanceof Error && error.cause instanceof Error) return causeOf(error.cause);
  return messageOf(error) || codeOf(error);
}
