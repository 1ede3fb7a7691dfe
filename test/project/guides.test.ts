import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { browserTest, openPage } from '../support/browser.js';
import { blocksOf } from '../support/docs.js';
import { emptyFolder, failuresOf, follow, SERVER_GUIDE, serverProject, stable, stepsOf } from '../support/guides.js';
import { run, start, taps } from '../support/processes.js';

test('the lines that open the README are real output', async () => {
  const options = emptyFolder();
  const [, ...examples] = blocksOf('README.md', 'console')[0].split(/^\$ /m);
  const codes = [];
  for (const [command, ...shown] of examples.map((example) => example.split('\n'))) {
    const { code, stdout } = await run(['sh', '-c', command], '', options);
    expect(stable(stdout)).toContain(stable(shown.join('\n')));
    codes.push(code);
    if (command.startsWith('taps run'))
      expect(stdout).toMatch(/This run fails its checks. See why: taps check .*fix\n$/);
  }
  expect(codes).toEqual([0, 1]);
  expect(await taps(['changes', '--patch'], options)).toMatchObject({
    stdout: '',
    stderr: 'taps: there is no patch for math.js (phantom): an edit was reported, and the file did not change\n',
  });
});

test('the help groups the commands by the titles of the guides', async () => {
  const { stdout } = await taps(['--help']);
  const [, folder] = /a guide in (.*)/.exec(stdout);
  const jobs = [...stdout.matchAll(/^(\w+ [\w ]+):$/gm)].map(([, job]) => job);
  expect(jobs).toHaveLength(3);
  for (const job of jobs)
    expect(readFileSync(join(folder, `${job.toLowerCase().replaceAll(' ', '-')}.md`), 'utf8')).toMatch(`# ${job}\n`);
});

test('Test my MCP server, up to the steps that need a real agent', async () => {
  expect(failuresOf(await follow(SERVER_GUIDE.alone, serverProject()))).toEqual([
    ["taps expect --tool shipping_quote --text '8.00 USD'", 1],
    ['taps replay client --file good.ndjson --yes -- node dearer.mjs', 1],
  ]);
});

test('Find out what my agent did', async () => {
  const options = emptyFolder();
  const steps = stepsOf('docs/guides/find-out-what-my-agent-did.md');
  expect(failuresOf(await follow(steps, options))).toEqual([
    ['taps check --since 7d', 1],
    ['taps expect policy.yaml --since 7d', 1],
  ]);
  const config = readFileSync(join(options.cwd, '.jetbrains/acp.json'), 'utf8');
  expect(steps[1].command).toContain(`'${config.trimEnd()}'`);
});

browserTest('Debug my agent or editor', async () => {
  async function launch(line, options) {
    const shell = start(line, options);
    if (!line.at(-1).includes('taps mock')) return shell.finish();
    const page = await openPage(/http:\S+/.exec(await shell.sees('\n'))[0]);
    const press = (name) => page.getByRole('button', { name, exact: true }).click();
    const shows = (hasText) => page.locator('summary').filter({ hasText }).waitFor();
    await shows('session/prompt');
    await press('Permission');
    await page.getByRole('form', { name: 'Permission' }).getByLabel('Title').fill('Delete the build folder');
    await press('Ask for permission');
    await shows(/request_permission.*allow/);
    await press('Update');
    await press('Send update');
    await shows('tool_call_update');
    await press('End turn');
    return shell.finish();
  }
  expect(failuresOf(await follow(stepsOf('docs/guides/debug-my-agent-or-editor.md'), emptyFolder(), launch))).toEqual([
    ['taps check --strict', 1],
    ['taps run regression.yaml', 1],
    ['taps check --strict', 1],
  ]);
});
