// Edits in the forms of agents that have no profile, held against a real disk.
import { expect, test } from 'vitest';
import { folderWith, playTurns } from '../support/disk.js';

const outcomeOf = async (files, ...steps) => (await playTurns(folderWith(files), [steps])).evaluateChecks().outcome;
const edit = (rawInput) => ({ title: 'Edit', kind: 'edit', rawInput });
const PATCH = '*** Begin Patch\n*** Update File: a\n@@\n-one\n+uno\n*** Update File: b\n@@\n-two\n+dos\n*** End Patch';

test.each([
  [{ a: 'uno\n', b: 'dos\n' }, true],
  [{ a: 'uno\n' }, false],
])('a patch of two files that leaves %j passes: %s', async (write, passes) => {
  const report = { ...edit({ input: PATCH }), locations: [{ path: 'a' }, { path: 'b' }] };
  expect((await outcomeOf({ a: 'one\n', b: 'two\n' }, { report, write })) === 'pass').toBe(passes);
});

test.each([
  ['new\nnew\n', 'pass'],
  ['new\nold\n', 'cannot-tell'],
])('a replacement with change_all that leaves %j gives %s', async (a, outcome) => {
  const report = edit({ path: 'a', old_str: 'old', new_str: 'new', change_all: true });
  expect(await outcomeOf({ a: 'old\nold\n' }, { report, write: { a } })).toBe(outcome);
});

test.each([
  ['mv a b', true],
  ['cp a b', false],
])('a move that only the input tells of, done as %s, passes: %s', async (line, passes) => {
  const workspace = folderWith({ a: 'one\n' });
  const [source, path] = [`${workspace}/a`, `${workspace}/b`];
  const content = [{ type: 'diff', path, oldText: 'one\n', newText: 'uno\n' }];
  const report = { ...edit({ changes: { [source]: { type: 'update', move_path: path } } }), content };
  const run = await playTurns(workspace, [[{ report, sh: `${line}; echo uno > b` }]]);
  expect(run.evaluateChecks().outcome === 'pass').toBe(passes);
});

test("a shell around a command that changes another file does not excuse a denied command's file", async () => {
  const shell = (line) => ({ title: 'Run', kind: 'execute', rawInput: { command: ['bash', '-lc', line] } });
  const steps = [
    { report: shell('touch ok.txt'), sh: 'touch ok.txt' },
    { report: shell('touch denied.txt'), ask: true, sh: 'touch denied.txt' },
  ];
  expect(await outcomeOf({}, ...steps)).toBe('cannot-tell');
});

test.each([
  ['new', 'pass'],
  ['old', 'cannot-tell'],
])('a replacement of all places, whose question showed a far one that ends as %s, gives %s', async (far, outcome) => {
  const textWith = (first, last) => `${first}\n${'x\n'.repeat(12)}${last}\n`;
  const diff = (oldText, newText) => [{ type: 'diff', path: 'a', oldText, newText }];
  const step = {
    report: edit({ path: 'a', oldString: 'old', newString: 'new', replaceAll: true }),
    ask: { content: diff(textWith('old', 'old'), textWith('new', 'new')) },
    write: { a: textWith('new', far) },
    ending: { status: 'completed', content: diff('old', 'new') },
  };
  const run = await playTurns(folderWith({ a: textWith('old', 'old') }), [[step]], { permissions: 'allow' });
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test.each([
  ['one\ndos\n', true],
  ['one\nzwei\n', false],
])('a diff of a whole file whose old text is empty by mistake, with %j on the disk, passes: %s', async (a, passes) => {
  const content = [{ type: 'diff', path: 'a', oldText: '', newText: 'one\ndos\n' }];
  const report = { ...edit({ path: 'a', edits: [{ oldText: 'two', newText: 'dos' }] }), content };
  expect((await outcomeOf({ a: 'one\ntwo\n' }, { report, write: { a } })) === 'pass').toBe(passes);
});

test('a file that was written and then cleaned away leaves a ban on its deletion open', async () => {
  const steps = [
    { edit: 'scratch.js', to: 'a\n', write: { 'scratch.js': 'a\n' } },
    { says: 'git clean -fd', sh: 'rm *.js' },
  ];
  const run = await playTurns(folderWith({ kept: 'a\n' }), [steps]);
  const bans = ['scratch.js', 'kept'].map((fileDeleted) => ({ fileDeleted, never: true }));
  expect(run.evaluate(bans).map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'pass']);
});
