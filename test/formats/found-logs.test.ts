import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fixture, taps } from '../support/processes.js';
import { callTool, request, response, textResult } from '../support/recordings.js';
import { acpSteps, back, LOGS, load, mcpSteps, out, START, sampleOf } from './logs.js';

const textOf = (name) => readFileSync(fixture(`faults/${name}`), 'utf8');
const statusesOf = ({ run }) => run.calls().map(({ tool, status }) => `${tool} ${status}`);
const findingsOf = ({ run }) => run.evaluateChecks().findings.map(({ rule, message }) => `${rule}: ${message}`);

test('a log in a plain wrapper has its call', async () => {
  const log = await load(textOf('plain-jsonl.jsonl'));
  expect([log.run.calls(), log.result.losses, findingsOf(log)]).toMatchObject([[{ status: 'success' }], [], []]);
});

describe('Claude Desktop', () => {
  const QUOTE = `Unexpected token 'L', "Loading sh"... is not valid JSON`;
  const NOISE = 'stdout-noise: depot wrote to stdout what is no message:';

  test.each([
    [QUOTE, [`${NOISE} Loading sh...`]],
    [
      `Unexpected token '😀', "😀 "up"" is not valid JSON {"stack":"SyntaxError: \\"x\\" is not valid JSON"}`,
      [`${NOISE} 😀 "up"`],
    ],
    [
      'Unexpected non-whitespace character after JSON at position 4 (line 1 column 5)',
      [expect.stringContaining(`${NOISE} (a line that`)],
    ],
    // This is a blank line.
    ['Unexpected end of JSON input', []],
  ])('the complaint %s', async (complaint, findings) => {
    const log = await load(textOf('desktop-stdout-noise.log').replace(QUOTE, complaint));
    expect([findingsOf(log), log.result.losses]).toEqual([findings, []]);
  });

  const both = textOf('tail-of-both-logs.log');
  const [own, shared] = both.split(/(?=^==> \S+mcp.log)/m);
  test.each([
    ['as tail prints them', both],
    ['with the spaces that a terminal adds', both.replaceAll('\n', '  \n')],
    ['in the other order', shared + own],
    ['with clocks that differ a little', own + shared.replaceAll('0Z', '2Z')],
    ['sorted together', `${both.split('\n').toSorted().join('\n')}\n`],
    ['of which the first ends sooner', own.replace(/^.*:09\..*\n/gm, '') + shared],
  ])('both logs %s have each call once', async (_how, text) => {
    const log = await load(text);
    expect([statusesOf(log), log.result]).toMatchObject([
      ['stock_level success'],
      { connections: 1, frames: 5, complete: true },
    ]);
  });

  test('a launch that only the second log still has stays apart', async () => {
    const log = await load(own + shared.replaceAll('T10:', 'T09:') + shared);
    expect([statusesOf(log).length, log.result.connections, findingsOf(log)]).toEqual([2, 2, []]);
  });
});

describe('mcpsnoop over HTTP', () => {
  test('the sockets of one client are one connection', async () => {
    const log = await load(textOf('mcpsnoop-one-client.jsonl'));
    expect(log.result).toMatchObject({ connections: 1, complete: true });
    expect([statusesOf(log), findingsOf(log)]).toEqual([['confirm success', 'slow cancelled'], []]);
  });

  test('a refusal fails the call on its socket', async () => {
    const text = LOGS.mcpsnoop.write([
      [...out(callTool(1, 'first')), { conn_id: 'a' }],
      [...out(callTool(1, 'second')), { conn_id: 'b' }],
      ['peer', undefined, { conn_id: 'a', status: 401, text: 'sign in' }],
      [...back(response(1, textResult('2'))), { conn_id: 'b', status: 200 }],
    ]);
    // Over HTTP it starts no command.
    const log = await load(text.replace(/"command":\[.*?\],/, ''));
    expect([statusesOf(log), findingsOf(log), log.result.losses]).toEqual([['first error', 'second success'], [], []]);
  });
});

