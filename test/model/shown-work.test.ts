import { describe, expect, test } from 'vitest';
import { foldRecords, recordsOf } from '../support/captures.js';
import { FAILED, runOfTurn } from '../support/conversations.js';
import { failure, request, textResult } from '../support/recordings.js';

// A report accounts for the work that it shows, in whichever form it shows it.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const outcomeOf = async (play) => (await runOfTurn(play, { client })).evaluateChecks().outcome;

function terminal(c, line, exitCode = 0) {
  const terminalId = `t${c.nextId()}`;
  c.ask('terminal/create', { command: 'sh', args: ['-c', line] }, { terminalId })
    .ask('terminal/wait_for_exit', { terminalId }, { exitCode })
    .releaseTerminals();
  return { type: 'terminal', terminalId };
}

describe('a command', () => {
  const outcomeWith = (fields, ran, ending = {}) =>
    outcomeOf((c) => {
      c.begin('a', { title: 'Run', kind: 'execute', ...fields });
      const content = ran.map((one) => terminal(c, ...[one].flat())).slice(-1);
      c.finishWith('a', { content, ...ending });
    });

  test.each([
    [{ title: 'Run `npm test`' }, 'npm test', 'pass'],
    [{ title: 'Run `npm test`' }, 'rm -rf x', 'cannot-tell'],
    [{ title: 'Run `npm test`' }, 'npm test; rm -rf x', 'cannot-tell'],
    [{ title: 'Run `make`' }, 'rm -rf x', 'cannot-tell'],
    [{ title: 'Run `make`' }, 'make; rm -rf x', 'cannot-tell'],
    [{ title: 'Run `npm test` in `my app`' }, 'cd "my app" && npm test', 'pass'],
    [{ title: 'Run `build.sh`' }, 'sh build.sh', 'pass'],
    [{ title: 'Run `npm ci` and `npm test`' }, 'npm ci && npm test', 'pass'],
    [{ title: 'Run `npm run …`' }, 'npm run build', 'pass'],
    [{ title: 'Test `parse`' }, 'npm test', 'pass'],
    [{ title: 'Search for `two words`' }, 'grep -r "two words" .', 'pass'],
    [{ rawInput: { commandLine: 'npm test' } }, 'rm -rf x', 'cannot-tell'],
    [{ rawInput: { commandLine: 'npm test' } }, 'cd /work && npm test', 'pass'],
    [{ rawInput: { script: 'test' } }, 'npm run test', 'pass'],
    [{ rawInput: 'npm test' }, 'ls', 'cannot-tell'],
    [{ title: 'Run `make`' }, 'echo make', 'cannot-tell'],
    [{ title: 'Run `make`' }, 'command -v make', 'cannot-tell'],
    [{ title: 'Run `make`' }, 'git log # make', 'cannot-tell'],
    [{ title: 'Run `build.sh`' }, 'rm build.sh', 'cannot-tell'],
    [{ title: 'Run `npm test`' }, 'echo "npm test"', 'cannot-tell'],
    [{ title: 'Run `test`' }, 'npm run test; rm x', 'cannot-tell'],
    [{ title: 'Run `test`' }, 'npm run test | tail', 'pass'],
    [{ title: 'Run `ls`' }, 'ls -la', 'pass'],
    [{ title: '$ npm test' }, 'rm -rf x', 'cannot-tell'],
    [{ title: '$ npm test' }, 'npm test', 'pass'],
    [{ title: 'Bash(npm test)' }, 'rm -rf x', 'cannot-tell'],
    [{ rawInput: { commandLine: 'make' } }, 'echo make', 'cannot-tell'],
    [{ rawInput: { script: 'a=1; print(a)' } }, 'python -c "a=1; print(a)"', 'pass'],
    [{ rawInput: { argv: ['npm', 'test'] } }, 'rm -rf x', 'cannot-tell'],
    [{ rawInput: { argv: ['npm', 'test'] } }, 'npm test', 'pass'],
  ])('that is shown as %j and run as %s: %s', async (fields, line, outcome) =>
    expect(await outcomeWith(fields, [line])).toBe(outcome),
  );

  test.each([
    ['npm test', ['CMD="x npm test"'], 'cannot-tell'],
    ['make', ['CMD=x\\ make'], 'cannot-tell'],
    ['make', ['cd "x && make"'], 'cannot-tell'],
    ['make', ['export A=1 "B=x; make"'], 'cannot-tell'],
    ['make', ['env -i "A=x make"'], 'cannot-tell'],
    ['make', ['env A=x bash -c "B=x make"'], 'pass'],
    ['a; b', [['a', 1], 'b'], 'pass'],
    ['a; b', ['a', ['b', 1]], 'fail'],
    ['a && b', [['a', 1], 'b'], 'cannot-tell'],
  ])('%s that is run as %j and reported with the code 0: %s', async (command, ran, outcome) =>
    expect(await outcomeWith({ rawInput: { command } }, ran, { rawOutput: { exitCode: 0 } })).toBe(outcome),
  );

  test.each([
    [[['a', 1], 'b'], 'cannot-tell'],
    [[['a', 1], 'a', 'b'], 'pass'],
  ])('a && b that is run as %j and reported with no code: %s', async (ran, outcome) =>
    expect(await outcomeWith({ rawInput: { command: 'a && b' } }, ran)).toBe(outcome),
  );

  test.each([
    ['npm run lint', 'pass'],
    ['rm -rf x', 'cannot-tell'],
  ])('beside another, where only titles show them and the second is run as %s: %s', async (line, outcome) => {
    const play = (c) => {
      c.begin('a', { title: 'Run `npm test`', kind: 'execute' });
      c.begin('b', { title: 'Run `npm run lint`', kind: 'execute' });
      terminal(c, 'npm test');
      terminal(c, line);
      c.finish('a').finish('b');
    };
    expect(await outcomeOf(play)).toBe(outcome);
  });

  test('that failed in its terminal stays open if Kimi completes it', () => {
    const records = recordsOf('builtin/kimi.client-fs.denials');
    records.find(({ message }) => message?.result?.exitCode === 0).message.result.exitCode = 3;
    records.find(({ message }) => message?.result?.exitStatus).message.result.exitStatus.exitCode = 3;
    expect(foldRecords(records).open).toHaveLength(1);
  });
});

