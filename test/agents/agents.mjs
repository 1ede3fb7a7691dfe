// All that differs between the agents. `model` is the scripted model's address, and `servers` are those of the agent's
// own config, by name. `read` and `search` are calls of its built-in tools.
import { join } from 'node:path';
import * as chatCompletions from './models/chat-completions.mjs';
import * as gemini from './models/gemini.mjs';
import * as messages from './models/messages.mjs';
import * as responses from './models/responses.mjs';
import { nodeFrom } from './node.mjs';
import { SERVER } from './plan.mjs';

const installed = (path) => join(import.meta.dirname, 'node_modules', path);
const json = JSON.stringify;

export const AGENTS = {
  gemini: {
    command: () => [nodeFrom(20), installed('.bin/gemini'), '--acp', '-m', 'gemini-2.5-flash'],
    ignoresEndOfInput: true,
    api: gemini,
    read: (path) => ({ name: 'read_file', arguments: { file_path: path } }),
    env: (model) => ({ GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: model, GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    files: (_model, servers) => ({
      '.gemini/settings.json': json({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false },
        mcpServers: servers,
      }),
    }),
  },

  opencode: {
    // `opencode-ai` is only an install script that picks one of these builds.
    command: () => [
      installed(`opencode-linux-${process.arch === 'x64' ? 'x64-baseline' : process.arch}/bin/opencode`),
      'acp',
      // Its error responses do not say what went wrong.
      '--print-logs',
      '--log-level=ERROR',
    ],
    api: chatCompletions,
    read: (path) => ({ name: 'read', arguments: { filePath: path } }),
    env: () => ({
      OPENCODE_PURE: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    }),
    files: (model, servers) => ({
      '.config/opencode/opencode.json': json({
        model: 'local/scripted',
        provider: {
          local: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${model}/v1`, apiKey: 'dummy' },
            models: { scripted: { tool_call: true } },
          },
        },
        share: 'disabled',
        permission: { [`${SERVER}_*`]: 'ask' },
        mcp: Object.fromEntries(
          Object.entries(servers).map(([name, { command, args }]) => [
            name,
            { type: 'local', command: [command, ...args] },
          ]),
        ),
      }),
    }),
  },

  claude: {
    command: () => [nodeFrom(22), installed('.bin/claude-agent-acp')],
    api: messages,
    read: (path) => ({ name: 'Read', arguments: { file_path: path } }),
    search: (query) => ({ name: 'ToolSearch', arguments: { query } }),
    env: (model) => ({
      ANTHROPIC_API_KEY: 'dummy',
      ANTHROPIC_BASE_URL: model,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ENABLE_TOOL_SEARCH: 'true',
    }),
    files: (_model, servers) => ({
      '.claude.json': json({ mcpServers: servers }),
      // Left alone it starts in auto mode, where it asks a model for permission and not the editor.
      '.claude/settings.json': json({ permissions: { defaultMode: 'default' } }),
    }),
  },

  codex: {
    command: () => [nodeFrom(20), installed('.bin/codex-acp')],
    api: responses,
    read: (path) => ({ name: 'exec_command', arguments: { cmd: `cat '${path}'`, login: false } }),
    env: () => ({ SCRIPTED_KEY: 'dummy', NO_BROWSER: '1', INITIAL_AGENT_MODE: 'read-only' }),
    files: (model, servers) => ({
      '.codex/config.toml': [
        'model = "scripted"',
        'model_provider = "local"',
        'check_for_update_on_startup = false',
        'analytics.enabled = false',
        'feedback.enabled = false',
        `model_providers.local = { name = "local", base_url = "${model}/v1", wire_api = "responses", env_key = "SCRIPTED_KEY" }`,
        ...Object.entries(servers).map(
          ([name, { command, args }]) => `mcp_servers.${name} = { command = ${json(command)}, args = ${json(args)} }`,
        ),
      ].join('\n'),
    }),
  },
};
