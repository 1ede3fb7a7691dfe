import { expect, test } from 'vitest';
import { blocksOf, commandsOf } from '../support/docs.js';
import { NODE, ROOT, run } from '../support/processes.js';

const PAGE = 'docs/task-server.md';
const example = (env) => run(['sh', '-ec', commandsOf('docs/task-server.md').join('')], '', { cwd: ROOT, env });

test('the out-of-office example passes', async () => {
  expect(await example({})).toMatchObject({ code: 0, stdout: expect.stringMatching(/pass 1$/m) });
});

test('it fails when the agent sends nothing', async () => {
  expect(await example({ AGENT_FLAG: '--send-nothing' })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Expected 2 calls of send_mail, found 0'),
  });
});

test("the page's test works with the example's agent", async () => {
  const agent = `import { spawn } from 'node:child_process';
    const startMyAgent = (url) => spawn(process.execPath, ['examples/out-of-office/agent.mjs', url], { stdio: 'inherit' });`;
  const source = `${agent}\n${blocksOf(PAGE, 'js')[0]}\nconsole.log(server.tasks()[0].result);`;
  expect(await run([NODE, '--input-type=module'], source, { cwd: ROOT })).toMatchObject({
    code: 0,
    stdout: 'Answered 1 unread.\n',
    stderr: '',
  });
});
