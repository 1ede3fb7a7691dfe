// npx vitest run --root examples/vitest
import { runAgent } from 'agent-taps';
import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { AGENT, SERVER } from '../shipping.mjs';

expect.extend(matchers);

test('the agent really asks for a quote', { timeout: 120_000 }, async () => {
  const mcpServers = { shipping: { command: 'node', args: [SERVER] } };
  const run = await runAgent({ command: 'node', args: [AGENT], mcpServers, prompt: 'Quote 2 kg' });

  expect(run).toHaveCalledTool('shipping_quote', { argumentsInclude: { weight_kg: 2 }, text: '9.00 USD' });
  expect(run).toMeetExpectations([{ onlyTools: ['shipping_quote'] }, { answerInclude: '9.00' }]);
  expect(run).toPassChecks();
  run.remove();
});
