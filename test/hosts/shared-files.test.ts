import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines } from '../support/processes.js';
import { newUser } from './support.js';

const CONFIG = '{"mcpServers":{"a":{"command":"cat"}}}';

function withRepository(folder) {
  const user = newUser();
  const repository = join(user.home, folder);
  const git = (...args) => execFileSync('git', args, { cwd: repository, env: { PATH: process.env.PATH } });
  user.write(`${folder}/README`, '');
  git('init', '--quiet');
  const reports = async (env) =>
    parseLines((await user.taps(['doctor', '--json'], env)).stdout).filter(({ message }) => message.includes('git'));
  return { ...user, repository, git, reports };
}

test.each([
  ['file', 'dot files/cursor/[mcp].json', 'dot files/cursor/[mcp].json', '.claude.json'],
  ['folder', 'dot files/cursor/mcp.json', 'dot files/cursor', '.cursor'],
])(
  'a config whose %s is a link into a repository is warned of, and reported until it is unwrapped',
  async (_kind, real, target, link) => {
    const { home, repository, git, write, taps, reports } = withRepository('dot files');
    write(real, CONFIG);
    symlinkSync(join(home, target), join(home, link));
    expect((await taps(['wrap', '--all', '--dry-run'])).stderr).toContain(
      `is within the git repository ${repository},`,
    );
    git('add', '.');
    expect(await reports()).toEqual([]);

    const { stderr } = await taps(['wrap', '--all', '--yes']);
    expect(stderr).toContain(`is tracked by git in ${repository}, and gets this machine's paths`);
    expect(await reports({ GIT_DIR: '/another/.git' })).toMatchObject([
      { check: 'config', level: 'warning', fix: expect.stringContaining('taps unwrap a --config') },
    ]);
    await taps(['unwrap', '--all', '--yes']);
    expect(await reports()).toEqual([]);
  },
);

test('a config that git ignores gets no warning', async () => {
  const { write, taps, reports } = withRepository('.');
  write('.gitignore', '*\n');
  write('.claude.json', CONFIG);
  expect([(await taps(['wrap', '--all', '--yes'])).stderr, await reports()]).toEqual(['', []]);
});

test("doctor reports a project's file only once it is tracked, and not for a tap that names no path", async () => {
  const { git, write, taps, reports } = withRepository('project');
  const file = write('project/.mcp.json', CONFIG);
  await taps(['wrap', '--all', '--yes']);
  expect(await reports()).toEqual([]);
  git('add', '.mcp.json');
  expect(await reports()).toMatchObject([{ file, message: expect.stringContaining("this machine's paths in a") }]);
  write('project/.mcp.json', '{"mcpServers":{"a":{"command":"mcp-tap","args":["--","cat"]}}}');
  expect(await reports()).toEqual([]);
});
