import { appendFileSync, chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LAUNCHER_OR_COMMAND } from '../../dist/hosts/installation.js';
import { commandsOf } from '../support/docs.js';
import { ACP_TAP, CLI, copyPackage, MCP_TAP, NODE, onTerminal, parseLines, ROOT, run } from '../support/processes.js';
import { edit, newUser, read } from './support.js';

const TWO_SERVERS = '{"mcpServers":{"a":{"command":"x","args":["--token","hunter2"]},\n"b":{"command":"y"}}}\n';

function withConfig(text = TWO_SERVERS, path = '.cursor/mcp.json') {
  const user = newUser();
  return { ...user, file: user.write(path, text) };
}

test('with --all and no config, it says that it found none', async () => {
  expect((await newUser().taps(['wrap', '--all'])).stdout).toContain('No agents or servers were found');
});

test('with no names it lists, says why not, and offers an entry of the same name for a registry agent', async () => {
  const { write, sample, taps } = newUser();
  const file = write('.config/zed/settings.json', sample('zed.jsonc'));
  const broken = write('.cursor/mcp.json', '{\n  "mcpServers": {,}\n}');
  const { code, stdout, stderr } = await taps(['wrap', '--yes']);
  expect([code, read(file)]).toEqual([0, sample('zed.jsonc')]);
  expect(stderr).toContain(`${broken} is no valid JSON: line 2, column 18`);
  for (const line of [
    /My Agent +agent +not wrapped/,
    /over-ssh .*remote machine/,
    /postgres .*extension/,
    /linear .*URL/,
  ])
    expect(stdout).toMatch(line);
  const launcher = ['-c', LAUNCHER_OR_COMMAND, join(ROOT, 'dist/bin/tap-launcher.sh')];
  const args = [
    ...launcher,
    NODE,
    ACP_TAP,
    '--name',
    'gemini',
    '--tap-mcp',
    '--tap-files',
    '--',
    '<AGENT PROGRAM>',
    '<ITS ARGUMENTS>',
  ];
  expect(JSON.parse(`{${/"gemini": .*/.exec(stdout)}}`)).toEqual({
    gemini: { type: 'custom', command: '/bin/sh', args },
  });
  expect(stdout).not.toContain('hunter2');

  const named = await taps(['wrap', 'flat', 'gemini', '--yes']);
  expect(named).toMatchObject({ code: 2, stdout: expect.stringContaining('"gemini": {') });
  expect(read(file)).toBe(sample('zed.jsonc'));
});

test('only the named entry changes, behind its link and with its mode; --json says so', async () => {
  const { home, cwd, launcher, write, taps } = newUser();
  const real = write('dotfiles/mcp.json', TWO_SERVERS);
  chmodSync(real, 0o640);
  const link = join(cwd, 'link.json');
  symlinkSync('../dotfiles/mcp.json', link);
  const flags = ['a', '--config', 'link.json', '--db', 'my.db', '--no-mask', '--yes', '--json'];
  expect(parseLines((await taps(['wrap', ...flags])).stdout)).toEqual([
    {
      ...{ name: 'a', host: 'unknown', file: link, project: null, protocol: 'mcp', disabled: false, reason: null },
      ...{ command: ['x', '--token', '[masked]'], wrapped: true, changes: true, written: true },
    },
  ]);
  const args = [
    launcher,
    NODE,
    MCP_TAP,
    '--db',
    join(cwd, 'my.db'),
    '--name',
    'a',
    '--no-mask',
    '--',
    'x',
    '--token',
    'hunter2',
  ];
  expect(JSON.parse(read(real)).mcpServers).toEqual({ a: { command: '/bin/sh', args }, b: { command: 'y' } });
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  expect((await taps(['unwrap', ...flags])).code).toBe(0);
  expect([read(real), readdirSync(join(home, 'dotfiles'))]).toEqual([TWO_SERVERS, ['mcp.json']]);
});

test('agents get --tap-mcp and --tap-files, and --tap-http only when it is asked for, which servers never get', async () => {
  const original = '{"agent_servers":{"a":{"command":"x"}},"context_servers":{"b":{"command":"y"}}}';
  const { file, taps } = withConfig(original, '.config/zed/settings.json');
  const argsAfter = async (flags) => {
    await taps(['wrap', '--all', '--yes', ...flags]);
    return Object.values(JSON.parse(read(file))).map((section) => Object.values(section)[0].args.slice(7).join(' '));
  };
  expect(await argsAfter(['--no-tap-files'])).toEqual(['--tap-mcp -- x', '-- y']);
  expect(edit('unwrap', read(file)).text).toBe(original);
  expect(edit('wrap', read(file), { asked: { tapFiles: false } }).outcomes.some(({ changes }) => changes)).toBe(false);
  expect(await argsAfter([])).toEqual(['--tap-mcp --tap-files -- x', '-- y']);
  expect(await argsAfter(['--tap-http', '--no-tap-files'])).toEqual(['--tap-mcp --tap-http -- x', '-- y']);
  await taps(['unwrap', '--all', '--yes']);
  expect(read(file)).toBe(original);
});

