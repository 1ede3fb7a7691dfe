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
    // An error with no id is the answer to a line that could not be read.
    if (message.kind !== 'response' || exchange || (message.id === null && message.error)) return [];
    return `the ${frame.from} answered id ${excerptJson(message.id)}, which no open request has`;
  });
}
