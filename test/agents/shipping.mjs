// Sends an agent the plan's first prompt through runAgent(), under a policy that allows only the server's tools, and
// prints the turns. Usage: shipping.mjs AGENT FOLDER SERVER
import { join } from 'node:path';
import { runAgent, startTaskServer } from '../../dist/index.js';
import { PLAN, SERVER, stepsOf, TOOL } from './plan.mjs';

const [agent, folder, kind] = process.argv.slice(2);
const [turn] = PLAN;
const stdio = (path) => ({ command: process.execPath, args: [join(import.meta.dirname, path)] });

const SERVERS = {
  demo: () => stdio('../../dist/demo/server.js'),
  asking: () => stdio('server.mjs'),
  async mock() {
    const tools = { [TOOL]: () => turn.quotes[0].text };
    const { url } = await startTaskServer({ db: join(folder, 'mock.db'), tools });
    return { url };
  },
};

const { turns } = await runAgent({
  agent,
  model: stepsOf(turn),
  mcpServers: { [SERVER]: await SERVERS[kind]() },
  permissions: [`${SERVER}:*`],
  prompt: turn.prompt,
  db: join(folder, 'test.db'),
  timeout: 100_000,
});
console.log(JSON.stringify(turns));
process.exit();
