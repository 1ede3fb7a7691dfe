import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isGone, newFolder, parseLines, taps, tapsJson, until } from '../support/processes.js';
import { AGENTS, pathWith } from './agents.mjs';
import { descendantsOf, scriptOf, startOffline } from './offline.js';
import { OWN_CONFIG } from './own-config.mjs';
import { PLAN, SERVER, TOOL } from './plan.mjs';

const ROUTES = [
  ['given by the editor, through --tap-mcp', '--tap-mcp'],
  ['in its own config, behind an mcp-tap with no flags', 'mcp-tap'],
  ['given by the editor as an address, through --tap-http', '--tap-http'],
];

/** What `taps calls` must say of each call of the plan, in the order in which the model asks for them. */
function plannedCalls(session) {
  const unsent = { verdict: 'reported-only', wire: null };
  return PLAN.flatMap((turn, index) => {
    const calls = turn.reads
      ? [{ ...unsent, server: null, status: 'success' }]
      : turn.quotes.map((quote) => ({
          tool: TOOL,
          server: SERVER,
          ...(turn.deny ? { ...unsent, status: quote.status } : { ...quote, verdict: 'confirmed' }),
        }));
    return calls.map((call) => ({ ...call, session, turn: index + 1 }));
  });
}

describe.each(AGENTS.filter((agent) => agent in OWN_CONFIG))('%s', (agent) => {
  test.each(ROUTES)('goes through the plan with a server %s', async (_how, route) => {
    const folder = newFolder();
    const db = ['--db', join(folder, 'test.db')];
    const editor = startOffline(scriptOf('editor.mjs', agent, folder, route), {
      env: { PATH: pathWith(agent, folder) },
    });
    const { session, asked, tap } = JSON.parse(await editor.sees('\n'));
    const started = descendantsOf(tap);

    // This shows that the results came through the taps.
    const planned = PLAN.flatMap(({ quotes, reads }) => (reads ? [reads] : quotes));
    expect(asked.filter(({ name }) => name !== 'ToolSearch').map(({ told }) => told)).toEqual(
      planned.map(({ text }) => (text ? expect.stringContaining(text) : expect.not.stringContaining('USD'))),
    );

    // The run is judged while it is live, as a test that has its answer would.
    const quote = ['--tool', TOOL, '--server', SERVER, '--args', '{"weight_kg":2,"zone":"local"}', '--turn', '1'];
    const expectQuote = (text) =>
      taps(['expect', ...db, ...quote, '--status', 'success', '--text', text, '--count', '1']);
    expect(await expectQuote('9.00 USD')).toMatchObject({ code: 0 });
    expect(await expectQuote('19.00 USD')).toMatchObject({ code: 1 });

    editor.child.stdin.end();
    await until(() => expect([tap, ...started].filter((pid) => !isGone(pid))).toEqual([]));
    const [run, ...otherRuns] = await tapsJson(['ls', ...db]);
    expect([run, otherRuns]).toMatchObject([{ live: false, complete: true }, []]);
    const [root, ...servers] = run.connections;
    expect(new Set(servers.map(({ protocol, parent }) => `${protocol} below ${parent}`))).toEqual(
      new Set([`mcp below ${root.id}`]),
    );
    expect((await taps(['export', ...db])).stdout).not.toContain('hunter2');

    // A search for the tool names it, and is no call of it.
    const search = { tool: 'ToolSearch', verdict: 'reported-only', session, turn: 1 };
    const expected = [...(agent === 'claude' ? [search] : []), ...plannedCalls(session)].map((call, index) => [
      asked[index].id,
      call,
    ]);
    const calls = await tapsJson(['calls', ...db]);
    const byId = calls.map((call) => [call.reported?.toolCallId.match(/call_\d.*/)?.[0], call]);
    expect(Object.fromEntries(byId)).toMatchObject(Object.fromEntries(expected));
    expect(calls).toHaveLength(expected.length);

    const check = await taps(['check', ...db, '--json']);
    expect([check.code, parseLines(check.stdout).filter(({ level }) => level === 'error')]).toEqual([0, []]);
  });
});
