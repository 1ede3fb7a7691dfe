import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { openRecording, runAgent, tapAgent, tapHttpServer, tapServer } from 'agent-taps';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tapServersIn } from '../../dist/acp-tap/tap-servers.js';
import { environmentOfTap } from '../../dist/harness/environment.js';
import { tapPrefix } from '../../dist/shim/tap-command.js';
import { acpTap, DEMO_AGENT, DEMO_SERVER, mcpTap, NODE, newDb, ROOT, run } from '../support/processes.js';
import { ndjson, request } from '../support/recordings.js';
import { newUser, read } from './support.js';

const PRINT_ENVIRONMENT = ['/usr/bin/env', '-0'];

async function wrapIn(path, section, db, [command, ...args]) {
  const { write, taps } = newUser();
  const file = write(path, JSON.stringify({ [section]: { a: { command, args } } }));
  await taps(['wrap', '--all', '--yes', '--db', db]);
  return Object.values(JSON.parse(read(file))[section].a).flat();
}

const wordsOf = ({ command, args }) => [command, ...args];
const sessionNew = ([command, ...args], env = []) =>
  ndjson(request(1, 'session/new', { cwd: '/', mcpServers: [{ name: 'a', command, args, env }] }));

/** Each way in which we write a command line with a tap before it. */
const WRITERS = {
  wrap: (db, words) => wrapIn('.claude.json', 'mcpServers', db, words),
  'wrap in Zed': (db, words) => wrapIn('.config/zed/settings.json', 'agent_servers', db, words),
  tapServer: (db, [command, ...args]) => wordsOf(tapServer(command, args, { db })),
  tapAgent: (db, [command, ...args]) => wordsOf(tapAgent(command, args, { db })),
  async '--tap-mcp'(db, words) {
    const { stdout } = await run(acpTap(db, ['cat'], ['--tap-mcp']), sessionNew(words));
    return wordsOf(JSON.parse(stdout).params.mcpServers[0]);
  },
};

/** The variables that arrive when the command is started with exactly these, save for the one that acp-tap adds. */
async function startWith([program, ...args], env) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const variables = stdout.split('\0').filter((variable) => variable && !variable.startsWith('TAPS_PARENT='));
  return { stderr, env: Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s, 2))) };
}

const ENVIRONMENTS = [
  {},
  { NODE_OPTIONS: '' },
  { NODE_OPTIONS: '--flag-of-a-later-node --use-system-ca' },
  { NODE_OPTIONS: '--inspect-brk=127.0.0.1:0 --require "./no such file.js"\n', NODE_DEBUG: 'child_process,net' },
];
const HARMED_BY_A_SHELL = { 'log.level': 'a=b', 'api-key': 'é\n', PWD: '/elsewhere', IFS: 'x', SHLVL: '5', _: 'mine' };

describe.each(Object.keys(WRITERS))('behind %s', (writer) => {
  test.runIf(process.platform === 'linux')('the child gets its very environment, and the tap records', async () => {
    const db = newDb();
    const words = await WRITERS[writer](db, PRINT_ENVIRONMENT);
    const environments = [...ENVIRONMENTS, HARMED_BY_A_SHELL];
    for (const env of environments) expect(await startWith(words, env)).toEqual({ env, stderr: '' });
    const runs = openRecording(db).runs();
    const printers = runs.flatMap(({ connections }) => connections.filter(({ command }) => command[0] !== 'cat'));
    expect(printers).toMatchObject(environments.map(() => ({ exitCode: 0 })));
  });
});

test.each(ENVIRONMENTS)('%j also arrives where the whole environment cannot be handed over', async (given) => {
  const words = await WRITERS.tapServer(newDb(), PRINT_ENVIRONMENT);
  const { env, stderr } = await startWith(words, { ...given, LARGE: 'x'.repeat(110_000) });
  const ofNodeOrOurs = Object.entries(env).filter(([name]) => /^(?:NODE|TAPS)_/.test(name));
  expect([Object.fromEntries(ofNodeOrOurs), env.LARGE.length, stderr]).toEqual([given, 110_000, '']);
});

test('a tap keeps only the option that says which certificates to trust', async () => {
  const { write } = newUser();
  const tap = write('mcp-tap.cjs', 'console.log(process.env.NODE_OPTIONS)');
  const env = { NODE_OPTIONS: '--require ./none.js --use-openssl-ca' };
  const { stdout } = await run(['/bin/sh', join(ROOT, 'dist/bin/tap-launcher.sh'), NODE, tap, '--', 'x'], '', { env });
  expect(stdout).toBe('--use-openssl-ca\n');
});

function preload() {
  const { home, write } = newUser();
  const log = write('loaded', '');
  const source = `require('node:fs').appendFileSync(${JSON.stringify(log)}, process.argv[1] + '\\n')`;
  write('preload.cjs', source);
  return { NODE_OPTIONS: `--require ${home}/preload.cjs`, loadedBy: () => read(log).split('\n').filter(Boolean) };
}

test('in runAgent, a preload runs in the agent and its server, and in no process of ours', async () => {
  const { NODE_OPTIONS, loadedBy } = preload();
  const mcpServers = { shipping: { command: NODE, args: [DEMO_SERVER], env: { NODE_OPTIONS } } };
  const options = { command: NODE, args: [DEMO_AGENT], env: { NODE_OPTIONS }, mcpServers, prompt: 'Quote 2 kg' };
  (await runAgent(options)).assertToolCall('shipping_quote', { count: 1 });
  expect(loadedBy()).toEqual([DEMO_AGENT, DEMO_SERVER]);
});

test("the caller's preload does not run in the tap of tapHttpServer", async () => {
  const { NODE_OPTIONS, loadedBy } = preload();
  vi.stubEnv('NODE_OPTIONS', NODE_OPTIONS);
  onTestFinished(() => void vi.unstubAllEnvs());
  await (await tapHttpServer('http://127.0.0.1:1/mcp')).close();
  expect(loadedBy()).toEqual([]);
});

test('on Windows, --tap-mcp and runAgent set the variable aside, and the tap gives it back', async () => {
  const given = { NODE_OPTIONS: '--flag-of-a-later-node', OTHER: '1' };
  const pairs = Object.entries(given).map(([name, value]) => ({ name, value }));
  const prefixFor = (name, { variables }) => tapPrefix('mcp', { name, mask: true }, variables);
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const line = tapServersIn(Buffer.from(sessionNew(['x'], pairs)), { prefixFor });
  const ofAgent = environmentOfTap(given);
  platform.mockRestore();

  const [{ command, env }] = JSON.parse(line).params.mcpServers;
  expect([command, Object.fromEntries(env.map(({ name, value }) => [name, value]))]).toEqual([NODE, ofAgent]);
  expect(await startWith(mcpTap(newDb(), PRINT_ENVIRONMENT), ofAgent)).toEqual({ env: given, stderr: '' });
});
