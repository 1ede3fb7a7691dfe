import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import * as acp from '@agentclientprotocol/sdk';
import { messageOf, TapsError } from '../model/errors.js';
import type { Run } from '../query/run.js';
import { tapAgent } from '../query/tap-process.js';
import { newRunName } from '../shim/names.js';
import { acpStream } from './stdio-stream.js';

export const DEMO_PROMPT = 'Quote 2 kg, zone local.';

/** Plays the editor: starts the demo agent behind `acp-tap --tap-mcp`, hands it the server, and sends one prompt. */
export async function recordDemo(db: string, runName: string | undefined): Promise<{ run: Run; answer: string }> {
  const script = (name: string): string => join(import.meta.dirname, `${name}.js`);
  const tap = tapAgent(process.execPath, [script('agent')], {
    db,
    run: runName ?? newRunName('demo'),
    name: 'demo-agent',
  });
  const agent = spawn(tap.command, tap.args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(agent, 'exit');
  const shipping = { name: 'shipping', command: process.execPath, args: [script('server')], env: [] };

  const answer = await acp
    .client({ name: 'demo-editor' })
    .onRequest('session/request_permission', () => ({ outcome: { outcome: 'selected', optionId: 'allow' } }))
    .connectWith(acpStream(agent.stdin, agent.stdout), async (context) => {
      await context.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION });
      const session = await context.buildSession(process.cwd()).withMcpServer(shipping).start();
      const [text] = await Promise.all([session.readText(), session.prompt(DEMO_PROMPT)]);
      return text;
    })
    .catch((error: unknown) => {
      throw new TapsError('UNREADABLE', `The demo agent failed: ${messageOf(error)}`, { cause: error });
    })
    .finally(async () => {
      agent.stdin.end();
      await exited;
    });
  return { run: tap.run(), answer };
}