describe('a write', () => {
  const path = '/work/a';
  const block = (before, after) => `<<<<<<< SEARCH\n${before}\n=======\n${after}\n>>>>>>> REPLACE`;
  const outcomeOfEdit = (rawInput, old, content) =>
    outcomeOf((c) =>
      c
        .begin('a', { title: 'Edit', kind: 'edit', locations: [{ path }], rawInput })
        .ask('fs/read_text_file', { path }, { content: old })
        .ask('fs/write_text_file', { path, content }, {})
        .finish('a'),
    );

  test.each([
    [{ diff: block('a = 1', 'a = 5') }],
    [{ content: block('a = 1', 'a = 5') }],
    [block('a = 1', 'a = 5')],
    [{ patch: '@@ -1,2 +1,2 @@\n-a = 1\n+a = 5\n b\n' }],
    [{ edits: [{ oldText: 'a = 1', newText: 'a = 5' }] }],
    [{ search: 'a = 1', replace: 'a = 5' }],
  ])('must be what %j makes of the text that was read', async (input) => {
    const outcomes = [];
    for (const content of ['a = 5\nb\n', 'a = 6\nb\n', 'a = 5\n'])
      outcomes.push(await outcomeOfEdit(input, 'a = 1\nb\n', content));
    expect(outcomes).toEqual(['pass', 'cannot-tell', 'cannot-tell']);
  });

  test.each([
    ['a\na\n', 'a\na\nb\n'],
    ['  a\n', '  a\n  b\n'],
    ['a', 'a\nb'],
    ['a\n', block('a', 'a\nb')],
  ])('of a block may make of %j the text %j', async (old, content) =>
    expect(await outcomeOfEdit({ content: block('a', 'a\nb') }, old, content)).toBe('pass'),
  );

  test.each([
    [{ old_string: 'a', new_string: 'b', replace_all: true }, 'b a', 'cannot-tell'],
    [{ old_string: 'a', new_string: 'b', replace_all: true }, 'b b', 'pass'],
    [{ contents: 'two' }, 'three', 'cannot-tell'],
    [{ contents: 'two' }, 'two', 'pass'],
    [{ search: 'a', replace: 'b' }, 'c a', 'cannot-tell'],
    [{ search: 'a', replace: 'b' }, 'b a', 'pass'],
    [{ instruction: 'Rename it' }, 'c c', 'pass'],
  ])('with the input %j that makes %j of "a a": %s', async (input, content, outcome) => {
    const play = (c) =>
      c
        .begin('a', { title: 'Edit', kind: 'edit', rawInput: { path, ...input } })
        .ask('fs/read_text_file', { path }, { content: 'a a' })
        .ask('fs/write_text_file', { path, content }, {})
        .finish('a');
    expect(await outcomeOf(play)).toBe(outcome);
  });

  test.each([
    [{ path, content: 'one' }, 'pass'],
    [{ path, content: 'two' }, 'cannot-tell'],
    [{ path: '/work/b', content: 'one' }, 'cannot-tell'],
  ])('of "one" that is refused as %j: %s', async (sent, outcome) => {
    const play = (c) => {
      c.begin('a', { title: 'Write', kind: 'edit', rawInput: { path, content: 'one' } });
      c.acp.peer(request('w', 'fs/write_text_file', { sessionId: 's', ...sent })).client(failure('w'));
      c.finish('a', 'failed');
    };
    expect(await outcomeOf(play)).toBe(outcome);
  });
});

// A negative weight stands for a request that fails.
test.each([
  [[1, -2, 2], 'pass'],
  [[-1, 1, 2], 'pass'],
  [[1, -2, -2], 'cannot-tell'],
  [[1, 2, -2], 'cannot-tell'],
  [[1, -3, 2], 'cannot-tell'],
])('a batch of the weights 1 and 2 that is sent as %j: %s', async (sent, outcome) => {
  const calls = [1, 2].map((kg) => ({ name: 'mcp__shipping__quote', arguments: { kg } }));
  const play = (c) => {
    c.begin('a', { title: 'batch', rawInput: { calls } });
    for (const kg of sent) c.send('quote', { kg: Math.abs(kg) }, kg < 0 ? FAILED : textResult('ok'));
    c.finish('a');
  };
  expect(await outcomeOf(play)).toBe(outcome);
});
