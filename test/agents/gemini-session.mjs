// Runs inside the network namespace: the model, and an editor with Gemini CLI behind acp-tap.
// Usage: gemini-session.mjs FOLDER given|configured. It prints a line when the turn has ended, and ends with its input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { startGeminiModel } from './gemini-model.mjs';

const [folder, serverIs] = process.argv.slice(2);
const dist = join(import.meta.dirname, '../../dist');
const [home, workspace] = ['home', 'workspace'].map((name) => join(folder, name));
const server = join(dist, 'demo/server.js');
const bareTap = { command: process.execPath, args: [join(dist, 'bin/mcp-tap.cjs'), '--', process.execPath, server] };

mkdirSync(join(home, '.gemini'), { recursive: true });
mkdirSync(workspace);
const settings = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false },
  mcpServers: serverIs === 'configured' ? { shipping: bareTap } : {},
};
writeFileSync(join(home, '.gemini/settings.json'), JSON.stringify(settings));

const gemini = [join(import.meta.dirname, 'node_modules/.bin/gemini'), '--acp', '-m', 'gemini-2.5-flash'];
const tap = spawn(join(dist, 'bin/acp-tap.cjs'), ['--db', join(folder, 'test.db'), '--tap-mcp', '--', ...gemini], {
  cwd: workspace,
  stdio: ['pipe', 'pipe', 'inherit'],
  env: {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: folder,
    GEMINI_API_KEY: 'dummy',
    GOOGLE_GEMINI_BASE_URL: await startGeminiModel(),
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
  },
});

const given = {
  name: 'shipping',
  command: process.execPath,
  args: [server],
  env: [{ name: 'RATES', value: 'hunter2' }],
};
await acp
  .client({ name: 'editor' })
  .onRequest('session/request_permission', ({ params }) => ({
    outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === 'allow_once').optionId },
  }))
  .connectWith(acp.ndJsonStream(Writable.toWeb(tap.stdin), Readable.toWeb(tap.stdout)), async (context) => {
    await context.request('initialize', { protocolVersion: 1 });
    const session = await context
      .buildSession({ cwd: workspace, mcpServers: serverIs === 'given' ? [given] : [] })
      .start();
    const [answer, { stopReason }] = await Promise.all([session.readText(), session.prompt('Quote 2 kg, zone local.')]);
    console.log(JSON.stringify({ answer, stopReason, tap: tap.pid }));
    await once(process.stdin.resume(), 'end');
  });
tap.kill('SIGKILL');
