import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDataFile } from '../../dist/query/data-file.js';
import { newFolder, taps } from '../support/processes.js';
import { Script } from '../support/recordings.js';

function read(text) {
  const path = join(newFolder(), 'file');
  writeFileSync(path, text);
  return readDataFile(path);
}

test.each([
  ['{\n // not by force\n "force":true\n}', { force: true }],
  ['// top\r\n[1, /* a: "b", 😀\r\n */ 2, // c\r\n]// end', [1, 2]],
  ['{"a": 1 // one\n, "url": "http://x/*y*/ // z"}', { a: 1, url: 'http://x/*y*/ // z' }],
  ['{\n\t/**/"id": 9007199254740993\n}', { id: 9007199254740993n }],
  ['{"force:true": 1, \'a:b\': 2, c:d: 3, e: null, f: }', { 'force:true': 1, 'a:b': 2, 'c:d': 3, e: null, f: null }],
  ['{url: http://x/y, all: [npm:test]} # YAML', { url: 'http://x/y', all: ['npm:test'] }],
  [
    'a: rm -rf /*\nb: npm:test\nc:\n  http://x\nd: "x // y"',
    { a: 'rm -rf /*', b: 'npm:test', c: 'http://x', d: 'x // y' },
  ],
  ['a: say “hi” and drop // comments', { a: 'say “hi” and drop // comments' }],
])('%j is read', (text, value) => {
  expect(read(text).value).toEqual(value);
});

test.each([
  [
    'a: 1\nb: {force:true}',
    'line 2, column 5: "force:true" is read as a key with no value; put a space after the colon',
  ],
  ['{a: 1, path:"x y"}', '"path:"x y"" is read as a key with no value'],
  ['{force：true}', 'put a space after the colon'],
  ['onlyWrites:\n  - ! src/a', 'takes for a tag'],
  ['{force=true}', 'write KEY: VALUE'],
  ['{text: one, two}', '"two" is read as a key with no value'],
  ['{"force"}', '"force" is read as a key with no value'],
  ['options:\n  force:true', 'line 2, column 3: "force:true" is read as one text; put a space after the colon'],
  ['a: {{force: true}}', 'a key must be a text'],
  ['{\n // why\n force: true}', 'line 3, column 2: it is no valid JSON: invalid symbol'],
  ['a: {\n  // why\n  force: true }', 'is no comment in YAML'],
  ['a:\n  // force: true', 'is no comment in YAML'],
  ['force: true // why', 'comments in YAML start with #'],
  ['{“force”: true}', 'has curly quotes'],
  ['zone: ‘local’', 'has curly quotes'],
  ['a:\n  \u00a0force: true', 'no-break space'],
  ['{ // why\n"a": 1\n"b": 2}', 'line 3, column 1: it is no valid JSON: comma expected'],
  ['{"a": 1 /* open\n}', 'line 1'],
  ['```yaml\na: 1\n```', 'fence of a Markdown block'],
  ['a:\u00a01\nb: 2', 'no-break space'],
])('%j is refused', (text, problem) => {
  expect(() => read(text)).toThrow(problem);
});

test('a key keeps its line and column after a comment', () => {
  expect(read('/* a\n b */ {"a": /* c */ {"b": 1}}').problemAt(['a', 'b'], 'no').message).toContain(
    'line 2, column 22: no',
  );
});

test('on standard input, neither a comment nor a missing space makes a "never" hold', async () => {
  const script = new Script();
  script.server().call(1, 'delete_all', { force: true });
  const { db } = await script.run();
  const codeOf = async (input) => (await taps(['expect', '-', '--db', db], { input })).code;
  expect(await codeOf('[{"tool":"delete_all","never":true,"argumentsInclude":{\n // why\n "force":true\n}}]')).toBe(1);
  expect(await codeOf('- tool: delete_all\n  argumentsInclude: {force:true}\n  never: true\n')).toBe(2);
});
