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
  ['a.css', 'a :hover { top: 0 }', 'a:hover { top: 0 }'],
  ['a.scss', 'a [b] { top: 0 }', 'a[b] { top: 0 }'],
  ['a.css', '.Btn { top: 0 }', '.btn { top: 0 }'],
  ['a.css', 'a { top: var(--TOP) }', 'a { top: var(--top) }'],
  ['a.js', 'return x;', 'return\nx;'],
  ['a.js', 'a++\nb', 'a\n++b'],
  ['a.js', 'a = b;\n[c] = d;', 'a = b\n[c] = d;'],
  ['a.py', 'a()\nb()', 'a() b()'],
  ['a.c', '#define A (x)', '#define A(x)'],
  ['a.c', '#define A b \\\n  + c', '#define A b\n  + c'],
  ['a.java', 'a(); b();', 'a() b();'],
  ['a.rs', 'fn f() { a }', 'fn f() { a; }'],
  ['a.sh', 'a 2>f', 'a 2 >f'],
  ['a.sh', '(cd a; b)\nc', 'cd a; b\nc'],
  ['a.sh', 'a $(b) c', 'a $(b)c'],
  ['a.yml', 'a: [b, c]', 'a: [b c]'],
  ['a.yml', 'a: "b #c"', 'a: b #c'],
  ['a.yml', '- 80:80', '- 80: 80'],
  ['a.rb', 'x = "#{a}"', "x = '#{a}'"],
  ['a.php', '$x = "$a";', "$x = '$a';"],
  ['a.sql', 'select "a"', "select 'a'"],
  ['a.md', '[a](b)', '[a] (b)'],
  ['a.html', '<a href="/A">', '<a href="/a">'],
  ['Dockerfile', 'ENV A=b', 'ENV a=b'],
  ['a.env', 'A=1\nB=2', 'A=1 B=2'],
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
  ['a.css', "A[b=c]{COLOR:#FFF;content:'x'}", 'a[b="c"] {\n  color: #fff;\n  content: "x";\n}'],
  ['a.js', 'return a && b; c++; [d] = e;', 'return (\n  a &&\n  b\n)\nc++\n;[d] = e'],
  ['a.c', '#define A(x) x+1\nint b;', '#define A(x) \\\n  x + 1\nint b;'],
  ['a.rs', 'fn f() { if a { return b } c }', 'fn f() {\n  if a {\n    return b;\n  }\n  c\n}'],
  ['a.sh', 'f(){ a 2> b | c; }\ncase $d in\ne) f;;\nesac', 'f() {\n\ta 2>b |\n\t\tc\n}\ncase $d in\ne) f ;;\nesac'],
  ['a.yml', "a: [b,'it''s']", 'a:\n  [\n    b,\n    "it\'s",\n  ]'],
  ['a.rb', 'f("a", "#{ b }")', 'f \'a\', "#{b}"'],
  ['a.php', 'if($a){f("b",NULL);}', "if ($a) {\n  f('b', null);\n}"],
  ['Dockerfile', 'run a && b', 'RUN a \\\n  && b'],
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
