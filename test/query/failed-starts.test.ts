import { expect, test } from 'vitest';
import { findCommands } from '../../src/query/shell/find-commands.js';
import { outcomesOf, runOfTurn } from '../support/conversations.js';

const PATTERN = { source: 'npm test*', test: (text) => text.startsWith('npm test') };
const MISSING = 'bash: line 1: /no/log: No such file or directory\n';

test.each([
  ['npm test > /no/log', 1, undefined, 'possible'],
  ['npm test > /no/log', 1, MISSING, 'possible'],
  ['npm test > /no/log; echo done', 0, `${MISSING}done`, 'possible'],
  ['{ npm test; } > /no/log', 1, '(eval):1: no such file or directory: /no/log', 'possible'],
  ['exec > /no/log; npm test', 2, '/bin/sh: 1: cannot create /no/log: Directory nonexistent', 'possible'],
  ['. ./env; npm test', 2, 'sh: 1: .: cannot open ./env: No such file', 'possible'],
  ['npm test < input', 1, undefined, 'possible'],
  ['npm test a/*.js', 1, 'zsh:1: no matches found: a/*.js', 'possible'],
  ['sudo npm test', 1, 'sudo: a password is required', 'possible'],
  ['sudo npm test; echo done', 0, 'sudo: a password is required\ndone', 'possible'],
  ['env -C gone npm test', 125, "env: cannot change directory to 'gone'", 'possible'],
  ['npm test > "$DIR/log"', 1, 'bash: line 1: /log: Permission denied', 'possible'],
  ['npm test > ~/no/log', 1, 'bash: line 1: /home/a/no/log: No such file or directory', 'possible'],
  ['npm test < "$FILE"', 1, MISSING, 'possible'],
  ['npm test $DIR/*.js', 1, 'zsh:1: no matches found: a/*.js', 'possible'],
  ['npm test >&9', 1, 'bash: 9: Bad file descriptor', 'possible'],
  ['echo a; npm test 2>/dev/null > /no/log', 1, 'a', 'possible'],
  ['echo a; cd gone > log 2>&1 && npm test', 1, 'a', 'possible'],
  ['echo $((1/0)); npm test', 1, undefined, 'possible'],
  ['npm test $((1/0))\necho done', 0, 'bash: line 1: 1/0: division by 0 (error token is "0")\ndone', 'possible'],
  ['UID=5; npm test', 1, 'bash: line 1: UID: readonly variable', 'possible'],
  ["sh -c 'npm test; cat <(ls)'", 2, 'sh: 1: Syntax error: "(" unexpected', 'possible'],
  ['npm test; echo (', 2, undefined, 'possible'],
  ['sudo npm test', 1, undefined, 'possible'],
  ['echo a; sudo npm test > log 2>&1', 1, 'a', 'possible'],
  ['timeout x npm test', 125, '', 'possible'],
  ['poetry run npm test', 1, 'Command not found: npm\n', 'possible'],
  ['uv run npm test', 2, 'error: Failed to spawn: `npm`\n  Caused by: No such file', 'possible'],
  ['python -m npm test', 1, '/usr/bin/python: No module named npm\r\n', 'possible'],
  ['npx npm test', 1, 'npm error could not determine executable to run', 'possible'],
  ['lint; npm test > "$LOG"', 1, 'bash: lint: command not found', 'certain'],
  ['npm test $FLAGS', 1, MISSING, 'certain'],
  ['npm test > logs/a 2>&1', 1, '', 'certain'],
  ['cd a && npm test > log 2>&1; tail log', 0, 'ok', 'certain'],
  ['n=$((n + 1)); npm test', 1, '2 tests failed', 'certain'],
  ['npm test $((60 * 1000))', 1, undefined, 'certain'],
  ['npm test', 2, 'sh: 1: Syntax error: "(" unexpected', 'certain'],
  ['timeout 5 npm test', 1, undefined, 'certain'],
  ['uv run npm test', 1, 'Running npm\n2 tests failed', 'certain'],
  ['npm test > logs/a', 0, undefined, 'certain'],
  ['npm test > logs/a', 3, undefined, 'certain'],
  ['npm test > logs/a', 1, '2 tests failed', 'certain'],
  ['npm test > logs/a; tail logs/a', 0, undefined, 'certain'],
  ['npm test > out.log 2>&1', 1, undefined, 'certain'],
  ['npm test > /tmp/out.log 2>/dev/null < /dev/null', 1, undefined, 'certain'],
  ['lint; npm test > logs/a', 1, 'bash: lint: command not found', 'certain'],
  ['a > /no/log; npm test', 0, MISSING, 'certain'],
  ['sudo npm test', 0, 'sudo: unable to resolve host a', 'certain'],
  ['sudo npm test', 1, '2 tests failed', 'certain'],
])('in %j with exit code %s and the output %j, the test is %s', (command, exitCode, output, sureness) => {
  const found = findCommands({ command, exitCode, output }, PATTERN);
  expect(found.map(({ doubt }) => (doubt ? 'possible' : 'certain'))).toEqual([sureness]);
});

const runOfLine = (line, exitCode, output) =>
  runOfTurn(
    (c) =>
      c
        .ask('terminal/create', { command: 'bash', args: ['-c', line] }, { terminalId: 't' })
        .ask('terminal/output', { terminalId: 't' }, { output, truncated: false, exitStatus: { exitCode } })
        .releaseTerminals(),
    { client: { terminal: true } },
  );

test('the failure of a redirection is not that of its command', async () => {
  const run = await runOfLine('npm test > /no/log', 1, MISSING);
  const outcomes = outcomesOf(run, ...[1, 0].map((exitCode) => ({ terminal: 'npm test*', exitCode })));
  expect(outcomes).toEqual(['cannot-tell', 'fail']);
});

test('an output matches without its last line break', async () => {
  const run = await runOfLine('git branch --show-current', 0, 'main\r\n');
  const onMain = { terminal: 'git branch*', output: 'main' };
  expect(outcomesOf(run, onMain, { ...onMain, never: true })).toEqual(['pass', 'fail']);
});
