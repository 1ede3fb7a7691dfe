import { join } from 'node:path';
import type { Protocol } from '../protocol/frame.js';
import {
  appData,
  editorFolders,
  type Machine,
  pathsInFolder,
  systemPath,
  VS_CODE_BUILDS,
  xdgConfig,
} from '../shim/machine.js';
import { gooseConfig } from '../shim/policy-table.js';

/** The keys that lead to a table of entries. `*` stands for each project. */
export type Section = [protocol: Protocol, ...keys: string[]];

export interface Host {
  id: string;
  title: string;
  sections: Section[];
  userFiles(machine: Machine): (string | undefined)[];
  /** These paths are relative to a project's folder. */
  projectFiles?: string[];
  /** The host reads its project files in every folder above the project, also outside the repository. */
  readsAboveRepository?: boolean;
  /** Listed, but edited only when named with `--config`. */
  systemFiles?(machine: Machine): string[];
  /** What the host does with `command`, if it does more than start the program of that name. */
  command?: 'splits' | 'shell';
  /** In a remote project the host starts the same command lines on the other machine. */
  startsRemotely?: boolean;
  /** Entries of one name in several of its files are merged key by key. */
  mergesEntries?: boolean;
  /** Placeholders that mean something else in a command's variables than in a URL or a header. */
  expandsOnlyForUrls?: RegExp;
  /** What makes the host read its config again, if not a restart. */
  reload?: string;
}

const MCP_SERVERS: Section = ['mcp', 'mcpServers'];
const AGENT_SERVERS: Section = ['acp', 'agent_servers'];
const CLINE_SETTINGS = 'settings/cline_mcp_settings.json';
const OPENCODE_SECTIONS: Section[] = [
  ['mcp', 'mcp'],
  ['mcp', 'mcp', 'servers'],
];
const OPENCODE_FILES = ['opencode.json', 'opencode.jsonc'];
const KILO_FILES = ['kilo.json', 'kilo.jsonc', ...OPENCODE_FILES];
const KILO_FOLDERS = ['.kilo', '.kilocode'];

function copilotConfig({ env, home }: Machine): string {
  return join(env.COPILOT_HOME || join(home, '.copilot'), 'mcp-config.json');
}

/** Each of these names in each of these folders. */
function filesIn(folders: (string | undefined)[], names: string[]): string[] {
  return folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
}

/** The settings in a folder of Gemini CLI or its like, and the manifests of its extensions. */
function withExtensions(folder: string, manifest: string): string[] {
  return [join(folder, 'settings.json'), ...filesIn(pathsInFolder(join(folder, 'extensions')), [manifest])];
}

/** An administrator's settings for Gemini CLI or its like. */
function systemSettings(machine: Machine, folder: string, onMac: string): string {
  const others = { darwin: `Library/Application Support/${onMac}`, win32: `ProgramData/${folder}` };
  return join(systemPath(machine, `etc/${folder}`, others), 'settings.json');
}

