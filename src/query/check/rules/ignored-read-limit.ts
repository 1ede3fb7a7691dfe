import { quote } from '../message.js';
import type { Rule } from '../rule.js';

// An ignored `line` cannot be told from the traffic: the file may have changed since any earlier read.
export const ignoredReadLimit = {
  id: 'ignored-read-limit',
  level: 'warning',
  explanation: 'ACP v1: the client answered `fs/read_text_file` with more lines than its `limit`.',
  sections: { acp: 'v1/file-system#reading-files' },
  watchMessages: () =>
    function* ({ method, params: { path, limit }, result }) {
      const content = result?.content;
      if (method !== 'fs/read_text_file' || typeof content !== 'string' || typeof limit !== 'number' || limit < 0)
        return;
      const lines = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
      if (lines > limit)
        yield `the client's answer for ${quote(path)} has a line count of ${lines}; the agent set a limit of ${limit}`;
    },
} as const satisfies Rule;
