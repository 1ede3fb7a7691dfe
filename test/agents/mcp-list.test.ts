import { join } from 'node:path';
import { test } from 'vitest';
import { presetNamed } from '../../dist/harness/presets.js';
import { expectSameServers, FORMS, REMOTE } from './mcp-list.js';
import { nodeFrom } from './node.mjs';

const installed = (path) => join(import.meta.dirname, 'node_modules', path);
const offline = (name) => presetNamed(name).scripted.env('http://127.0.0.1:9');
const codex = [nodeFrom(20), installed('.bin/codex')];
const trustingShop = (name, home) => `${FORMS.codex(name)}[projects."${home}/work/shop"]\ntrust_level = "trusted"\n`;

test.for([
  {
    id: 'gemini',
    lists: [[nodeFrom(20), installed('.bin/gemini'), 'mcp', 'list']],
    env: (home) => ({ ...offline('gemini'), GEMINI_CLI_HOME: join(home, 'moved') }),
    places: [
      ['moved/.gemini/settings.json', FORMS.usual],
      ['moved/.gemini/extensions/shop/gemini-extension.json', FORMS.extension],
      ['work/shop/.gemini/settings.json', FORMS.usual],
    ],
    remote: REMOTE.gemini,
  },
  {
    id: 'qwen',
    lists: [[nodeFrom(22), installed('.bin/qwen'), 'mcp', 'list']],
    env: () => ({ ...offline('qwen'), QWEN_USAGE_STATISTICS_ENABLED: 'false' }),
    places: [
      ['.qwen/settings.json', FORMS.usual],
      ['.qwen/extensions/shop/qwen-extension.json', FORMS.extension],
      ['work/shop/.qwen/settings.json', FORMS.usual],
      ['work/shop/.mcp.json', FORMS.usual],
    ],
    remote: REMOTE.gemini,
  },
  {
    id: 'claude-code',
    lists: [[installed(`@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`), 'mcp', 'list']],
    env: () => offline('claude'),
    places: ['.claude.json', 'work/.mcp.json', 'work/shop/.mcp.json'].map((path) => [path, FORMS.usual]),
    remote: REMOTE.usual,
  },
  {
    id: 'codex',
    lists: [
      [...codex, 'mcp', 'list'],
      [...codex, '--profile', 'review', 'mcp', 'list'],
    ],
    places: [
      ['.codex/config.toml', trustingShop],
      ['.codex/review.config.toml', FORMS.codex],
      ['work/shop/.codex/config.toml', FORMS.codex],
    ],
    remote: REMOTE.codex,
    connects: false,
  },
  {
    id: 'opencode',
    lists: [
      [
        installed(`opencode-linux-${process.arch === 'x64' ? 'x64-baseline' : process.arch}/bin/opencode`),
        'mcp',
        'list',
      ],
    ],
    env: (home) => ({ ...offline('opencode'), npm_config_offline: 'true', OPENCODE_CONFIG_DIR: join(home, 'moved') }),
    places: [
      ['.config/opencode/opencode.json', FORMS.opencode],
      ['.config/opencode/config.json', FORMS.opencode],
      ['.opencode/opencode.json', FORMS.opencode],
      ['moved/opencode.json', FORMS.opencode],
      ['work/shop/opencode.jsonc', FORMS.opencodeNested],
      ['work/shop/.opencode/opencode.json', FORMS.opencode],
    ],
    remote: REMOTE.opencode,
  },
])('$id lists the servers that wrap lists, and takes a wrapped URL', { timeout: 300_000 }, expectSameServers);
