import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { AGENTS } from './agents.mjs';
import { startModel } from './models/serve.mjs';
import { NOTES } from './plan.mjs';

/** Gives an agent its scripted model, a home and a workspace below `folder`, and says how to start it. */
export async function prepareAgent(name, folder, servers = {}) {
  if (Object.keys(networkInterfaces()).join() !== 'lo')
    throw new Error('Agents run only where loopback is all there is.');
  const agent = AGENTS[name];
  const [home, workspace] = [join(folder, 'home'), join(folder, 'workspace')];
  const model = await startModel(agent, workspace);
  const write = (path, content) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  };
  for (const [path, content] of Object.entries(agent.files(model, servers))) write(join(home, path), content);
  write(join(workspace, NOTES.name), NOTES.text);
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TMPDIR: folder, ...agent.env(model) };
  return { command: agent.command(), workspace, env };
}