/** A file that several hosts read counts as that of the first. */
export const HOSTS: Host[] = [
  {
    id: 'zed',
    title: 'Zed',
    sections: [AGENT_SERVERS, ['mcp', 'context_servers']],
    userFiles(machine) {
      if (machine.platform === 'win32') return [join(appData(machine), 'Zed/settings.json')];
      if (machine.platform === 'darwin') return [join(machine.home, '.config/zed/settings.json')];
      const flatpak = machine.env.FLATPAK_XDG_CONFIG_HOME || join(machine.home, '.var/app/dev.zed.Zed/config');
      return [xdgConfig(machine), flatpak].map((folder) => join(folder, 'zed/settings.json'));
    },
    projectFiles: ['.zed/settings.json'],
    command: 'shell',
    startsRemotely: true,
  },
  {
    id: 'jetbrains',
    title: 'JetBrains',
    sections: [AGENT_SERVERS],
    userFiles: ({ home }) => [join(home, '.jetbrains/acp.json')],
  },
  {
    id: 'cursor',
    title: 'Cursor',
    sections: [MCP_SERVERS],
    userFiles: ({ home }) => [join(home, '.cursor/mcp.json')],
    projectFiles: ['.cursor/mcp.json'],
    command: 'splits',
  },
  {
    id: 'claude-desktop',
    title: 'Claude Desktop',
    sections: [MCP_SERVERS],
    userFiles(machine) {
      const packages = join(machine.env.LOCALAPPDATA || join(machine.home, 'AppData/Local'), 'Packages');
      const packaged = machine.platform === 'win32' ? pathsInFolder(packages, /^Claude_/) : [];
      const folders = [...packaged.map((folder) => join(folder, 'LocalCache/Roaming')), appData(machine)];
      return folders.map((folder) => join(folder, 'Claude/claude_desktop_config.json'));
    },
    reload: 'Quit Claude Desktop fully and start it again',
  },
  {
    id: 'claude-code',
    title: 'Claude Code',
    sections: [MCP_SERVERS, ['mcp', 'projects', '*', 'mcpServers']],
    userFiles: ({ env, home }) => [join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')],
    projectFiles: ['.mcp.json'],
    readsAboveRepository: true,
    // Claude keeps the user's own credentials out of a server's URL and headers. Its list is not published, so this one
    // is wider.
    expandsOnlyForUrls:
      /\$\{(?:INPUT_|ANTHROPIC_|CLAUDE_|AWS_|AZURE_|GOOGLE_|CLOUDSDK_|ACTIONS_|OTEL_|CARGO_|CODEARTIFACT_|NPM_|PIP_|UV_|PYPI_|TWINE_|GIT_CONFIG_|GOAUTH|MCP_\w*CLIENT_SECRET|SELF_HOSTED_|ENVIRONMENT_SERVICE_|\w*PROXY)/i,
  },
  {
    id: 'copilot',
    title: 'Copilot CLI',
    sections: [MCP_SERVERS],
    userFiles: (machine) => [copilotConfig(machine)],
    projectFiles: ['.mcp.json', '.github/mcp.json'],
  },
  {
    id: 'vscode',
    title: 'VS Code',
    sections: [['mcp', 'servers'], ['mcp', 'mcp', 'servers'], ['mcp', 'mcp.servers'], MCP_SERVERS],
    userFiles: (machine) => [
      ...editorFolders(machine, VS_CODE_BUILDS).flatMap((at) => [join(at, 'mcp.json'), join(at, 'settings.json')]),
      copilotConfig(machine),
    ],
    projectFiles: ['.vscode/mcp.json', '.vscode/settings.json'],
  },
  {
    id: 'gemini',
    title: 'Gemini CLI',
    sections: [MCP_SERVERS],
    userFiles: ({ env, home }) => withExtensions(join(env.GEMINI_CLI_HOME || home, '.gemini'), 'gemini-extension.json'),
    projectFiles: ['.gemini/settings.json'],
    systemFiles: (machine) => [systemSettings(machine, 'gemini-cli', 'GeminiCli')],
  },
  {
    id: 'qwen',
    title: 'Qwen Code',
    sections: [MCP_SERVERS],
    userFiles: ({ env, home }) => withExtensions(env.QWEN_HOME || join(home, '.qwen'), 'qwen-extension.json'),
    projectFiles: ['.qwen/settings.json', '.mcp.json'],
    systemFiles: (machine) => [systemSettings(machine, 'qwen-code', 'QwenCode')],
  },
  {
    id: 'kimi',
    title: 'Kimi Code',
    sections: [MCP_SERVERS],
    userFiles: ({ env, home }) => [join(env.KIMI_CODE_HOME || join(home, '.kimi-code'), 'mcp.json')],
    projectFiles: ['.kimi-code/mcp.json', '.mcp.json'],
  },
  {
    id: 'codex',
    title: 'Codex',
    sections: [['mcp', 'mcp_servers']],
    userFiles({ env, home }) {
      const folder = env.CODEX_HOME || join(home, '.codex');
      return [join(folder, 'config.toml'), ...pathsInFolder(folder, /\.config\.toml$/)];
    },
    projectFiles: ['.codex/config.toml'],
    mergesEntries: true,
  },
  {
    id: 'opencode',
    title: 'OpenCode',
    sections: OPENCODE_SECTIONS,
    userFiles: (machine) => [
      ...filesIn([join(xdgConfig(machine), 'opencode')], ['config.json', ...OPENCODE_FILES]),
      ...filesIn([join(machine.home, '.opencode'), machine.env.OPENCODE_CONFIG_DIR], OPENCODE_FILES),
      machine.env.OPENCODE_CONFIG,
    ],
    projectFiles: filesIn(['.', '.opencode'], OPENCODE_FILES),
    mergesEntries: true,
  },
  {
    id: 'kilo',
    title: 'Kilo',
    sections: [...OPENCODE_SECTIONS, MCP_SERVERS],
    userFiles: (machine) => [
      ...filesIn([join(xdgConfig(machine), 'kilo')], ['config.json', ...KILO_FILES]),
      ...filesIn([...KILO_FOLDERS.map((name) => join(machine.home, name)), machine.env.KILO_CONFIG_DIR], KILO_FILES),
      machine.env.KILO_CONFIG,
    ],
    projectFiles: [...filesIn(['.', ...KILO_FOLDERS], KILO_FILES), ...filesIn(KILO_FOLDERS, ['mcp.json'])],
    mergesEntries: true,
  },
  {
    id: 'windsurf',
    title: 'Windsurf',
    sections: [MCP_SERVERS],
    userFiles: ({ home }) => ['.codeium/windsurf', '.codeium'].map((folder) => join(home, folder, 'mcp_config.json')),
    reload: "Refresh Windsurf's MCP servers",
  },
  {
    id: 'goose',
    title: 'Goose',
    sections: [['mcp', 'extensions']],
    userFiles: (machine) => [gooseConfig(machine)],
    expandsOnlyForUrls: /\$[{\w]/,
  },
  {
    id: 'cline',
    title: 'Cline',
    sections: [MCP_SERVERS],
    userFiles: (machine) => [
      ...editorFolders(machine, [...VS_CODE_BUILDS, 'Cursor', 'Windsurf']).map((folder) =>
        join(folder, 'globalStorage/saoudrizwan.claude-dev', CLINE_SETTINGS),
      ),
      machine.env.CLINE_MCP_SETTINGS_PATH || join(machine.home, '.cline/data', CLINE_SETTINGS),
    ],
  },
];

/** This stands for the host of a file whose place and content fit several hosts. */
export const UNKNOWN_HOST: Host = {
  id: 'unknown',
  title: 'unknown host',
  sections: [],
  userFiles: () => [],
  reload: 'Restart the program that reads the file',
};

export function reloadAdvice({ reload, title }: Host): string {
  return reload ?? `Restart ${title}`;
}
