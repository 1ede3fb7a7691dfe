import { EventEmitter, once } from 'node:events';
import { type AnyMessage, type InitializeRequest, RequestError, type Stream } from '@agentclientprotocol/sdk';
import { packageVersion } from '../os/package-files.js';
import { agentNameIn } from '../protocol/acp.js';
import { asObject, excerptJson, isObject, type JsonObject } from '../text/json.js';
import { AgentError } from './agent-error.js';

export const CLIENT_INFO = { name: 'agent-taps', version: packageVersion() };

const V1_OFFER: InitializeRequest = {
  protocolVersion: 1,
  clientInfo: CLIENT_INFO,
  clientCapabilities: {
    fs: { readTextFile: true, writeTextFile: true },
    terminal: true,
    session: { configOptions: { boolean: {} } },
  },
};
const V2_OFFER = { protocolVersion: 2, info: CLIENT_INFO, capabilities: {} };
/** One offer serves both versions of ACP, since each ignores the fields of the other. */
const EITHER_OFFER = { ...V1_OFFER, ...V2_OFFER };
/** A number, as some agents take no other id, and far from those that the SDK counts up. */
const SECOND_OFFER_ID = 1_000_000;

export interface Handshake {
  version: 1 | 2;
  /** What the agent calls itself. */
  name: string | undefined;
  /** The stream for the SDK's client of that version. Its `initialize` is not sent again, but gets the answer that the agent gave. */
  stream: Stream;
}

/** The SDK has a client for each version, and neither takes the other's answer. So the version is settled first. */
export async function shakeHands(stream: Stream, only: 1 | 2 | undefined, capabilities?: object): Promise<Handshake> {
  const reader = stream.readable.getReader();
  const writer = stream.writable.getWriter();
  const early: AnyMessage[] = [];
  const offer = async (id: number, params: object): Promise<JsonObject> => {
    await writer.write({ jsonrpc: '2.0', id, method: 'initialize', params });
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      // An agent that cannot read an offer cannot read its id either.
      const unread = params === EITHER_OFFER && 'error' in next.value && (next.value.id ?? null) === null;
      if (!('method' in next.value) && (next.value.id === id || unread)) return next.value;
      early.push(next.value);
    }
    throw new Error('The output ended');
  };

  const offers = {
    1: { ...V1_OFFER, ...(capabilities && { clientCapabilities: capabilities }) },
    2: { ...V2_OFFER, ...(capabilities && { capabilities }) },
  };
  let response = await offer(0, only ? offers[only] : EITHER_OFFER);
  // An agent of v1 may refuse a 2, or echo it.
  if (!only && !versionOf(response)) response = await offer(SECOND_OFFER_ID, V1_OFFER);
  const version = versionOf(response);
  if (!version || (only && only !== version)) throw refusal(response, only);

  const sdk = new EventEmitter();
  const initialized = once(sdk, 'initialize');
  let asked = false;
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if (asked) return writer.write(message);
      asked = true;
      early.unshift({ ...response, id: asObject(message).id } as AnyMessage);
      return void sdk.emit('initialize');
    },
  });
  const readable = new ReadableStream<AnyMessage>({
    async pull(controller) {
      await initialized;
      const message = early.shift() ?? (await reader.read()).value;
      if (message) controller.enqueue(message);
      else controller.close();
    },
  });
  return { version, name: agentNameIn(response.result), stream: { readable, writable } };
}

function versionOf({ result }: JsonObject): 1 | 2 | undefined {
  const { protocolVersion, info } = asObject(result);
  if (protocolVersion === 1) return 1;
  return protocolVersion === 2 && isObject(info) ? 2 : undefined;
}

function refusal({ result, error }: JsonObject, only: number | undefined): Error {
  if (isObject(error)) return new RequestError(Number(error.code), String(error.message), error.data);
  const answered = excerptJson(asObject(result).protocolVersion ?? null);
  return new AgentError('NOT_OFFERED', `The agent does not speak ACP ${only ?? '1 or 2'}; it answered ${answered}.`);
}
