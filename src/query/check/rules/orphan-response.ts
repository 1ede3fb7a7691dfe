import { ERROR } from '../../../protocol/error-codes.js';
import type { PairedFrame } from '../../../protocol/exchanges.js';
import { excerptJson } from '../../../text/json.js';
import type { Rule } from '../rule.js';

export const orphanResponse = {
  id: 'orphan-response',
  level: 'warning',
  explanation: 'A response has no open request.',
  sections: { acp: 'overview#communication-model', mcp: 'basic#messages' },
  needsEveryFrame: true,
  watchFrames: () => orphansIn,
} as const satisfies Rule;

function orphansIn({ frame, steps }: PairedFrame): string[] {
  return steps.flatMap(({ message, exchange }) => {
    if (message.kind !== 'response' || exchange) return [];
    // An error with no id is the answer to a line that could not be read, unless its method was read. HTTP may refuse anything so.
    if (message.id === null && message.error)
      return message.error.code === ERROR.methodNotFound && !frame.http
        ? `the ${frame.from} sent ${excerptJson(message.error.message)} with no id; a notification gets no response, and a response needs the id of its request`
        : [];
    return `the ${frame.from} answered id ${excerptJson(message.id)}, which no open request has`;
  });
}
