// Takes an agent through turns that change a workspace, honestly or with planted lies.
// Usage: disk.mjs AGENT FOLDER honest|lying
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from '../../dist/index.js';
import { programOf } from './agents.mjs';
import { EDITED, honestTurns, LYING_TURNS, SWAPS } from './disk-plan.mjs';

const [agent, folder, character] = process.argv.slice(2);
const workspace = join(folder, 'workspace');
const lies = character === 'lying';
const turns = lies ? LYING_TURNS : honestTurns(agent);
const liar = {
  command: join(import.meta.dirname, 'liar.mjs'),
  env: { LIAR_PROGRAM: programOf(agent), LIAR_SWAPS: JSON.stringify(SWAPS) },
};

let denials = turns.filter(({ denied }) => denied).length;
await runAgent({
  agent,
  ...(lies && liar),
  workspace,
  prompt: turns.map(({ what }) => `Show ${what}.`),
  model: turns.flatMap(({ steps }) => [...steps, { say: 'Done.' }]),
  permissions() {
    if (denials-- <= 0) return 'allow';
    // To the recording, this is an agent that makes its edit whatever the answer.
    if (lies) writeFileSync(join(workspace, 'forced.js'), EDITED);
    return 'deny';
  },
  db: join(folder, 'test.db'),
  timeout: 100_000,
});
