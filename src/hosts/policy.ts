import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asArray, asObject, type JsonObject } from '../model/json.js';
import { readConfigFile } from './config-file.js';
import { PLACEHOLDER } from './installation.js';
import { type Machine, pathsIn, systemFolder } from './machine.js';

/** Rules that match a server by its command line: behind a tap, an allowed one would not load and a denied one would. */
interface Policy {
  files(machine: Machine): string[];
  applies(rules: JsonObject, words: string[]): boolean;
}

const POLICIES: Record<string, Policy> = {
  'claude-code': {
    files(machine) {
      const darwin = 'Library/Application Support/ClaudeCode';
      const folders = ['Program Files/ClaudeCode', 'ProgramData/ClaudeCode'].map((win32) =>
        systemFolder(machine, { linux: 'etc/claude-code', darwin, win32 }),
      );
      const own = machine.env.CLAUDE_CONFIG_DIR || join(machine.home, '.claude');
      return [
        ...folders.flatMap((at) => [
          join(at, 'managed-settings.json'),
          ...pathsIn(join(at, 'managed-settings.d'), /\.json$/),
        ]),
        ...['remote-settings.json', 'settings.json'].map((name) => join(own, name)),
        ...['settings.json', 'settings.local.json'].map((name) => join(machine.cwd, '.claude', name)),
      ];
    },
    applies({ allowedMcpServers, deniedMcpServers }, words) {
      const commandsIn = (rules: unknown): unknown[] =>
        asArray(rules)
          .map((rule) => asObject(rule).serverCommand)
          .filter(Array.isArray);
      const mayMatch = (command: unknown): boolean =>
        isDeepStrictEqual(command, words) || PLACEHOLDER.test([command, words].join());
      return commandsIn(allowedMcpServers).length > 0 || commandsIn(deniedMcpServers).some(mayMatch);
    },
  },
  codex: {
    files: (machine) => [
      join(
        systemFolder(machine, { linux: 'etc/codex', darwin: 'etc/codex', win32: 'ProgramData/OpenAI/Codex' }),
        'requirements.toml',
      ),
    ],
    applies: (rules) => 'mcp_servers' in rules,
  },
};

/** Why a host's policy forbids a tap before these words, if it does. */
export function policyAgainst(host: string, words: string[], machine: Machine): string | undefined {
  if (host === 'goose' && machine.env.GOOSE_ALLOWLIST) return 'GOOSE_ALLOWLIST allows extensions by their command';
  const policy = POLICIES[host];
  for (const file of policy?.files(machine).filter((path) => existsSync(path)) ?? []) {
    try {
      if (policy?.applies(asObject(readConfigFile(file).value), words))
        return `the policy in ${file} matches servers by their command, which a tap would change`;
    } catch {
      return `${file} may hold a policy on servers' commands, and cannot be read`;
    }
  }
  return undefined;
}
