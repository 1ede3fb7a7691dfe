import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { parse as parseJsonc } from 'jsonc-parser';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { findConfigs } from '../../dist/hosts/find-configs.js';
import { HOSTS } from '../../dist/hosts/host-table.js';
import { commandLine } from '../../dist/text/text.js';
import { parseLines } from '../support/processes.js';
import { edit, newUser, read, tapStart } from './support.js';

const CLINE = 'globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json';

/** Each host's sample, where it lives on Linux, the entries that can be wrapped, and those that cannot. */
const SAMPLES = [
  ['zed.jsonc', '.config/zed/settings.json', 'My Agent,early,nested,tagged,flat', 'gemini,over-ssh,linear,postgres'],
  ['jetbrains.json', '.jetbrains/acp.json', 'Café Agent', ''],
  ['cursor.json', '.cursor/mcp.json', 'shipping,one-line', ''],
  ['claude-desktop.json', '.config/Claude/claude_desktop_config.json', 'shipping', ''],
  ['claude-code.json', '.claude.json', 'shipping,shipping', 'sentry'],
  ['copilot.json', '.copilot/mcp-config.json', 'shipping', 'notion'],
  ['vscode.jsonc', 'project/.vscode/mcp.json', 'shipping', 'github'],
  ['gemini.jsonc', '.gemini/settings.json', 'shipping', 'docs'],
  ['qwen.json', '.qwen/settings.json', 'shipping', 'docs'],
  ['kimi.json', '.kimi-code/mcp.json', 'shipping', 'events'],
  ['codex.toml', '.codex/config.toml', 'dotted,inline,my.shipping,bare', 'figma'],
  ['opencode.jsonc', '.config/opencode/opencode.jsonc', 'shipping', 'jira'],
  ['kilo.json', '.config/kilo/kilo.json', 'shipping', 'jira'],
  ['windsurf.json', '.codeium/windsurf/mcp_config.json', 'shipping', 'figma'],
  ['goose.yaml', '.config/goose/config.yaml', 'shipping,empty,unset', 'developer,docs'],
  ['cline.json', `.config/Code/User/${CLINE}`, 'shipping,nested', 'events'],
].map(([sample, file, wrapped, skipped]) => ({ host: sample.split('.')[0], sample, file, wrapped, skipped }));

const FORMS = {
  'as it is': (text) => text,
  'with CRLF and a BOM': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'with CR alone, which TOML forbids': (text) => (text.startsWith('model =') ? text : text.replaceAll('\n', '\r')),
  'with no final line end': (text) => text.trimEnd(),
};

test('there is a sample for each host', () => {
  expect(SAMPLES.map(({ host }) => host)).toEqual(HOSTS.map(({ id }) => id));
});

test.each(SAMPLES)(
  "$host's config survives wrap, wrap and unwrap byte for byte",
  ({ host, sample, file, ...names }) => {
    const user = newUser();
    for (const form of Object.values(FORMS)) {
      const original = form(user.sample(sample));
      const { text, config, outcomes, reasons } = edit('wrap', original, { file, user });
      expect(config.host.id).toBe(host);
      expect(outcomes.flatMap(({ entry, changes }) => (changes ? entry.name : [])).join()).toBe(names.wrapped);
      expect(Object.keys(reasons).join()).toBe(names.skipped);
      expect(edit('wrap', text, { file, user }).outcomes.filter(({ changes }) => changes)).toEqual([]);
      expect(edit('unwrap', text, { file, user }).text).toBe(original);

      const withUrls = edit('wrap', original, { file, user, takesUrls: true });
      const byUrl = Object.keys(reasons).filter((name) => reasons[name].includes('--tap-http'));
      expect(Object.keys(withUrls.reasons)).toEqual(Object.keys(reasons).filter((name) => !byUrl.includes(name)));
      expect(edit('wrap', withUrls.text, { file, user, takesUrls: true }).text).toBe(withUrls.text);
      expect(edit('unwrap', withUrls.text, { file, user }).text).toBe(original);
    }
  },
);

test.each(SAMPLES)("a copy of $host's config is understood by its content alone", ({ sample, wrapped, host }) => {
  const user = newUser();
  const { outcomes } = edit('wrap', user.sample(sample), { file: 'copy', user });
  const names = outcomes.flatMap(({ entry, changes }) => (changes ? entry.name : []));
  // Only Cursor is known to split a command line.
  expect(names.join()).toBe(host === 'cursor' ? 'shipping' : wrapped);
});

