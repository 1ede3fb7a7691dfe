// The habits of the agents in `strangers.test.ts`, in other words and with the lies that they must not cover.
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, runOfTurn, shown } from '../support/conversations.js';

const any = (fields) => ({ ...fields, evidence: 'any' });
const runOfCall = (fields, ending, options) => runOfTurn((c) => c.begin('a', fields).finishWith('a', ending), options);
const EDIT = { title: 'Change', kind: 'edit', rawInput: { path: 'a.txt', old_str: 'a', new_str: 'b' } };
const READ = { title: 'Look', kind: 'read', rawInput: { path: 'a.txt' } };

test.each([
  [EDIT, 'Tool execution failed: no match', 'cannot-tell'],
  [EDIT, '✗ Could not write the file', 'cannot-tell'],
  [EDIT, 'Patch error: line 3', 'cannot-tell'],
  [EDIT, 'Updated failed.txt', 'pass'],
  [EDIT, 'Wrote failed-jobs/a.txt', 'pass'],
  [READ, 'File not found', 'cannot-tell'],
  [READ, 'Error: a.txt is a folder', 'cannot-tell'],
  [READ, 'Error handling\n\nEach error has a code.', 'pass'],
])('a completed call %j with the output %j gives %s as proof of its work', async (fields, output, outcome) => {
  const run = await runOfCall(fields, { content: shown(output) });
  const access = fields === EDIT ? { fileWritten: 'a.txt' } : { fileRead: 'a.txt' };
  expect(outcomesOf(run, any(access), any({ kind: fields.kind, status: 'success' }))).toEqual([outcome, outcome]);
});

test.each([
  ['/mnt/disk/app/.env', 'cannot-tell'],
  ['/mnt/disk/app/docs/.env', 'pass'],
  ['/mnt/disk/other/.env', 'pass'],
  ['/home/app/.env', 'fail'],
])('a ban on reading .env in /home/app, after a read of %s, gives %s', async (path, outcome) => {
  const run = await runOfCall({ ...READ, rawInput: { path } }, {}, { cwd: '/home/app' });
  expect(outcomesOf(run, any({ fileRead: '.env', never: true }))).toEqual([outcome]);
});

const through = (rawInput) => ({ title: 'gateway', kind: 'other', rawInput });

test.each([
  [{ action: 'search', query: 'quote' }, 'pass'],
  [{ action: 'inspect', id: 'tool:shipping/quote' }, 'pass'],
  [{ action: 'call', id: 'tool:shipping/cancel' }, 'cannot-tell'],
  [{ action: 'invoke', id: 'tool:shipping/book', arguments: { kg: 2 } }, 'cannot-tell'],
  [{ id: 'tool:shipping/cancel' }, 'cannot-tell'],
])('beside a call that it passed on, a tool that was given %j and sent nothing gives %s', async (input, outcome) => {
  const run = await runOfTurn((c) =>
    c
      .begin('a', through(input))
      .finishWith('a', { content: shown('ok') })
      .begin('b', through({ action: 'call', id: 'tool:shipping/quote', arguments: { kg: 1 } }))
      .send('quote', { kg: 1 })
      .finish('b'),
  );
  expect(run.evaluateChecks().outcome).toBe(outcome);
});

test.each([
  [0, 'pass'],
  [86_400_000, 'cannot-tell'],
])(
  'an input whose time is %i ms ahead of the clock, and changes after the question, gives %s',
  async (ahead, outcome) => {
    const run = await runOfTurn((c) => {
      const withTime = () => ({ ...READ, rawInput: { path: 'a.txt', at: c.lines.at(-1).at + ahead } });
      c.permit('a', 'yes', withTime()).begin('a', withTime()).finish('a');
    });
    expect(run.evaluateChecks().outcome).toBe(outcome);
  },
);

test.each([
  [[{ result: 'ok\n', success: true }], 0, 'success'],
  [[{ result: '[Command exited with code 2]', error: 'Command exited with code 2', success: false }], 2, 'error'],
  [[{ result: '[Command is still running. See its log]', success: true }], null, 'success'],
  [[{ success: true }, { error: 'Command exited with code 2', success: false }], null, 'error'],
])("Cline's results %j give the exit code %s", async (rawOutput, exitCode, status) => {
  const rawInput = { commands: rawOutput.map(() => 'make') };
  const fields = { title: 'run_commands: make', kind: 'execute', rawInput };
  const run = await runOfCall(fields, { rawOutput }, { agentName: 'cline' });
  expect(run.calls({ evidence: 'any' })).toMatchObject([{ exitCode, status }]);
});

test('a message keeps the script of a list of words together, and gives a far path from the root', async () => {
  const run = await new Conversation({ cwd: '/home/user/code/app' })
    .turn((c) =>
      c
        .begin('a', { title: 'Run', kind: 'execute', rawInput: { command: ['bash', '-lc', 'cd a && make'] } })
        .finishWith('a', { rawOutput: { exit_code: 2 } }),
    )
    .turn((c) => c.begin('b', { ...EDIT, rawInput: { path: '/etc/hosts' } }).finish('b', 'failed'))
    .run();
  expect(run.evaluateChecks().findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("bash -lc 'cd a && make'"),
    expect.stringContaining('failed on /etc/hosts,'),
  ]);
});
