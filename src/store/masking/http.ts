import { MASK } from '../../model/masks.js';
import { isObject, type JsonObject } from '../../text/json-shapes.js';
import { maskUrl } from './command-lines.js';
import { credentialsInTable } from './credentials.js';
import { isTellingName } from './names.js';
import { maskValues } from './repeats.js';

/** Any header may carry a credential under a name of its own, so only those that are known to be harmless are kept. */
const HARMLESS_HEADER =
  /^(?:accept(?:-encoding|-language)?|access-control-.*|allow|cache-control|content-(?:encoding|length|type)|date|host|last-event-id|mcp-(?:method|name|protocol-version)|origin|retry-after|sec-fetch-.*|server|traceparent|user-agent|vary|www-authenticate|x-accel-buffering|x-powered-by)$/i;

/** The values of these headers look like keys, but only name one request or repeat an argument of it. */
const HEADER_OF_ONE_REQUEST =
  /trace|baggage|idempotency|nonce|digest|md5|sha-?256|^(?:b3|cf-ray|if-.*|mcp-param-.*|sec-.*)$/i;

const CREDENTIAL_HEADER = /auth|cookie|key|secret|session|token/i;
/** A shorter word, such as `Bearer`, may be there by chance. */
const MIN_ECHO_LENGTH = 8;

/** Masks the credentials in a frame's HTTP details: the values of headers, and of a query. */
export function maskHttp(http: JsonObject): JsonObject {
  const masked = { ...http };
  if (typeof http.path === 'string') masked.path = maskQuery(http.path);
  if (typeof http.url === 'string') masked.url = maskUrl(http.url);
  if (isObject(http.headers))
    masked.headers = Object.fromEntries(
      Object.entries(http.headers).map(([name, value]) => [name, maskHeader(name, value)]),
    );
  return masked;
}

/** A client may send its key under any name. A server's opaque headers, such as an `ETag`, are mostly no credentials. */
export function credentialsInHeaders(headers: Record<string, string>, from: 'client' | 'server'): string[] {
  const mayHoldKey = (name: string): boolean =>
    from === 'client' && !HARMLESS_HEADER.test(name) && !HEADER_OF_ONE_REQUEST.test(name);
  const withoutScheme = (value: string): string => value.replace(/^[a-z]+ +(?=\S+$)/i, '');
  const table = Object.entries(headers).filter(([name]) => isTellingName(name) || mayHoldKey(name));
  const bare = table.map(([name, value]): [string, string] => [name, withoutScheme(value)]);
  return [...new Set(credentialsInTable([...table, ...bare]))];
}

/** Masks what a refusal repeats of its request's credentials, as in "the token … has expired". */
export function maskEchoes(text: string, requestHeaders: Record<string, string>): string {
  const secrets = Object.entries(requestHeaders)
    .flatMap(([name, value]) => (CREDENTIAL_HEADER.test(name) ? value.split(/[\s;,=]+/) : []))
    .filter(({ length }) => length >= MIN_ECHO_LENGTH);
  return maskValues(text, [...secrets, ...credentialsInHeaders(requestHeaders, 'client')]);
}

function maskHeader(name: string, value: unknown): unknown {
  if (HARMLESS_HEADER.test(name)) return value;
  return /^location$/i.test(name) && typeof value === 'string' ? maskQuery(value) : MASK;
}

/** A legacy SSE session's id is in the query, under any name. */
function maskQuery(address: string): string {
  return maskUrl(address).replace(/([?&#][^=?&#]*=)[^&#]+/g, `$1${MASK}`);
}
