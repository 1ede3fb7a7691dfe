import { chmodSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { acpTap, MCP_TAP, mcpTap, NODE, newDb, newFolder, run } from '../support/processes.js';

/** An agent that starts a command, by default with an empty environment, two shells further down. */
const agentOf = (command, env = '-i PATH="$PATH" HOME="$HOME"') => [
  'sh',
  '-c',
  `env ${env} sh -c '"$@"; :' - "$@"; :`,
  '-',
  ...command,
];
const bareTap = (...flags) => [NODE, MCP_TAP, ...flags, '--', 'echo', 'from the server'];
const shapeOf = (db) =>
  openRecording(db)
    .runs()
    .map(({ connections }) => connections.map(({ id, protocol, parent }) => ({ id, protocol, parent })));

const AGENT = { id: '1', protocol: 'acp', parent: null };
const JOINED = [[AGENT, { id: '2', protocol: 'mcp', parent: '1' }]];
const ALONE = { id: '1', protocol: 'mcp', parent: null };

/** Makes a tap believe that it runs on another system. */
function pretend(platform, [node, ...args], more = '') {
  const preload = join(newFolder(), 'platform.cjs');
  writeFileSync(preload, `Object.defineProperty(process, 'platform', { value: '${platform}' });${more}`);
  return [node, '--require', preload, ...args];
}

test('each tap starts a new run, unless it is given the name of one', async () => {
  const db = newDb();
  for (const flags of [[], [], ['--run', 'shared'], ['--run', 'shared']]) await run(mcpTap(db, ['true'], flags));
  expect(shapeOf(db)).toEqual([[ALONE, { ...ALONE, id: '2' }], [ALONE], [ALONE]]);
});

describe('an mcp-tap below an acp-tap', () => {
  test.each([
    ['that keeps the environment', ''],
    ['that strips the environment', undefined],
  ])('joins its database and run, under an agent %s', async (_agent, env) => {
    const db = join(newFolder(), 'with space & more', 'ü=.db');
    expect((await run(acpTap(db, agentOf(bareTap(), env)))).stdout).toBe('from the server\n');
    expect(shapeOf(db)).toEqual(JOINED);
  });

  test('finds its ancestors with ps where there is no /proc', async () => {
    const db = join(newFolder(), 'with space.db');
    // A journal that said it was of another system would be taken for that of a dead tap.
    const untilAsked = `
      const programs = require('node:child_process');
      const { execFileSync } = programs;
      programs.execFileSync = (file, args, options) => {
        if (args[0] === 'eww') Object.defineProperty(process, 'platform', { value: '${process.platform}' });
        return execFileSync(file, args, options);
      };`;
    await run(acpTap(db, agentOf(pretend('darwin', bareTap(), untilAsked))));
    expect(shapeOf(db)).toEqual(JOINED);
  });

  test('joins when its own --db is another name for the same file', async () => {
    const db = newDb();
    const link = join(newFolder(), 'link.db');
    symlinkSync(db, link);
    await run(acpTap(db, agentOf(bareTap('--db', link))));
    expect(shapeOf(db)).toEqual(JOINED);
  });

  test.each([
    ['--db', (own) => agentOf(bareTap('--db', own))],
    ['TAPS_DB', (own) => agentOf(bareTap(), `TAPS_DB='${own}'`)],
  ])('opts out with a different %s', async (_how, agent) => {
    const [db, own] = [newDb(), newDb()];
    await run(acpTap(db, agent(own)));
    expect([shapeOf(db), shapeOf(own)]).toEqual([[[AGENT]], [[ALONE]]]);
  });

  test('is not led astray by variables that the flags of the acp-tap outranked', async () => {
    const db = newDb();
    await run(acpTap(db, agentOf(bareTap(), ''), ['--run', 'flag']), '', {
      env: { TAPS_DB: newDb(), TAPS_RUN: 'variable' },
    });
    expect(shapeOf(db)).toEqual(JOINED);
  });

  test('keeps the database but leaves the run with a --run of its own', async () => {
    const db = newDb();
    await run(acpTap(db, agentOf(bareTap('--run', 'own'))));
    expect(shapeOf(db)).toEqual([[ALONE], [AGENT]]);
  });
});

test('on Windows, a .cmd file is found by PATHEXT and run by the command shell, with its arguments quoted', async () => {
  const db = newDb();
  const folder = dirname(db);
  const [shell, log] = [join(folder, 'cmd'), join(folder, 'log')];
  writeFileSync(join(folder, 'server.cmd'), '@echo off\r\n');
  writeFileSync(shell, `#!/bin/sh\nprintf '%s\\n' "$@" > '${log}'\nexec /bin/cat\n`);
  chmodSync(shell, 0o755);
  const env = { PATH: folder, PATHEXT: '.exe;.cmd', comspec: shell };
  const { code, stdout } = await run(pretend('win32', mcpTap(db, ['server', 'a & b'])), 'hello\n', { env });
  expect([code, stdout]).toEqual([0, 'hello\n']);
  expect(readFileSync(log, 'utf8')).toContain(`/c\n""${join(folder, 'server.cmd')}" "a & b""\n`);
  expect(openRecording(db).run().frames({ grep: 'hello' })).toHaveLength(2);
});
