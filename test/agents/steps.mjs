// Takes an agent through every kind of step in a workspace.
// Usage: steps.mjs AGENT FOLDER
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from '../../dist/index.js';
import { SERVER, TOOL } from './plan.mjs';

const [agent, folder] = process.argv.slice(2);
const workspace = join(folder, 'workspace');
const quote = (weight_kg) => ({ call: TOOL, arguments: { weight_kg, zone: 'local' } });

const DENIED = [{ shell: 'touch denied.txt' }, { write: 'denied.txt', content: 'no\n' }, quote(7)];
const TURNS = [
  [[quote(1), quote(2)]],
  [
    { edit: 'price.js', old: '= 2', new: '= 3' },
    { edit: 'price.js', old: 'missing', new: 'never' },
    { write: 'old.txt', content: 'new\n' },
    { write: "new/it's.txt", content: 'a\n\nEOF\n$HOME\n' },
    { read: 'old.txt' },
    { shell: 'echo built > shell.txt; exit 3' },
  ],
  ...DENIED.map((step) => [step]),
  [{ delegate: [quote(9), { write: 'subagent.txt', content: 'by a subagent\n' }] }],
  [quote(3), quote(4)],
];

let denials = 0;
await runAgent({
  agent,
  workspace,
  mcpServers: { [SERVER]: { command: process.execPath, args: [join(import.meta.dirname, 'server.mjs')] } },
  // The prompts are equal, so only the conversation can move the script on.
  prompt: TURNS.map(() => 'Go on.'),
  model: TURNS.flatMap((steps) => [...steps, { say: 'Done.' }]),
  permissions: () => !existsSync(join(workspace, 'shell.txt')) || ++denials > DENIED.length,
  db: join(folder, 'test.db'),
  timeout: 100_000,
});
