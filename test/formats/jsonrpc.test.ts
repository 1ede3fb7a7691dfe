import { expect, test } from 'vitest';
import { callTool, failure, notification, request, response, textResult, update } from '../support/recordings.js';
import { acpSteps, back, load, mcpSteps, out, START, STEP_MS, sampleOf } from './logs.js';

const at = (index) => START + index * STEP_MS;
const iso = (index) => new Date(at(index)).toISOString();
const write = (steps, wrap = (line) => line) =>
  steps.map(([from, line], index) => `${wrap(line, from === 'client', index)}\n`).join('');
const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
const ask = (id) =>
  back(request(id, 'session/request_permission', { sessionId: 's1', toolCall: { toolCallId: 't1' }, options }));
const allow = (id) => out(response(id, { outcome: { outcome: 'selected', optionId: 'yes' } }));
/** Both sides wait for id 2. */
const SHARED_ID = acpSteps().toSpliced(6, 0, ask(2), allow(2));

test.each([
  ['bare', false, (line) => line],
  ['epoch seconds', true, (line, mine, index) => `{"t":${at(index) / 1000},"d":"${mine ? '>' : '<'}","m":${line}}`],
  [
    'nanoseconds and unknown keys',
    true,
    (line, mine, index) => `{"zeit":${at(index)}000000,"raus":${mine},"nachricht":${line}}`,
  ],
  [
    'a string',
    true,
    (line, mine, index) => JSON.stringify({ time: iso(index), direction: mine ? 'recv' : 'send', raw: line }),
  ],
  ['a key for each direction', false, (line, mine) => `{"${mine ? 'sent' : 'got'}":${line}}`],
  [
    'a nested wrapper',
    true,
    (line, mine, index) => `{"meta":{"at":"${iso(index)}","from":"${mine ? 'ui' : 'bot'}"},"data":{"body":${line}}}`,
  ],
  [
    'members added to the message',
    true,
    (line, mine, index) => `{"ts":${at(index)},"dir":"${mine ? 'out' : 'in'}",${line.slice(1)}`,
  ],
  [
    'a prefix',
    true,
    (line, mine, index) => `[${iso(index).replace('T', ' ').slice(0, -1)}] DEBUG acp ${mine ? '-->' : '<--'} ${line}`,
  ],
  [
    'words before it in a string',
    true,
    (line, mine, index) => JSON.stringify({ level: 20, time: at(index), msg: `${mine ? '->' : '<-'} ${line}` }),
  ],
  [
    'quoted values after their keys',
    true,
    (line, mine, index) => `time="${iso(index)}" msg=${JSON.stringify(`[${mine ? 'stdin' : 'stdout'}]: ${line}\n`)}`,
  ],
  ['other JSON on both sides', false, (line) => `debug {"service":"a"} ${line} {"pid":4} (took {2} ms)`],
  ['a parsed copy', false, (line) => `{"raw":${JSON.stringify(line)},"parsed":${line}}`],
  ['a list for each message', true, (line, mine, index) => `[${at(index)},"${mine ? 'out' : 'in'}",${line}]`],
  ['offsets from an unknown start', false, (line, _mine, index) => `{"t":${index},"started":${START},"msg":${line}}`],
])('messages are read with %s', async (_how, timed, wrap) => {
  for (const steps of [SHARED_ID, mcpSteps()]) {
    const log = await load(write(steps, wrap));
    expect([log.result.format, log.steps, log.result.losses]).toEqual(['jsonrpc', steps, []]);
    expect(log.connections).toMatchObject([{ protocol: steps === SHARED_ID ? 'acp' : 'mcp', timed }]);
    if (timed) expect(log.frames.map((frame) => Math.round(frame.at))).toEqual(steps.map((_, index) => at(index)));
  }
});

test.each([
  ['one after the other', (entries) => entries.map((entry) => JSON.stringify(entry, null, 2)).join('\n')],
  ['in an array', (entries) => JSON.stringify(entries, null, 2)],
  ['in an array on one line', (entries) => JSON.stringify(entries)],
  ['in a document', (entries) => JSON.stringify({ tool: 'x', log: entries }, null, '\t')],
])('entries are read %s', async (_how, print) => {
  const log = await load(print(acpSteps().map(([from, line]) => ({ from, message: JSON.parse(line) }))));
  expect([log.steps.map(([from, line]) => [from, JSON.stringify(JSON.parse(line))]), log.result.losses]).toEqual([
    acpSteps(),
    [],
  ]);
});

test('a chunk of the stream may hold several messages, also equal ones', async () => {
  const chunk = back(update('s1', { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'a' } }));
  const steps = acpSteps().toSpliced(5, 0, chunk, chunk);
  const log = await load(JSON.stringify({ data: write(steps) }));
  expect([log.steps, log.result.losses]).toEqual([steps, []]);
});

test('what was inferred is noted', async () => {
  const [first] = (await load(sampleOf('jsonrpc'))).frames;
  expect(first.note).toBe('times are from ts; in dir, "out" is the client and "in" is the agent');
  expect((await load(write(SHARED_ID))).frames.slice(-3).map(({ note }) => note)).toEqual(
    ['its method', 'the form of its result', 'the request that it answers'].map(
      (basis) => `its sender is taken from ${basis}`,
    ),
  );
});

test('a direction that the log gives counts for what either side may send, and against a method', async () => {
  const steps = [...acpSteps(), out(notification('_mine')), back(notification('session/cancel', { sessionId: 's1' }))];
  const log = await load(write(steps, (line, mine) => `{"dir":"${mine ? 'out' : 'in'}","msg":${line}}`));
  expect([log.steps, log.result.losses]).toEqual([steps, []]);
});

