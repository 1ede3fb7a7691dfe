import { dirname, join } from 'node:path';
import { openRecording, tapServer } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { linesOf } from './support/database.js';
import { withClient } from './support/mcp.js';
import { DEMO_SERVER, mcpTap, NODE, newDb, run } from './support/processes.js';

test('twenty taps can start on a new file at the same instant', async () => {
  const db = join(dirname(newDb()), 'new', 'folder', 'test.db');
  const ids = Array.from({ length: 20 }, (_, id) => `tap-${id}`);
  const results = await Promise.all(ids.map((id) => run(mcpTap(db, ['cat'], ['--run', id]), `${id}\n`)));
  expect(results.map(({ code, stdout, stderr }) => [code, stdout, stderr])).toEqual(
    ids.map((id) => [0, `${id}\n`, '']),
  );
  for (const id of ids) expect(linesOf(db, {}, id)).toEqual([id, id]);
  expect(
    openRecording(db)
      .runs()
      .filter(({ complete, live }) => complete && !live),
  ).toHaveLength(20);
});

describe('forty tests at once, each with its own tapServer', () => {
  const weights = Array.from({ length: 40 }, (_, index) => index + 1);
  let answered = 0;
  let release;
  const allAnswered = new Promise((resolve) => {
    release = resolve;
  });

  test.concurrent.for(weights)('sees only its own call for %i kg', async (weight_kg, { expect }) => {
    const tap = tapServer(NODE, [DEMO_SERVER]);
    await withClient(tap, async (client) => {
      await client.callTool({ name: 'shipping_quote', arguments: { weight_kg, zone: 'local' } });
      if (++answered === weights.length) release();
      await allAnswered;
      const [call] = tap.run().assertToolCall('shipping_quote', { server: 'shipping', status: 'success', count: 1 });
      expect(call.result.structuredContent).toEqual({ amount: 5 + 2 * weight_kg, currency: 'USD' });
    });
  });
});
