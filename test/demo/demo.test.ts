import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from 'agent-taps';
import { expect, test } from 'vitest';
import { withClient } from '../support/mcp.js';
import { CLI, DEMO_AGENT, DEMO_SERVER, NODE, newDb, newFolder, start, taps, tapsJson } from '../support/processes.js';

test('the demo records both wires and passes, and the commands that it suggests work', async () => {
  const env = { HOME: newFolder() };
  const { code, stdout, stderr } = await taps(['demo'], { env });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/shipping_quote +shipping .* 9\.00 USD\n.*\nHolds: expected 1 call/s);
  expect(stdout).toContain(
    'I have fixed math.js.\n  error phantom-edit: Edit was reported as a success, and math.js did not change',
  );
  expect(await tapsJson(['ls'], { env })).toMatchObject([
    { complete: true, live: false, connections: [{ protocol: 'acp' }, { protocol: 'mcp', parent: '1' }] },
  ]);
  expect(readdirSync(join(env.HOME, '.agent-taps'))).toEqual(['recordings.db']);

  const codes = [];
  for (const [, words] of stdout.matchAll(/^[$ ] ?taps (.*)$/gm)) {
    const command = start(['sh', '-c', `exec "$@" ${words}`, '-', NODE, CLI], {
      env: { ...env, TAPS_SYSTEM_ROOT: env.HOME },
      cwd: env.HOME,
    });
    if (words.startsWith('ui')) codes.push(await command.sees('http://127.0.0.1').then(() => 'serves'));
    else codes.push((await command.finish()).code);
  }
  expect(codes).toEqual([0, 'serves', 0, 1, 0]);
});

test('the demo passes again in a run that it is told to add to', async () => {
  const flags = ['demo', '--db', newDb(), '--run', 'again'];
  expect(await tapsJson(flags)).toMatchObject([{ outcome: 'pass', calls: [{ turn: 1 }] }]);
  expect(await tapsJson(flags)).toMatchObject([{ outcome: 'pass', calls: [{}, {}] }]);
});

test('the demo agent adds a file to its own folder, and overwrites none', async () => {
  const parent = newFolder();
  const workspace = join(parent, 'work');
  mkdirSync(workspace);
  const prompt = ['Write one to a.txt', 'Write two to a.txt', 'Write three to ../b.txt'];
  const run = await runAgent({ command: NODE, args: [DEMO_AGENT], workspace, prompt });
  expect(run.changes()).toMatchObject([{ turn: 1, path: 'a.txt', change: 'added', verdict: 'confirmed' }]);
  expect([readFileSync(join(workspace, 'a.txt'), 'utf8'), readdirSync(parent)]).toEqual(['one\n', ['work']]);
});

test('the shipping server quotes by zone', async () => {
  const results = await withClient({ command: NODE, args: [DEMO_SERVER] }, (client) =>
    Promise.all(
      ['local', 'regional', 'mars'].map((zone) =>
        client.callTool({ name: 'shipping_quote', arguments: { weight_kg: 3, zone } }),
      ),
    ),
  );
  expect(results).toMatchObject([
    { content: [{ text: '11.00 USD' }], structuredContent: { amount: 11, currency: 'USD' } },
    { content: [{ text: '15.50 USD' }], structuredContent: { amount: 15.5, currency: 'USD' } },
    { content: [{ text: 'Unknown zone: mars' }], isError: true },
  ]);
});
