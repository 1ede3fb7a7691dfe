import { expect, test } from 'vitest';
import { rulesOf, runOfTurn } from '../support/conversations.js';
import { callTool, notification, response, textResult } from '../support/recordings.js';

const CANCEL = notification('notifications/cancelled', { requestId: 1 });
const LATE_RESULT = response(1, textResult('late'));

// The agent gives up on a call and tries again at once, so the first ends on the wire while the second is reported.
test.each([
  ['its cancellation', (mcp) => mcp.client(CANCEL), 'cancelled'],
  ['its cancellation and its result', (mcp) => mcp.client(CANCEL).peer(LATE_RESULT), 'cancelled'],
  ['its result', (mcp) => mcp.peer(LATE_RESULT), 'success'],
])('a retry is not taken for the call that timed out, when %s comes late', async (_what, end, status) => {
  const run = await runOfTurn((c) => {
    c.begin('first', { rawInput: {} }).mcp.client(callTool(1, 'quote'));
    end(c.finish('first', 'failed').begin('retry', { rawInput: {} }).mcp);
    c.send('quote').finish('retry');
  });
  expect(rulesOf(run)).toEqual([]);
  expect(run.calls()).toMatchObject([
    { verdict: 'confirmed', status, reported: { toolCallId: 'first' } },
    { verdict: 'confirmed', status: 'success', reported: { toolCallId: 'retry' } },
  ]);
});