test.each([
  ['an error that both sides wait for', acpSteps().toSpliced(6, 0, ask(2), out(failure(2))), 8],
  [
    'a ping that both sides may be next with',
    [...mcpSteps().slice(0, 3), out(request(1, 'ping')), back(response(1, {}))],
    4,
  ],
])('%s is given to neither', async (_what, steps, line) => {
  const log = await load(write(steps));
  expect(log.result.losses).toEqual([`the log does not say who sent line ${line}, and either side may have`]);
  expect(log.frames[line - 1]).toMatchObject({ from: 'stderr', line: steps[line - 1][1] });
  expect(log.never('erase')).toBe('cannot-tell');
});

test('a ping and a cancellation are placed by their ids', async () => {
  const steps = [...mcpSteps(), back(request(0, 'ping')), out(response(0, {})), out(callTool(2, 'slow'))];
  steps.push(...[2, 1].map((requestId) => out(notification('notifications/cancelled', { requestId }))));
  const log = await load(write(steps));
  expect([log.steps, log.result.losses]).toEqual([steps, []]);
});

const [PING, PONG] = [back(request(2, 'ping')), out(response(2, {}))];
const [CALL, RESULT] = [out(callTool(2, 'slow')), back(response(2, textResult('done')))];
const withArrow = (line, mine) => `${mine ? '-->' : '<--'} ${line}`;

test.each([
  ['during it', [CALL, PING, PONG, RESULT], undefined],
  ['during it, with arrows', [CALL, PING, PONG, RESULT], withArrow],
  ['before it, with arrows', [PING, CALL, PONG, RESULT], withArrow],
])("a server's ping with the id of a call does not answer that call: %s", async (_when, more, wrap) => {
  const steps = [...mcpSteps(), ...more];
  const log = await load(write(steps, wrap));
  expect([log.steps, log.result.losses]).toEqual([steps, []]);
  expect(log.run.calls({ tool: 'slow' })).toMatchObject([{ status: 'success', text: 'done' }]);
});

test('the answer to a ping of either side is not taken for the result of a call', async () => {
  const [ping, pong] = [back(request(7, 'ping')), out(response(7, {}))];
  const steps = [...mcpSteps(), ping, out(callTool(7, 'slow')), pong, back(response(7, textResult('done')))];
  const log = await load(write(steps));
  expect(log.run.calls({ tool: 'slow' })).toMatchObject([{ status: 'success', text: 'done' }]);
  expect(log.never('erase')).toBe('cannot-tell');
});

test('a field that names the server keeps two servers apart', async () => {
  const entry = (server, [, line]) => `{"server":"${server}","msg":${line}}\n`;
  const log = await load(mcpSteps().map((step) => entry('one', step) + entry('two', step)));
  expect([log.run.calls().map(({ server }) => server), log.result.losses]).toEqual([['one', 'two'], []]);
});

test('a message that a program printed on stderr is no traffic', async () => {
  const echoed = JSON.stringify({ dir: 'stderr', msg: JSON.stringify(callTool(7, 'erase')) });
  const log = await load(
    `${write(mcpSteps(), (line, mine) => `{"dir":"${mine ? 'out' : 'in'}","msg":${line}}`)}${echoed}\n`,
  );
  expect([log.steps, log.never('erase')]).toEqual([mcpSteps(), 'pass']);
});

test.each([
  ['only one direction', write(acpSteps().filter(([from]) => from === 'peer')), 'the log lacks its start'],
  ['a message with no jsonrpc', `${write(mcpSteps())}{"id":5,"method":"tools/call"}\n`, 'line 6 of the log is damaged'],
  ['the end of a line', `${write(mcpSteps())}"params":{"name":"erase"}}\n`, 'line 6 of the log is damaged'],
  ['zeros in place of lines', `${write(mcpSteps())}${'\0'.repeat(300)}\n`, 'line 6 of the log is damaged'],
  ['a torn line', `${write(mcpSteps())}{"ts":17\n\n`, 'line 6 of the log is damaged'],
  [
    'redacted params',
    write(mcpSteps().with(3, out({ ...callTool(1, 'erase'), params: '<redacted>' }))),
    'a whole part of line 4 was redacted',
  ],
  [
    'no params',
    write(mcpSteps().with(3, out({ ...callTool(1, 'erase'), params: undefined }))),
    'line 4 has no parameters, so the log may lack its payloads',
  ],
])('a log with %s proves nothing', async (_what, text, loss) => {
  const log = await load(text);
  expect([log.result.losses, log.never('erase')]).toEqual([[loss], 'cannot-tell']);
});

test('a redacted value leaves its comparison open', async () => {
  expect((await load(write(mcpSteps({ q: '[REDACTED]' })))).never('find', { arguments: { q: 'x' } })).toBe(
    'cannot-tell',
  );
});

test('a layout that was learnt holds beyond the sample', async () => {
  const chunk = back(update('s1', { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'a' } }));
  const steps = [...acpSteps().toSpliced(5, 0, ...Array(1100).fill(chunk)), out(notification('_mine'))];
  expect((await load(write(steps, (line, mine) => `${mine ? '>' : '<'} ${line}`))).steps).toEqual(steps);
});

test.each([
  [write([...acpSteps(), ...mcpSteps().slice(3)]), 'line 8: it is MCP, in a log of ACP: split the log in two'],
  [write(mcpSteps().flatMap((step) => [step, step])), 'line 8: it repeats the open request of line 7'],
  [
    write([out(request(1, 'textDocument/hover')), back(response(1, textResult('a')))]),
    'no JSON-RPC message that is particular to ACP or to MCP',
  ],
])('log %# is refused with its cause', async (text, cause) => {
  await expect(load(text)).rejects.toThrow(cause);
});