test.each([
  [['--all'], 2, /no terminal.*--yes/],
  [['--all', '--dry-run', '--yes'], 0, /^\+.*mcp-tap.*Would wrap 2 entries in 1 file/ms],
  [['a', 'c', '--yes'], 2, /no entry named "c". Found: a, b/],
  [['a', '--all', '--yes'], 2, /not both/],
  [['--all', '--yes', '--config', 'none.json'], 2, /none.json cannot be read: there is no such file/],
  [['--all', '--yes', '--host', 'zed'], 0, /Nothing was changed/],
])('wrap %j writes nothing, with its input left open', async (args, code, output) => {
  const { file, home, start } = withConfig();
  const result = await start([NODE, CLI, 'wrap', ...args]).closed;
  expect(result.stdout + result.stderr).toMatch(output);
  expect([result.code, read(file), readdirSync(home)]).toEqual([code, TWO_SERVERS, ['.cursor', 'project']]);
});

test.each([
  ['Y\n', 0, true],
  ['\n', 1, false],
  ['\x04', 1, false],
])('on a terminal, the answer %j', async (answer, code, wrapped) => {
  const { file, start } = withConfig();
  const wrap = start(onTerminal([NODE, CLI, 'wrap', 'b']));
  expect(await wrap.sees('Change 1 entry in 1 file? [y/N]')).toContain('mcp-tap.cjs');
  wrap.send(answer);
  expect([(await wrap.closed).code, read(file) !== TWO_SERVERS]).toEqual([code, wrapped]);
});

test('a file that changes while the question stands is left as it is, and so are the others', async () => {
  const { file, write, start } = withConfig();
  const later = write('.claude.json', TWO_SERVERS);
  const wrap = start(onTerminal([NODE, CLI, 'wrap', '--all']));
  await wrap.sees('[y/N]');
  appendFileSync(later, ' ');
  wrap.send('y\n');
  expect(await wrap.closed).toMatchObject({ code: 2, stdout: expect.stringContaining(`${later} has changed`) });
  expect([read(file), read(later)]).toEqual([TWO_SERVERS, `${TWO_SERVERS} `]);
});

test('a write that is cut short leaves the file whole, and no litter', async () => {
  const text = TWO_SERVERS + ' '.repeat(50_000);
  const { file, home, start } = withConfig(text);
  const limited = ['sh', '-c', 'ulimit -f 20 && exec "$@"', 'sh', NODE, CLI, 'wrap', '--all', '--yes'];
  expect(await start(limited).closed).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${file} cannot be written`),
  });
  expect([read(file), readdirSync(join(home, '.cursor'))]).toEqual([text, ['mcp.json']]);
});

test("from npx's cache it refuses to wrap, and says how to install", async () => {
  const { file, home, start } = withConfig();
  const cached = join(home, '.npm/_npx/1f3a/node_modules/agent-taps');
  copyPackage(cached);
  symlinkSync(join(ROOT, 'node_modules'), join(cached, 'node_modules'));
  const result = await start([NODE, join(cached, 'dist/cli/main.js'), 'wrap', '--all', '--yes']).closed;
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('npm install --global agent-taps') });
  expect(read(file)).toBe(TWO_SERVERS);
});

test('unwrap --all fails if it has to leave a tap', async () => {
  const { taps } = withConfig('{"mcpServers":{"a":{"command":"mcp-tap"}}}');
  expect(await taps(['unwrap', '--all', '--yes'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Skipped a'),
  });
});

test.each([
  ['{"mcpServers":{"a":{"command":"mcp-tap","args":["x"]}}', 1],
  [Buffer.from('{"mcpServers":{"a":{"command":"mcp-tap","args":["x"]}}}', 'utf16le'), 1],
  ['{"mcpServers":{"a":{"command":"x"}}', 0],
])('unwrap --all fails for a file that it cannot read only if that has a tap (%#)', async (text, code) => {
  const { file, taps } = withConfig(text);
  const result = await taps(['unwrap', '--all', '--yes']);
  expect([result.code, result.stderr.includes(`${file} seems to have a tap`)]).toEqual([code, code === 1]);
});

test.each([
  ['utf-16le', (text) => Buffer.from(text, 'utf16le')],
  ['utf-16be', (text) => Buffer.from(text, 'utf16le').swap16()],
])('a file in %s is written back in that encoding', async (encoding, save) => {
  const original = save('\ufeff{"mcpServers":{"é":{"command":"x"}}}');
  const { file, taps } = withConfig(original);
  expect((await taps(['wrap', '--all', '--yes'])).code).toBe(0);
  expect(new TextDecoder(encoding, { ignoreBOM: true }).decode(readFileSync(file))).toMatch(/^\ufeff.*"é".*mcp-tap/s);
  expect((await taps(['unwrap', '--all', '--yes'])).code).toBe(0);
  expect(readFileSync(file)).toEqual(original);
});

test('a file that was named and has no entries is said to have none', async () => {
  const { file, taps } = withConfig('{"mcp-servers":{"a":{"command":"x"}}}');
  const { code, stderr } = await taps(['wrap', '--all', '--yes', '--config', file]);
  expect([code, stderr]).toEqual([0, expect.stringContaining(`${file} has no agents or servers`)]);
});

test('the commands of the manual work', async () => {
  const { home, write, sample, options } = newUser();
  const files = [write('.cursor/mcp.json', sample('cursor.json')), write('project/.mcp.json', sample('windsurf.json'))];
  const before = files.map(read);
  symlinkSync(CLI, join(home, 'taps'));
  for (const block of commandsOf('docs/editors.md')) {
    const { code, stderr } = await run(['sh', '-ec', block], '', options({ PATH: `${home}:${process.env.PATH}` }));
    expect(code, block + stderr).toBe(0);
    if (block.includes('taps wrap --all --yes')) expect(files.map(read).join()).toContain(MCP_TAP);
  }
  expect(files.map(read)).toEqual(before);
});
