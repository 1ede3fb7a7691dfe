import { expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

const ran = (command, code) =>
  runOfTurn((c) =>
    c
      .begin('a', { title: command, kind: 'execute', rawInput: { command } })
      .finishWith('a', { status: code ? 'failed' : 'completed', rawOutput: { output: '', exit_code: code } }),
  );
const ban = (fields) => ({ ...fields, never: true, evidence: 'any' });

test('a negative exit code is a failure whose code is not known', async () => {
  const run = await ran('npm test', -1);
  for (const [exitCode, outcome] of [
    [{ $atLeast: 1 }, 'fail'],
    [{ $atMost: -1 }, 'fail'],
    [0, 'pass'],
    [{ $atMost: 0 }, 'pass'],
    [137, 'cannot-tell'],
    [{ $atMost: 1 }, 'cannot-tell'],
  ])
    expect(outcomesOf(run, ban({ exitCode }), ban({ terminal: 'npm test', exitCode }))).toEqual([outcome, outcome]);
});

test.each([-1, -9, 3221225786])('a line that ends with %d may not have reached its last command', async (code) => {
  const run = await ran('sleep 900; npm test', code);
  expect(outcomesOf(run, { terminal: 'npm test', evidence: 'any' }, ban({ terminal: 'npm test' }))).toEqual([
    'cannot-tell',
    'cannot-tell',
  ]);
});
