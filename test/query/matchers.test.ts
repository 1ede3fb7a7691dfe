import { CannotTellError, openRecording, openRuns } from 'agent-taps';
import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { Conversation, runOfTurn } from '../support/conversations.js';

expect.extend(matchers);

test('the matchers pass and fail with the messages of the assertions, also under .not', async () => {
  const run = await runOfTurn((c) => c.call('quote', { kg: 2 }));
  expect(run).toHaveCalledTool('quote', { arguments: { kg: expect.any(Number) } });
  expect(openRecording(run.db)).not.toHaveCalledTool('book');
  expect(run).toMeetExpectations([{ stopReason: 'end_turn' }]);
  expect(run).toPassChecks();
  expect(() => expect(run).toHaveCalledTool('quote', { arguments: { kg: 3 } })).toThrow('arguments.kg   expected 3');
  expect(() => expect(run).not.toHaveCalledTool('quote')).toThrow(/^Expected no call of quote.*Matched: call 1/s);
  expect(() => expect(run).not.toHaveCalledTool('quote', { count: 1 })).toThrow('Expected this not to hold');
  expect(run).not.toHaveCalledTool('quote', { count: 2 });
  expect(() => expect(run).toHaveCalledTool('quote', { arguments: { kg: expect.any(String) } })).toThrow('Any<String>');
  expect(() => expect(undefined).not.toHaveCalledTool('quote')).toThrow('it must be a run');
});

test('"cannot tell" is thrown with or without .not', async () => {
  const run = await runOfTurn(undefined, { servers: ['untapped'] });
  for (const assertion of [() => expect(run), () => expect(run).not]) {
    expect(() => assertion().toHaveCalledTool('rm')).toThrow(CannotTellError);
    expect(() => assertion().toMeetExpectations({ onlyTools: [] })).toThrow(CannotTellError);
    expect(() => assertion().toPassChecks()).toThrow(CannotTellError);
  }
});

test('under .not, a miss needs the same evidence as a "never"', async () => {
  const run = await runOfTurn((c) => c.call('quote', { kg: 2 }));
  const refused = await new Conversation().turn(undefined, { stopReason: 'refusal' }).run();
  expect(() => expect(run).not.toMeetExpectations({ tool: 'Quote' })).toThrow('did you mean quote');
  expect(() => expect(run).not.toHaveCalledTool('Quote', { count: 1 })).toThrow('did you mean quote');
  expect(() => expect(run).not.toMeetExpectations({ tool: 'quote', arguments: { kg: '2' } })).toThrow(CannotTellError);
  expect(() => expect(refused).not.toHaveCalledTool('book', { min: 1 })).toThrow(CannotTellError);
  expect(() => expect(refused).not.toMeetExpectations({ terminal: 'rm *', evidence: 'any' })).toThrow(CannotTellError);
  expect(() => expect(refused).not.toMeetExpectations({ order: ['quote', 'book'] })).toThrow(CannotTellError);
  expect(() => expect(run).not.toMeetExpectations({ order: ['Quote'] })).toThrow('did you mean quote');
  expect(run).not.toMeetExpectations({ order: ['quote', 'book'] });
  expect(refused).not.toMeetExpectations({ stopReason: 'end_turn' });
  expect(run).not.toMeetExpectations([{ tool: 'quote' }, { tool: 'book' }]);
  expect(run).not.toMeetExpectations({ tool: 'quote', never: true });
});

test('the matchers refuse many runs, and say how to assert on them', async () => {
  const runs = openRuns({ db: (await runOfTurn((c) => c.call('quote'))).db });
  const advice = 'call assert() or assertChecks() on openRuns()';
  for (const assertion of [() => expect(runs), () => expect(runs).not]) {
    expect(() => assertion().toMeetExpectations({ tool: 'quote' })).toThrow(advice);
    expect(() => assertion().toHaveCalledTool('quote')).toThrow(advice);
    expect(() => assertion().toPassChecks()).toThrow(advice);
  }
});
