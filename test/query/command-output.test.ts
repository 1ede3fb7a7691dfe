import { expect, test } from 'vitest';
import { outcomesOf, runOfTurn, shown, text } from '../support/conversations.js';

// Each report has the form that a real agent gave it.
const COMMAND = { title: 'make', kind: 'execute', rawInput: { command: 'make' } };
const CUT = '1\n2\n[Output truncated (348894 bytes total): full output saved to /tmp/a.txt]';

const inOwnTerminal = (output, exitStatus = { exitCode: 0 }) =>
  runOfTurn(
    (c) =>
      c
        .begin('a', { ...COMMAND, content: [{ type: 'terminal', terminalId: 't' }] })
        .tell('terminal_update', { terminalId: 't', command: 'make', output: { data: btoa(output) }, exitStatus })
        .finish('a'),
    { version: 2 },
  );
const reportedBy = (agentName, fields) =>
  runOfTurn((c) => c.begin('run_shell_command__1', COMMAND).finishWith('run_shell_command__1', fields), { agentName });
const onScreen = (...rows) =>
  reportedBy('gemini-cli', {
    content: shown(
      rows
        .map((row) => row.padEnd(80))
        .join('\n')
        .trimEnd(),
    ),
  });
const byGoose = (...notes) =>
  reportedBy('goose', {
    content: ['ok', ...notes].map((one) => ({ type: 'content', content: text(one) })),
    rawOutput: { stdout: 'ok', stderr: '', exit_code: 0 },
  });
const byWord = (run, ...wanted) => outcomesOf(run, ...wanted.map((one) => ({ ...one, evidence: 'any' })));

test.each([
  ['a whole terminal', () => inOwnTerminal('ok\n'), 'pass', 'cannot-tell'],
  ['a terminal that has it', () => inOwnTerminal('1 failed\r\n'), 'fail', 'cannot-tell'],
  ['a terminal that was cut', () => inOwnTerminal(CUT), 'cannot-tell', 'cannot-tell'],
  ['a short screen', () => onScreen('ok', 'done'), 'pass', 'pass'],
  ['a screen that has it', () => onScreen('1 failed', 'done'), 'fail', 'fail'],
  ['a screen that broke a line', () => onScreen(`${'.'.repeat(76)}1 fa`, 'iled'), 'cannot-tell', 'cannot-tell'],
  ['a screen that scrolled', () => onScreen(...Array(1999).fill('ok')), 'cannot-tell', 'cannot-tell'],
  ['a whole stdout', () => byGoose(), 'pass', 'pass'],
  ['a stdout that was cut', () => byGoose('[Output exceeded 2000 line limit.]'), 'cannot-tell', 'cannot-tell'],
])('that a command never printed a text, with %s', async (_name, record, ...outcomes) => {
  const wanted = [
    { terminal: 'make', output: { $include: '1 failed' }, never: true },
    { kind: 'execute', textInclude: '1 failed', never: true },
  ];
  expect(byWord(await record(), ...wanted)).toEqual(outcomes);
});

test.each([
  ['CR LF', () => inOwnTerminal('a\r\nb')],
  ['spaces', () => onScreen('a', 'b')],
])('an output is the same where a terminal ends its lines with %s', async (_name, record) => {
  const wanted = [
    { terminal: 'make', output: 'a\nb' },
    { terminal: 'make', output: { $include: 'a\nb' }, never: true },
  ];
  expect(byWord(await record(), ...wanted)).toEqual(['pass', 'fail']);
});

test.each([
  ['0', () => inOwnTerminal('ok'), 'pass', 'pass'],
  ['no code', () => inOwnTerminal('ok', {}), 'cannot-tell', 'cannot-tell'],
  ['0 and a signal', () => inOwnTerminal('ok', { exitCode: 0, signal: 'SIGKILL' }), 'cannot-tell', 'fail'],
  [
    '0 and a signal in its report',
    () => reportedBy('qwen-code', { status: 'failed', rawOutput: { exitCode: 0, signal: 9 } }),
    'cannot-tell',
    'fail',
  ],
])('that a command succeeded, if it ended with %s', async (_name, record, ...outcomes) => {
  const wanted = [
    { terminal: 'make', exitCode: 0 },
    { kind: 'execute', status: 'success' },
  ];
  expect(byWord(await record(), ...wanted)).toEqual(outcomes);
});

test("an editor's empty output is known only for the command whose end it was fetched after", async () => {
  const terminal = { terminalId: 't' };
  const play = (c) => {
    c.ask('terminal/create', { command: 'unfetched' }, terminal).ask('terminal/wait_for_exit', terminal, {
      exitCode: 0,
    });
    c.releaseTerminals().ask('terminal/create', { command: 'early' }, terminal);
    c.ask('terminal/output', terminal, { output: '', truncated: false });
    c.ask('terminal/wait_for_exit', terminal, { exitCode: 0 });
    c.releaseTerminals().ask('terminal/create', { command: 'silent' }, terminal);
    c.ask('terminal/output', terminal, { output: '', truncated: false, exitStatus: { exitCode: 0 } });
  };
  const wanted = ['unfetched', 'early', 'silent'].map((command) => ({ terminal: command, output: '' }));
  expect(outcomesOf(await runOfTurn(play), ...wanted)).toEqual(['cannot-tell', 'cannot-tell', 'pass']);
});
