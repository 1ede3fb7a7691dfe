// An editor that takes an agent behind acp-tap through the plan. Usage: editor.mjs AGENT FOLDER ROUTE
// It prints a line when the last turn has ended, and ends with its input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import { presetNamed, withPreset } from '../../dist/harness/presets.js';
import { makeHome } from '../../dist/harness/scripted/home.js';
import { ScriptedModel } from '../../dist/harness/scripted/scripted-model.js';
import { openRecording } from '../../dist/index.js';
import { OWN_CONFIG } from './own-config.mjs';
import { NOTES, PLAN, SERVER, stepsOf, TOOL } from './plan.mjs';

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
  'mcp-tap': () => ({ configured: { command: node, args: [bin('mcp-tap'), '--', node, server] } }),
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
if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Agents run only where loopback is all there is.');
const workspace = join(folder, 'workspace');
mkdirSync(workspace);
writeFileSync(join(workspace, NOTES.name), NOTES.text);

const setUp = presetNamed(name).scripted;
const servers = () => [{ names: [SERVER], tools: [TOOL] }];
const model = new ScriptedModel(PLAN.flatMap(stepsOf), { setUp, workspace, servers });
const url = await model.listen();
const files = setUp.files(url);
const home = makeHome(configured ? OWN_CONFIG[name](files, SERVER, configured) : files);
const env = { PATH: process.env.PATH, ...home.env, ...setUp.env(url) };
const { command, args } = withPreset({ agent: name }, true);
const tap = spawn(node, [bin('acp-tap'), '--db', db, ...flags, '--', command, ...args], {
  cwd: workspace,
  env,
  stdio: ['pipe', 'pipe', 'inherit'],
});

let turn;
await acp
  .client({ name: 'editor' })
  .onRequest('session/request_permission', ({ params }) => {
    const wanted = turn.deny ? 'reject_once' : 'allow_once';
    return { outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === wanted).optionId } };
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(tap.stdin), Readable.toWeb(tap.stdout)), async (context) => {
    await context.request('initialize', { protocolVersion: 1 });
    const session = await context.buildSession({ cwd: workspace, mcpServers: given }).start();
    await toolsAreListed();
    for (turn of PLAN) {
      model.beginTurn(turn.prompt);
      await Promise.all([session.readText(), session.prompt(turn.prompt)]);
      model.endTurn(Boolean(turn.deny));
    }
    const asked = model.notes().flatMap(({ note }) => (note.type === 'call' ? note : []));
    console.log(JSON.stringify({ session: session.sessionId, asked, tap: tap.pid }));
    await once(process.stdin.resume(), 'end');
  });
// Gemini ignores the end of its input. A killed tap takes its child along.
if (name === 'gemini') tap.kill('SIGKILL');
process.exit();
