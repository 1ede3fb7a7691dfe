import { join } from 'node:path';
import { isObject, type JsonObject } from '../text/json-shapes.js';
import { appData, editorFolders, type Machine, pathsIn, systemPath, VS_CODE_BUILDS, xdgConfig } from './machine.js';

/** What one host or another would expand. */
export const PLACEHOLDER = /\$[{\w]|\{(?:env|file):|%\w+%/;

/** How a host judges servers by their command line: behind a tap, an allowed one would not load and a denied one would. */
export interface Policy {
  /** The names of its ACP agent: as a program, in a registry, and in its answer to `initialize`. */
  agent?: RegExp;
  /** Why the host must see these words, where that needs no file. */
  builtIn?(words: string[], machine: Machine): string | undefined;
  /** `folders` are those in which the host may be started, and all above them. */
  files(machine: Machine, folders: string[]): string[];
  /** A file whose text lacks this holds no rules. */
  key: RegExp;
  applies(rules: JsonObject, words: string[]): boolean;
}

const SERVER_LIST = /(allowed|denied)(?:Mcp)?Servers/i;
const SERVER_LISTS = { key: SERVER_LIST, applies: listsGoByCommand };
const PROJECT_SETTINGS = ['settings.json', 'settings.local.json'];

export const POLICIES: Record<string, Policy> = {
  'claude-code': {
    ...SERVER_LISTS,
    agent: /^claude(?:-code|-agent)?(?:-acp)?$/i,
    files(machine, folders) {
      const darwin = 'Library/Application Support/ClaudeCode';
      const managed = ['Program Files/ClaudeCode', 'ProgramData/ClaudeCode'].map((win32) =>
        systemPath(machine, 'etc/claude-code', { darwin, win32 }),
      );
      const own = machine.env.CLAUDE_CONFIG_DIR || join(machine.home, '.claude');
      return [
        ...managed.flatMap(managedSettingsIn),
        ...['remote-settings.json', 'settings.json'].map((name) => join(own, name)),
        ...folders.flatMap((folder) => PROJECT_SETTINGS.map((name) => join(folder, '.claude', name))),
      ];
    },
  },
  copilot: {
    ...SERVER_LISTS,
    agent: /^(?:github-)?copilot(?:-cli|-acp|-language-server)?$/i,
    files(machine) {
      const darwin = 'Library/Application Support/GitHubCopilot';
      const win32 = 'Program Files/GitHubCopilot';
      return managedSettingsIn(systemPath(machine, 'etc/github-copilot', { darwin, win32 }));
    },
  },
  vscode: {
    ...SERVER_LISTS,
    files: (machine, folders) => [
      systemPath(machine, 'etc/vscode/policy.json', {}),
      ...editorFolders(machine, VS_CODE_BUILDS).map((folder) => join(folder, 'settings.json')),
      ...folders.map((folder) => join(folder, '.vscode/settings.json')),
    ],
  },
  codex: {
    agent: /^codex(?:-acp)?$/i,
    files: (machine) => [
      join(systemPath(machine, 'etc/codex', { win32: 'ProgramData/OpenAI/Codex' }), 'requirements.toml'),
    ],
    key: /mcp_servers/,
    applies: (rules) => 'mcp_servers' in rules,
  },
  goose: {
    agent: /^goose(?:-acp)?$/i,
    builtIn([program = ''], { env }) {
      if (env.GOOSE_ALLOWLIST) return 'GOOSE_ALLOWLIST allows extensions by their command';
      const runner = /(npx|uvx)(?:\.cmd|\.exe)?$/i.exec(program)?.[1];
      return (
        runner &&
        `Goose checks the package for malware only if the command is ${runner}: install the server, and name its own program`
      );
    },
    files: (machine) => [gooseConfig(machine)],
    key: /GOOSE_ALLOWLIST/,
    applies: (rules) => Boolean(rules.GOOSE_ALLOWLIST),
  },
};

export function gooseConfig(machine: Machine): string {
  return machine.platform === 'win32'
    ? join(appData(machine), 'Block/goose/config/config.yaml')
    : join(xdgConfig(machine), 'goose/config.yaml');
}

function managedSettingsIn(folder: string): string[] {
  return [join(folder, 'managed-settings.json'), ...pathsIn(join(folder, 'managed-settings.d'), /\.json$/)];
}

/** An allow list with any command in it admits no other; a deny list matters only where it may name this one. */
function listsGoByCommand(rules: JsonObject, words: string[]): boolean {
  const mayMatch = (command: unknown[]): boolean =>
    command.join('\0') === words.join('\0') || PLACEHOLDER.test([command, words].join());
  return Object.entries(rules).some(([key, list]) => {
    const kind = SERVER_LIST.exec(key)?.[1]?.toLowerCase();
    return kind !== undefined && commandsIn(list).some((command) => kind === 'allowed' || mayMatch(command));
  });
}

/** At any depth, since Copilot may keep a list within an object. */
function commandsIn(value: unknown): unknown[][] {
  if (isObject(value) && Array.isArray(value.serverCommand)) return [value.serverCommand];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(commandsIn) : [];
}
