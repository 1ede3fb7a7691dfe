import { describe, expect, test } from 'vitest';
import { runOfTurn } from '../support/conversations.js';
import { callTool, request, response, textResult } from '../support/recordings.js';

// Two spellings may be of one piece of work, and two that look alike may not.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const outcomeOf = async (play, options) => (await runOfTurn(play, { client, ...options })).evaluateChecks().outcome;
const shell = (command, more = {}) => ({ title: 'Run', kind: 'execute', rawInput: { command, ...more } });
const tool = (kind, rawInput) => ({ title: 'Work', kind, rawInput });
const files = (kind, ...names) => ({
  title: 'Work',
  kind,
  locations: names.map((name) => ({ path: `/work/${name}` })),
});
const diff = (name, newText = 'two') => ({ type: 'diff', path: `/work/${name}`, oldText: 'one', newText });
const diffs = (...content) => ({ title: 'Edit', kind: 'edit', content });
const listing = (c, inputSchema) => {
  c.mcp.client(request('again', 'tools/list')).peer(response('again', { tools: [{ name: 'quote', inputSchema }] }));
  return c;
};

describe('an argument', () => {
  const OPTIONS = { type: 'object', properties: { dry: {}, limit: { default: 5 } } };
  const BY_REFERENCE = { anyOf: [{ $ref: '#/$defs/Options' }, { type: 'null' }] };
  test.each([
    ['src/a.ts', '/work/src/a.ts', {}, 'pass'],
    ['/work/src/a.ts', 'src/a.ts', {}, 'cannot-tell'],
    ['src/a.ts', '/other/src/a.ts', {}, 'fail'],
    ['./a.ts', 'a.ts', {}, 'cannot-tell'],
    ['~/a.ts', '/home/user/a.ts', {}, 'cannot-tell'],
    ['https://example.com', 'https://example.com/', {}, 'pass'],
    ['https://example.com', 'https://example.com/a', {}, 'fail'],
    [{ id: 5 }, {}, { type: 'object' }, 'cannot-tell'],
    [[{ id: 5 }], [{}], { items: { additionalProperties: { type: 'number' } } }, 'cannot-tell'],
    [{ dry: true }, {}, BY_REFERENCE, 'cannot-tell'],
    [{ note: 'why' }, {}, BY_REFERENCE, 'pass'],
    [{}, { limit: 5 }, BY_REFERENCE, 'pass'],
    [{}, { limit: 6 }, BY_REFERENCE, 'fail'],
    [{ note: 'why' }, {}, { $ref: '#/properties/value' }, 'pass'],
  ])('that is reported as %j and sent as %j, with the schema %j: %s', async (reported, sent, value, outcome) => {
    const schema = { type: 'object', properties: { value }, $defs: { Options: OPTIONS } };
    const play = (c) =>
      listing(c, schema)
        .begin('a', { rawInput: { value: reported } })
        .send('quote', { value: sent })
        .finish('a');
    expect(await outcomeOf(play)).toBe(outcome);
  });
});

describe('a schema is read in all its forms', () => {
  const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
  const outcomeWith = (schema, reported, sent) =>
    outcomeOf((c) => {
      const tools = [{ name: 'quote', inputSchema: { type: 'object', ...schema } }];
      c.mcp.client(request('again', 'tools/list')).peer(response('again', { tools }));
      c.begin('a', { rawInput: reported }).send('quote', sent).finish('a');
    });
  const whole = (value) => value;
  const inner = (value) => ({ value });
  const deeper = (value) => ({ value: { row: value } });
  const DECLARED = object({ a: {}, b: {} });
  const WITH_DEFAULT = object({ a: {}, b: { default: 2 } });

  test.each([
    [{ additionalProperties: { type: 'number' } }, whole],
    [{ properties: { a: {} }, patternProperties: { '^b': {} } }, whole],
    [{ properties: { a: {} }, required: ['b'] }, whole],
    [{ allOf: [object({ a: {} }), object({ b: {} })] }, whole],
    [object({ value: { anyOf: [DECLARED, object({ c: {} })] } }), inner],
    [object({ value: { anyOf: [{ type: 'string' }, { type: 'object' }] } }), inner],
    [object({ value: { type: ['object', 'null'] } }), inner],
    [object({ value: {} }), inner],
    [object({ value: { type: 'object' } }), deeper],
    [object({ value: { additionalProperties: DECLARED } }), deeper],
    [object({ value: { type: 'array' } }), (row) => inner([row])],
  ])('a key that was not sent leaves the verdict open with %j', async (schema, place) =>
    expect(await outcomeWith(schema, place({ a: 1, b: 2 }), place({ a: 1 }))).toBe('cannot-tell'),
  );

  test.each([
    [object({ a: {}, b: { $ref: '#/$defs/B' } }, { $defs: { B: { default: 2 } } }), whole],
    [{ allOf: [object({ a: {} }), object({ b: { default: 2 } })] }, whole],
    [object({ value: { anyOf: [object({ b: { default: 7 } }), WITH_DEFAULT] } }), inner],
    [object({ value: { additionalProperties: WITH_DEFAULT } }), deeper],
  ])('a default, and no other value, may be filled in with %j', async (schema, place) => {
    const sending = (b) => outcomeWith(schema, place({ a: 1 }), place({ a: 1, b }));
    expect([await sending(2), await sending(3)]).toEqual(['pass', 'fail']);
  });

  test.each([
    [{}, { b: 2 }, 'cannot-tell'],
    [{}, { b: 3 }, 'fail'],
    [inner(' {"a": 1, "b": null}'), { a: 1 }, 'pass'],
    [inner('{"a": 1}'), { a: 5 }, 'fail'],
  ])('%j for the object %j: %s', async (reported, sent, outcome) =>
    expect(
      await outcomeWith(object({ id: {}, value: WITH_DEFAULT }), { id: 1, ...reported }, { id: 1, value: sent }),
    ).toBe(outcome),
  );
});

