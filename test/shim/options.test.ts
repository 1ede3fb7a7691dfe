import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { programOf, startsMcpTap } from '../../src/model/program-names.js';
import { nameFromCommand } from '../../src/shim/names.js';
import { ACP_TAP, MCP_TAP, mcpTap, NODE, newDb, newFolder, ROOT, run } from '../support/processes.js';

const namesIn = (db) =>
  openRecording(db)
    .runs()
    .map(({ name }) => name);

test('options end at the first word that is no option', async () => {
  const db = newDb();
  const { stdout } = await run([MCP_TAP, `--db=${db}`, '--name', 'mine', 'echo', '--db', 'other', '--', '--run']);
  expect(stdout).toBe('--db other -- --run\n');
  expect(openRecording(db).runs()[0].connections[0]).toMatchObject({
    name: 'mine',
    command: ['echo', '--db', 'other', '--', '--run'],
  });
});

test.each([
  [[], 'no command to run'],
  [['--db', 'x.db', '--'], 'no command to run'],
  [['--db'], '--db needs a value'],
  [['--run', '--', 'cat'], '--run needs a value'],
  [['--db', '', 'cat'], '--db needs a value'],
  [['--bd', 'x', 'cat'], 'unknown option --bd'],
  [['--tap-mcp', 'cat'], 'unknown option --tap-mcp'],
])('refuses %j', async (args, problem) => {
  expect(await run([MCP_TAP, ...args], '', { cwd: newFolder() })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: `mcp-tap: ${problem} (see mcp-tap --help)\n`,
  });
});

test('prints its help and version', async () => {
  expect((await run([ACP_TAP, '--help'])).stdout).toMatch(/^Usage: acp-tap .*--tap-mcp/s);
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect((await run([MCP_TAP, '--version'])).stdout).toBe(`${version}\n`);
});

test('the database is the flag, else TAPS_DB, else in the home folder', async () => {
  const [HOME, flag, variable] = [newFolder(), newDb(), newDb()];
  await run([NODE, MCP_TAP, '--db', flag, '--run', 'flag', 'true'], '', {
    env: { HOME, TAPS_DB: variable, TAPS_RUN: 'variable' },
  });
  expect([namesIn(flag), existsSync(variable)]).toEqual([['flag'], false]);
  await run([NODE, MCP_TAP, 'true'], '', { env: { HOME, TAPS_DB: variable, TAPS_RUN: 'variable' } });
  expect(namesIn(variable)).toEqual(['variable']);
  await run([NODE, MCP_TAP, 'true'], '', { env: { HOME, TAPS_DB: '', XDG_DATA_HOME: '/elsewhere' } });
  expect(namesIn(join(HOME, '.agent-taps/recordings.db'))).toEqual([expect.stringMatching(/^true-\w{8}$/)]);
  await run(mcpTap('~/deep/er/x.db', ['true'], ['--run', 'tilde']), '', { env: { HOME } });
  expect(namesIn(join(HOME, 'deep/er/x.db'))).toEqual(['tilde']);
});

test.each([
  ['npx -y @modelcontextprotocol/server-filesystem@1.2 /data', 'server-filesystem'],
  ['/usr/bin/node /srv/weather/dist/index.js', 'weather'],
  ['uv run shipping.py', 'shipping'],
  ['gemini --acp', 'gemini'],
  ['C:\\tools\\opencode.cmd acp', 'opencode'],
  ['node -e console.log(1)', 'node'],
])('`%s` is named %s', (command, name) => {
  expect(nameFromCommand(command.split(' '))).toBe(name);
});

test.each([
  ['mcp-tap -- node s.js', true],
  ['/usr/bin/node-22 /x/mcp-tap.cjs -- x', true],
  ['/usr/bin/node /lib/agent-taps/dist/bin/mcp-tap.cjs -- x', true],
  ['npx -p agent-taps mcp-tap -- x', true],
  ['C:\\npm\\mcp-tap.cmd x', true],
  ['env A=b cmd /c mcp-tap x', true],
  ['sh -c cd\tx&&exec\tnode\t"/bin/mcp-tap.cjs"\t--\tx', true],
  ['npx -y server-filesystem /src/mcp-tap', false],
  ['mcp-tapestry', false],
  ['git-server /repos/mcp-tap', false],
])('`%s` is already tapped: %s', (command, tapped) => {
  expect(startsMcpTap(command.split(' '))).toBe(tapped);
});

test.each([
  ['node a.js --env prod', 'node a.js --env dev', true],
  ['./run.sh prod', './run.sh dev', true],
  ['./env.sh prod', './env.sh dev', true],
  ['tsx outer.ts', 'tsx inner.ts', false],
  ['java -jar outer.jar', 'java -jar inner.jar', false],
  ['pnpm dlx outer', 'pnpm dlx inner', false],
  ['mcp-tap -- node a.js', 'node a.js', false],
])('`%s` and `%s` are one program: %s', (one, other, isSame) => {
  expect(programOf(one.split(' ')) === programOf(other.split(' '))).toBe(isSame);
});
