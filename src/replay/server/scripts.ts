import { META_PREFIX } from '../../model/mcp/server.js';
import { describesHttp } from '../../protocol/http.js';
import { asObject } from '../../text/json.js';
import type { Script } from '../playback.js';
import type { Recorded, RecordedNotification, RecordedRequest } from '../recorded.js';

/** What a server did about one request or notification of its client. */
export interface ServerScript extends Script {
  cause: RecordedRequest | RecordedNotification;
}

/** Gives each message of one connection to the client's message that caused it. */
export function cutServerScripts(messages: Recorded[]): ServerScript[] {
  const scripts: ServerScript[] = [];
  const scriptOf = new Map<Recorded | undefined, ServerScript | undefined>();
  const byToken = new Map<unknown, ServerScript>();
  const open = new Set<ServerScript>();
  let latest: ServerScript | undefined;

  const ownerOf = (message: Recorded): ServerScript | undefined => {
    if (message.kind === 'response') return scriptOf.get(message.request);
    if (message.kind === 'notification' && message.request) return scriptOf.get(message.request);
    const { method, params } = message;
    if (method === 'notifications/progress') return byToken.get(params.progressToken);
    const meta = asObject(params._meta);
    const subscription = method === 'notifications/cancelled' ? params.requestId : meta[`${META_PREFIX}subscriptionId`];
    if (subscription !== undefined)
      return scripts.findLast(
        ({ cause }) => isSubscription(cause) && cause.kind === 'request' && cause.id === subscription,
      );

    // Nothing else names its cause. Of several open requests, a call is the likeliest to ask or log.
    const task = asObject(meta[`${META_PREFIX}related-task`]).taskId;
    const waiting = [...open];
    return (
      waiting.findLast(({ cause }) => task !== undefined && cause.params.taskId === task) ??
      waiting.findLast(({ cause }) => cause.method === 'tools/call') ??
      waiting.at(-1) ??
      latest
    );
  };

  for (const message of messages) {
    if (message.fromClient && message.kind !== 'response' && message.method !== 'notifications/cancelled') {
      const script: ServerScript = { cause: message, at: message.at, messages: [] };
      scripts.push(script);
      scriptOf.set(message, script);
      byToken.set(asObject(message.params._meta).progressToken, script);
      if (message.kind === 'request' && !isSubscription(message)) open.add(script);
      if (message.method !== 'ping') latest = script;
      continue;
    }
    const owner = ownerOf(message);
    if (!owner) continue;
    owner.messages.push(message);
    if (message.kind === 'request') scriptOf.set(message, owner);
    else if (message.request === owner.cause) open.delete(owner);
  }
  return scripts;
}

export function isSubscription({ method }: { method: string }): boolean {
  return method === 'subscriptions/listen';
}

/** A probe copy is often stopped before it answers, and over HTTP a client may be turned away until it has signed in. */
export function isFalseStart(request: RecordedRequest): boolean {
  const frame = request.response?.frame;
  return frame?.http?.status === 401 || (isOpening(request) && (!frame || describesHttp(frame)));
}

export function isOpening({ method }: { method: string }): boolean {
  return method === 'initialize' || method === 'server/discover';
}
