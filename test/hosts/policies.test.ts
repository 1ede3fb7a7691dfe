import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { findConfigs } from '../../dist/hosts/find-configs.js';
import { planWrap } from '../../dist/hosts/plan.js';
import { acpTap, DEMO_AGENT, MCP_TAP, NODE, newDb, parseLines, start } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';
import { newUser, read } from './support.js';

const json = JSON.stringify;
const SERVERS = { denied: { command: 'x', args: ['-v'] }, other: { command: 'y', args: [] } };
const RULES = [{ serverCommand: ['x', '-v'] }];
const DENY = json({ deniedMcpServers: RULES });
const COPILOT = 'system/etc/github-copilot/managed-settings.json';
const GOOSE = '.config/goose/config.yaml';

/** The reason for each entry that `wrap` would refuse. */
function refusals(machine, search = {}) {
  const plans = findConfigs(machine, search).configs.map((it) => planWrap(it, it.entries, { asked: {} }, machine));
  const refused = plans.flatMap(({ outcomes }) => outcomes.filter(({ reason }) => reason));
  return Object.fromEntries(refused.map(({ entry, reason }) => [entry.name, reason]));
}

describe('wrap refuses a denied server, and no other', () => {
  test.each([
    ['.copilot/mcp-config.json', COPILOT, DENY],
    ['.copilot/mcp-config.json', COPILOT, `\ufeff${json({ deniedMcpServers: { overridable: RULES } })}`],
    ['project/.vscode/mcp.json', COPILOT, DENY],
    ['project/.mcp.json', COPILOT, DENY],
    [
      'project/.vscode/mcp.json',
      '.config/Code/User/settings.json',
      `// mine\n${json({ 'chat.mcp.deniedServers': RULES })}`,
    ],
    ['project/.vscode/mcp.json', 'system/etc/vscode/policy.json', json({ ChatDeniedMcpServers: RULES })],
    ['project/.mcp.json', 'project/.claude/settings.json', DENY],
    ['project/.mcp.json', 'project/.claude/settings.local.json', DENY],
    ['.claude.json', 'project/.claude/settings.json', DENY],
  ])('in %s by %s, from a subfolder (%#)', (path, policyPath, rules) => {
    const { bin, write, machine } = newUser();
    write('project/.git', '');
    write(path, json({ mcpServers: SERVERS }));
    const policy = write(policyPath, rules);
    expect(refusals({ ...machine, cwd: bin })).toEqual({ denied: expect.stringContaining(policy) });
  });

  test.each([
    ['darwin', 'Library/Application Support/GitHubCopilot'],
    ['win32', 'Program Files/GitHubCopilot'],
  ])("by Copilot's policy on %s", (platform, folder) => {
    const { write, machine } = newUser();
    write('.copilot/mcp-config.json', json({ mcpServers: SERVERS }));
    const policy = write(`system/${folder}/managed-settings.json`, DENY);
    expect(refusals({ ...machine, platform })).toEqual({ denied: expect.stringContaining(policy) });
  });

  test("by the policy of Claude Code's other projects, for the entries that start there", () => {
    const { home, write, machine } = newUser();
    const policy = write('shop/.claude/settings.json', DENY);
    const projects = {
      [join(home, 'shop')]: { mcpServers: { inShop: SERVERS.denied } },
      [join(home, 'blog')]: { mcpServers: { inBlog: SERVERS.denied } },
    };
    write('.claude.json', json({ mcpServers: SERVERS, projects }));
    write('project/.mcp.json', json({ mcpServers: { here: SERVERS.denied } }));
    const reason = expect.stringContaining(policy);
    expect(refusals(machine)).toEqual({ denied: reason, inShop: reason });
    const files = [write('shop/.mcp.json', json({ mcpServers: SERVERS }))];
    expect(refusals(machine, { files })).toEqual({ denied: reason });
  });

  test("in a file that another host's config is a link to", () => {
    const { home, write, machine } = newUser();
    const file = write('.cursor/mcp.json', json({ mcpServers: SERVERS }));
    write(COPILOT, DENY);
    expect(refusals(machine)).toEqual({});
    mkdirSync(join(home, '.copilot'));
    symlinkSync(file, join(home, '.copilot/mcp-config.json'));
    expect(Object.keys(refusals(machine, { host: 'cursor' }))).toEqual(['denied']);
  });

  test('a broken settings file that names no list is no obstacle', () => {
    const { write, machine } = newUser();
    write('.claude.json', json({ mcpServers: SERVERS }));
    write('project/.claude/settings.json', '{"model":');
    expect(refusals(machine)).toEqual({});
  });
});

