// Sends an agent the plan's first prompt through runAgent(), with its default permission policy, and prints the turns.
// Usage: shipping.mjs AGENT FOLDER SERVER
import { join } from 'node:path';
import { runAgent, startTaskServer } from '../../dist/index.js';
import { PLAN, SERVER, TOOL } from './plan.mjs';
import { prepareAgent } from './prepare.mjs';

const [name, folder, kind] = process.argv.slice(2);
const [{ prompt, quotes }] = PLAN;
const stdio = (path) => ({ command: process.execPath, args: [join(import.meta.dirname, path)] });

const SERVERS = {
  demo: () => stdio('../../dist/demo/server.js'),
  asking: () => stdio('server.mjs'),
  async mock() {
    const { url } = await startTaskServer({ db: join(folder, 'mock.db'), tools: { [TOOL]: () => quotes[0].text } });
    return { url };
  },
};

const { command, workspace, env } = await prepareAgent(name, folder);
const { turns } = await runAgent({
  command: command[0],
  args: command.slice(1),
  env,
  workspace,
  mcpServers: { [SERVER]: await SERVERS[kind]() },
  prompt,
  db: join(folder, 'test.db'),
  timeout: 100_000,
});
console.log(JSON.stringify(turns));
process.exit();
