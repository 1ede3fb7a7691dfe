import { runAgent } from 'agent-taps';
import { onTestFinished } from 'vitest';
import { fixture, NODE } from './processes.js';

export const TOOL = 'shipping_quote';
export const MODEL_AGENT = { command: NODE, args: [fixture('model-agent.mjs'), `\${TAPS_MODEL_URL}`] };
export const BARE_SERVER = { command: NODE, args: [fixture('bare-server.mjs')] };

export const quote = (weight_kg) => ({ call: TOOL, arguments: { weight_kg } });

/** Runs the least agent that asks a model, with the bare server as `shipping`. */
export async function runWithModel(model, options = {}) {
  const run = await runAgent({
    ...MODEL_AGENT,
    mcpServers: { shipping: BARE_SERVER },
    prompt: 'Go',
    model,
    ...options,
  });
  onTestFinished(run.remove);
  return run;
}
