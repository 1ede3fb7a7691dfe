import { asObject, isObject, type JsonObject } from '../text/json.js';
import { parseIfPossible } from '../text/json-walk.js';
import type { Frame } from './frame.js';

/** What happened, in a frame that holds no message and only describes HTTP. */
export type HttpEvent =
  /** A request with no message in it, such as the GET that opens a stream. */
  | 'request'
  /** A legacy SSE server named the address for its client's messages. */
  | 'endpoint'
  /** The client was told to repeat its request at another address. */
  | 'redirect'
  /** A stream broke off, and its responses may still come on another. */
  | 'interruption'
  /** The client gave up on the responses that the HTTP request still awaited. */
  | 'cancellation'
  /** The responses that the HTTP request still awaited will not come. */
  | 'failure';

/** What the HTTP tap puts in `Frame.http`. An imported frame may have any object there. */
export type HttpDetails = {
  /** The HTTP request that the frame travelled in or is about, counted from 1 within its connection. */
  request: number;
  method: string;
  /** The request named no session, so other clients may be using the same ids. */
  sessionless?: boolean;
  event?: HttpEvent;
  /** Only the first frame of a request has the path. */
  path?: string;
  status?: number;
  /** Only the first frame of a request, and the first of its response, have headers. */
  headers?: Record<string, string>;
  /** The `id` of an SSE event. */
  eventId?: string;
  /** The message had line breaks, and has a space in place of each. */
  folded?: boolean;
};

/** Whether a frame's line is the tap's own account of HTTP, and nothing that either side wrote. */
export function describesHttp({ http }: Pick<Frame, 'http'>): boolean {
  return typeof http?.event === 'string';
}

export function httpRequestOf({ http }: Frame): number | undefined {
  return typeof http?.request === 'number' ? http.request : undefined;
}

/** A POST without a session is answered in its own response, so its ids mean nothing outside it. */
export function isSelfContained({ http }: Frame): boolean {
  return http?.sessionless === true && http.method === 'POST';
}

const BROKEN_OFF = /^the response broke off/;
const NEVER_ANSWERED =
  /^(the server ended its stream|(the stream|the session|HTTP 200[^:]*) ended with no answer(,|$))|did not answer: (socket hang up|other side closed|read ECONNRESET)$/;
/** A gateway answers so for a server that it has lost, and does not say when. Envoy uses 503, which a server may too. */
const LOST_BY_GATEWAY = /^HTTP (502|504|52\d|503.*upstream connect error)(?!.*the server did not answer: )/;

/**
 * Whether the tap says that a server may have taken a request and gone away, which is all that HTTP shows of a crash. A
 * server that refuses a request, cannot be reached by the tap, or ends a stream in order that it be resumed has not.
 */
export function tellsOfBreak(frame: Frame): boolean {
  const { http, line } = frame;
  if (http?.event === 'interruption') return BROKEN_OFF.test(line);
  if (http?.event !== 'failure') return false;
  const isLost = LOST_BY_GATEWAY.test(line) && errorOfFailure(frame).code === undefined;
  return isLost || BROKEN_OFF.test(line) || NEVER_ANSWERED.test(line);
}

/** The error that an HTTP failure stands for: the JSON-RPC error in its body, or else the frame's own words. */
export function errorOfFailure({ line }: Frame): JsonObject {
  const { jsonrpc, error } = asObject(parseIfPossible(line.slice(line.indexOf('{'))));
  return jsonrpc !== undefined && isObject(error) ? error : { message: line };
}
