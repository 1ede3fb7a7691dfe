import { describeError } from '../model/error-words.js';
import type { ExchangeRecord } from '../model/exchange-log.js';
import type { RunModel } from '../model/run.js';

/** What a client asked of an agent in vain, such as `session/new`. A prompt that failed is the end of its turn. */
export function failedRequests({ exchanges, connections }: RunModel): ExchangeRecord[] {
  const live = new Set(connections.filter((connection) => connection.live).map(({ id }) => id));
  return exchanges.filter(
    ({ protocol, from, method, status, connection }) =>
      protocol === 'acp' &&
      from === 'client' &&
      method !== 'session/prompt' &&
      (status === 'error' || (status === 'pending' && !live.has(connection))),
  );
}

export function describeFailedRequest({ method, status, error }: ExchangeRecord): string {
  if (status === 'pending') return `${method} was never answered`;
  return `${method} failed${error ? `: ${describeError(error)}` : ''}`;
}
