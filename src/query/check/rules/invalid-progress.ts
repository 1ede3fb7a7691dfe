import { hasMask } from '../../../model/masks.js';
import type { Exchange } from '../../../protocol/exchanges.js';
import { asObject, spell } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const invalidProgress = {
  id: 'invalid-progress',
  level: 'warning',
  explanation: 'Progress did not rise, or its token is of no open request, or of two.',
  sections: { mcp: 'basic/utilities/progress' },
  needsEveryFrame: true,
  watchMessages() {
    /** The tokens of progress, by the side that asked and the token's value. */
    const tokens = new Map<string, { exchange: Exchange; isOpen: boolean; progress?: number }>();
    return function* ({ kind, method, params, result, fromClient, frame, step: { exchange } }) {
      // Clients without a session may each use the same token.
      if (frame.http?.sessionless) return;
      const isProgress = method === 'notifications/progress';
      const token = (isProgress ? params : asObject(params._meta)).progressToken;
      if (token === undefined || token === null || hasMask(spell(token))) return;
      const key = `${fromClient === (kind === 'request')} ${spell(token)}`;
      const known = tokens.get(key);
      if (kind === 'request' && exchange) {
        if (known?.isOpen && !known.exchange.cancelled && !known.exchange.request.params.task)
          yield `the ${frame.from} gave two open requests the progress token ${quote(token)}; each needs its own`;
        tokens.set(key, { exchange, isOpen: true });
      } else if (kind === 'response' && known && known.exchange === exchange) {
        // A task keeps its request's token.
        known.isOpen = Boolean(params.task && result?.task);
      } else if (isProgress && !known)
        yield `the ${frame.from} sent progress for the token ${quote(token)}, which no request gave`;
      else if (isProgress && known) {
        const { progress } = params;
        // Over HTTP a response may overtake a notification on another stream.
        if (!known.isOpen && !frame.http)
          yield `the ${frame.from} sent progress for the token ${quote(token)} after its response; it must stop before that`;
        else if (typeof progress === 'number' && progress <= (known.progress ?? Number.NEGATIVE_INFINITY))
          yield `the ${frame.from} sent the progress ${progress} after ${known.progress}; it must rise each time`;
        if (typeof progress === 'number') known.progress = progress;
      }
    };
  },
} as const satisfies Rule;
