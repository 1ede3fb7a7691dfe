import { hasMask } from '../../../model/masks.js';
import { asObject, asString } from '../../../text/json.js';
import { quote } from '../message.js';
import type { Rule } from '../rule.js';

export const invalidEncoding = {
  id: 'invalid-encoding',
  level: 'warning',
  explanation: "A message is not UTF-8, or a terminal's output in ACP v2 is not base64.",
  sections: { acp: 'transports', mcp: 'basic/transports' },
  watchMessages: () =>
    function* ({ frame, update, version }) {
      if (frame.base64 !== undefined && !frame.cut)
        yield `the ${frame.from} sent bytes that are not UTF-8, which every message must be`;
      if (version !== 2 || !asString(update.sessionUpdate)?.startsWith('terminal_')) return;
      const data = asString(update.data ?? asObject(update.output).data);
      if (data === undefined || hasMask(data) || (data.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(data))) return;
      const message = `a terminal's output is ${quote(data)}; each piece must be base64 by itself`;
      yield { message, section: 'v2/tool-calls#display-only-terminals' };
    },
} as const satisfies Rule;
