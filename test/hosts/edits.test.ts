import { chmodSync, linkSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml, stringify as stringifyYaml } from 'yaml';
import { diffLines } from '../../dist/hosts/config-diff.js';
import { findConfigs } from '../../dist/hosts/find-configs.js';
import { HOSTS } from '../../dist/hosts/host-table.js';
import { doubtAboutNode, isInRunnerCache, lastingPath } from '../../dist/hosts/installation.js';
import { planWrap } from '../../dist/hosts/plan.js';
import { edit, newUser, tapStart } from './support.js';

const configOf = ([command, ...args], section = 'mcpServers') =>
  JSON.stringify({ [section]: { a: { command, args } } }, null, 2);
const quotedTapStart = () => `"${tapStart().slice(1).join('", "')}"`;
const wordsIn = ({ text }) => Object.values(Object.values(JSON.parse(text))[0].a).flat();

describe('a tap that wrap did not write', () => {
  test.each([
    ['mcp-tap x -v', 'x -v'],
    ['mcp-tap --db a.db --name=b -- x -- y', 'x -- y'],
    ['mcp-tap --from-a-later-version -- x', 'x'],
    ['npx -y -p agent-taps mcp-tap -- npx -y x', 'npx -y x'],
    ['pnpm exec mcp-tap x', 'x'],
    ['C:\\npm\\mcp-tap.CMD -- x', 'x'],
    ['env A=1 node --no-warnings bin/mcp-tap.cjs -- x', 'env A=1 x'],
    ['cmd /c mcp-tap -- npx x', 'cmd /c npx x'],
    ['node-22 bin/mcp-tap.js -- x', 'x'],
    ['node22 bin/mcp-tap.cjs -- x', 'x'],
    ['docker exec -i box node /in/box/mcp-tap.cjs -- x', 'docker exec -i box x'],
    ['mcp-tap -- mcp-tap -- x', 'x'],
    ['acp-tap --tap-mcp gemini --acp', 'gemini --acp'],
    [
      ['sh', '-c', 'cd "a b" && exec mcp-tap --name "c d" -- x "$Y"'],
      ['sh', '-c', 'cd "a b" && exec x "$Y"'],
    ],
    [
      ['mcp-tap -- npx x', '-v'],
      ['npx x', '-v'],
    ],
  ])('%s is not tapped again, and is taken out', (tapped, plain) => {
    const split = (line) => (Array.isArray(line) ? line : line.split(' '));
    const text = configOf(split(tapped));
    expect(edit('wrap', text)).toMatchObject({ text, outcomes: [{ wrapped: true, reason: undefined }] });
    expect(edit('unwrap', text).text).toBe(configOf(split(plain)));
  });

  test.each([
    'npx server-filesystem /src/mcp-tap /src/other',
    'node my-mcp-tap.js -- x',
    'env TAP=/bin/mcp-tap x',
    'x --root=/src/mcp-tap -- y',
    'uvx mcp-tap',
    'npx -y mcp-tap',
    'npx -y @brewery/mcp-tap serve',
    'node /src/brewery/mcp-tap.js stdio',
  ])('%s has none', (line) => {
    const text = configOf(line.split(' '));
    expect(edit('unwrap', text).text).toBe(text);
    expect(edit('unwrap', edit('wrap', text).text).text).toBe(text);
    expect(edit('wrap', text).outcomes).toMatchObject([{ changes: true }]);
  });

  test('one with no command is left, with the reason', () => {
    expect(edit('unwrap', configOf(['mcp-tap', '--name', 'a'])).reasons.a).toMatch(/where its tap ends/);
  });

  test('comments among its words stay', () => {
    const list = (inside) => `{"mcpServers":{"a":{"command":${inside}}}}`;
    const { text } = edit('unwrap', list('"mcp-tap","args":[ /* 1 */ "--" /* 2, */ , // 3\n"x", // 4\n]'));
    expect(text).toBe(list('"x","args":[ /* 1 */  /* 2, */  // 3\n // 4\n]'));
    const yaml = 'extensions:\n  a:\n    cmd: mcp-tap\n    args: # 1\n      - -- # 2\n      - x # 3\n    type: stdio\n';
    const result = edit('unwrap', yaml, { file: 'c.yaml' }).text;
    expect(parseYaml(result)).toEqual({ extensions: { a: { cmd: 'x', args: [], type: 'stdio' } } });
    expect(result.match(/# \d/g)).toEqual(['# 1', '# 2', '# 3']);
  });
});

describe('renewing', () => {
  const moved = configOf([
    '/gone/bin/node',
    '/gone/dist/bin/mcp-tap.cjs',
    '--db',
    '/a.db',
    '--no-mask',
    '--',
    'x',
    '-v',
  ]);

  test('a tap of a moved installation is taken out, or pointed here with its options kept', () => {
    expect(edit('unwrap', moved).text).toBe(configOf(['x', '-v']));
    expect(wordsIn(edit('wrap', moved))).toEqual([...tapStart(), '--db', '/a.db', '--no-mask', '--', 'x', '-v']);
  });

  test('a flag that is asked for changes the tap that is there', () => {
    const { text } = edit('wrap', configOf(['x']), { asked: { db: '/a.db' } });
    expect(edit('wrap', text).text).toBe(text);
    expect(edit('wrap', text, { asked: { db: '/a.db', tapHttp: true } }).outcomes).toMatchObject([{ changes: false }]);
    const renewed = edit('wrap', text, { asked: { run: 'r' } });
    expect(wordsIn(renewed)).toEqual([...tapStart(), '--db', '/a.db', '--run', 'r', '--name', 'a', '--', 'x']);
  });
});

describe('edits made in between', () => {
  const original = '{\n  "mcpServers": {\n    "a": {\n      "command": "x"\n    }\n  }\n}\n';
  const toml = '[mcp_servers.a]\ncommand = "x"\n';

  test.each([
    ['another key', original, ['"a": {', '"b": {},\n    "a": {'], original.replace('"a": {', '"b": {},\n    "a": {')],
    ['another program', original, ['"x"]', '"y"]'], original.replace('"x"', '"y"')],
    ['an argument', original, ['"x"]', '"x", "-v"]'], original.replace('"x"', '"x",\n      "args": [ "-v"]')],
    ['a key before args', original, ['"args"', '"env": {}, "args"'], original.replace('"x"', '"x",\n      "env": {}')],
    ['a comment before args', toml, ['\nargs', ' # mine\nargs'], toml.replace('"x"', '"x" # mine')],
    ['a comment in the way', original, [',\n', ', // c\n'], original.replace('"x"', '"x", // c\n      "args": []')],
  ])('%s is kept', (_name, before, [from, to], after) => {
    const edited = edit('wrap', before, { file: 'c' }).text.replace(from, to);
    expect(edit('unwrap', edited, { file: 'c' }).text).toBe(after);
  });

  test('a host that lays its file out anew gets back what it would have written', () => {
    const json = configOf(['x']);
    expect(edit('unwrap', JSON.stringify(JSON.parse(edit('wrap', json).text), null, 2)).text).toBe(json);
    const yaml = stringifyYaml({ extensions: { a: { args: [], cmd: 'x' }, b: { cmd: 'y', args: ['-v'] } } });
    const rewritten = stringifyYaml(parseYaml(edit('wrap', yaml, { file: 'c.yaml' }).text));
    expect(edit('unwrap', rewritten, { file: 'c.yaml' }).text).toBe(yaml);
  });
});

describe('what is left alone', () => {
  test.each([
    [{ command: 'npx -y x' }, /whole command line/],
    [{ command: '/usr/local/bin/node server.js' }, /whole command line/],
    [{ command: '/bin/sh server.sh' }, /whole command line/],
    [{ command: 'x', type: 'plugin' }, /its type is "plugin"/],
    [{ command: 'cd a && x' }, /whole command line/, 'cursor'],
    [{ command: '~/bin/x' }, /needs a shell/],
    [{ command: '$HOME/bin/x' }, /needs a shell/, 'zed'],
    [{ command: 'x', args: '-v' }, /list of words/],
    [{ command: 'x', args: [{}] }, /list of words/],
    [{ command: [] }, /list of words/],
    [{ command: '' }, /list of words/],
    [{ enabled: false }, /no command/],
  ])('%j', (entry, reason, host) => {
    const text = JSON.stringify({ mcpServers: { a: entry } });
    expect(edit('wrap', text, { host })).toMatchObject({ text, reasons: { a: expect.stringMatching(reason) } });
  });

  test('YAML that an edit would change elsewhere, while its neighbours are wrapped', () => {
    const lines = ['extensions:', 'a: {cmd: x, args: &shared [-v]}', 'b: {cmd: x, args: *shared}', 'c: {cmd: x}'];
    lines.push('d: {<<: {args: [-v]}, cmd: x}', 'e:\n    cmd: >-\n      x\n    type: stdio');
    const original = lines.join('\n  ');
    const { text, reasons } = edit('wrap', original, { file: 'c.yaml' });
    expect(Object.keys(reasons)).toEqual(['a', 'b', 'd', 'e']);
    expect(text).toBe(
      original.replace('c: {cmd: x}', `c: {cmd: /bin/sh, args: [ ${quotedTapStart()}, "--name", "c", "--", x]}`),
    );
  });

  test('a path that a host would expand; in a name the marks are replaced', () => {
    expect(edit('wrap', configOf(['x']), { asked: { db: '/$HOME/a.db' } }).reasons.a).toMatch(/placeholder/);
    expect(edit('wrap', '{"mcpServers":{"$x":{"command":"x"}}}').text).toContain('"--name", "_x"');
  });

  const CLAUDE = 'system/etc/claude-code/managed-settings';
  test.each([
    ['claude-code', `${CLAUDE}.json`, '{"allowedMcpServers":[{"serverCommand":["x","-v"]}]}', true],
    ['claude-code', `${CLAUDE}.d/10.json`, '{"deniedMcpServers":[{"serverCommand":["x","-v"]}]}', true],
    ['claude-code', `${CLAUDE}.json`, '{"deniedMcpServers":[{"serverCommand":["y"]}]}', false],
    ['claude-code', `${CLAUDE}.json`, '{"allowedMcpServers":[{"serverName":"a"}]}', false],
    ['claude-code', `${CLAUDE}.json`, '{"allowedMcpServers":', true],
    ['cursor', `${CLAUDE}.json`, '{"allowedMcpServers":[{"serverCommand":["x","-v"]}]}', false],
    ['codex', 'system/etc/codex/requirements.toml', 'mcp_servers.a.identity.command = "x"', true],
  ])('a server of %s with %s as %s: %s', (host, path, policy, refused) => {
    const user = newUser();
    const file = user.write(path, policy);
    const { reasons } = edit('wrap', configOf(['x', '-v']), { host, user });
    expect(reasons).toEqual(refused ? { a: expect.stringContaining(file) } : {});
  });

  test("a read-only file, and an administrator's unless it is named", () => {
    const { write, machine } = newUser();
    chmodSync(write('.cursor/mcp.json', configOf(['x'])), 0o444);
    const system = write('system/etc/gemini-cli/settings.json', configOf(['x']));
    const reasons = (search) =>
      findConfigs(machine, search).configs.map(
        (it) => planWrap(it, it.entries, { asked: {} }, machine).outcomes[0].reason,
      );
    expect(reasons({})).toEqual([expect.stringMatching(/read-only/), expect.stringMatching(/administrator/)]);
    expect(reasons({ files: [system] })).toEqual([undefined]);
  });

  test('a file with another hard link; and a working tap in a read-only file, with no complaint', () => {
    const user = newUser();
    linkSync(user.write('linked.json', ''), join(user.home, 'other.json'));
    expect(edit('wrap', configOf(['x']), { file: 'linked.json', user }).reasons.a).toMatch(/hard links/);

    const { write, machine } = user;
    chmodSync(write('.cursor/mcp.json', configOf([...tapStart().slice(2), '--', 'x'])), 0o444);
    const [config] = findConfigs(machine, {}).configs;
    expect(planWrap(config, config.entries, { asked: {} }, machine).outcomes).toMatchObject([
      { wrapped: true, changes: false, reason: undefined },
    ]);
  });

  test.each([
    ['c.json', '{\r\n  "a": 1\r\n  "b": 2\r\n}', 'no valid JSON: line 3, column 3: comma expected'],
    ['c.toml', 'a = 1\na = 2\n', 'no valid TOML: line 2, column 1'],
    ['c.yaml', 'a: 1\nb: [2\n', 'no valid YAML: line 3, column 1'],
    ['c.yaml', 'a: 1\nb: *c\n', 'no valid YAML: line 2, column 4'],
    ['c.json', Buffer.from('{} // é', 'latin1'), 'neither UTF-8 nor UTF-16'],
    ['c.json', Buffer.from('{}', 'utf16le'), 'nor UTF-16 with a byte order mark'],
    ['c.json', '['.repeat(100_000), 'nested too deeply'],
  ])('%s that cannot be read (%#)', (file, text, problem) => {
    expect(() => edit('wrap', text, { file })).toThrow(problem);
  });
});

test.each(['STDIO', ' stdio ', ''])('the type %j is read as stdio', (type) => {
  expect(edit('wrap', JSON.stringify({ servers: { a: { type, command: 'x' } } })).outcomes).toMatchObject([
    { changes: true },
  ]);
});

test('of duplicate keys the last is wrapped, since it is the one that a host reads', () => {
  const { text } = edit('wrap', '{"mcpServers":{"a":{"command":"old"},"a":{"command":"x","command":"y"}}}');
  expect(text).toContain('"a":{"command":"old"},"a":{"command":"x",');
  expect(wordsIn({ text })).toEqual([...tapStart(), '--name', 'a', '--', 'y']);
});

test('the diff shows the changed lines alone, with no credential, and only a part of a very long line', () => {
  const token = `ghp_${'a'.repeat(30)}`;
  const entry = `"a": {"command": "x", "args": ["--token", "s1"], "env": {"B": "s2"}} // was ${token}`;
  const { config, after } = edit('wrap', `{"mcpServers": {\n"key": "s3",\n${entry}\n}}`);
  const shown = entry.replace(token, '[masked]').replace(/s\d/g, '[masked]');
  expect(diffLines(config.file, after)).toEqual([
    '@@ -3,1 +3,1 @@',
    `-${shown}`,
    `+${shown.replace('"x", "args": [', `"/bin/sh", "args": [${quotedTapStart()}, "--name", "a", "--", "x", `)}`,
  ]);
  const long = edit('wrap', JSON.stringify({ before: Array(9000).fill(1), mcpServers: { a: { command: 'x' } } }));
  expect(diffLines(long.config.file, long.after)[2]).toMatch(/^\+….{50,150}"command".*mcp-tap/);
});

test('the diff shows no value of a member that was commented out', () => {
  const entry = (comment) => `"a": {"command": "x", "args": ["http://b/#c=d"]} /* mine */ // ${comment}`;
  const { config, after } = edit('wrap', `{"mcpServers": {\n${entry('"X-Old": "s1"')}\n}}`);
  expect(diffLines(config.file, after)[1]).toBe(`-${entry('"X-Old": [masked]')}`);
});

test("the caches of package runners are known, and Homebrew's Node is named by its lasting link", () => {
  const cached = [
    '/h/.npm/_npx/1f/node_modules/x',
    'C:\\npm-cache\\_npx\\1f\\x',
    '/h/.cache/pnpm/dlx/1f/x',
    '/tmp/bunx-0-a@1/x',
  ];
  expect([...cached, '/usr/lib/node_modules/x', '/src/dlx/x'].filter(isInRunnerCache)).toEqual(cached);
  const { home, write } = newUser();
  const node = write('Cellar/node@22/22.1.0/bin/node', '');
  expect(lastingPath(node)).toBe(node);
  mkdirSync(join(home, 'opt'));
  symlinkSync('../Cellar/node@22/22.1.0', join(home, 'opt/node@22'));
  expect(lastingPath(node)).toBe(join(home, 'opt/node@22/bin/node'));
});

test('a space in the path of Node is warned of for the host that splits its command', () => {
  const doubts = (node) => HOSTS.flatMap((host) => doubtAboutNode(host, node) ?? []);
  expect(doubts('/my tools/node')).toEqual([expect.stringContaining('Cursor may split /my tools/node')]);
  expect(doubts('/usr/bin/node')).toEqual([]);
});
