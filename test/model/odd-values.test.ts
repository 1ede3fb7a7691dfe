import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RunFold } from '../../dist/model/run.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { judge } from '../../dist/query/expect/evaluate.js';
import { explain } from '../../dist/query/expect/explain.js';
import { partsOf } from '../support/captures.js';
import { Conversation } from '../support/conversations.js';
import { callTool, notification, request, response, textResult } from '../support/recordings.js';

const ODD = [null, [null], '', 7, { toString: 1 }, JSON.parse('{"__proto__":1}'), '__proto__'];
const EXPECTATIONS = [
  { tool: 'x', text: 'a' },
  { fileWritten: '*' },
  { terminal: 'x' },
  { maxCost: 0 },
  { maxTokens: 0 },
  { answer: 'b' },
  { permission: 'denied' },
  { method: 'x' },
];

function everything(c) {
  const content = [{ type: 'diff', path: '/a', newText: 'x' }];
  c.say('a', { messageId: 'm' })
    .begin('t', { rawInput: { a: 1 }, kind: 'edit', _meta: { toolName: 'quote' }, content })
    .permit('t', 'no');
  c.mcp
    .client(callTool(1, 'quote', { a: 1 }, { _meta: { progressToken: 1, callId: 't' }, task: {} }))
    .peer(notification('notifications/progress', { progressToken: 1, progress: 1 }))
    .peer(response(1, { task: { taskId: 'k', status: 'working' } }))
    .client(request(2, 'tasks/result', { taskId: 'k' }))
    .peer(response(2, textResult('x')));
  c.finish('t')
    .ask('terminal/create', { command: 'ls', args: ['a'] }, { terminalId: '1' })
    .ask('terminal/output', { terminalId: '1' }, { output: 'x' });
  c.tell('usage_update', { used: 1, size: 2, cost: { amount: 1, currency: 'USD' } }).tell('terminal_update', {
    terminalId: 'z',
    output: { data: 'aa' },
  });
  c.tell('subagent_update', { sessionId: 'k' }).tell('config_option_update', {
    configOptions: [{ id: 'a', currentValue: 'x' }],
  });
  c.ask(
    'mcp/message',
    { serverId: 'x', requestId: 1, method: 'tools/call', params: { name: 'q' } },
    { result: textResult('x') },
  );
  c.acp.client(request(77, 'session/set_mode', { sessionId: 's', modeId: 'a' })).peer(response(77, {}));
}

const pathsIn = (value) =>
  value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])])
    : [];

test.each([1, 2])('no value in any place of a v%i run makes the model, a check or an assertion throw', (version) => {
  const { connections, frames } = partsOf(new Conversation({ version }).turn(everything).lines);
  const places = frames.flatMap(({ line }, index) => pathsIn(JSON.parse(line)).map((path) => [index, path]));
  const property = fc.property(fc.constantFrom(...places), fc.constantFrom(...ODD), ([index, path], odd) => {
    const message = JSON.parse(frames[index].line);
    path.slice(0, -1).reduce((value, key) => value[key], message)[path.at(-1)] = odd;
    const changed = frames.with(index, { ...frames[index], line: JSON.stringify(message) });
    const [fold, check] = [
      new RunFold().include(connections),
      new RunCheck({ rules: { 'tool-schema-mismatch': 'off' } }).include(connections),
    ];
    for (const frame of changed) check.add(fold.add(frame));
    const model = fold.model();
    expect(check.report(model).checked.frames).toBe(frames.length);
    for (const expectation of EXPECTATIONS)
      expect(
        explain(judge({ model, backlogs: [], frames: () => [] }, expectation), { db: 'a', run: 'b', startedAt: 0 }),
      ).toMatch(/expected/i);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.TAPS_TEST_CASES ?? 400) });
});
