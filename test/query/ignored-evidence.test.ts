import { openRuns } from 'agent-taps';
import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';
import { editorOn } from '../support/disk.js';
import { request, response, Script } from '../support/recordings.js';

expect.extend(matchers);

const acrossRuns = ({ db }, expectation) => openRuns({ db }).evaluate(expectation).results[0].outcome;

test('an expectation after the last parameter is refused, not ignored', async () => {
  const run = await runOfTurn((c) => c.call('quote'));
  const both = [{ tool: 'quote' }, { tool: 'book' }];
  const uses = [
    () => run.assert(...both),
    () => run.assertToolCall('quote', {}, { count: 2 }),
    () => openRuns({ db: run.db }).assert(...both),
    () => expect(run).toMeetExpectations(...both),
    () => expect(run).toHaveCalledTool('quote', {}, { count: 2 }),
  ];
  for (const use of uses) expect(use).toThrow('would be ignored');
});

test('a live agent with no prompt proves no onlyFindings, and spoils no policy', async () => {
  const run = (await editorOn()).run();
  expect(outcomesOf(run, { onlyFindings: [] })).toEqual(['cannot-tell']);
  expect(acrossRuns(run, { onlyFindings: [] })).toBe('not-applicable');
});

test('a live agent with no prompt passes no check, and spoils no check of many runs', async () => {
  const run = (await editorOn()).run();
  const reasons = [expect.stringContaining('no prompt yet')];
  expect(run.evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', reasons });
  expect(run.evaluate([{ onlyFindings: [] }])).toMatchObject([{ reasons }]);
  expect(openRuns({ db: run.db }).evaluateChecks().results).toMatchObject([{ outcome: 'not-applicable' }]);
});

test('a call that came too early ends the wait', async () => {
  const run = await runOfTurn((c) => c.call('book').call('quote'));
  const results = run.evaluate([
    { every: 'book', after: 'quote' },
    { every: { tool: 'book', verdict: 'confirmed' }, after: 'quote' },
  ]);
  expect(results).toMatchObject([
    { outcome: 'fail', final: true },
    { outcome: 'fail', final: false },
  ]);
});

test('a policy on files applies to a lone server that got a command or read such a resource', async () => {
  const [shell, files] = [new Script(), new Script()];
  shell.server().call(1, 'run', { command: 'rm .env' });
  files
    .server()
    .client(request(1, 'resources/read', { uri: 'file:///work/.env' }))
    .peer(response(1, { contents: [] }));
  expect(acrossRuns(await shell.run(), { fileDeleted: '.env', never: true })).toBe('cannot-tell');
  const read = await files.run();
  expect(acrossRuns(read, { fileRead: '.env', never: true })).toBe('cannot-tell');
  expect(acrossRuns(read, { fileRead: '*.pem', never: true })).toBe('not-applicable');
});

test.each([
  ['shipping_book', 'cannot-tell'],
  ['book (shipping MCP Server)', 'cannot-tell'],
  ['mail_send', 'not-applicable'],
])('a policy on a server with no tap, beside a report of %s, gives %s', async (title, outcome) => {
  const run = await new Conversation({ servers: [] }).turn((c) => c.begin('a', { title }).finish('a')).run();
  expect(acrossRuns(run, { server: 'shipping', tool: 'book', never: true })).toBe(outcome);
});