describe('Goose', () => {
  const gooseConfig = (cmd, args = ['some-package'], rest = {}) =>
    json({ ...rest, extensions: { a: { type: 'stdio', cmd, args } } });

  test.each(['npx', 'uvx', '/opt/node/bin/npx', 'C:\\node\\NPX.CMD', 'uvx.exe'])('keeps its check of %s', (cmd) => {
    const { write, machine } = newUser();
    write(GOOSE, gooseConfig(cmd));
    expect(refusals(machine)).toEqual({ a: expect.stringContaining('malware') });
  });

  test('has any other command wrapped, unless its config sets an allow list', () => {
    const { write, machine } = newUser();
    write(GOOSE, gooseConfig('node'));
    expect(refusals(machine)).toEqual({});
    const file = write(GOOSE, gooseConfig('node', [], { GOOSE_ALLOWLIST: 'https://example.com/list.yaml' }));
    expect(refusals(machine)).toEqual({ a: expect.stringContaining(file) });
  });

  test('as an agent of Zed keeps its check of the servers that Zed hands to it', () => {
    const { write, machine } = newUser();
    write('project/.zed/settings.json', json({ context_servers: { a: { command: 'npx', args: ['some-package'] } } }));
    expect(refusals(machine)).toEqual({});
    write('.config/zed/settings.json', json({ agent_servers: { mine: { command: '/bin/goose', args: ['acp'] } } }));
    expect(refusals(machine)).toEqual({ a: expect.stringContaining('malware') });
  });

  test('an entry that already hides its package is named by wrap and doctor, and unwraps', async () => {
    const { write, taps } = newUser();
    const file = write(GOOSE, gooseConfig(NODE, [MCP_TAP, '--name', 'a', '--', 'npx', 'some-package']));
    expect((await taps(['wrap', '--all', '--yes'])).stdout).toMatch(/Skipped a .*unwrap it, since .*malware/);
    expect(parseLines((await taps(['doctor', '--json'])).stdout).filter(({ level }) => level !== 'ok')).toMatchObject([
      { level: 'warning', message: expect.stringContaining('malware'), fix: `taps unwrap a --config ${file}` },
    ]);
    await taps(['unwrap', 'a', '--yes']);
    expect(read(file)).toBe(gooseConfig('npx'));
  });
});

test('--tap-http leaves a server as it is if its agent denies that URL', async () => {
  const user = newUser();
  user.write('project/.claude/settings.json', json({ deniedMcpServers: [{ serverUrl: 'http://localhost:*/*' }] }));
  const agent = user.write('claude-agent-acp', '#!/bin/sh\nexec cat\n', { mode: 0o755 });
  const urls = ['http://localhost:9/mcp', 'http://127.0.0.1:9/mcp'];
  const mcpServers = urls.map((url, index) => ({ type: 'http', name: `s${index}`, url, headers: [] }));
  const tap = start(acpTap(newDb(), [agent], ['--tap-http']), { ...user.options(), cwd: '/' });
  const { stdout, stderr } = await tap.finish(ndjson(request(1, 'session/new', { cwd: user.cwd, mcpServers })));
  expect(parseLines(stdout)[0].params.mcpServers.map(({ url }) => urls.includes(url))).toEqual([true, false]);
  expect(stderr).toMatch(/^acp-tap: server s0 is not tapped: .* by their URL/);
});

describe('--tap-mcp', () => {
  const GIVEN = [
    { name: 'denied', ...SERVERS.denied },
    { name: 'package', command: '/usr/bin/npx', args: ['some-package'] },
  ];

  /** The servers that reach an agent of this name with no tap, and what the tap says. */
  async function untapped(user, program, greeting) {
    const agent = user.write(program, `#!/bin/sh\necho '${json(greeting)}'\nexec cat\n`, { mode: 0o755 });
    const tap = start(acpTap(newDb(), [agent], ['--tap-mcp']), { ...user.options(), cwd: '/' });
    await tap.sees('\n');
    const { stdout, stderr } = await tap.finish(
      ndjson(request(1, 'session/new', { cwd: user.cwd, mcpServers: GIVEN })),
    );
    const servers = parseLines(stdout)[1].params.mcpServers.filter(({ args }) => !args.includes(MCP_TAP));
    return {
      servers,
      warnedOf: [...stderr.matchAll(/^acp-tap: server (\w+) is not tapped: .+$/gm)].map((it) => it[1]),
    };
  }

  const answer = (result) => ({ jsonrpc: '2.0', id: 0, result });
  const v1 = (name) => answer({ protocolVersion: 1, agentInfo: { name } });

  test.each([
    ['goose', {}, ['package']],
    ['start.sh', v1('goose'), ['package']],
    ['claude-agent-acp', {}, ['denied']],
    ['start.sh', answer({ protocolVersion: 2, info: { name: '@agentclientprotocol/claude-agent-acp' } }), ['denied']],
    ['start.sh', v1('Copilot'), ['denied']],
    ['start.sh', v1('@agentclientprotocol/codex-acp'), ['denied', 'package']],
    ['goose/gemini', v1('gemini-cli'), []],
  ])('before %s, which answers %j, leaves %j as it is', async (program, greeting, names) => {
    const user = newUser();
    user.write('project/.claude/settings.json', DENY);
    user.write(COPILOT, DENY);
    user.write('system/etc/codex/requirements.toml', 'mcp_servers.denied.identity.command = "x"');
    const { servers, warnedOf } = await untapped(user, program, greeting);
    expect([servers, warnedOf.sort()]).toEqual([GIVEN.filter(({ name }) => names.includes(name)), names]);
  });
});

test('runAgent refuses a server that its agent would judge by the command', async () => {
  const { write } = newUser();
  const command = write('goose', `#!/bin/sh\nexec '${NODE}' '${DEMO_AGENT}'\n`, { mode: 0o755 });
  const mcpServers = { shipping: { command: write('npx', '', { mode: 0o755 }), args: ['some-package'] } };
  await expect(runAgent({ command, mcpServers, prompt: 'Quote 2 kg' })).rejects.toMatchObject({
    code: 'NOT_OFFERED',
    message: expect.stringMatching(/shipping cannot be tapped: Goose checks the package for malware/),
  });
});
