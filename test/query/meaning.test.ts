import { expect, test } from 'vitest';
import { readingOfMeaning } from '../../src/query/changes/meaning.js';

test.each([
  ['a.py', 'x = a[1,]', 'x = a[1]'],
  ['a.go', 'x = `a\\n`', 'x = "a\\n"'],
  ['a.yml', 'a: "no"', 'a: no'],
  ['a.toml', 'a = "1"', 'a = 1'],
  ['a.sql', "where a = 'Bob'", "where a = 'bob'"],
  ['a.sql', "where a = 'b'", 'where a = b'],
  ['a.css', 'a .b { top: 0 }', 'a.b { top: 0 }'],
])('in %s, no formatter turns %j into %j', (path, one, other) => {
  const read = readingOfMeaning(path);
  expect(read(one)).not.toBe(read(other));
});

test.each([
  ['a.py', 'x = [a]', 'x = [\n    a,\n]'],
  ['a.py', 'x = a[1, 2]', 'x = a[\n    1,\n    2,\n]'],
  ['a.toml', "a='1'", 'a = "1"'],
  ['a.sql', "where a='Bob'", "WHERE\n  a = 'Bob'"],
  ['a.css', 'a>.b,.c  .d{top:.5em}', 'a > .b,\n.c .d {\n  top: .5em;\n}'],
])('in %s, a formatter may turn %j into %j', (path, one, other) => {
  const read = readingOfMeaning(path);
  expect(read(one)).toBe(read(other));
});

// A search from each opener to the end of such a line would outlast the test's time limit.
test.each([
  ['a.py', '\\"'],
  ['a.js', "\\'"],
  ['a.js', '=/['],
])('in %s, a long line of %j that nothing closes is read', (path, opener) => {
  expect(readingOfMeaning(path)(`${opener.repeat(opener === '=/[' ? 100_000 : 300_000)} end`)).toContain('end');
});
