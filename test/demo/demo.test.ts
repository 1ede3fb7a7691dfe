import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withClient } from '../support/mcp.js';
import { CLI, DEMO_SERVER, NODE, newDb, newFolder, run, taps, tapsJson } from '../support/processes.js';

test('the demo records both wires and passes, and the commands that it suggests work', async () => {
  const env = { HOME: newFolder() };
  const { code, stdout, stderr } = await taps(['demo'], { env });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/shipping_quote +shipping .* 9\.00 USD\n.*\nHolds: expected 1 call/s);
  expect(await tapsJson(['ls'], { env })).toMatchObject([
    { complete: true, live: false, connections: [{ protocol: 'acp' }, { protocol: 'mcp', parent: '1' }] },
  ]);
  expect(readdirSync(join(env.HOME, '.agent-taps'))).toEqual(['recordings.db']);

  const codes = [];
  for (const [, words] of stdout.matchAll(/^[$ ] ?taps (.*)$/gm))
    codes.push((await run(['sh', '-c', `"$@" ${words}`, '-', NODE, CLI], '', { env })).code);
  expect(codes).toEqual([0, 0, 1]);
});

test('the demo passes again in a run that it is told to add to', async () => {
  const flags = ['demo', '--db', newDb(), '--run', 'again'];
  expect(await tapsJson(flags)).toMatchObject([{ outcome: 'pass', calls: [{ turn: 1 }] }]);
  expect(await tapsJson(flags)).toMatchObject([{ outcome: 'pass', calls: [{}, {}] }]);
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
