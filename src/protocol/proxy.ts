// In a chain of ACP proxies, a proxy is an agent to its client, and a client to its successor. One connection carries both.
import { asObject } from '../text/json-shapes.js';
import type { Step } from './exchanges.js';
import type { MethodMessage } from './message.js';

/** The Rust SDK and its conductor write the methods of a proxy as extensions, such as `_proxy/successor`. */
export function withPlainProxyName(method: string): string {
  return method.replace(/^_(?=proxy\/(?:initialize|successor)$)/, '');
}

/** A proxy is greeted by another method, with the same params and result. */
export function isInitialize(method: string | undefined): boolean {
  return method === 'initialize' || method === 'proxy/initialize' || method === '_proxy/initialize';
}

/** The step that a `proxy/successor` or its response carries, if this is one. Its sender has the other role in it. */
export function stepWithin(step: Step): Step | undefined {
  if (step.kind === 'notification') {
    const message = unwrap(step.message);
    return message && { kind: 'notification', message, exchange: undefined };
  }
  const request = step.exchange && unwrap(step.exchange.request);
  if (!request || !step.exchange) return undefined;
  const exchange = { ...step.exchange, request };
  return step.kind === 'request' ? { kind: 'request', message: request, exchange } : { ...step, exchange };
}

function unwrap<Wrapper extends MethodMessage>(wrapper: Wrapper): Wrapper | undefined {
  const { method, params } = wrapper.params;
  if (withPlainProxyName(wrapper.method) !== 'proxy/successor' || typeof method !== 'string') return undefined;
  return { ...wrapper, method, params: asObject(params) };
}