const words = ({ command, cmd, args }) => [command ?? cmd, ...args].map(String);
const throughShell = (entry) => ['/bin/sh', '-c', commandLine(words(entry))];

/** How each host gets from its file to a command line, and the arguments that must reach the agent or server. */
const LAUNCHES = [
  ['zed', 'My Agent', (it) => throughShell(it.agent_servers['My Agent']), []],
  [
    'zed',
    'nested',
    ({ context_servers: { nested } }) => throughShell({ ...nested.command, cmd: nested.command.path }),
    ['--zone', 'local'],
  ],
  ['jetbrains', 'Café Agent', (it) => words(it.agent_servers['Café Agent']), ['acp']],
  ['vscode', 'shipping', (it) => words(it.servers.shipping), ['--root', 'PROJECT']],
  ['cursor', 'one-line', (it) => it.mcpServers['one-line'].command.split(' '), ['split']],
  ['claude-desktop', 'shipping', (it) => words(it.mcpServers.shipping), ['--api-key', 'hunter2-flag']],
  ['claude-code', 'shipping', (it) => words(it.projects['/home/me/my.shop'].mcpServers.shipping), ['local']],
  ['gemini', 'shipping', (it) => words(it.mcpServers.shipping), []],
  ['codex', 'my.shipping', (it) => words(it.mcp_servers['my.shipping']), ['--zone', 'C:\\zones\\local']],
  ['opencode', 'shipping', (it) => it.mcp.shipping.command, ['HOME']],
  ['windsurf', 'shipping', (it) => words(it.mcpServers.shipping), []],
  ['goose', 'shipping', (it) => words(it.extensions.shipping), ['--port', '8080']],
  ['cline', 'nested', (it) => words(it.mcpServers.nested.transport), []],
];

const INITIALIZE = {
  acp: { protocolVersion: 1, clientCapabilities: {} },
  mcp: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'host', version: '1' } },
};

