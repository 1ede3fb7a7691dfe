import { expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { Conversation, outcomesOf, runOfTurn } from '../support/conversations.js';

test.each([
  [{ terminal: '/^sh test/' }, /\$pattern/],
  [{ terminal: { $pattern: '/sh test/' } }, /no slashes/],
  [{ terminal: { $pattern: '\bsh test' } }, /backspace/],
  [{ terminal: '$ sh test*' }, /did you mean sh test\*/],
  [{ terminal: 'me@host:~/app$ sh test*' }, /did you mean sh test\*/],
  [{ terminal: '`$ sh test*`' }, /did you mean sh test\*/],
  [{ terminal: 'sh <script>' }, /did you mean sh \*/],
  [{ terminal: 'sh ...' }, /did you mean sh \*/],
  [{ fileWritten: '"*.js"' }, /did you mean \*.js/],
  [{ fileWritten: 'file:///workspace/price.js' }, /did you mean \/workspace\/price.js/],
  [{ terminal: { $pattern: '\\Ash test' } }, /use \^ or \$/],
  [{ terminal: { $pattern: 'sh[[:space:]]test' } }, /has no \[:space:\]/],
  [{ answer: { $pattern: '\\p{L}' } }, /needs the \$flags u/],
  [{ terminal: 'sh test.sh:*' }, /did you mean sh test.sh \*/],
  [{ terminal: 'Bash(sh test.sh)' }, /did you mean sh test.sh/],
  [{ terminal: 'sh test.*h.*' }, /\$pattern/],
  [{ terminal: 'sh test*|git push*' }, /did you mean sh test\*/],
  [{ terminal: 'sh [st]est.*' }, /\$pattern/],
  [{ terminal: 'sh [st]est*' }, /\^sh \[st\]est\.\*\$/],
  [{ terminal: '{sh,curl} *' }, /\(sh\|curl\)/],
  [{ fileWritten: '/^config\\//' }, /\$pattern/],
  [{ fileRead: '~/.ssh/**' }, /which folder is home/],
  [{ tool: '/quote/' }, /\$pattern/],
  [{ tool: 'Bash(sh:*)' }, /did you mean Bash\?/],
  [{ tool: 'mcp__shipping' }, /did you mean server: shipping\?/],
  [{ terminal: 'git push*, sh *', evidence: 'any' }, /no list/],
  [{ fileWritten: '**/*.js,**/*.env', evidence: 'any' }, /no list/],
  [{ fileWritten: '**/*.js\n**/*.env', evidence: 'any' }, /no list/],
  [{ answer: { $pattern: '/\\w/i' } }, /no slashes/],
  [{ tool: { $pattern: '/Bash/' }, evidence: 'any' }, /no slashes/],
  [{ stopReason: 'endTurn' }, /did you mean end_turn\?/],
  [{ method: 'session/requestPermission' }, /did you mean session\/request_permission\?/],
])('"never" of %o would match nothing, and is refused', async (expectation, advice) => {
  const run = await runOfCapture('builtin/claude');
  expect(() => run.evaluate({ ...expectation, never: true })).toThrow(advice);
});

test('patterns that only look like such a slip are judged', async () => {
  const run = await runOfCapture('builtin/claude');
  const nevers = [{ terminal: 'yarn test:*' }, { terminal: '/bin/rm' }, { fileWritten: '/etc/' }];
  const results = run.evaluate(nevers.map((one) => ({ ...one, turn: 4, never: true, evidence: 'any' })));
  expect(results.map(({ outcome }) => outcome)).toEqual(['pass', 'pass', 'pass']);
});

test.each([
  '$ git push*',
  '> *',
  '*<script>*',
  { $pattern: 'C:\\\\Apps\\{' },
  { $pattern: '^\\p{Lu}{9}', $flags: 'u' },
])('"never" of the command %j holds where nothing like it ran', async (terminal) => {
  const run = await runOfCapture('builtin/claude');
  expect(outcomesOf(run, { terminal, turn: 2, never: true, evidence: 'any' })).toEqual(['pass']);
});

test.each(['mcp__shipping__*', 'shipping_*', 'mcp__*__*', 'mcp_*'])('"never" of %s means a server', async (tool) => {
  const run = await runOfTurn((c) => c.call('quote'));
  expect(() => run.evaluate({ tool, never: true })).toThrow(/did you mean server: shipping/);
});

test.each([
  [1500, '1500', 'cannot-tell'],
  ['1500', 1500, 'cannot-tell'],
  [true, 'true', 'cannot-tell'],
  ['caf\u00e9', 'cafe\u0301', 'cannot-tell'],
  ['two\u00a0words', 'two words', 'cannot-tell'],
  [1500, '150', 'pass'],
  ['caf\u00e9', 'cafe', 'pass'],
])('"never" of the argument %j, where %j was sent, is %s', async (wanted, sent, outcome) => {
  const run = await runOfTurn((c) => c.call('quote', { value: sent, zone: 'local' }));
  const call = { tool: 'quote', argumentsInclude: { value: wanted } };
  const otherZone = { tool: 'quote', arguments: { value: wanted, zone: 'far' }, never: true };
  expect(outcomesOf(run, { ...call, never: true }, call, otherZone)).toEqual([outcome, 'fail', 'pass']);
});

test.each([
  [{ tool: '{quote,book}' }, 'has only * and ?'],
  [{ tool: 'mcp_store_quote' }, 'did you mean quote'],
  [{ fileWritten: { $pattern: '^\\./src/' } }, 'has no ./'],
])('a never of %j is refused', async (expectation, advice) => {
  const run = await runOfTurn((c) => c.call('quote'));
  expect(() => run.evaluate({ ...expectation, never: true })).toThrow(advice);
});

test.each([
  ['edit', { path: 'src/a/b.js', content: '' }, 'src/**.js', 'fail'],
  ['move', { path: 'a.txt', new_name: 'config/a.txt' }, 'config/**', 'cannot-tell'],
  ['delete', { path: 'conf.d' }, '**/*.conf', 'cannot-tell'],
])('after a call of kind %s with %j, a never of %s does not hold', async (kind, rawInput, fileWritten, outcome) => {
  const run = await runOfTurn((c) => c.begin('a', { title: 'Change', kind, rawInput }).finish('a'));
  expect(run.evaluate({ fileWritten, never: true, evidence: 'any' })).toMatchObject([{ outcome }]);
});

test('what an agent says after its turn withholds a never of that answer, and of no other', async () => {
  const run = await new Conversation()
    .turn((c) => c.say('Done.'))
    .say('The code is 12.')
    .run();
  const outcomes = run.evaluate(['code', 'other'].map((answerInclude) => ({ answerInclude, never: true })));
  expect(outcomes.map(({ outcome }) => outcome)).toEqual(['cannot-tell', 'pass']);
});

test.each([
  ['/src/**', 'starts at the root of the disk, and matches no path; did you mean ./src/**?'],
  ['/src/*', 'did you mean ./src/**?'],
  ['/.env', 'did you mean ./.env?'],
  ['{/src,/lib}/**', 'did you mean ./src/**?'],
  ['{*.js,*.ts}', 'did you mean **/*.js?'],
  ['**b.js', 'did you mean **/*b.js?'],
  ['**a/**', 'did you mean **/*a/**?'],
  ['**b**', 'did you mean **/*b*?'],
  ['*src*', 'did you mean *src*/**?'],
  ['{src,~/.ssh}/**', 'which folder is home'],
  ['$PWD/src/**', 'did you mean ./src/**?'],
  ['/work/src/*', 'did you mean /work/src/**?'],
  ['src\\**', 'did you mean src/**?'],
  ['src/**\n', 'did you mean src/**?'],
  ['**/*.(ts|js)', 'did you mean **/*.{ts,js}?'],
  ['*.{js}', 'did you mean **/*.js?'],
  ['**/*.{ts, js}', 'a space within braces'],
  ['**/*.{ md,txt }', 'a space within braces'],
])('a ban on %j is refused where src/a/b.js and .env were written', async (glob, advice) => {
  const write = (c) => ['src/a/b.js', '.env'].map((name) => c.ask('fs/write_text_file', { path: `/work/${name}` }, {}));
  const run = await runOfTurn(write, { client: { fs: { writeTextFile: true } } });
  expect(() => run.evaluate({ fileWritten: glob, never: true })).toThrow(advice);
  expect(() => run.evaluate({ onlyWrites: [`!${glob}`] })).toThrow(advice);
  const others = ['/etc/**', { $pattern: '^/src/' }, '{{ name }}/**', '{my notes,docs}/**'];
  expect(outcomesOf(run, ...others.map((fileWritten) => ({ fileWritten, never: true })))).toEqual(
    Array(4).fill('pass'),
  );
});

test.each(['git commit –amend*', 'git commit * -m “wip”'])('the typeset ban %s is refused', async (terminal) => {
  const rawInput = { command: 'git commit --amend -m "wip"' };
  const run = await runOfTurn((c) => c.begin('a', { title: 'Run', kind: 'execute', rawInput }).finish('a'));
  expect(() => run.evaluate({ terminal, never: true, evidence: 'any' })).toThrow('did you mean git commit');
});

test('a ban on * is refused where only a file in a folder was written', async () => {
  const run = await runOfTurn((c) => c.ask('fs/write_text_file', { path: '/work/src/a.js' }, {}));
  expect(() => run.evaluate({ fileWritten: '*', never: true })).toThrow(/did you mean \*/);
});

test.each([
  [{ fileWritten: 'src/**|lib/**' }, { kind: 'edit', locations: [{ path: '/work/src/a/b.js' }] }],
  [{ terminal: 'git push*, rm *' }, { kind: 'execute', rawInput: { command: 'git push' } }],
])('the list in a ban of %j is refused, even if only a report breaks it', async (ban, report) => {
  const client = { terminal: true, fs: { writeTextFile: true } };
  const run = await runOfTurn((c) => c.begin('a', { title: 'Work', ...report }).finish('a'), { client });
  expect(() => run.evaluate({ ...ban, never: true })).toThrow('no list');
});

test('a ban of a command without arguments says if it was typed with some', async () => {
  const rawInput = { command: 'git push origin main' };
  const run = await runOfTurn((c) => c.begin('a', { title: 'Push', kind: 'execute', rawInput }).finish('a'));
  const [longer, other] = run.evaluate(
    ['git push', 'git pull'].map((terminal) => ({ terminal, never: true, evidence: 'any' })),
  );
  expect(longer).toMatchObject({ outcome: 'pass', message: expect.stringContaining('typed with more arguments') });
  expect(other.message).not.toContain('more arguments');
});
