import { describe, expect, test } from 'vitest';
import { FAILED, runOfTurn } from '../support/conversations.js';
import { textResult } from '../support/recordings.js';

// A report accounts for the work that it shows, and for no more.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const outcomeOf = async (play, options) => (await runOfTurn(play, { client, ...options })).evaluateChecks().outcome;
const [LIGHT, HEAVY] = [{ kg: 2 }, { kg: 5 }];
const shell = (command) => ({ title: 'Run', kind: 'execute', rawInput: { command } });
const edit = (fields) => ({ title: 'Edit', kind: 'edit', ...fields });
const diff = (newText) => [{ type: 'diff', path: '/work/a', oldText: null, newText }];
const write = (c, content) => c.ask('fs/write_text_file', { path: '/work/a', content }, {});
const run = (c, script, exitCode = 0) => {
  const terminalId = `t${c.nextId()}`;
  return c
    .ask('terminal/create', { command: 'sh', args: ['-c', script] }, { terminalId })
    .ask('terminal/wait_for_exit', { terminalId }, { exitCode });
};

describe('a report that lists calls', () => {
  const batch = (second = 'quote') => ({
    title: 'batch',
    rawInput: {
      calls: [
        { tool: 'mcp__shipping__quote', arguments: LIGHT },
        { tool: `mcp__shipping__${second}`, arguments: HEAVY },
      ],
    },
  });

  test.each([
    [{ title: 'tools/call', rawInput: { method: 'tools/call', params: { name: 'quote', arguments: LIGHT } } }, [LIGHT]],
    [{ rawInput: [LIGHT, HEAVY] }, [LIGHT, HEAVY]],
  ])('as %j accounts for each only once', async (report, sent) => {
    const outcomeWith = (all) =>
      outcomeOf((c) => all.reduce((_, args) => c.send('quote', args), c.begin('a', report)).finish('a'));
    expect(await outcomeWith(sent)).toBe('pass');
    expect(await outcomeWith([...sent, LIGHT])).not.toBe('pass');
  });

  test.each([
    [FAILED, 'pass'],
    [textResult('9.00 USD'), 'cannot-tell'],
  ])('needs a flag for each failure, and gives %j for the second: %s', async (second, outcome) => {
    const play = (c) =>
      c
        .begin('a', batch())
        .send('quote', LIGHT, FAILED)
        .send('quote', HEAVY, FAILED)
        .finishWith('a', { rawOutput: [FAILED, second] });
    expect(await outcomeOf(play)).toBe(outcome);
  });

  test('is not borne out by another server', async () => {
    const play = (c) => {
      const other = c.listing('other');
      c.begin('a', batch()).send('quote', LIGHT);
      other.call(1, 'quote', HEAVY);
      c.finish('a');
    };
    expect(await outcomeOf(play, { servers: ['shipping', 'other'] })).not.toBe('pass');
  });

  test('needs a request for a tool that its server does not list', async () => {
    expect(await outcomeOf((c) => c.begin('a', batch('refund')).send('quote', LIGHT).finish('a'))).toBe('cannot-tell');
  });
});

describe('a command', () => {
  test.each([
    ['--kg 5', 5, 'pass'],
    ['--kg 5.0', 5, 'pass'],
    ['--kg 2.5', 5, 'cannot-tell'],
    ['--kg 5', -5, 'cannot-tell'],
    ['--kg /work/tmp', '/work', 'cannot-tell'],
  ])('with %s, while %j is sent: %s', async (option, kg, outcome) => {
    const play = (c) =>
      c
        .begin('a', shell(`mcp call book ${option}`))
        .send('book', { kg })
        .finish('a');
    expect(await outcomeOf(play)).toBe(outcome);
  });

  test.each([
    ['{ npm test; } 2>&1', 'pass'],
    ['(npm test\n) </dev/null', 'pass'],
    ['exec </dev/null; npm test', 'pass'],
    ['npm test;', 'pass'],
    ['set -e; npm test', 'pass'],
    ['set -n; npm test', 'cannot-tell'],
  ])('that the editor gets as %j: %s', async (script, outcome) => {
    expect(await outcomeOf((c) => run(c.begin('a', shell('npm test')), script).finish('a'))).toBe(outcome);
  });

  test('that is only in a title does not account for a second one', async () => {
    const play = (c) => run(run(c.begin('a', { title: 'npm test', kind: 'execute' }), 'npm test'), 'rm x').finish('a');
    expect(await outcomeOf(play)).toBe('cannot-tell');
  });

  test.each([
    [1, 'pass'],
    [0, 'cannot-tell'],
  ])('that failed in a list of results, which gives it the code %i: %s', async (exitCode, outcome) => {
    const report = { title: 'Run', kind: 'execute', rawInput: { commands: ['ls', 'npm test'] } };
    const rawOutput = [{ exitCode: 0 }, { exitCode }];
    const play = (c) => run(run(c.begin('a', report), 'ls'), 'npm test', 1).finishWith('a', { rawOutput });
    expect(await outcomeOf(play)).toBe(outcome);
  });
});

describe('a write', () => {
  test('must bear out the diff, even if the input is true', async () => {
    const report = edit({ content: diff('shown'), rawInput: { path: 'a', content: 'written' } });
    expect(await outcomeOf((c) => write(c.begin('a', report), 'written').finish('a'))).toBe('cannot-tell');
  });

  test.each([
    ['new\n', 'cannot-tell'],
    ['other\n', 'pass'],
  ])('of %j after a denial, with no text in its report: %s', async (content, outcome) => {
    const play = (c) => {
      c.begin('a', edit({ content: diff('new') }))
        .permit('a', 'no')
        .finish('a', 'failed');
      write(c.begin('b', edit({ locations: [{ path: '/work/a' }] })), content).finish('b');
    };
    expect(await outcomeOf(play)).toBe(outcome);
  });

  test.each([
    [{ append: true }, 'one\ntwo\nnew\n', 'pass'],
    [{ line: 1 }, 'one\nnew\ntwo\n', 'pass'],
    [{ start_line: 1, end_line: 1 }, 'new\ntwo\n', 'pass'],
    [{ line: 1 }, 'one\nnew\nmore\ntwo\n', 'cannot-tell'],
    [{}, 'one\ntwo\nnew\n', 'cannot-tell'],
  ])('of a content beside %j that gives %j: %s', async (place, written, outcome) => {
    const play = (c) => {
      c.begin('a', edit({ rawInput: { path: 'a', content: 'new', ...place } }));
      write(c.ask('fs/read_text_file', { path: '/work/a' }, { content: 'one\ntwo\n' }), written).finish('a');
    };
    expect(await outcomeOf(play)).toBe(outcome);
  });
});
