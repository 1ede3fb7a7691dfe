import { asObject } from '../../text/json.js';
import { isOnlyQuestion, type Report } from '../acp/reports.js';
import { GENERIC } from './generic.js';
import { DUMMY_KEY, type Preset, PURPOSE, use } from './preset.js';
import type { Profile } from './profile.js';

const BUILT_INS = {
  shell: ['bash'],
  read: ['read'],
  write: ['edit', 'write', 'multiedit', 'patch', 'apply_patch'],
  search: ['grep', 'glob', 'list'],
  delegate: ['task'],
  inert: ['todowrite', 'todoread', 'webfetch', 'websearch', 'question', 'invalid'],
};

const PRESET: Preset = {
  name: 'opencode',
  command: ['opencode', 'acp'],
  install: 'npm install -g opencode-ai',
  variables:
    /^OPENCODE_|^(?:ANTHROPIC|OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|DEEPSEEK|GROQ|MISTRAL|XAI)_API_KEY$/,
  scripted: {
    env: () => ({
      OPENCODE_PURE: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    }),
    files: (url) => ({
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'scripted/scripted',
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
            models: { scripted: { tool_call: true } },
          },
        },
        share: 'disabled',
        // Left alone, OpenCode never asks, and no policy could deny anything. An MCP tool's name has an underscore.
        permission: { '*_*': 'ask', bash: 'ask', edit: 'ask', task: 'ask' },
        // A subagent's requests for permission never reach the client, and it would wait for ever.
        agent: { general: { permission: { '*_*': 'allow', bash: 'allow', edit: 'allow' } } },
      }),
      // OpenCode would install its package for plugins.
      '.npmrc': 'offline=true\n',
    }),
    shell: (command) => use('bash', { command }),
    read: (filePath) => use('read', { filePath }),
    write: (filePath, content) => use('write', { filePath, content }),
    edit: ({ path, old, replacement }) => use('edit', { filePath: path, oldString: old, newString: replacement }),
    delegate: (prompt) => use('task', { prompt, description: PURPOSE, subagent_type: 'general' }),
  },
};

export const OPENCODE: Profile = {
  ...GENERIC,
  recognises: (name) => /^opencode$/i.test(name),
  // Only a call's first title is its tool's name. That of an MCP tool is its server's, an underscore, and its own.
  toolOf(report) {
    const [name = ''] = isTurnedInvalid(report) ? ['invalid'] : report.titles;
    if (!/^[\w-]+$/.test(name)) return undefined;
    return name.includes('_') && !Object.values(BUILT_INS).flat().includes(name) ? { mcp: name } : { builtIn: name };
  },
  builtIns: BUILT_INS,
  outputOf(report) {
    const output = GENERIC.outputOf(report);
    return output?.text === '(no output)' ? { ...output, text: '' } : output;
  },
  mayCompleteFailure: () => true,
  wasBlocked: isTurnedInvalid,
  // After three equal calls, OpenCode asks whether to go on.
  isNoCall: (report) => report.titles[0] === 'doom_loop' && isOnlyQuestion(report),
  closesRefusedCallAs: (report) => (isTurnedInvalid(report) ? 'completed' : 'failed'),
  mergesEqualCalls: false,
  writesBesideEditor: true,
  tokenCounts: 'last-request',
  preset: PRESET,
};

/** OpenCode hands a call that it cannot make to its tool `invalid`, which only tells the model why, and completes. */
function isTurnedInvalid({ titles, entry }: Report): boolean {
  const { tool, error } = asObject(entry.rawInput);
  return typeof tool === 'string' && typeof error === 'string' && titles.some((one) => /^invalid( tool)?$/i.test(one));
}
