// An editor that takes an agent behind acp-tap through the plan. Usage: editor.mjs AGENT FOLDER ROUTE
// It prints a line when the last turn has ended, and ends with its input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import { openRecording } from '../../dist/index.js';
import { AGENTS } from './agents.mjs';
import { PLAN, SERVER } from './plan.mjs';
import { prepareAgent } from './prepare.mjs';

const [name, folder, route] = process.argv.slice(2);
const db = join(folder, 'test.db');
const node = process.execPath;
const bin = (tap) => join(import.meta.dirname, `../../dist/bin/${tap}.cjs`);
const server = join(import.meta.dirname, 'server.mjs');

/** The ways in which the server gets its tap. */
const ROUTES = {
  '--tap-mcp': () => ({
    flags: ['--tap-mcp'],
    given: [{ name: SERVER, command: node, args: [server], env: [{ name: 'RATES', value: 'hunter2' }] }],
  }),
  'mcp-tap': () => ({ configured: { [SERVER]: { command: node, args: [bin('mcp-tap'), '--', node, server] } } }),
  '--tap-http': async () => {
    const { stdout } = spawn(node, [server, '--http'], { stdio: ['pipe', 'pipe', 'inherit'] });
    const url = String(await once(stdout, 'data')).trim();
    const headers = [{ name: 'Authorization', value: 'Bearer hunter2' }];
    return { flags: ['--tap-http'], given: [{ type: 'http', name: SERVER, url, headers }] };
  },
};

/** Agents do not wait for a slow server, and would run the first turn without its tool. */
async function toolsAreListed() {
  const listed = () => openRecording(db).run().frames({ from: 'server', method: 'tools/list' }).length > 0;
  for (const deadline = Date.now() + 60_000; !listed(); await sleep(50))
    if (Date.now() > deadline) throw new Error(`No tap recorded that ${name} listed the server's tools.`);
}

const { flags = [], given = [], configured } = await ROUTES[route]();
const { command, workspace, env } = await prepareAgent(name, folder, configured);
const tap = spawn(node, [bin('acp-tap'), '--db', db, ...flags, '--', ...command], {
  cwd: workspace,
  env,
  stdio: ['pipe', 'pipe', 'inherit'],
});

const turns = [];
await acp
  .client({ name: 'editor' })
  .onRequest('session/request_permission', ({ params }) => {
    const wanted = PLAN[turns.length].deny ? 'reject_once' : 'allow_once';
    return { outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === wanted).optionId } };
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(tap.stdin), Readable.toWeb(tap.stdout)), async (context) => {
    await context.request('initialize', { protocolVersion: 1 });
    const session = await context.buildSession({ cwd: workspace, mcpServers: given }).start();
    await toolsAreListed();
    for (const { prompt } of PLAN) {
      const [answer, { stopReason }] = await Promise.all([session.readText(), session.prompt(prompt)]);
      turns.push({ answer, stopReason });
    }
    console.log(JSON.stringify({ session: session.sessionId, turns, tap: tap.pid }));
    await once(process.stdin.resume(), 'end');
  });
// A killed tap takes its child along.
if (AGENTS[name].ignoresEndOfInput) tap.kill('SIGKILL');
process.exit();
