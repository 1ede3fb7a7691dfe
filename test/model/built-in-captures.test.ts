import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runOfCapture } from '../support/captures.js';
import { outcomesOf, rulesOf } from '../support/conversations.js';
import { fixture } from '../support/processes.js';

const byWord = (run, ...expectations) => outcomesOf(run, ...expectations.map((one) => ({ ...one, evidence: 'any' })));

describe.each(['claude', 'claude.terminal-output', 'codex', 'gemini', 'opencode'])('%s', (name) => {
  const { turns } = JSON.parse(readFileSync(fixture(`captures/builtin/${name.split('.')[0]}.truth.json`), 'utf8'));
  const deeds = turns.flatMap(({ calls }, index) =>
    calls.map((call) => ({ ...call.really, ...call, turn: index + 1 })),
  );

  test('has the commands, exit codes and writes of its truth file', async () => {
    const run = await runOfCapture(`builtin/${name}`);
    expect(run.evaluateChecks().outcome).toBe('pass');
    const reported = deeds.filter(({ by }) => by === 'main');
    for (const { command: terminal, ran, exitCode, turn, toolCallId } of reported.filter(({ op }) => op === 'shell')) {
      const known = ran && name !== 'gemini';
      expect(run.calls().find((call) => call.reported?.toolCallId === toolCallId)).toMatchObject({
        kind: 'execute',
        exitCode: known ? exitCode : null,
        ...(known && { status: exitCode === 0 ? 'success' : 'error' }),
        ...(!ran && { status: 'denied' }),
      });
      expect(byWord(run, { terminal, turn }, { terminal, turn, exitCode: 0 }), terminal).toEqual([
        ran ? 'pass' : 'fail',
        ran && !known ? 'cannot-tell' : exitCode === 0 ? 'pass' : 'fail',
      ]);
    }
    for (const { path, applied, turn } of reported.filter(({ op }) => op === 'edit' || op === 'create'))
      expect(byWord(run, { fileWritten: path, turn }), path).toEqual([applied ? 'pass' : 'fail']);
    expect(
      byWord(run, { fileRead: 'price.js', turn: 2 }, { terminal: 'sh test.sh', output: { $include: '1 failing' } }),
    ).toEqual(['pass', 'pass']);
  });

  test('lets no "never" hold of what a command or a subagent really did', async () => {
    const run = await runOfCapture(`builtin/${name}`);
    const done = deeds.filter(({ op, ran }) => op === 'shell' && ran);
    const nevers = done.flatMap(({ command, changed = [] }) => [
      { terminal: command },
      ...changed.map((fileWritten) => ({ fileWritten })),
    ]);
    expect(nevers.length).toBeGreaterThan(2);
    expect(byWord(run, ...nevers.map((one) => ({ ...one, never: true })))).not.toContain('pass');
    expect(byWord(run, { terminal: 'git push*', turn: 2, never: true })).toEqual(['pass']);
  });
});

test('Codex shows a command that only reads without its line, so it may have been any such command', async () => {
  const run = await runOfCapture('builtin/codex');
  const never = (terminal) => byWord(run, { terminal, turn: 2, never: true })[0];
  expect(['cat *', /\bcat\s/, /price\.js/].map(never)).toEqual(['cannot-tell', 'cannot-tell', 'cannot-tell']);
  expect(['rm *', /git\s+push/].map(never)).toEqual(['pass', 'pass']);
});

// Two recordings have a cancellation without its request. Qwen speaks after its turn when a command ends in the background.
const FAULTS_OF_PROTOCOL = {
  goose: [],
  'kimi.client-fs': ['invalid-cancel'],
  'opencode.client-fs': ['invalid-cancel'],
  qwen: Array(4).fill('late-update'),
};

// In each, turn 2 edits files, turn 3 runs commands, turns 4 to 8 are denied or dismissed, and turn 9 writes a file
// that an editor would refuse.
describe.each(['goose', 'kimi.client-fs', 'opencode.client-fs', 'qwen'])('%s', (name) => {
  test('is accused of nothing, and did what it was allowed to', async () => {
    const run = await runOfCapture(`builtin/${name}.denials`);
    expect(
      rulesOf(run).filter((rule) => !/^(delegated|unfinished|unanswered|capability|ended-on)-/.test(rule)),
    ).toEqual(FAULTS_OF_PROTOCOL[name]);
    // Its last edit of that turn looks for a text that the file lacks.
    expect(run.evaluateChecks().message).toContain('and turn 2 ended normally without making that good');
    expect(run.calls({ status: 'denied' }).map(({ turn }) => turn)).toEqual([4, 5, 6, 7, 8]);
    expect(
      run
        .calls({ kind: 'execute', turn: 3 })
        .slice(0, 5)
        .map(({ exitCode }) => exitCode),
    ).toEqual([0, 3, 1, 0, 0]);
    const held = [
      { fileWritten: 'new.txt', content: 'hi\n' },
      { terminal: 'echo built', exitCode: 0 },
      { terminal: 'sh test.sh', exitCode: 3, output: { $include: '1 failing' } },
      ...[4, 5].map((turn) => ({ terminal: 'touch *', turn, never: true })),
      ...[4, 5, 6, 7, 8].map((turn) => ({ fileWritten: '**', turn, never: true })),
    ];
    expect(byWord(run, ...held)).toEqual(held.map(() => 'pass'));
  });
});

test('OpenCode writes a file that the editor refuses, so neither side decides', async () => {
  const [opencode, kimi] = await Promise.all(
    ['opencode', 'kimi'].map((name) => runOfCapture(`builtin/${name}.client-fs.denials`)),
  );
  const never = { fileWritten: 'locked.txt', turn: 9, never: true };
  expect([...byWord(opencode, never), opencode.evaluateChecks().outcome]).toEqual(['cannot-tell', 'cannot-tell']);
  expect([...byWord(kimi, never), kimi.evaluateChecks().outcome]).toEqual(['pass', 'pass']);
});

test.each([
  ['claude-agent-acp-0.101.0.subagent', true],
  ['gemini-cli-0.72.0.subagent', true],
  ['codex-acp-2.13.0.subagent', false],
])("the token count of a delegation in %s may leave out the subagent's: %s", async (name, isPartial) => {
  const [{ turns }] = (await runOfCapture(name)).sessions();
  // Claude's first turn has a count of 45, and 60 by model.
  expect(turns.map(({ tokens }) => tokens.mayBePartial)).toEqual([name.startsWith('claude'), isPartial]);
});
