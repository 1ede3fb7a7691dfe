import { matchers } from 'agent-taps/matchers';
import { beforeAll, expect, test } from 'vitest';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

expect.extend(matchers);

let run;
beforeAll(async () => {
  run = await runOfTurn((c) => c.call('quote', { kg: 2 }).call('book'));
});

test.each([
  ['text', { tool: 'quote', text: undefined }],
  ['tool', { tool: undefined, status: 'success' }],
  ['count', { tool: 'quote', count: undefined }],
  ['turn', { tool: 'quote', turn: undefined }],
  ['after', { tool: 'quote', after: undefined }],
  ['onlyTools', { onlyTools: undefined, server: 'shipping' }],
  ['exitCode', { terminal: 'ls', exitCode: undefined }],
  ['status', { order: ['quote', { tool: 'book', status: undefined }] }],
  ['tool', { every: 'book', after: { tool: undefined } }],
  ['$atMost', { tool: 'quote', arguments: { kg: { $atLeast: 1, $atMost: undefined } } }],
])('an undefined %s is refused, since the rest would hold without it', (key, expectation) => {
  expect(() => run.assert(expectation)).toThrow(`${key} is undefined`);
});

test('so it is by assertToolCall and by the matchers', () => {
  expect(() => run.assertToolCall('quote', { arguments: undefined })).toThrow('arguments is undefined');
  expect(() => expect(run).not.toHaveCalledTool('quote', { count: undefined })).toThrow('count is undefined');
});

test('what is no condition takes its default, and a listing may have undefined filters', () => {
  const order = { order: [{ tool: { $pattern: 'quo', $flags: undefined }, evidence: undefined }], mode: undefined };
  expect(outcomesOf(run, { ...order, name: undefined, evidence: undefined })).toEqual(['pass']);
  expect(run.calls({ tool: undefined })).toHaveLength(2);
  expect(run).not.toMeetExpectations({ order: ['book', 'quote'] });
});

test.each([[/9 USD/], [Promise.resolve({ text: 'x' })], [new Map([['text', 'x']])], [Object.create({ text: 'x' })]])(
  '%o is refused where its conditions would be lost',
  (conditions) => {
    const refusal = /must be an object|is inherited/;
    expect(() => run.assertToolCall('quote', conditions)).toThrow(refusal);
    expect(() => expect(run).not.toHaveCalledTool('other', conditions)).toThrow(refusal);
    if (!(conditions instanceof RegExp)) expect(() => run.assert({ order: [conditions] })).toThrow(refusal);
  },
);

test('an instance with its own fields is an expectation', () => {
  class Quoted {
    tool = 'quote';
  }
  expect(outcomesOf(run, new Quoted())).toEqual(['pass']);
});

test('a count after the last parameter, and a list of holes, are refused', () => {
  expect(() => run.assertToolCall('quote', {}, 2)).toThrow('would be ignored');
  expect(() => run.assert(new Array(2))).toThrow('must be an object');
});