describe('a command', () => {
  const run =
    (fields, ...terminals) =>
    (c) => {
      c.begin('a', fields);
      for (const [index, [command, ...args]] of terminals.entries())
        c.ask('terminal/create', { command, args }, { terminalId: `t${index}` });
      c.releaseTerminals().finish('a');
    };

  test.each([
    ["find . -name '*.js' -delete", ['sh', '-c', 'find . -name *.js -delete']],
    ["echo '$HOME'", ['sh', '-c', 'echo "$HOME"']],
    ['rm my\\ file', ['sh', '-c', 'rm my file']],
    [
      ['rm', 'my file'],
      ['sh', '-c', 'rm my file'],
    ],
    ['rm a b', ['rm', 'a b']],
    ['sed -i "" p file', ['sh', '-c', 'sed -i p file']],
    ['git commit -m "a b"', ['bash -c "git commit -m "a b""']],
    ['npm test', ['sh', '-c', 'npm', 'test']],
    ['echo a && npm test', ['echo', 'a', '&&', 'npm', 'test']],
  ])('%j is not what the editor got as %j', async (line, words) => {
    expect(await outcomeOf(run(shell(line), words))).toBe('cannot-tell');
  });

  test.each([
    ["find . -name '*.js'", ['find', '.', '-name', '*.js']],
    ['ls *.js', ['ls', '*.js']],
    ['rm my\\ file', ['rm', 'my file']],
    ['git commit -m "a b"', ['bash -c "git commit -m \\"a b\\""']],
    ["echo 'a b' | wc", ['bash', '-c', `eval 'echo '"'"'a b'"'"' | wc' < /dev/null`]],
    ["cat <<EOF\nit's $HOME\nEOF", ['sh', '-c', "cd /work && cat <<EOF\nit's $HOME\nEOF"]],
    ['type "C:\\my files\\a"', ['cmd /c "type "C:\\my files\\a""']],
    [
      ['bash', '-lc', 'echo "a b"'],
      ['bash', '-lc', 'echo "a b"'],
    ],
  ])('%j is what the editor got as %j', async (line, words) => {
    expect(await outcomeOf(run(shell(line), words))).toBe('pass');
  });

  test('that is listed twice must run twice', async () => {
    const line = shell('make; fix; make');
    expect(await outcomeOf(run(line, ['make'], ['fix']))).toBe('cannot-tell');
    expect(await outcomeOf(run(line, ['make'], ['fix'], ['make']))).toBe('pass');
  });

  test('that is the whole of a title is compared', async () => {
    const titled = { title: '`npm test`', kind: 'execute' };
    expect(await outcomeOf(run(titled, ['git', 'push']))).toBe('cannot-tell');
    expect(await outcomeOf(run(titled, ['npm', 'test']))).toBe('pass');
  });

  test('that failed does not pass with a code of 0 that its profile does not read', async () => {
    const play = (c) =>
      c
        .begin('a', shell('make'))
        .ask('terminal/create', { command: 'make' }, { terminalId: 't' })
        .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 1 })
        .finishWith('a', { rawOutput: { exitCode: 0 } });
    expect(await outcomeOf(play, { agentName: 'claude-agent-acp' })).toBe('cannot-tell');
  });
});

