import { expect, test } from 'vitest';
import { spansOfRun } from '../../dist/formats/export/otlp/spans.js';
import { describeError } from '../../dist/model/error-words.js';
import { headlineOf } from '../../dist/viewer/run/headlines.js';
import { Conversation } from '../support/conversations.js';
import { runOfFault } from '../support/fault-files.js';
import { taps } from '../support/processes.js';
import { callTool, request, Script } from '../support/recordings.js';

const show = ({ db }, ...flags) => taps(['show', '--db', db, ...flags]);
const refusal = (id, data) => ({ jsonrpc: '2.0', id, error: { code: -32603, message: 'Internal error', data } });

test.each([
  [{ code: 1, message: 'No' }, 'No'],
  [{ message: 'No', data: null }, 'No'],
  [{ message: 'No', data: {} }, 'No'],
  [{ message: 'No', data: 'key expired' }, 'No: key expired'],
  [{ message: 'No: key expired', data: 'key expired' }, 'No: key expired'],
  [{ message: 'No', data: { retry: 2n ** 64n } }, 'No {"retry":18446744073709551616}'],
  [{ message: 'No', data: 0 }, 'No 0'],
  [{ code: 7, data: ['a'] }, 'code 7 ["a"]'],
  [{ message: { toString: 1 } }, '{"toString":1}'],
  [{}, 'no reason given'],
])('the error %o is put as: %s', (error, words) => {
  expect(describeError(error)).toBe(words);
});

test("the reason in an error's data is shown, and exported only with payloads", async () => {
  const run = await runOfFault('error-data-hidden.ndjson');
  const words = 'Internal error {"details":"Model tiny-9 is not on your plan"}';
  expect((await show(run)).stdout).toContain(`error: ${words}`);
  expect(spansOfRun(run, { payloads: true })[0].status.message).toBe(words);
  expect(spansOfRun(run)[0].status.message).toBeUndefined();
});

test('the reason for a failed call or request is in its span and its row', async () => {
  const script = new Script();
  const server = script.server().client(callTool(1, 'quote')).peer(refusal(1, 'no rates'));
  server.client(request(2, 'tools/list')).peer(refusal(2, 'no tools'));
  const run = await script.run();
  expect(spansOfRun(run, { payloads: true })[0].status.message).toBe('Internal error: no rates');
  expect(headlineOf({ kind: 'exchange', exchange: run.exchanges()[1] }).summary).toBe('→ Internal error: no tools');
});

test.each(['initialize', 'authenticate', 'session/new', 'session/load', 'session/resume', 'session/fork'])(
  'a failed %s is shown with its reason',
  async (method) => {
    const script = new Script();
    const params = /load|resume|fork/.test(method) ? { sessionId: 'old' } : {};
    const reason = `${'because '.repeat(40)}the key expired`;
    script
      .connection('acp', 'agent')
      .client(request(1, method, params))
      .peer(refusal(1, reason));
    const run = await script.run();
    const words = `${method} failed: Internal error: ${reason}`;
    expect((await show(run)).stdout).toContain(`Failed requests\n  frame 1     ${words}`);
    expect((await show(run, '--json')).stderr).toContain(words);
  },
);

test("a request that was never answered and a server's failed start are shown, and a refused probe is not", async () => {
  const script = new Script();
  script.connection('acp', 'agent').client(request(1, 'session/new'));
  const server = script.server().client(request(1, 'server/discover')).peer(refusal(1, 'what?'));
  server.client(request(2, 'initialize')).peer(refusal(2, 'no licence'));
  const { stdout } = await show(await script.run());
  expect(stdout).toContain('session/new was never answered');
  expect(stdout).toContain('no licence');
  expect(stdout).not.toContain('server/discover');
});

test('one session or turn is shown without the failed requests of others', async () => {
  const c = new Conversation().turn();
  c.acp.client(request(1, 'session/new')).peer(refusal(1, 'too many'));
  c.acp.client(request(2, 'session/set_mode', { sessionId: 's' })).peer(refusal(2, 'no such mode'));
  const run = await c.run();
  expect((await show(run, '--session', 's')).stdout.match(/\S+ failed/g)).toEqual(['session/set_mode failed']);
  expect((await show(run, '--turn', '1')).stdout).not.toContain('failed');
});

test('a config option of ACP v2 is known by its configId', async () => {
  const { stdout } = await show(await runOfFault('v2-config.ndjson'));
  expect(stdout.match(/setting .*/g)).toEqual(['setting     model = "large"']);
});
