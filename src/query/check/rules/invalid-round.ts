import { MASK } from '../../../model/masks.js';
import { asObject, asObjects, asString, canonicalJson, spell } from '../../../text/json.js';
import { getOrAdd } from '../../../text/lists.js';
import { excerpt } from '../../../text/text.js';
import { STATELESS } from '../mcp-schema.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

const MAY_ASK = ['tools/call', 'prompts/get', 'resources/read'];
const INPUTS = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

export const invalidRound = {
  id: 'invalid-round',
  level: 'warning',
  explanation:
    'MCP 2026-07-28: an `input_required` result is malformed or misplaced, or its retry changed `requestState`.',
  sections: { mcp: '2026-07-28/basic/patterns/mrtr#basic-workflow' },
  needsEveryFrame: true,
  watchMessages() {
    /** The states that were given for each request, and the empty text for a round that had none. */
    const given = new Map<string, Set<string>>();
    return function* ({ kind, method, params, result, revision }) {
      if (revision < STATELESS) return;
      const isRetry = kind === 'request' && (params.inputResponses ?? params.requestState) !== undefined;
      if (!isRetry && result?.resultType !== 'input_required') return;
      const request = canonicalJson([method, params.name, params.uri, params.arguments]);
      const state = asString((result ?? params).requestState) ?? '';
      if (!result) {
        // If this connection shows no earlier round, that round was on another connection.
        const states = given.get(request);
        if (states && !states.has(state) && !states.has(MASK) && state !== MASK)
          yield `the client retried ${excerpt(method)} with ${state ? 'another' : 'no'} requestState; it must send back exactly what it got`;
        return;
      }
      getOrAdd(given, request, () => new Set()).add(state);
      if (!MAY_ASK.includes(method))
        yield `the server answered ${excerpt(method)} with input_required, which is only for ${MAY_ASK.join(', ')}`;
      if (result.inputRequests === undefined && result.requestState === undefined)
        yield 'an input_required result has neither inputRequests nor requestState; it needs one of them';
      for (const input of asObjects(Object.values(asObject(result.inputRequests))))
        if (!INPUTS.includes(spell(input.method)))
          yield `the server asked for the input ${quote(input.method)}; it may ask for ${INPUTS.join(', ')}`;
    };
  },
} as const satisfies Rule;
