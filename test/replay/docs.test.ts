import { expect, test } from 'vitest';
import { blocksOf, commandsOf, userShell } from '../support/docs.js';
import { parseLines, run } from '../support/processes.js';
import { callTool, ndjson } from '../support/recordings.js';

test('the commands of the page do what it says', async () => {
  const shell = userShell();
  const results = [];
  for (const block of commandsOf('docs/replay.md')) results.push(await run(['sh', '-ec', block], '', shell));
  expect(results).toMatchObject(
    [
      /No difference .*1 call/,
      /^\{.*9\.00 USD.*"id":7\}\n$/,
      /Shipping costs 9\.00 USD.*end_turn/s,
      /start server shipping: .*prompt "Quote 2 kg/s,
    ].map((output) => ({ code: 0, stdout: expect.stringMatching(output) })),
  );

  const miss = ndjson(callTool(1, 'shipping_quote', { weight_kg: 2, zone: 'mars' }));
  const { stdout } = await run(['sh', '-c', 'taps replay server --file checkout.ndjson'], miss, shell);
  const withoutFrame = (text) => text.trim().replace(/frame \d+/, '');
  expect(withoutFrame(parseLines(stdout)[0].error.message)).toBe(withoutFrame(blocksOf('docs/replay.md', 'text')[0]));
});
