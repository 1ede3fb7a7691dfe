import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { outcomesOf } from '../support/conversations.js';
import { editorOn, folderWith } from '../support/disk.js';
import { acpTap, DEMO_AGENT, DEMO_SERVER, NODE, newDb, taps } from '../support/processes.js';
import { request, response, Script } from '../support/recordings.js';

const behindTap = (db, ...flags) => acpTap(db, [NODE, DEMO_AGENT], ['--run', 'r', ...flags]);

function expectOneAgent(run) {
  expect(run.summary().connections.filter(({ protocol }) => protocol === 'acp')).toHaveLength(2);
  expect(run.calls().map(({ verdict }) => verdict)).toEqual(['confirmed']);
  expect(outcomesOf(run, { method: 'session/prompt', count: 1 })).toEqual(['pass']);
  expect(run.evaluateChecks()).toMatchObject({ outcome: 'pass', findings: [] });
}

test('an agent behind two taps counts once, if the outer one taps its server', async () => {
  const db = newDb();
  const server = `shipping=${NODE} ${DEMO_SERVER}`;
  await taps(['run', '--db', db, '--run', 'r', '--mcp', server, '--prompt', 'Quote 2 kg', '--', ...behindTap(db)]);
  expectOneAgent(openRecording(db).run('r'));
  const updates = [...openRecording(db).run('r').frames()].filter(({ line }) => line.includes('"session/update"'));
  const { stdout } = await taps(['stats', '--db', db, '--run', 'r']);
  expect(String(stdout)).toMatch(new RegExp(`session/update +acp +${updates.length / 2} `));
});

test('an agent behind two taps counts once, if the inner one taps its server', async () => {
  const db = newDb();
  const editor = await editorOn({ db, command: behindTap(db, '--tap-mcp'), optionId: 'allow' });
  const mcpServers = [{ name: 'shipping', command: NODE, args: [DEMO_SERVER], env: [] }];
  await editor.prompt(await editor.open(folderWith(), { mcpServers }), 'Quote 2 kg');
  expectOneAgent(editor.run());
});

test.each([
  ['one program', 'a', 's', 2],
  ['two programs and two sessions', 'b', 't', 2],
  ['two programs and one session', 'b', 's', 1],
])('equal requests at once to %s', async (_what, program, sessionId, count) => {
  const script = new Script();
  const [one, other] = ['a', program].map((own) => script.connection('acp', 'agent', { command: [own] }));
  const opening = request(1, 'session/new', { cwd: '/work', mcpServers: [] });
  one.client(opening);
  other.client(opening).peer(response(1, { sessionId }));
  one.peer(response(1, { sessionId: 's' }));
  expect((await script.run()).sessions()).toHaveLength(count);
});
