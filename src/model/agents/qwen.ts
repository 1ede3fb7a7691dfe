import { asString } from '../../text/json.js';
import { GENERIC } from './generic.js';
import type { Profile } from './profile.js';

export const QWEN: Profile = {
  ...GENERIC,
  recognises: (name) => /^qwen-code$/i.test(name),
  // A call of an MCP tool starts out under the name `tool_call`.
  toolOf({ metas }) {
    const name = metas.map(({ toolName }) => asString(toolName)).findLast(Boolean);
    if (name === undefined || name === 'tool_call') return undefined;
    return name.startsWith('mcp__') ? { mcp: name } : { builtIn: name };
  },
  builtIns: {
    shell: ['run_shell_command'],
    read: ['read_file'],
    write: ['edit', 'write_file', 'notebook_edit'],
    search: ['grep_search', 'glob', 'list_directory'],
    delegate: ['agent'],
    inert: ['tool_search', 'todo_write', 'web_fetch', 'ask_user_question', 'get_goal', 'update_goal', 'list_agents'],
  },
  closesRefusedCallAs: 'failed',
  reportsSubagentCalls: true,
  tokenCounts: 'each-request',
  countsSubagentTokens: true,
};
