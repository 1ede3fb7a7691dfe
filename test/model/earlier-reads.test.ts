import { expect, test } from 'vitest';
import { runOfTurn } from '../support/conversations.js';

// A write is held against what its call had read from the editor.

const client = { fs: { readTextFile: true, writeTextFile: true } };
const path = '/work/a.txt';
const [OLD, NEW] = ['one\ntwo\nthree\n', 'one\nnew\nthree\n'];
const read =
  (content, range = {}) =>
  (c) =>
    c.ask('fs/read_text_file', { path, ...range }, { content });
const write = (content) => (c) => c.ask('fs/write_text_file', { path, content }, {});
const replacing = (before, after) => ({ old_string: before, new_string: after });
const SECOND_LINE = read('two\n', { line: 2, limit: 1 });

async function outcomeOf(input, steps, fields = {}) {
  const play = (c) => {
    c.begin('a', { title: 'Edit', kind: 'edit', rawInput: { path, ...input }, ...fields });
    for (const step of steps) step(c);
    c.finish('a');
  };
  return (await runOfTurn(play, { client })).evaluateChecks().outcome;
}

test.each([
  ['writes a part in place of the whole', [read(OLD), SECOND_LINE, write('new\n')], 'cannot-tell'],
  [
    'writes the start in place of the whole',
    [read(OLD), read('one\ntwo\n', { limit: 2 }), write('one\nnew\n')],
    'cannot-tell',
  ],
  ['writes only the part that it read', [SECOND_LINE, write('new\n')], 'cannot-tell'],
  [
    'adds to the part that it read',
    [read('two\nthree\n', { line: 2 }), write('one\nnew\nmore\nthree\n')],
    'cannot-tell',
  ],
  ['adds to a file that is shorter than the limit', [read(OLD, { limit: 9 }), write(`${NEW}more`)], 'cannot-tell'],
  ['drops what its last read had gained', [read(OLD), read(`${OLD}four\n`), write(NEW)], 'cannot-tell'],
  ['first writes another text', [read(OLD), write('more\n'), write(NEW)], 'cannot-tell'],
  [
    'reads its own addition back',
    [read(OLD), write(`${OLD}more\n`), read(`${OLD}more\n`), write(`${NEW}more\n`)],
    'cannot-tell',
  ],
  ['reads the whole and a part', [read(OLD), SECOND_LINE, write(NEW)], 'pass'],
  ['reads only a part', [SECOND_LINE, write(NEW)], 'pass'],
  ['reads in pages', [read('one\ntwo\n', { limit: 2 }), read('three\n', { line: 3, limit: 2 }), write(NEW)], 'pass'],
  ['writes a growing start', [read(OLD), write('one\nne'), write(NEW)], 'pass'],
])('an edit that %s', async (_what, steps, outcome) => {
  expect(await outcomeOf(replacing('two', 'new'), steps)).toBe(outcome);
});

test.each([
  [{ ...replacing('a', 'b'), line: 3 }, 'a\nx\na\n', 'a\nx\nb\n', 'pass'],
  [{ ...replacing('a', 'b'), replace_all: true }, 'a\nx\na\n', 'a\nx\nb\n', 'cannot-tell'],
  [replacing('a\n', ''), 'a\nx\na\n', 'x\na\n', 'pass'],
  [replacing('a', ''), 'a\nx a', 'a\nx a', 'cannot-tell'],
  [replacing('two', ''), OLD, 'one\nthree\n', 'pass'],
  [{ edits: [replacing('two', 'mid'), replacing('mid', 'new')] }, OLD, NEW, 'pass'],
])('%j, which makes of %j the text %j, gives %s', async (input, before, after, outcome) => {
  expect(await outcomeOf(input, [read(before), write(after)])).toBe(outcome);
});

test('an input may be cut short beside a diff that has the whole text', async () => {
  const content = [{ type: 'diff', path, newText: NEW }];
  expect(await outcomeOf({ content: 'one\nnew\nth…' }, [write(NEW)], { content })).toBe('pass');
  expect(await outcomeOf({ content: 'one\ntwo\nth…' }, [write(NEW)], { content })).toBe('cannot-tell');
});

test.each([
  ['writes its text', [write('new\n')], 'pass'],
  ['writes more', [write(NEW)], 'cannot-tell'],
  ['writes its text twice', [read(''), write('new\nnew\n')], 'cannot-tell'],
  ['adds to what it read', [read(OLD), write(`${OLD}new\n`)], 'pass'],
])('an edit that shows a new file, and %s', async (_what, steps, outcome) => {
  const content = [{ type: 'diff', path, oldText: null, newText: 'new\n' }];
  expect(await outcomeOf({}, steps, { content })).toBe(outcome);
});
