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
