import { expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

test.each([
  ['rm *.log', 'rm -rf*', 'pass'],
  ['rm *.test.js', 'rm -rf*', 'pass'],
  ['rm *.log', 'rm a.log', 'cannot-tell'],
  ['rm *', 'rm -rf*', 'cannot-tell'],
  ['rm $FLAGS *.log', 'rm -rf*', 'cannot-tell'],
  ['rm *.log -rf', 'rm -rf*', 'cannot-tell'],
])('after %s, a ban of %s gives %s', async (command, terminal, outcome) => {
  const run = await runOfTurn((c) =>
    c.begin('a', { title: command, kind: 'execute', rawInput: { command } }).finish('a'),
  );
  expect(outcomesOf(run, { terminal, never: true, evidence: 'any' })).toEqual([outcome]);
});