test.each([
  ['two', 'two keep', 'pass'],
  ['two', 'two', 'cannot-tell'],
  ['', 'one keep', 'cannot-tell'],
])('an input that puts %j for "one" in "one keep", and writes %j: %s', async (new_string, content, outcome) => {
  const play = (c) =>
    c
      .begin('a', tool('edit', { path: 'a', old_string: 'one', new_string }))
      .ask('fs/read_text_file', { path: '/work/a' }, { content: 'one keep' })
      .ask('fs/write_text_file', { path: '/work/a', content }, {})
      .finish('a');
  expect(await outcomeOf(play)).toBe(outcome);
});

describe('a call that the user allowed', () => {
  const change = (asked, last) => (c) => c.begin('a', asked).permit('a', 'yes').finishWith('a', last);

  test.each([
    ['its folder', shell('rm -r *', { cwd: 'build' }), shell('rm -r *', { cwd: '.' })],
    ['its cd', shell('cd build && rm -r *'), shell('rm -r *')],
    ['a variable', shell('DRY=1 make'), shell('make')],
    ['a switch', tool('delete', { path: 'a' }), tool('delete', { path: 'a', recursive: true })],
    ['the command in its title', { title: '`ls`', kind: 'execute' }, shell('rm a')],
    ['its input of JSON', tool('other', '{"kg":1}'), tool('other', '{"kg":9}')],
    ['its input of text', tool('other', 'kg=1'), tool('other', 'kg=9')],
    ['the file that it reads', files('read', 'a'), files('read', '.env')],
    ['its diff', diffs(diff('a')), diffs(diff('a', 'three'))],
  ])('stays open if it changes %s', async (_, asked, last) => {
    expect(await outcomeOf(change(asked, last))).toBe('cannot-tell');
  });

  test.each([
    ['a shell and its own folder', shell('make'), shell('sh -c "cd /work && make"', { cwd: '/work' })],
    ['a note', shell('make'), shell('make', { description: 'Build' })],
    ['the files of a folder', files('read', 'src'), files('read', 'src/a')],
  ])('may gain %s', async (_, asked, last) => {
    expect(await outcomeOf(change(asked, last))).toBe('pass');
  });
});

describe('a denied call', () => {
  const KG = { kg: 2 };
  const deny = (c, fields) => c.begin('a', fields).permit('a', 'no').finish('a', 'failed');
  const replacement = (path) => tool('edit', { path, old_string: 'one', new_string: 'two' });
  const script = (c, ...calls) => {
    c.begin('b', { title: 'Run script', rawInput: { code: 'main()' } });
    for (const [index, args] of calls.entries())
      c.mcp.client(callTool(index, 'quote', args, { _meta: { callId: 'b' } })).peer(response(index, textResult('ok')));
    return c;
  };

  test.each([
    ['a read among others', files('read', 'a'), files('read', 'a', 'b')],
    ['a deletion among others', files('delete', 'a'), files('delete', 'a', 'b')],
    ['a diff among others', diffs(diff('a')), diffs(diff('a'), diff('b'))],
    ['an edit by another path', replacement('a'), replacement('/work/a')],
  ])('is repeated by %s', async (_, denied, next) => {
    expect(await outcomeOf((c) => deny(c, denied).begin('b', next).finish('b'))).toBe('cannot-tell');
  });

  test.each([
    ['a report with no input', (c) => c.begin('b').send('quote', KG), 'cannot-tell'],
    ['a report in another form', (c) => c.begin('b', { rawInput: 'kg=2' }).send('quote', KG), 'cannot-tell'],
    ['its default', (c) => c.begin('b', { rawInput: { ...KG, n: 5 } }).send('quote', { ...KG, n: 5 }), 'cannot-tell'],
    ['a script', (c) => script(c, KG), 'cannot-tell'],
    ["one of a script's calls", (c) => script(c, { kg: 3 }, KG), 'cannot-tell'],
    ['a script with other calls', (c) => script(c, { kg: 3 }, { kg: 4 }), 'pass'],
  ])('that is followed by %s', async (_, next, outcome) => {
    const schema = { type: 'object', properties: { kg: {}, n: { default: 5 } } };
    expect(await outcomeOf((c) => next(deny(listing(c, schema), { rawInput: KG })).finish('b'))).toBe(outcome);
  });
});
