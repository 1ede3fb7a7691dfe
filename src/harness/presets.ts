import { join } from 'node:path';
import type { AgentOptions } from './options.js';

interface Preset extends Pick<AgentOptions, 'command' | 'args' | 'mcpServers'> {
  /** The caller's variables that it gets, besides those of the network. */
  variables?: RegExp;
}

const demoScript = (name: string): string => join(import.meta.dirname, '..', 'demo', `${name}.js`);

export const demoAgent: AgentOptions = {
  command: process.execPath,
  args: [demoScript('agent')],
  mcpServers: { shipping: { command: process.execPath, args: [demoScript('server')] } },
};

const NETWORK = /^(?:(?:https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|XDG_\w+_HOME)$/i;

// These keys are listed by name, so that an agent does not get similar ones such as `GOOGLE_CLIENT_SECRET`.
const GEMINI =
  /^GEMINI_|^GOOGLE_(?:API_KEY$|APPLICATION_CREDENTIALS$|CLOUD_(?:PROJECT|LOCATION)|GEMINI_|GENAI_|VERTEX_)/;
const OPENCODE =
  /^OPENCODE_|^(?:ANTHROPIC|OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|DEEPSEEK|GROQ|MISTRAL|XAI)_API_KEY$/;

const PRESETS: Record<string, Preset> = {
  gemini: { command: 'gemini', args: ['--acp'], variables: GEMINI },
  opencode: { command: 'opencode', args: ['acp'], variables: OPENCODE },
  claude: { command: 'claude-agent-acp', variables: /^(?:ANTHROPIC|CLAUDE)_/ },
  codex: { command: 'codex-acp', variables: /^(?:OPENAI|CODEX)_/ },
  demo: demoAgent,
};

export const PRESET_NAMES = Object.keys(PRESETS);

/** The user's arguments come after the preset's own, and their variables and servers win. */
export function fromPreset(name: string, own: Partial<AgentOptions> = {}): AgentOptions | undefined {
  const preset = Object.hasOwn(PRESETS, name) ? PRESETS[name] : undefined;
  if (!preset) return undefined;
  const { variables } = preset;
  const passed = Object.keys(process.env).filter(
    (key) => variables && /^\w+$/.test(key) && (variables.test(key) || NETWORK.test(key)),
  );
  return {
    ...own,
    command: own.command ?? preset.command,
    args: [...(preset.args ?? []), ...(own.args ?? [])],
    env: { ...Object.fromEntries(passed.map((key) => [key, `\${${key}}`])), ...own.env },
    mcpServers: { ...preset.mcpServers, ...own.mcpServers },
  };
}
