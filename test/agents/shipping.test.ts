import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { newFolder } from '../support/processes.js';
import { AGENTS, pathWith } from './agents.mjs';
import { scriptOf, startOffline } from './offline.js';
import { PLAN, SERVER, TOOL } from './plan.mjs';

const SERVERS = [
  ["the demo's server", 'demo'],
  ['a server whose tool needs permission', 'asking'],
  ['a mock on the task server', 'mock'],
];
const [quote] = PLAN[0].quotes;

describe.each(AGENTS)('%s', (agent) => {
  test.each(SERVERS)('passes the shipping test through runAgent() with %s', async (_what, kind) => {
    const folder = newFolder();
    const env = { PATH: pathWith(agent, folder) };
    const { code, stdout, stderr } = await startOffline(scriptOf('shipping.mjs', agent, folder, kind), { env }).closed;
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject([{ stopReason: 'end_turn', answer: 'Done.' }]);

    const run = openRecording(join(folder, 'test.db')).run();
    // Where a result has structured content, Claude and Codex show their model that and not the text.
    const told = /(?<!\d)9\.00 USD|amount\W+9,/;
    run.assertToolCall(TOOL, { ...quote, told, server: SERVER, verdict: 'confirmed', turn: 1, count: 1 });
    expect(run.summary()).toMatchObject({ live: false, complete: true });
    run.assertChecks();
  });
});