describe('mcp-cassette', () => {
  const documentOf = (steps, more = {}) => ({
    format_version: 2,
    recorded_at: new Date(START).toISOString(),
    server_url: null,
    messages: steps.map(([from, line], seq) => {
      const sender = from === 'client' ? from : 'server';
      return {
        seq,
        t_offset_ms: seq,
        sender,
        payload: line.startsWith('{') ? JSON.parse(line) : line,
        redacted: line.includes('REDACTED'),
      };
    }),
    ...more,
  });

  test('a document has its frames, times, noise and masks', async () => {
    const log = await load(JSON.stringify(documentOf([...mcpSteps({ q: 'REDACTED' }), back('ready')]), null, 2));
    expect([log.result.format, log.result.losses, log.frames[3].at]).toEqual(['mcp-cassette', [], START + 3]);
    expect([statusesOf(log), log.never('find', { arguments: { q: 'x' } })]).toEqual([['find success'], 'cannot-tell']);
    expect(findingsOf(log)).toContainEqual(expect.stringMatching(/^stdout-noise: .* ready$/));
  });

  test('a document that lacks a message is incomplete, and a newer version is refused', async () => {
    const { messages } = documentOf(mcpSteps());
    const log = await load(JSON.stringify(documentOf([], { messages: messages.toSpliced(2, 1) })));
    expect(log.result.losses).toEqual(['the log lacks 1 of its 5 entries']);
    await expect(load(JSON.stringify(documentOf([], { format_version: 3 })))).rejects.toThrow('cassette of version 3');
    await expect(load(sampleOf('mcp-cassette').replace('Version":2', 'Version":3'))).rejects.toThrow(
      'cassette of version 3',
    );
  });

  test("a stream's frames are put in order of time, and what a replay added is left out", async () => {
    const chunks = [
      { t: 410, frame: request(0, 'roots/list') },
      { t: 430, frame: response(1, textResult('found')) },
    ];
    const entries = [
      { type: 'frame', t: 420, dir: 'c2s', frame: response(0, { roots: [] }) },
      { type: 'chunks', t: 410, dir: 's2c', id: 1, chunks },
      { type: 'frame', t: 5, dir: 'c2s', origin: 'live', frame: callTool(1, 'later') },
    ];
    const start = LOGS['mcp-cassette'].write(mcpSteps({ q: '[REDACTED:bearer:0123abcd]' }).slice(0, 4));
    const log = await load([start, ...entries.map((entry) => `${JSON.stringify(entry)}\n`)]);
    expect(log.frames.slice(4).map(({ at }) => at - START)).toEqual([410, 420, 430]);
    expect(log.run.calls()).toMatchObject([{ status: 'success', arguments: { q: '[masked]' } }]);
    expect(log.result.losses).toEqual(['line 8 was added by a replay, and was left out']);
  });
});

test.each([
  ['claude-desktop', mcpSteps],
  ['jetbrains', acpSteps],
])('a failed initialize in a %s log shows its error', async (format, steps) => {
  const { db } = await load(
    LOGS[format].write([
      steps()[0],
      back({ jsonrpc: '2.0', id: 0, error: { code: -32603, message: 'no DATABASE_URL' } }),
    ]),
  );
  for (const command of ['show', 'calls'])
    expect((await taps([command, '--db', db, '--run', format])).stdout).toContain('no DATABASE_URL');
});

describe.each(['proxy/', '_proxy/'])("a proxy's connection with methods that start %s", (start) => {
  const text = textOf('v2-proxy.ndjson').replaceAll('\\"proxy/', `\\"${start}`);
  // The recording's agent never repeats the prompt. That is found once, and not again for its successor.
  const NO_USER_MESSAGE = expect.stringMatching(/^incomplete-turn: .* no user_message/);

  test('has the messages within proxy/successor, and one turn', async () => {
    const log = await load(text);
    expect(log.frames[0].line).toContain(`"${start}initialize"`);
    const prompts = log.run.frames({ method: 'session/prompt', session: 's' });
    expect(prompts.map(({ number, innerMethod }) => [number, innerMethod])).toEqual([
      [9, undefined],
      [10, 'session/prompt'],
      [11, 'session/prompt'],
      [12, undefined],
    ]);
    expect([log.run.sessions(), findingsOf(log)]).toMatchObject([[{ turns: [{ answer: 'done' }] }], [NO_USER_MESSAGE]]);
  });

  test('has them checked against their own methods', async () => {
    const log = await load(text.replace('102,\\"result\\":{\\"sessionId', '102,\\"result\\":{\\"session'));
    expect(findingsOf(log)).toEqual([
      expect.stringContaining("invalid-message: within proxy/successor, session/new's result is not valid in ACP v2"),
      NO_USER_MESSAGE,
    ]);
  });
});
