// npx vitest run --root examples/scripted-model, with the agents that AGENTS names on your PATH
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from 'agent-taps';
import { expect, test } from 'vitest';

const AGENTS = (process.env.AGENTS ?? 'gemini').split(' ');

test.each(AGENTS)('%s can use the server', { timeout: 120_000 }, async (agent) => {
  const run = await runAgent({
    agent,
    mcpServers: { shipping: { command: 'node', args: [join(import.meta.dirname, 'server.mjs')] } },
    prompt: 'Quote 2 kg',
    model: [
      { call: 'shipping_quote', arguments: { weight_kg: 2, zone: 'local' } },
      { write: 'quote.txt', content: '9.00 USD' },
      { shell: 'cat quote.txt' },
      { say: 'It costs 9.00 USD.' },
    ],
  });

  run.assertToolCall('shipping_quote', { text: '9.00 USD', toldInclude: '9.00', count: 1 });
  expect(readFileSync(join(run.workspace, 'quote.txt'), 'utf8')).toContain('9.00 USD');
  run.remove();
});
