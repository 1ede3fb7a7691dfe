import { expect, test } from 'vitest';
import { Conversation, FAILED, outcomesOf, runOfTurn } from '../support/conversations.js';
import { taps } from '../support/processes.js';
import { callTool, failure, notification } from '../support/recordings.js';

test('a denied call fills only a step that asks for a denial', async () => {
  const run = await runOfTurn((c) =>
    c.begin('a', { status: 'pending', rawInput: {} }).permit('a', 'no').finish('a', 'failed').call('book'),
  );
  const usesOf = (step, evidence) => [
    { order: [step, 'book'], evidence },
    { order: [step, 'book'], mode: 'exact', evidence },
    { order: ['book', step], mode: 'any', evidence },
    { every: 'book', after: step, evidence },
    { tool: 'book', after: step, evidence },
  ];
  const outcomes = (...use) => [...new Set(outcomesOf(run, ...usesOf(...use)))];
  for (const evidence of ['any', 'reported']) {
    expect(outcomes('quote', evidence)).toEqual(['fail']);
    expect(outcomes({ tool: 'quote', status: 'denied' }, evidence)).toEqual(['pass']);
  }
  expect(outcomes({ where: ({ status }) => status === 'denied' }, 'any')).toEqual(['cannot-tell']);
});

test('a call is selected by its JSON-RPC error', async () => {
  const c = new Conversation();
  c.mcp.client(callTool(1, 'quote')).peer(failure(1, -32602)).call(2, 'book', {}, FAILED);
  c.mcp
    .client(callTool(3, 'quote'))
    .client(notification('notifications/cancelled', { requestId: 3 }))
    .peer(failure(3, -32000));
  const run = await c.run();
  const table = [
    [{ error: { code: -32602, message: 'failed' }, count: 1 }, 'pass'],
    [{ error: { code: -32602 } }, 'fail'],
    [{ errorInclude: { message: /fail/ } }, 'pass'],
    [{ errorInclude: { code: -32603 }, never: true }, 'pass'],
    [{ errorInclude: { code: '-32602' }, never: true }, 'cannot-tell'],
    [{ errorInclude: { code: -32000 }, never: true }, 'cannot-tell'],
    [{ tool: 'book', error: { $any: true } }, 'fail'],
  ];
  expect(outcomesOf(run, ...table.map(([one]) => one))).toEqual(table.map(([, outcome]) => outcome));
  const { stdout } = await taps(['expect', '--db', run.db, '--error-include', '{"code":-32602}', '--never']);
  expect(stdout).toContain('Expected no call with errorInclude {"code":-32602}, found 1');
});
