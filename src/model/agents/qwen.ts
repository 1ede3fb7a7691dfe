import { attempt } from '../../text/errors.js';
import { asString } from '../../text/json.js';
import { offlineSettings } from './gemini.js';
import { GENERIC, runsInBackground } from './generic.js';
import { DUMMY_KEY, type Preset, PURPOSE, use } from './preset.js';
import type { Profile } from './profile.js';

const PRESET: Preset = {
  name: 'qwen',
  command: ['qwen', '--acp'],
  install: 'npm install -g @qwen-code/qwen-code',
  variables: /^(?:QWEN|OPENAI|DASHSCOPE)_/,
  scripted: {
    // In its own default mode Qwen asks the model for permission, and not the client.
    args: ['--approval-mode', 'default'],
    env: (url) => ({ OPENAI_API_KEY: DUMMY_KEY, OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'scripted' }),
    files: () => ({ '.qwen/settings.json': JSON.stringify(offlineSettings('openai')) }),
    sideRequest: /^(?:\[SUGGESTION MODE:|Managed memory has)/m,
    search: {
      find: (query) => use('tool_search', { query, max_results: 20 }),
      toolsIn: (told) =>
        [...told.matchAll(/^<function>(.*)<\/function>$/gm)].map(([, json = '']) => attempt(() => JSON.parse(json))),
      call: (name, given) => use('tool_call', { name, arguments: given }),
    },
    readsBeforeChanging: true,
    shell: (command) => use('run_shell_command', { command, is_background: false }),
    read: (file_path) => use('read_file', { file_path }),
    write: (file_path, content) => use('write_file', { file_path, content }),
    edit: ({ path, old, replacement }) => use('edit', { file_path: path, old_string: old, new_string: replacement }),
    delegate: (prompt) =>
      use('agent', { prompt, description: PURPOSE, subagent_type: 'general-purpose', run_in_background: false }),
  },
};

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
  closesRefusedCallAs: () => 'failed',
  mergesEqualCalls: false,
  reportsSubagentCalls: (report) => !runsInBackground(report),
  tokenCounts: 'each-request',
  countsSubagentTokens: true,
  preset: PRESET,
};
