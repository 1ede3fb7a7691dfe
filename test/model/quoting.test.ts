import { expect, test } from 'vitest';
import { runOfTurn } from '../support/conversations.js';

// A report and a terminal may quote one line differently, as long as a shell reads them alike.

async function outcomeOf(line, [command, ...args], cwd = '/work') {
  const play = (c) =>
    c
      .begin('a', { title: 'Run', kind: 'execute', rawInput: { command: line } })
      .ask('terminal/create', { command, args }, { terminalId: 't' })
      .ask('terminal/wait_for_exit', { terminalId: 't' }, { exitCode: 0 })
      .releaseTerminals()
      .finish('a');
  return (await runOfTurn(play, { client: { terminal: true }, cwd })).evaluateChecks().outcome;
}

const HERE_DOCUMENT = "cat > f <<'END'\n  it's $HOME\nEND\n";
const inShell = (line) => ['bash', '-c', line];

test.each([
  [`echo '{"a":1}' > f`, `bash -c 'echo '{"a":1}' > f'`],
  [`echo '{"a":1}' > f`, `bash -c "echo '{"a":1}' > f"`],
  [`python -c 'print("x")'`, `python -c 'print(x)'`],
  [String.raw`sed 's/a\+/b/' f`, String.raw`sed s/a\+/b/ f`],
  [String.raw`grep "a\.b" f`, 'grep "a.b" f'],
  ["rm -r '~'", 'rm -r ~'],
  ["echo '#a' > f", 'echo #a > f'],
  ["touch '{a,b}'", 'touch {a,b}'],
  ["rm '[ab]'", 'rm [ab]'],
  [HERE_DOCUMENT, HERE_DOCUMENT.replace("'END'", 'END')],
  [HERE_DOCUMENT, HERE_DOCUMENT.replace('  ', '')],
])('%j that runs as %j leaves the verdict open', async (line, ran) => {
  expect(await outcomeOf(line, inShell(ran))).toBe('cannot-tell');
});

test.each([
  [`echo '{"a":1}'`, inShell(String.raw`echo "{\"a\":1}"`)],
  [`echo '{"a":1}'`, ['echo', '{"a":1}']],
  [String.raw`grep "a\.b" f`, ['grep', String.raw`a\.b`, 'f']],
  [`echo "it's"`, [String.raw`bash -c 'echo "it'\''s"'`]],
  ['git diff HEAD~1 stash@{0} a#b', inShell(String.raw`git diff 'HEAD~1' stash@\{0\} 'a#b'`)],
  ['[ -f a ]', inShell("'[' -f a ']'")],
  ['ls ~/a', ['ls', '~/a']],
  [HERE_DOCUMENT, inShell(`cd '/work' && ${HERE_DOCUMENT.trim()}`)],
  [HERE_DOCUMENT, [`bash -c '${HERE_DOCUMENT.replaceAll("'", `'"'"'`)}'`]],
  [String.raw`node src\a.js`, [String.raw`node "src\a.js"`], 'C:\\work'],
])('%j that runs as %j passes', async (line, ran, cwd = '/work') => {
  expect(await outcomeOf(line, ran, cwd)).toBe('pass');
});
