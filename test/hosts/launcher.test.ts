import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { findConfigs } from '../../dist/hosts/find-configs.js';
import { planWrap } from '../../dist/hosts/plan.js';
import { warningsOn } from '../../dist/hosts/wrap-warnings.js';
import { ACP_TAP, acpTap, copyPackage, MCP_TAP, NODE, parseLines, ROOT, run } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';
import { newUser, read } from './support.js';

const ZED = '.config/zed/settings.json';
const PLACES = [
  ['.claude.json', 'mcpServers'],
  [ZED, 'agent_servers'],
  [ZED, 'context_servers'],
];
const ARGUMENTS = ['--', 'two words', '', '$HOME "it\'s" `id` *'];
const PROGRAM = ['/bin/sh', '-c', 'printf "[%s]" "$@"; cat; exit 7', 'sh', ...ARGUMENTS];
const OUTPUT = `${ARGUMENTS.map((word) => `[${word}]`).join('')}input\n`;

const configOf = (section, [command, ...args]) => JSON.stringify({ [section]: { a: { command, args } } });
const wordsIn = (file) => Object.values(Object.values(JSON.parse(read(file)))[0].a).flat();

/** An entry that was wrapped by an installation of its own, with spaces and quotes in every path. */
async function wrapped(path, section) {
  const user = newUser();
  const home = join(user.home, 'o\'neil "the" user');
  const install = join(user.home, 'node\'s "v20"/agent-taps');
  copyPackage(install);
  symlinkSync(join(ROOT, 'node_modules'), join(install, 'node_modules'));
  const original = configOf(section, PROGRAM);
  const file = user.write(join('o\'neil "the" user', path), original);
  const options = user.options({ HOME: home });
  await run([NODE, join(install, 'dist/cli/main.js'), 'wrap', '--all', '--yes'], '', options);
  const taps = (args) => user.taps(args, { HOME: home });
  return {
    ...user,
    home,
    install,
    original,
    file,
    taps,
    launch: (words = wordsIn(file)) => run(words, 'input\n', options),
  };
}

const expectUnrecorded = (result, home) => {
  expect(result).toMatchObject({ code: 7, stdout: OUTPUT });
  expect(result.stderr).toMatch(/^agent-taps: not recording, [^\n]+\n$/);
  expect(existsSync(join(home, '.agent-taps'))).toBe(false);
};

describe.each(PLACES)('an entry in %s under %s', (path, section) => {
  test('records, also once the folder of the recordings has been deleted', async () => {
    const { home, launch } = await wrapped(path, section);
    await launch();
    rmSync(join(home, '.agent-taps'), { recursive: true });
    expect(await launch()).toMatchObject({ code: 7, stdout: OUTPUT, stderr: '' });
    const { connections } = openRecording(join(home, '.agent-taps/recordings.db')).run().summary();
    expect(connections).toMatchObject([{ name: 'a', exitCode: 7 }]);
  });

  test('starts with one warning when its Node is gone', async () => {
    const { home, file, launch } = await wrapped(path, section);
    const result = await launch(wordsIn(file).map((word) => (word === NODE ? '/gone/node' : word)));
    expectUnrecorded(result, home);
    expect(result.stderr).toContain('/gone/node');
  });

  test('starts with one warning when agent-taps is gone, and another installation mends and unwraps it', async () => {
    const { home, install, original, file, taps, launch } = await wrapped(path, section);
    expect((await taps(['wrap', '--all', '--yes'])).stdout).toContain('Already wrapped');
    rmSync(install, { recursive: true });
    expectUnrecorded(await launch(), home);
    expect(await taps(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringContaining('starts unrecorded') });

    await taps(['wrap', '--all', '--yes']);
    expect(await launch()).toMatchObject({ code: 7, stdout: OUTPUT, stderr: '' });
    await taps(['unwrap', '--all', '--yes']);
    expect(read(file)).toBe(original);
  });

  test('starts if someone has taken out the tap and left the launcher', async () => {
    const { file, launch } = await wrapped(path, section);
    const words = wordsIn(file);
    const result = await launch([...words.slice(0, words.indexOf(NODE)), ...PROGRAM]);
    expect(result).toMatchObject({ code: 7, stdout: OUTPUT, stderr: '' });
  });
});

test.each([
  [ZED, 'agent_servers'],
  ['system/etc/gemini-cli/settings.json', 'mcpServers'],
])('an entry of %s starts where no file of ours is, as over SSH or for another user', async (path, section) => {
  const { home, write, taps, options } = newUser();
  const file = write(path, configOf(section, PROGRAM));
  await taps(['wrap', '--all', '--yes', '--config', file]);
  const ours = (word) => word === NODE || word.startsWith(ROOT) || word.startsWith(home);
  const elsewhere = wordsIn(file).map((word) => (ours(word) ? `/not-here${word}` : word));
  expectUnrecorded(await run(elsewhere, 'input\n', options()), home);
});

