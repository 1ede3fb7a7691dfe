import { join } from 'node:path';
import { isObject, type JsonObject } from '../text/json-shapes.js';
import {
  appData,
  editorFolders,
  type Machine,
  pathsInFolder,
  systemPath,
  VS_CODE_BUILDS,
  xdgConfig,
} from './machine.js';

/** Matches a placeholder that one host or another would expand. */
export const PLACEHOLDER = /\$[{\w]|\{(?:env|file):|%\w+%/;

/** The words that start a server, or its URL. */
export type Server = string[] | string;

/** How a host judges servers by their command line or URL: behind a tap, an allowed one would not load and a denied one would. */
export interface Policy {
  /** The names of its ACP agent: as a program, in a registry, and in its answer to `initialize`. */
  agent?: RegExp;
  /** Says why the host must see this server as it is, where no policy file is needed to know that. */
  builtIn?(server: Server, machine: Machine): string | undefined;
  /** `folders` are those in which the host may be started, and all above them. */
  files(machine: Machine, folders: string[]): string[];
  /** A file whose text does not match this holds no rules. */
  key: RegExp;
  applies(rules: JsonObject, server: Server): boolean;
}

const SERVER_LIST = /(allowed|denied)(?:Mcp)?Servers/i;
const SERVER_LISTS = { key: SERVER_LIST, applies: listsApply };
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
    builtIn(server, { env }) {
      if (env.GOOSE_ALLOWLIST) return 'GOOSE_ALLOWLIST allows extensions by their command';
      const program = typeof server === 'string' ? '' : (server[0] ?? '');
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
  return [join(folder, 'managed-settings.json'), ...pathsInFolder(join(folder, 'managed-settings.d'), /\.json$/)];
}

/**
 * An allow list with any command in it admits no other, and one with URLs would no longer judge a server that has become
 * a command. A deny list matters only where it may name this server.
 */
function listsApply(rules: JsonObject, server: Server): boolean {
  const hasUrl = typeof server === 'string';
  return Object.entries(rules).some(([key, list]) => {
    const kind = SERVER_LIST.exec(key)?.[1]?.toLowerCase();
    const [commands, urls] = [valuesIn(list, 'serverCommand').filter(Array.isArray), valuesIn(list, 'serverUrl')];
    if (kind !== 'denied') return kind === 'allowed' && (commands.length > 0 || (hasUrl && urls.length > 0));
    return hasUrl
      ? urls.some((pattern) => mayMatchUrl(String(pattern), server))
      : commands.some(
          (command) => command.join('\0') === server.join('\0') || PLACEHOLDER.test([command, server].join()),
        );
  });
}

/** Hosts differ in how they read a pattern, so only one that plainly names another machine is known not to match. */
function mayMatchUrl(pattern: string, url: string): boolean {
  const ending = /^[\w*]+:\/\/(?:\*\.)?((?:[a-z\d-]+\.)*[a-z][a-z\d-]*)(?::[\d*]+)?(?:\/|$)/i.exec(pattern)?.[1];
  if (!ending || PLACEHOLDER.test(url) || !URL.canParse(url)) return true;
  // A star may reach over slashes, into the path.
  return `${new URL(url).hostname} ${url}`.toLowerCase().includes(ending.toLowerCase());
}

/** Finds a key's values at any depth, since Copilot may keep a list within an object. */
function valuesIn(value: unknown, key: string): unknown[] {
  if (isObject(value) && value[key] !== undefined) return [value[key]];
  return typeof value === 'object' && value !== null
    ? Object.values(value).flatMap((inner) => valuesIn(inner, key))
    : [];
}