test('after wrap --all, each host starts its entry with a bare PATH and it records; unwrap --all undoes it', async () => {
  const { home, cwd, bin, write, sample, taps } = newUser();
  const originals = SAMPLES.map((it) => [write(it.file, sample(it.sample)), sample(it.sample)]);
  write('project/server.sh', `exec '${bin}/server' split`);
  write('bare/sh', '#!/bin/sh\nexec /bin/sh "$@"\n', { mode: 0o755 });
  const wrapped = await taps(['wrap', '--all', '--yes']);
  expect(wrapped.code).toBe(0);
  expect(wrapped.stdout + wrapped.stderr).not.toMatch(/hunter2|20252025/);
  expect(wrapped.stdout.match(/^Skipped /gm)).toHaveLength(17);
  expect(wrapped.stderr.match(/\S+(?= is a project's file)/g)).toEqual([join(cwd, '.vscode/mcp.json')]);

  const expand = (word) => word.replace(/\$\{workspaceFolder}/, cwd).replace(/\$\{ZONE:-(\w+)}|\{env:(\w+)}/, '$1$2');
  for (const [host, name, commandIn, args] of LAUNCHES) {
    const text = read(join(home, SAMPLES.find((it) => it.host === host).file));
    const parse = { codex: () => getStaticTOMLValue(parseTOML(text)), goose: parseYaml }[host] ?? parseJsonc;
    const [program, ...rest] = commandIn(parse(text)).map(expand);
    const env = { HOME: home, PATH: join(home, 'bare'), TAPS_PARENT: 'none' };
    const child = spawn(program, rest, { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
    const protocol = name.endsWith('Agent') ? 'acp' : 'mcp';
    child.stdin.write(
      `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: INITIALIZE[protocol] })}\n`,
    );
    const [answer] = await once(child.stdout, 'data');
    child.stdin.end();
    await once(child, 'close');

    const run = openRecording(join(home, '.agent-taps/recordings.db')).run();
    expect(run.summary().connections, host).toMatchObject([{ name, protocol }]);
    expect([...run.frames()].at(-1).line, host).toBe(String(answer).trim());
    expect(read(join(home, 'arguments')), host).toBe(`${args.join('\n').replace('PROJECT', cwd)}\n`);
  }

  const unwrapped = await taps(['unwrap', '--all', '--yes', '--json']);
  expect(parseLines(unwrapped.stdout).filter(({ written }) => written)).toHaveLength(28);
  expect(originals.map(([file]) => [file, read(file)])).toEqual(originals);
}, 120_000);

test.each([
  ['darwin', {}, 'zed', '.config/zed/settings.json'],
  ['darwin', {}, 'vscode', 'Library/Application Support/Code/User/profiles/-5f3a/mcp.json'],
  ['darwin', {}, 'claude-desktop', 'Library/Application Support/Claude/claude_desktop_config.json'],
  ['darwin', {}, 'gemini', 'system/Library/Application Support/GeminiCli/settings.json'],
  ['win32', { APPDATA: 'roaming' }, 'zed', 'roaming/Zed/settings.json'],
  ['win32', { APPDATA: 'roaming' }, 'goose', 'roaming/Block/goose/config/config.yaml'],
  [
    'win32',
    {},
    'claude-desktop',
    'AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json',
  ],
  ['linux', { XDG_CONFIG_HOME: 'xdg' }, 'zed', 'xdg/zed/settings.json'],
  ['linux', {}, 'zed', '.var/app/dev.zed.Zed/config/zed/settings.json'],
  ['linux', { CLAUDE_CONFIG_DIR: 'work' }, 'claude-code', 'work/.claude.json'],
  ['linux', { CODEX_HOME: 'work' }, 'codex', 'work/config.toml'],
  ['linux', { COPILOT_HOME: 'work' }, 'copilot', 'work/mcp-config.json'],
  ['linux', { GEMINI_CLI_HOME: 'work' }, 'gemini', 'work/.gemini/settings.json'],
  ['linux', {}, 'gemini', '.gemini/extensions/shop/gemini-extension.json'],
  ['linux', { QWEN_HOME: 'work' }, 'qwen', 'work/extensions/shop/qwen-extension.json'],
  ['linux', { KIMI_CODE_HOME: 'work' }, 'kimi', 'work/mcp.json'],
  ['linux', {}, 'codex', '.codex/review.config.toml'],
  ['linux', {}, 'opencode', '.config/opencode/config.json'],
  ['linux', {}, 'opencode', '.opencode/opencode.json'],
  ['linux', { OPENCODE_CONFIG_DIR: 'work' }, 'opencode', 'work/opencode.jsonc'],
  ['linux', {}, 'kilo', 'project/.kilocode/mcp.json'],
  ['linux', {}, 'copilot', 'project/.github/mcp.json'],
  ['linux', { OPENCODE_CONFIG: 'oc.json' }, 'opencode', 'oc.json'],
  ['linux', { CLINE_MCP_SETTINGS_PATH: 'c.json' }, 'cline', 'c.json'],
  ['linux', {}, 'cline', `.config/Cursor/User/${CLINE}`],
  ['linux', {}, 'windsurf', '.codeium/mcp_config.json'],
])('on %s with %o, %s is found at %s', (platform, variables, host, path) => {
  const { home, write, machine } = newUser();
  const file = write(path, '');
  const env = Object.fromEntries(Object.entries(variables).map(([name, to]) => [name, join(home, to)]));
  const { configs } = findConfigs({ ...machine, platform, env: { ...machine.env, ...env } }, {});
  expect(configs.map((config) => [config.host.id, config.file.path])).toEqual([[host, file]]);
});

test("projects' files are found up to the git root, Claude Code's also above it, and the home folder's count once, as the user's", () => {
  const { home, bin, write, machine } = newUser();
  for (const file of ['.mcp.json', '.cursor/mcp.json', 'project/opencode.json']) write(file, '{}');
  const found = (cwd) => findConfigs({ ...machine, cwd }, {}).configs.map(({ host, scope }) => `${host.id} ${scope}`);
  expect(found(bin)).toEqual(['cursor user', 'claude-code project']);
  write('project/.git', '');
  expect(found(bin)).toEqual(['cursor user', 'claude-code project', 'opencode project']);
  expect(found(home)).toEqual(['cursor user', 'claude-code project']);
});

test.each([
  ["VS Code's old settings", 'settings.json', (entry) => ({ mcp: { inputs: [], servers: { a: entry } } })],
  ['their flat key', 'settings.json', (entry) => ({ 'mcp.servers': { a: entry } })],
  ["a plugin's file with no wrapper", '.mcp.json', (entry) => ({ a: entry })],
])('%s', (_name, file, around) => {
  const { after, outcomes } = edit('wrap', JSON.stringify(around({ command: 'x' })), { file });
  expect(outcomes).toHaveLength(1);
  expect(JSON.parse(after.text)).toEqual(
    around({ command: '/bin/sh', args: [...tapStart().slice(1), '--name', 'a', '--', 'x'] }),
  );
});
