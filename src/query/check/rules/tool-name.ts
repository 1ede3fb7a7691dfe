import { hasMask } from '../../../model/masks.js';
import { excerpt } from '../../../text/text.js';
import { quote, toolsIn } from '../message.js';
import type { Rule } from '../rule.js';

export const toolName = {
  id: 'tool-name',
  level: 'warning',
  explanation:
    "A tool's name has over 64 characters, or others than letters, digits, `_` and `-`, which model APIs refuse.",
  sections: { mcp: '2025-11-25/server/tools#tool-names' },
  watchMessages: () =>
    function* (message) {
      // Older revisions say nothing of names.
      const hasLimits = message.revision >= '2025-11-25';
      for (const { name } of toolsIn(message)) {
        if (/^[\w-]{1,64}$/.test(name) || hasMask(name)) continue;
        const [character] = /[^\w-]/u.exec(name) ?? [];
        const fault = character ? `has ${quote(character)} in it` : `has ${name.length} characters`;
        const standing =
          hasLimits && !/^[\w.-]{1,128}$/.test(name) ? 'MCP advises against that, and' : 'that is legal, but';
        yield `the name of tool ${excerpt(name, 80)} ${fault}; ${standing} model APIs take only 1 to 64 letters, digits, _ and -`;
      }
    },
} as const satisfies Rule;
