import { beforeAll, expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';
import { textResult } from '../support/recordings.js';

let run;
beforeAll(async () => {
  const args = { path: '/a/.env', force: true, kg: 5, flags: ['-r', '-f'], to: { zone: 'far' }, age: { $gt: 5 } };
  run = await runOfTurn((c) => c.call('book', args, textResult('Error: no')).say('Hello'));
});
const never = (argumentsInclude) => ({ tool: 'book', argumentsInclude, never: true });

test.each([
  [never({ path: '*.env' }), 'no glob'],
  [never({ path: '**/.env' }), 'no glob'],
  [never({ path: '/\\.env$/' }), 'no slashes'],
  [never({ path: { $pattern: '/env$/' } }), 'no slashes'],
  [never({ path: { $regex: 'env' } }), 'only operators'],
  [never({ kg: { $gt: 1 } }), 'only operators'],
  [never({ force: 'yes' }), 'true or false'],
  [never({ flags: ['-r', '-f*'] }), 'no glob'],
  [never({ 'to.zone': 'far' }), 'no path'],
  [{ tool: 'book', textInclude: 'Err*', max: 0 }, 'no glob'],
  [{ answer: '*Hello*', never: true }, 'no glob'],
  [{ answerInclude: 'Hello\n', never: true }, 'line break'],
  [{ stopReason: 'end_turn,refusal', never: true }, 'no list'],
  [{ every: { argumentsInclude: { path: '*.env' } }, after: 'quote' }, 'no glob'],
])('%j would hold only by a slip, and is refused', (expectation, advice) => {
  expect(() => run.evaluate(expectation)).toThrow(advice);
});

test.each([
  never({ path: '*.pem' }),
  never({ path: { $equal: '*.env' } }),
  never({ path: '/a/' }),
  never({ age: { $gt: 1 } }),
  never({ flags: ['-x'] }),
  never({ force: 'no' }),
  { answerInclude: '**Hello**', never: true },
])('%j holds', (expectation) => {
  expect(outcomesOf(run, expectation)).toEqual(['pass']);
});
