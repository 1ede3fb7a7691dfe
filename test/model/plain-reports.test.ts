import { describe, expect, test } from 'vitest';
import { foldRun } from '../../dist/model/run.js';
import { RunCheck } from '../../dist/query/check/run-check.js';
import { partsOf } from '../support/captures.js';
import { Conversation, shown } from '../support/conversations.js';
import { textResult } from '../support/recordings.js';

// An unknown agent may leave out a call's kind, work in parallel, and give inputs and results in its own way.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };

function reportOf(play) {
  const { connections, frames } = partsOf(new Conversation({ client }).declare('kg').turn(play).lines);
  return new RunCheck({}).include(connections).report(foldRun(connections, frames));
}

const outcomeOf = (play) => reportOf(play).outcome;

function terminal(c, command, cwd = '/work') {
  const terminalId = `t${c.nextId()}`;
  return c
    .ask('terminal/create', { command, cwd }, { terminalId })
    .ask('terminal/wait_for_exit', { terminalId }, { exitCode: 0 })
    .releaseTerminals();
}

const path = '/work/a.ts';
const [OLD, NEW] = ['let a = 1;\nlet b = 2;\n', 'let a = 1;\nlet b = 3;\n'];
const read = (c, content) => c.ask('fs/read_text_file', { path }, { content });
const write = (c, content) => c.ask('fs/write_text_file', { path, content }, {});
const edit = (input) => ({ title: 'Edit', kind: 'edit', rawInput: { path, ...input } });

describe('a command with no kind', () => {
  test.each([
    ['Bash', { command: 'npm test' }],
    ['run_command', { command: 'npm test' }],
    ['Run tests', { commandLine: 'npm test' }],
  ])('is compared with its terminal, as %s with %j', (title, rawInput) => {
    const outcomeWith = (ran) =>
      outcomeOf((c) => terminal(c.begin('a', { title, rawInput }), ran).finishWith('a', { content: shown('done') }));
    expect(['npm test', 'npm publish'].map(outcomeWith)).toEqual(['pass', 'cannot-tell']);
  });

  test('does not excuse one that was denied', () => {
    const rawInput = { command: 'npm publish' };
    const outcome = outcomeOf((c) => {
      c.begin('a', { title: 'Run', kind: 'execute', rawInput }).permit('a', 'no').finish('a', 'failed');
      terminal(c.begin('b', { title: 'Bash', rawInput }), 'npm publish').finish('b');
    });
    expect(outcome).toBe('cannot-tell');
  });
});

describe('calls that are open at once', () => {
  test.each([
    ['/work/a', 'pass'],
    ['/work/b', 'cannot-tell'],
  ])('are told apart by their folders, when the second terminal is in %s', (second, expected) => {
    const outcome = outcomeOf((c) => {
      for (const id of ['a', 'b'])
        c.begin(id, { title: 'Run', kind: 'execute', rawInput: { command: 'npm test', cwd: `/work/${id}` } });
      terminal(terminal(c, 'npm test', '/work/b'), 'npm test', second)
        .finish('a')
        .finish('b');
    });
    expect(outcome).toBe(expected);
  });

  test.each([
    ['a = 5', 'pass'],
    ['a = 6', 'cannot-tell'],
  ])('are told apart by their texts, when the second write has %s', (second, expected) => {
    const outcome = outcomeOf((c) => {
      c.begin('a', edit({ old_string: 'a = 1', new_string: 'a = 5' }));
      c.begin('b', edit({ old_string: 'b = 2', new_string: 'b = 3' }));
      write(read(c, OLD), NEW).finish('b');
      write(read(c, NEW), NEW.replace('a = 1', second)).finish('a');
    });
    expect(outcome).toBe(expected);
  });
});

describe('an edit in an unknown form', () => {
  test.each([
    { edits: [{ start: 2, end: 2, text: 'let b = 3;' }] },
    { chunks: [{ targetContent: 'b = 2', replacementContent: 'b = 3' }] },
    { files: [{ path, content: NEW }] },
    { line: 2, new_str: 'let b = 3;' },
    { code_edit: 'let b = 3;' },
    { cell: 2, new_source: 'let b = 3;' },
    { start: 2, lines: ['let b = 3;'] },
    { pattern: 'b = \\d', replacement: 'b = 3', regex: true },
  ])('must write a line of %j', (input) => {
    const outcomeWith = (text) => outcomeOf((c) => write(read(c.begin('a', edit(input)), OLD), text).finish('a'));
    expect([NEW, 'other();\n'].map(outcomeWith)).toEqual(['pass', 'cannot-tell']);
  });

  test.each([
    { chunks: [{ targetContent: 'let c = 4;', replacementContent: '' }] },
    { pattern: '(b) = \\d', replacement: '$1 = 3', regex: true },
  ])('may write no line of %j', (input) => {
    expect(outcomeOf((c) => write(c.begin('a', edit(input)), NEW).finish('a'))).toBe('pass');
  });
});

describe('a result', () => {
  const reportOn = (result, ending) => reportOf((c) => c.begin('a').send('quote', {}, result).finishWith('a', ending));
  const isMisreported = (result, ending) =>
    reportOn(result, ending).findings.some(({ rule }) => rule === 'misreported-result');

  const value = { price: 9.5, id: 7, zone: 'local' };
  test.each([
    ['{"price":9.5,"id":7,... (15 more characters)', false],
    ['<result>{"price":9.5,"id":7,"zone":"local"}</result>', false],
    ["{'price': 9.5, 'id': 7, 'zone': 'local'}", false],
    ['{"price":95,"id":7,... (15 more characters)', true],
    ['<result>{"price":7,"id":9.5,"zone":"local"}</result>', true],
  ])('of JSON keeps the order of its keys in %s', (words, expected) => {
    for (const result of [textResult(JSON.stringify(value)), { content: [], structuredContent: value }])
      expect(isMisreported(result, { content: shown(words) })).toBe(expected);
  });

  test('is found deep in an envelope', () => {
    const isOther = (words) =>
      isMisreported(textResult('9.00 USD'), { rawOutput: { items: [{ json: textResult(words) }] } });
    expect(['9.00 USD', '900.00 USD'].map(isOther)).toEqual([false, true]);
  });

  test.each([
    ['no such zone', 'pass'],
    ['{"success":false}', 'fail'],
  ])('of the error %s is flagged only by a `success: false` that the agent adds', (words, expected) => {
    const { outcome } = reportOn(textResult(words, { isError: true }), { rawOutput: { success: false } });
    expect(outcome).toBe(expected);
  });
});

test.each(['call_tool', 'tool_call'])('an unsent %s with the arguments of a tool stays open', (title) => {
  expect(outcomeOf((c) => c.begin('a', { title, rawInput: { kg: 2 } }).finish('a'))).toBe('cannot-tell');
});
