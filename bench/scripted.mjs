// The measure of a run with a scripted model.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { start } from './processes.mjs';
import { takeTurns } from './samples.mjs';
import { atMost } from './table.mjs';

const LIMIT_MS = 1000;
const node = (/** @type {string[]} */ ...args) => ({ command: process.execPath, args });
const fixture = (/** @type {string} */ name) => join(import.meta.dirname, '../test/fixtures', name);

/** Its agent and server do next to nothing, so nearly all of the time is ours. */
const SCENARIO = {
  agents: { bare: node(fixture('model-agent.mjs'), `\${TAPS_MODEL_URL}`) },
  mcpServers: { shipping: node(fixture('bare-server.mjs')) },
  prompts: ['Quote 2 kg'],
  model: [{ call: 'shipping_quote', arguments: { weight_kg: 2 } }, { say: 'It costs 9.00 USD.' }],
  expect: [{ tool: 'shipping_quote', text: '9.00 USD', toldInclude: '9.00', count: 1 }],
};

/** @type {Record<string, (settings: { quick: boolean }) => Promise<import('./table.mjs').Row[]>>} */
export const scriptedMeasures = {
  async scripted({ quick }) {
    const median = await takeTurns(['taps'], quick ? 1 : 15, async (_, folder) => {
      const [file, db] = [join(folder, 'scenario.json'), join(folder, 'run.db')];
      writeFileSync(file, JSON.stringify(SCENARIO));
      const taps = [process.execPath, join(import.meta.dirname, '../dist/cli/main.js')];
      const started = performance.now();
      const { child, ended } = start([...taps, 'run', file, '--db', db], folder);
      child.stdout.resume();
      await ended;
      return { ms: performance.now() - started };
    });
    const figures = [{ column: 'taps', value: median('taps', 'ms'), judged: true }];
    return [{ title: 'run with a scripted model, to a second (ms)', target: atMost(1), baseline: LIMIT_MS, figures }];
  },
};
