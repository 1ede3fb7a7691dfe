// NODE_OPTIONS=--experimental-vm-modules npx jest --config examples/jest/jest.config.json
import { expect, test } from '@jest/globals';
import { tapServer } from 'agent-taps';
import { matchers } from 'agent-taps/matchers';
import { askForQuote, SERVER } from '../shipping.mjs';

expect.extend(matchers);

test('an unknown zone is an error of the tool', async () => {
  const tap = tapServer('node', [SERVER]);
  await askForQuote(tap, { weight_kg: 2, zone: 'mars' });

  expect(tap).toHaveCalledTool('shipping_quote', {
    arguments: { weight_kg: expect.any(Number), zone: 'mars' },
    status: 'error',
    text: /unknown zone/i,
  });
  expect(tap).not.toHaveCalledTool('shipping_quote', { status: 'success' });
  expect(tap).toPassChecks();
  tap.remove();
}, 120_000);
