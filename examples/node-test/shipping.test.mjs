// node --test examples/node-test/shipping.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tapServer } from 'agent-taps';
import { askForQuote, SERVER } from '../shipping.mjs';

test('checkout asks for one quote', async () => {
  const tap = tapServer('node', [SERVER]);
  await askForQuote(tap, { weight_kg: 2, zone: 'local' });

  const [call] = tap
    .run()
    .assertToolCall('shipping_quote', { arguments: { weight_kg: 2, zone: 'local' }, status: 'success', count: 1 });
  assert.deepEqual(call.result.structuredContent, { amount: 9, currency: 'USD' });
  tap.remove();
});
