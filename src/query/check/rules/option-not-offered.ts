import { compareMasked } from '../../../model/masks.js';
import { SIGNS_IN, signInIdsOf } from '../../../protocol/acp.js';
import { asObject, asObjects, spell } from '../../../text/json.js';
import { quote, quoteChoices } from '../message.js';
import type { Rule } from '../rule.js';

export const optionNotOffered = {
  id: 'option-not-offered',
  level: 'warning',
  explanation: 'The client chose an option of a request for permission, or a way to sign in, that was not offered.',
  sections: { acp: 'tool-calls#requesting-permission' },
  watchMessages() {
    let signIns: unknown[] | undefined;
    return function* ({ kind, method, params, result }) {
      if (method === 'initialize' && result) signIns = signInIdsOf(result);
      if (kind === 'request' && SIGNS_IN.test(method) && signIns && isOutside(params.methodId, signIns)) {
        const message = `the client sent ${method} with ${quote(params.methodId)}; for that the agent offered ${quoteChoices(signIns)}`;
        yield { message, section: 'authentication' };
      }
      if (method !== 'session/request_permission' || !result || !Array.isArray(params.options)) return;
      const { outcome, optionId } = asObject(result.outcome);
      const offered = asObjects(params.options).map((option) => option.optionId);
      if (outcome === 'selected' && isOutside(optionId, offered))
        yield `the client chose the option ${quote(optionId)}; the agent offered ${quoteChoices(offered)}`;
    };
  },
} as const satisfies Rule;

function isOutside(chosen: unknown, offered: unknown[]): boolean {
  return typeof chosen === 'string' && offered.every((one) => compareMasked(chosen, spell(one)) === 'different');
}
