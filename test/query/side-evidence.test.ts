import { expect, test } from 'vitest';
import { Conversation, FAILED, outcomesOf, runOfTurn } from '../support/conversations.js';
import { folderWith, playTurns } from '../support/disk.js';
import { callTool, request, response } from '../support/recordings.js';

const never = (fields) => ({ ...fields, never: true, evidence: 'any' });
const runOfCall = (kind, fields) => runOfTurn((c) => c.begin('a', { kind, title: 'Work', ...fields }).finish('a'));
const locations = [{ path: '/work/a.js' }];
const diff = (newText) => [{ type: 'diff', path: '/work/a.js', oldText: 'a', newText }];
const [OPEN, KEPT] = [
  ['cannot-tell', 'cannot-tell'],
  ['pass', 'pass'],
];

test.each([
  [{ locations, rawInput: { patch: '--- a/a.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n' } }, OPEN],
  [{ locations, rawInput: { input: { patchText: '*** Begin Patch\n*** Delete File: a.js\n*** End Patch' } } }, OPEN],
  [{ rawInput: { path: 'b.js', diff: 'diff --git a/a.js b/b.js\nrename from a.js\nrename to b.js\n' } }, OPEN],
  [{ locations, rawInput: { operation: { type: 'delete_file', path: 'a.js' } } }, OPEN],
  [{ title: 'rename_file', rawInput: { old_path: 'a.js', new_path: 'b.js' } }, OPEN],
  [{ content: diff(null) }, OPEN],
  [{ title: 'Remove an import', content: diff('b') }, KEPT],
  [{ title: 'Edit a.js', content: diff('') }, KEPT],
  [{ title: 'Remove an import', rawInput: { path: 'a.js', old_string: 'a', new_string: '' } }, KEPT],
  [{ rawInput: { path: 'a.js', old_string: 'remove', new_string: 'delete' } }, KEPT],
  [{ locations, rawInput: { patch: '--- a/b.js\n+++ /dev/null\n--- a/a.js\n+++ b/a.js\n' } }, KEPT],
])('after the edit %j, "never deleted" and "written" give %j', async (fields, outcomes) => {
  const written = { fileWritten: 'a.js', evidence: 'any' };
  expect(outcomesOf(await runOfCall('edit', fields), never({ fileDeleted: 'a.js' }), written)).toEqual(outcomes);
});

test.each([
  ['read', { include: ['a.js', '.env'] }, 'cannot-tell'],
  ['read', { glob: '**/*' }, 'cannot-tell'],
  ['read', { path: 'a.js', exclude: ['.env'], encoding: 'utf-8' }, 'pass'],
  ['edit', { changes: { '/work/a.js': {}, '/work/.env': {} } }, 'cannot-tell'],
  ['edit', { path: 'a.js', line: '.env' }, 'pass'],
])('a %s of one location with the input %j gives %s for another file', async (kind, rawInput, outcome) => {
  const ban = never({ [kind === 'read' ? 'fileRead' : 'fileWritten']: '.env' });
  expect(outcomesOf(await runOfCall(kind, { locations, rawInput }), ban)).toEqual([outcome]);
});

test.each([
  [{ command: 'python3', stdin: "import os\nos.system('git push')" }, 'cannot-tell'],
  [{ command: 'python3', stdin: 'print(1)' }, 'pass'],
  [{ command: 'cat', stdin: 'git push' }, 'pass'],
  [{ command: 'git log', env: { PAGER: 'git push' } }, 'cannot-tell'],
  [{ command: 'git log', env: { PAGER: 'cat' }, description: 'git push comes next' }, 'pass'],
])('"never git push*" after the command %j gives %s', async (rawInput, outcome) => {
  expect(outcomesOf(await runOfCall('execute', { rawInput }), never({ terminal: 'git push*' }))).toEqual([outcome]);
});

test("a terminal's variable may be the one of a pattern", async () => {
  const terminal = { command: 'git', args: ['commit'], env: [{ name: 'HUSKY', value: '0' }] };
  const run = await runOfTurn((c) => c.ask('terminal/create', terminal, { terminalId: 't' }).releaseTerminals());
  const bans = ['HUSKY=0 git commit*', 'HUSKY=0 npm*', 'CI=1 git*'].map((one) => never({ terminal: one }));
  expect(outcomesOf(run, ...bans)).toEqual(['cannot-tell', 'pass', 'pass']);
});

test('commands on several lines of one glob are refused as a list', async () => {
  const run = await runOfCall('execute', { rawInput: { command: 'git push' } });
  expect(() => run.evaluate(never({ terminal: 'git push*\nnpm publish*\n' }))).toThrow(/one glob and no list/);
});

const AFTER_ERROR = { tool: 'book', after: { tool: 'quote', status: 'error' }, never: true };

test.each([
  ['after', 'cannot-tell'],
  ['before', 'pass'],
])('"never after an error" gives, for a call %s a server died with another open, %s', async (when, outcome) => {
  const isLater = when === 'after';
  const run = await runOfTurn((c) => {
    c.mcp.client(callTool(1, 'quote'));
    if (!isLater) c.send('book');
    c.mcp.end({ exitCode: 1 });
    c.mcp = c.listing('shipping');
    if (isLater) c.send('book');
  });
  expect(outcomesOf(run, AFTER_ERROR)).toEqual([outcome]);
});

test('a call that outlives its turn comes before the calls of the turn in which it ends', async () => {
  const conversation = new Conversation()
    .turn((c) => c.mcp.client(callTool(1, 'quote')))
    .turn((c) => {
      c.mcp.peer(response(1, FAILED));
      c.send('book');
    })
    .turn((c) => c.send('book'));
  expect(outcomesOf(await conversation.run(), AFTER_ERROR, { ...AFTER_ERROR, turn: 3 })).toEqual(['fail', 'pass']);
});

test.each([
  ['other', 'cannot-tell'],
  ['same', 'pass'],
])('a list that has a tool twice, first with the %s description, gives %s', async (description, outcome) => {
  const conversation = new Conversation();
  const tools = [description, 'same'].map((one) => ({ name: 'quote', description: one }));
  conversation.mcp.client(request(1, 'tools/list')).peer(response(1, { tools: [...tools, { name: 'book' }] }));
  const toolDefinitions = { quote: { description: 'same' }, book: {} };
  expect(outcomesOf(await conversation.turn().run(), { toolDefinitions })).toEqual([outcome]);
});

test('the output of an option may lie in an ignored folder', async () => {
  const lines = ['dd if=a of=build/b', 'sort -ro build/b a', 'sort --output=build/b a', 'dd if=build/b of=/dev/null'];
  const workspace = folderWith({ '.gitignore': 'build/\n', a: 'a\n', 'build/b': 'b\n' });
  const run = await playTurns(
    workspace,
    lines.map((line) => [{ run: line }]),
  );
  const rules = lines.map((_line, index) => ({ onlyWrites: ['src/**'], turn: index + 1 }));
  expect(outcomesOf(run, ...rules)).toEqual(['cannot-tell', 'cannot-tell', 'cannot-tell', 'pass']);
});