test.each([
  ['.claude.json', 'mcpServers', [MCP_TAP, '--db', '/a.db', '--name', 'a']],
  [ZED, 'agent_servers', [ACP_TAP, '--name', 'a', '--no-mask', '--tap-mcp', '--tap-files']],
])('a tap with no launcher in %s is reported, gets one with its options kept, and unwraps', async (path, key, tap) => {
  const { write, taps } = newUser();
  const direct = configOf(key, [NODE, ...tap, '--', 'cat', '-']);
  const file = write(path, direct);
  const reports = async () => (await taps(['doctor'])).stdout.includes(`${file} has no launcher before a`);
  expect(await reports()).toBe(true);
  await taps(['wrap', '--all', '--yes']);
  const words = wordsIn(file);
  expect([words[0], ...words.slice(words.indexOf(NODE))]).toEqual(['/bin/sh', NODE, ...tap, '--', 'cat', '-']);
  expect(await reports()).toBe(false);
  for (const text of [read(file), direct]) {
    write(path, text);
    await taps(['unwrap', '--all', '--yes']);
    expect(read(file)).toBe(configOf(key, ['cat', '-']));
  }
});

test('a deleted launcher is an error that wrap mends, and one that cannot be written leaves the config alone', async () => {
  const { launcher, write, taps } = newUser();
  const original = configOf('mcpServers', ['cat']);
  const file = write('.claude.json', original);
  mkdirSync(launcher, { recursive: true });
  const refused = await taps(['wrap', '--all', '--yes']);
  expect([refused.code, refused.stderr, read(file)]).toEqual([2, expect.stringContaining(launcher), original]);

  for (const _ of ['wraps', 'mends']) {
    rmSync(dirname(launcher), { recursive: true, force: true });
    await taps(['wrap', '--all', '--yes']);
    expect((await taps(['doctor'])).code).toBe(0);
    rmSync(launcher);
    expect((await taps(['doctor'])).stdout).toContain(`cannot start: ${launcher} has vanished`);
  }
});

test.each([PLACES[0], PLACES[2]])(
  'a server wrapped in %s is not tapped again, and joins its agent',
  async (path, key) => {
    const { home, write, taps, options } = newUser();
    const file = write(path, configOf(key, ['cat']));
    await taps(['wrap', '--all', '--yes']);
    const [command, ...args] = wordsIn(file);
    const line = ndjson(request(1, 'session/new', { cwd: '/', mcpServers: [{ name: 'a', command, args, env: [] }] }));
    const db = join(home, 'agent.db');
    const agent = ['/bin/sh', '-c', 'env -i "$@"; true', 'sh', command, ...args];
    expect((await run(acpTap(db, agent, ['--tap-mcp']), line, options())).stdout).toBe(line);
    const [{ connections }] = parseLines((await taps(['ls', '--db', db, '--json'])).stdout);
    expect(connections).toMatchObject([{ protocol: 'acp' }, { protocol: 'mcp', name: 'a', parent: connections[0].id }]);
  },
);

describe('where no shell can stand before the tap', () => {
  function planOn(platform, host, config) {
    const { write, machine: linux } = newUser();
    const machine = { ...linux, platform };
    const [found] = findConfigs(machine, { files: [write('c.json', JSON.stringify(config))], host }).configs;
    const plan = planWrap(found, found.entries, { asked: {} }, machine);
    return { after: plan.after.value, reason: plan.outcomes[0].reason, warnings: warningsOn([plan], machine) };
  }

  test.each([
    ['win32', {}],
    ['darwin', { DYLD_LIBRARY_PATH: '/opt/lib' }],
  ])('on %s with %j, Node starts it, with a warning; NODE_OPTIONS is refused', (platform, env) => {
    expect(planOn(platform, 'gemini', { mcpServers: { a: { command: 'x', env } } })).toMatchObject({
      after: { mcpServers: { a: { command: NODE, args: [MCP_TAP, '--name', 'a', '--', 'x'] } } },
      warnings: [expect.stringContaining('will not start once this Node or agent-taps is removed')],
    });
    const withOptions = { mcpServers: { a: { command: 'x', env: { ...env, NODE_OPTIONS: '--inspect' } } } };
    expect(planOn(platform, 'gemini', withOptions).reason).toContain('NODE_OPTIONS');
  });

  test("Zed's agents are refused if it has remote projects", () => {
    const config = { ssh_connections: [{ host: 'box' }], agent_servers: { a: { command: 'x' } } };
    expect(planOn('win32', 'zed', config).reason).toContain('remote projects');
    expect(planOn('darwin', 'zed', config)).toMatchObject({ reason: undefined, warnings: [] });
  });
});
