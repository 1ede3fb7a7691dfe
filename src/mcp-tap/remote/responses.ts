import { MAX_FRAME_BYTES } from '../../protocol/frame.js';
import { BoundedBytes } from '../http/bounded-bytes.js';
import { EventStreamParser, type ServerEvent, withoutBom } from '../http/event-stream.js';
import { quoted } from '../http/response-log.js';
import { causeOf } from './network.js';

/** The recording could not keep a larger message, and no official client takes one on stdio. */
const TOO_LARGE = 'a message of over 64 MiB was not passed on';

/** A response that is not 2xx. */
export class Refusal extends Error {
  readonly response: Response;
  readonly status: number;
  readonly body: Buffer;

  private constructor(response: Response, body: Buffer) {
    super(statusLine(response) + quoted(body));
    this.response = response;
    this.status = response.status;
    this.body = body;
  }

  static async of(response: Response): Promise<Refusal> {
    return new Refusal(response, await readBody(response).catch(() => Buffer.alloc(0)));
  }
}

export function statusLine({ status, statusText }: Response): string {
  return `HTTP ${status} ${statusText}`.trim();
}

export function isEventStream({ headers }: Response): boolean {
  return /^text\/event-stream\b/i.test(headers.get('content-type') ?? '');
}

export async function readBody(response: Response): Promise<Buffer> {
  const body = new BoundedBytes();
  for await (const chunk of chunksOf(response)) {
    body.add(chunk);
    if (body.isFull) throw new Error(TOO_LARGE);
  }
  return withoutBom(body.take());
}

/** Where a stream was, so that it can be resumed. */
export interface StreamPlace {
  lastEventId?: string;
  retryMs?: number;
}

/** The events that have data. Nothing more is read while the caller deals with one. */
export async function* readEvents(response: Response, place: StreamPlace = {}): AsyncGenerator<ServerEvent> {
  const events: ServerEvent[] = [];
  const parser = new EventStreamParser((event) => events.push(event));
  for await (const chunk of chunksOf(response)) {
    parser.push(chunk);
    place.retryMs = parser.retryMs ?? place.retryMs;
    for (const event of events.splice(0)) {
      place.lastEventId = event.id ?? place.lastEventId;
      if (event.data.length > MAX_FRAME_BYTES) throw new Error(TOO_LARGE);
      if (event.data.length > 0) yield event;
    }
  }
}

async function* chunksOf({ body }: Response): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of body ?? []) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  } catch (error) {
    throw new Error(`the response broke off: ${causeOf(error)}`);
  }
}
