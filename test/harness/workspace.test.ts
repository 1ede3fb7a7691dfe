import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isGone, newFolder, parseLines } from '../support/processes.js';
import { runScripted, steps } from '../support/scripted-agent.js';

/** The responses to some requests of an agent. */
async function ask(workspace, requests) {
  const run = await runScripted(steps(...requests.map((request) => ['ask', ...request])), {
    workspace,
    env: { MINE: 'a' },
  });
  return parseLines(run.answer);
}

test('files are read by line and written with their folders, also through a link that stays inside', async () => {
  const workspace = newFolder();
  symlinkSync('new', join(workspace, 'link'));
  execFileSync('mkfifo', [join(workspace, 'pipe')]);
  const path = join(workspace, 'link/deep/..a.txt');
  expect(
    await ask(workspace, [
      ['fs/write_text_file', { path, content: 'one\r\ntwo\r\nthree' }],
      ['fs/read_text_file', { path }],
      ['fs/read_text_file', { path, line: 2, limit: 1 }],
      ['fs/read_text_file', { path: join(workspace, 'missing') }],
      ['fs/read_text_file', { path: join(workspace, 'pipe') }],
    ]),
  ).toMatchObject([
    { result: {} },
    { result: { content: 'one\r\ntwo\r\nthree' } },
    { result: { content: 'two\r\n' } },
    { error: { code: -32002 } },
    { error: { message: expect.stringContaining('is not a file') } },
  ]);
  expect(readdirSync(join(workspace, 'new/deep'))).toEqual(['..a.txt']);
});

test('no path or working folder leads out of the workspace', async () => {
  const root = newFolder();
  const [workspace, outside] = ['work', 'work-other'].map((name) => join(root, name));
  mkdirSync(workspace);
  mkdirSync(join(outside, 'deep'), { recursive: true });
  writeFileSync(join(outside, 'secret'), 'kept');
  const links = {
    folder: join(outside, 'deep'),
    file: '../work-other/secret',
    dangling: join(outside, 'new'),
    50: 'dangling',
  };
  for (let link = 0; link < 50; link++) links[link] = String(link + 1);
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));

  const inside = [
    '../work-other/secret',
    'folder/new',
    'folder/../secret',
    'missing/../folder/new',
    'file',
    'dangling',
    '0',
    '..',
  ];
  const paths = [join(outside, 'secret'), '../work-other/secret', ...inside.map((path) => `${workspace}/${path}`)];
  const requests = paths.flatMap((path) => [
    ['fs/read_text_file', { path }],
    ['fs/write_text_file', { path, content: 'changed' }],
    ['terminal/create', { command: 'true', cwd: path }],
  ]);
  const refusal = { error: { code: -32602, message: expect.stringContaining('is outside the workspace') } };
  expect(await ask(workspace, requests)).toMatchObject(requests.map(() => refusal));
  expect(readdirSync(outside, { recursive: true }).sort()).toEqual(['deep', 'secret']);
  expect(readFileSync(join(outside, 'secret'), 'utf8')).toBe('kept');
});

test('terminals run, keep the end of their output, and end with the run', async () => {
  const workspace = newFolder();
  const on = (number, method) => [`terminal/${method}`, { terminalId: `terminal-${number}` }];
  const results = await ask(workspace, [
    ['terminal/create', { command: 'echo $MINE $THEIRS; pwd; exit 4', env: [{ name: 'THEIRS', value: 'b' }] }],
    on(1, 'wait_for_exit'),
    on(1, 'output'),
    on(1, 'release'),
    on(1, 'output'),
    ['terminal/create', { command: 'printf', args: ['aéé'], outputByteLimit: 3 }],
    on(2, 'wait_for_exit'),
    on(2, 'output'),
    ['terminal/create', { command: 'sleep', args: ['600'] }],
    on(3, 'kill'),
    on(3, 'output'),
    ['terminal/create', { command: 'sleep 600 & echo $! > pid' }],
    on(4, 'wait_for_exit'),
    ['terminal/create', { command: 'no-such-program' }],
  ]);
  expect(results[2].result).toEqual({
    output: `a b\n${workspace}\n`,
    truncated: false,
    exitStatus: { exitCode: 4, signal: null },
  });
  expect(results[4].error.code).toBe(-32002);
  expect(results[7].result).toMatchObject({ output: 'é', truncated: true });
  expect(results[10].result.exitStatus).toEqual({ exitCode: null, signal: 'SIGTERM' });
  expect(results[13].error.message).toContain('cannot start no-such-program');
  expect(isGone(Number(readFileSync(join(workspace, 'pid'), 'utf8')))).toBe(true);
});
