import { expect, test } from 'vitest';
import { request, response } from '../support/recordings.js';
import { back, LOGS, load, mcpSteps, out, START, sampleOf } from './logs.js';

const STAMP = new Date(START + 5000).toISOString();
const NEXT_LAUNCH = LOGS['claude-desktop'].write(LOGS['claude-desktop'].steps(), START + 9000);

test.each([
  '2026-\n',
  '2026-03-0',
  `${STAMP.slice(0, 16)}\n`,
  `${STAMP}\n`,
  `${STAMP} [`,
  `${STAMP} [notes] [in`,
  `${STAMP} [notes] \n`,
  `${STAMP} [notes] [info]\n`,
  `${STAMP} [notes] [info] \n`,
  `${STAMP} [notes] [in\n`,
  `${STAMP} [notes] [info] Messa\n`,
  `${STAMP} [notes] [info] Message from cli\n`,
  `${STAMP} [notes] [info] Message from cli`,
  `${STAMP} [notes] [info] Mess${STAMP} [notes] [info] Message from client: {"method":"tools/call"}\n`,
])('Claude Desktop: a line that breaks off in the middle of the log is a loss: %j', async (torn) => {
  const log = await load(sampleOf('claude-desktop') + torn + NEXT_LAUNCH);
  expect([log.result.losses, log.never('erase')]).toEqual([['line 7 of the log is damaged'], 'cannot-tell']);
});

test("Claude Desktop: a server's own log lines are stderr, also where they look like the app's", async () => {
  const lines = [`${STAMP} [info] [db] connected`, '[chat] Message from sam', `${STAMP} [info] [`];
  lines.push('20', '2026-03-05 14:29:35', `${STAMP} ready`, `${STAMP} [`);
  const log = await load(`${sampleOf('claude-desktop')}${lines.join('\n')}\n`);
  expect(log.frames.filter(({ from }) => from === 'stderr').map(({ line }) => line)).toEqual(lines);
  expect(log.result.losses).toEqual([]);
});

test('Zed: a message that has lost its params is a loss', async () => {
  const log = await load(sampleOf('zed').replace(/"params"(?=: \{\s*"sessionId": "s1",\s*"update")/, '"parms"'));
  expect(log.result.losses).toEqual(['message 6 of the log has lost its "params"']);
});

test.each(['jetbrains', 'claude-desktop', 'vscode', 'mcpsnoop'])(
  '%s: zeros in place of lines are a loss',
  async (format) => {
    const log = await load(`${sampleOf(format)}${'\0'.repeat(300)}\n`);
    expect(log.result.losses).toEqual([expect.stringMatching(/^line \d+ of the log is damaged/)]);
  },
);

test.each(['jetbrains', 'vscode'])('%s: a line that is cut within its prefix is a loss', async (format) => {
  const sample = sampleOf(format);
  const line = sample.trimEnd().split('\n').at(-1) ?? '';
  const lossesWith = async (added) => (await load(`${sample}${added}\n`)).result.losses;
  for (const place of [8, 27, 40, line.indexOf('{') - 2])
    for (const part of [line.slice(0, place), line.slice(place + 1)])
      expect(await lossesWith(part), part).toEqual([expect.stringMatching(/^line \d+ of the log is damaged/)]);
  for (const other of ['42', '{"a":1}', `${line.slice(0, 24)}[12] INFO - AcpSession - Started`])
    expect(await lossesWith(other), other).toEqual([]);
});

test.each([
  ['jetbrains', ['2', '2026', '1}}}']],
  ['vscode', ['20', '}}']],
  ['mcpsnoop', ['{', '{"', '}', ']}}']],
  ['mcp-cassette', ['{', '}']],
  ['jsonrpc', ['{', '}}}']],
])('%s: a line that is cut down to a few characters is a loss', async (format, remains) => {
  for (const rest of remains)
    expect((await load(`${sampleOf(format)}${rest}\n`)).result.losses, rest).toEqual([
      expect.stringMatching(/damaged/),
    ]);
});

const info = { name: 'notes', version: '1' };
const greeting = { protocolVersion: '2025-11-25', capabilities: { tools: {} } };
const WHOLE = [
  out(request(0, 'initialize', { ...greeting, capabilities: {}, clientInfo: info })),
  back(response(0, { ...greeting, serverInfo: info })),
  ...mcpSteps().slice(2),
];

test.each([
  ['vscode', '2026-03-05 14:29:40.000 [info] Connection state: Error Process exited with code 1', 'fail'],
  ['vscode', '2026-03-05 14:29:40.000 [info] Verbindungsstatus: Fehler Process exited with code 1', 'fail'],
  ['vscode', '2026-03-05 14:29:40.000 [info] Connection state: Error Process exited with code null', 'cannot-tell'],
  [
    'claude-desktop',
    `${STAMP} [notes] [info] Server transport closed unexpectedly, this is likely due to`,
    'cannot-tell',
  ],
])('%s: a server that dies with a call open does not pass: %s', async (format, ending, outcome) => {
  const checked = async (steps) => (await load(`${LOGS[format].write(steps)}${ending}\n`)).run.evaluateChecks().outcome;
  expect([await checked(WHOLE.slice(0, -1)), await checked(WHOLE)]).toEqual([outcome, 'pass']);
});

const logWith = (prefixOf, steps = WHOLE) =>
  load(steps.map(([, line], index) => `${prefixOf(index)} ${line}\n`).join(''));

test.each(['', '2026-03-05 14:29:35'])(
  'two equal launches at the time %j are not one behind two taps',
  async (time) => {
    expect((await logWith(() => time, [...WHOLE, ...WHOLE])).run.calls()).toHaveLength(2);
  },
);

test.each([
  ['has whole seconds', () => '2026-03-05 14:29:35', ['cannot-tell', 'pass']],
  ['lacks the time of the answer', (index) => (index < 4 ? STAMP : ''), ['cannot-tell', 'cannot-tell']],
  [
    'has a clock that was set back',
    (index) => (index < 3 ? STAMP : `2026-03-05T13:00:0${index}.1Z`),
    ['cannot-tell', 'cannot-tell'],
  ],
  ['has milliseconds', () => STAMP, ['pass', 'pass']],
])('a limit on a duration, in a log that %s', async (_, prefixOf, outcomes) => {
  const { run } = await logWith(prefixOf);
  expect([100, 2000].map((maxDurationMs) => run.evaluateToolCall('find', { maxDurationMs }).outcome)).toEqual(outcomes);
});
