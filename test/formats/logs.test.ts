import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { query } from '../support/database.js';
import { fixture, newDb } from '../support/processes.js';
import { callTool, failure, notification, request, response, textResult, update } from '../support/recordings.js';
import { acpSteps, back, FORMATS, LINE_FORMATS, LOGS, load, mcpSteps, out, START, STEP_MS, sampleOf } from './logs.js';

const TRACE = 'java.io.IOException: closed\n\tat com.example.AcpTransport.read(Transport.kt:12)\n\n';
const HOUR = 3_600_000;

describe.each(FORMATS)('%s', (format) => {
  const { write, steps } = LOGS[format];

  test('a whole log is told from its content, is complete, and can prove that a tool was never called', async () => {
    const log = await load(write(steps()));
    expect(log.result).toMatchObject({ name: format, format, frames: steps().length, complete: true, losses: [] });
    expect(log.steps).toEqual(steps());
    expect(log.never('erase')).toBe('pass');
    expect(log.connections).toMatchObject([{ name: steps === mcpSteps ? 'notes' : 'helper', timed: format !== 'zed' }]);
    expect(JSON.stringify(log.connections)).not.toContain('hunter2');
    const times = log.frames.map(({ at }) => at);
    expect(times).toEqual(times.map((_, index) => (format === 'zed' ? times[0] : START + (index + 1) * STEP_MS)));
  });

  test.each([
    ['a BOM and CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['no final line end', (text) => text.trim()],
    ['a bug report around it', (text) => `It broke:\n\n\`\`\`\n${text}\n\`\`\`\n${TRACE}Thanks`],
  ])('%s makes no difference', async (_how, save) => {
    const log = await load(save(write(steps())));
    expect([log.steps, log.result.losses]).toEqual([steps(), []]);
  });

  test('big integers stay as they are', async () => {
    const big = steps({ n: 1 }).map(([from, line]) => [from, line.replace('"n":1', '"n":12345678901234567890123')]);
    expect((await load(write(big))).steps).toEqual(big);
  });

  test('credentials are masked, unless that is turned off', async () => {
    const _meta = { proxyConfig: { proxies: [{ proxy: { headers: { proxy_key: 'hunter2' } } }] } };
    const text = write([out(request(0, 'initialize', { _meta })), ...steps().slice(1)]);
    expect((await load(text)).frames[0]).toMatchObject({ masked: true, line: expect.not.stringContaining('hunter2') });
    expect((await load(text, { mask: false })).frames[0].line).toContain('hunter2');
  });

  test.each([
    ['within its last frame', (text) => text.slice(0, text.lastIndexOf(steps === mcpSteps ? 'found' : 'end_turn'))],
    ['before its last response', () => write(steps().slice(0, -1))],
    ['of a request', () => write(steps().toSpliced(steps === mcpSteps ? 3 : 4, 1))],
  ])('a log that is cut %s proves nothing', async (_where, cut) => {
    const log = await load(cut(write(steps())));
    expect([log.result.complete, log.never('erase')]).toEqual([false, 'cannot-tell']);
  });
});

test.each(LINE_FORMATS)('%s: unrelated lines between frames make no difference', async (format) => {
  const log = await load(sampleOf(format).replaceAll('\n', `\n${TRACE}{"level":30}\n`));
  expect([log.steps, log.result.losses]).toEqual([LOGS[format].steps(), []]);
});

test.each(LINE_FORMATS)('%s: colours and no-break spaces from pasting make no difference', async (format) => {
  const steps = LOGS[format].steps({
    q: ['mcpsnoop', 'jsonrpc', 'mcp-cassette'].includes(format) ? 'no\u00a0break' : 'a b',
  });
  const paste = (line) => `\u001b[32m${line.replaceAll(' ', '\u00a0')}\u001b[0m`;
  const log = await load(LOGS[format].write(steps).replace(/.+/g, paste));
  expect([log.steps, log.result.losses]).toEqual([steps, []]);
});

test.each(LINE_FORMATS)('%s: the end of a line whose start was lost is noticed', async (format) => {
  const text = sampleOf(format);
  const remnant = text.slice(text.lastIndexOf('result'));
  expect((await load(text + remnant)).result.losses).toEqual([
    expect.stringMatching(/^line \d+ of the log is damaged/),
  ]);
});

test.each(LINE_FORMATS)('%s: each launch is a connection, and an end that is lost is noticed', async (format) => {
  const { write, steps } = LOGS[format];
  const text = write(steps()) + write(steps(), START + HOUR);
  expect((await load(text)).result).toMatchObject({ connections: 2, complete: true });
  expect((await load(text + text.slice(0, 9))).result.losses).toEqual(['the file that it came from was cut off']);
});

test.each(['jetbrains', 'zed', 'claude-desktop', 'vscode', 'mcpsnoop', 'jsonrpc'])(
  '%s: a lost start is noticed',
  async (format) => {
    const { write, steps } = LOGS[format];
    const tail = (text) => text.split('\n').slice(-3).join('\n');
    const log = await load(steps === acpSteps ? write(steps().slice(4)) : tail(write(steps())));
    expect(log.result.losses).toEqual([expect.stringContaining('the log lacks')]);
  },
);

test.each(['claude-desktop', 'vscode', 'mcpsnoop', 'acp-devtools'])('%s: no frames are no evidence', async (format) => {
  const log = await load(LOGS[format].write([]));
  expect([log.never('find'), log.result.losses]).toEqual(['cannot-tell', [expect.stringContaining('has no frames')]]);
});

describe('times with no zone', () => {
  test.each([
    ['Asia/Kolkata', -5.5],
    ['+02:00', -2],
    ['-0330', 3.5],
    ['UTC+1', -1],
  ])('are read in %s', async (tz, hours) => {
    for (const format of ['jetbrains', 'vscode'])
      expect((await load(sampleOf(format), { tz })).frames[0].at).toBe(START + STEP_MS + hours * HOUR);
  });

  test.each(['Mars/Olympus', '+25:00'])('refuse the zone %s', async (tz) => {
    await expect(load(sampleOf('zed'), { tz })).rejects.toThrow(`There is no time zone "${tz}"`);
  });

  test('go on through the hour that repeats', async () => {
    const steps = acpSteps().slice(0, 2);
    const jetbrains = ['02:10:00,000 [0]', '02:20:00,000 [4200000]'].map(
      (time, index) => `2026-10-25 ${time} FINE - AcpTransport - ${index ? 'IN' : 'OUT'}: ${steps[index][1]}\n`,
    );
    const vscode = ['02:40', '02:20'].map(
      (time, index) => `2026-10-25 ${time}:00.000 [info] [${index ? 'Server' : 'Client'} Says] ${steps[index][1]}\n`,
    );
    const timesOf = async (lines) =>
      (await load(lines, { tz: 'Europe/Berlin' })).frames.map(({ at }) => new Date(at).toISOString().slice(11, 16));
    expect([await timesOf(jetbrains), await timesOf(vscode)]).toEqual([
      ['00:10', '01:20'],
      ['00:40', '01:20'],
    ]);
  });

  test('keep the order of the log when its clock steps back', async () => {
    const log = await load(sampleOf('vscode').replace('14:29:36.000', '14:20:00.000'));
    expect([log.steps, log.frames.at(-1).note]).toEqual([mcpSteps(), expect.stringContaining('stepped back')]);
  });
});

describe('JetBrains', () => {
  const { write } = LOGS.jetbrains;

  test("an agent's noise is a frame and no loss", async () => {
    const steps = acpSteps().toSpliced(1, 0, back('[INFO] ready'));
    expect(await load(write(steps))).toMatchObject({ steps, result: { complete: true } });
  });

  test('two agents at once are told apart by their sessions', async () => {
    const [first, second] = [acpSteps({}, 'a'), acpSteps({}, 'b')];
    const log = await load(write([...first.slice(0, 4), ...second, ...first.slice(4)]));
    expect(log.frames.map(({ connection }) => connection).join('')).toBe('11112222222111');
    expect([log.result.complete, log.frames.at(-1).note]).toEqual([true, expect.stringContaining('earlier launch')]);
  });

  test('a response that either of two running agents may have sent is a loss', async () => {
    const [first, second] = [acpSteps({}, 'a'), acpSteps({}, 'b')];
    const log = await load(write([...first.slice(0, -1), ...second, first.at(-1)]));
    expect(log.result.losses).toEqual([expect.stringContaining('two launches ran at once')]);
    expect((await load(write([...first.slice(0, -1), ...second]))).result.complete).toBe(true);
  });

  test('a turn of ACP 2 that has not ended is a loss', async () => {
    const state = (value) => back(update('s1', { sessionUpdate: 'state_update', state: value }));
    expect((await load(write([...acpSteps(), state('running')]))).result.complete).toBe(false);
    expect((await load(write([...acpSteps(), state('running'), state('idle')]))).result.complete).toBe(true);
  });
});

describe('Zed', () => {
  test('an error is guessed and marked, and stderr is kept', async () => {
    const entries = JSON.parse(LOGS.zed.write(acpSteps().with(-1, back(failure(2)))));
    entries.unshift({ _direction: 'stderr', _type: 'stderr', id: null, method: 'stderr', params: 'warm' });
    const { frames, result } = await load(JSON.stringify(entries));
    expect([frames[0], result.complete]).toMatchObject([{ from: 'stderr', line: 'warm' }, true]);
    expect(frames.filter(({ note }) => note)).toMatchObject([
      { line: JSON.stringify(failure(2)), note: expect.stringContaining('guessed') },
    ]);
  });
});

describe('Claude Desktop', () => {
  const { write } = LOGS['claude-desktop'];

  test('the form without payloads shows that calls happened, and decides nothing about them', async () => {
    const log = await load(
      write([
        out('method="tools/call" id=4 params'),
        back('id=4 result(1 blocks)'),
        out('method="tools/call" id="a b" params'),
        back('id="a b" error(code=-32603)'),
        out('method="notifications/initialized"'),
      ]),
    );
    expect(log.run.calls()).toMatchObject([
      { tool: '[masked]', status: 'pending', startedAt: START + STEP_MS, wire: { requestId: 4 } },
      { tool: '[masked]', status: 'error', error: { code: -32603 }, wire: { requestId: 'a b' } },
    ]);
    expect(log.frames[1].note).toBe('the log says only: id=4 result(1 blocks)');
    expect([log.never('find'), log.run.evaluateToolCall('find').outcome]).toEqual(['cannot-tell', 'cannot-tell']);
    expect(log.result.losses).toEqual([expect.stringContaining('no payloads')]);
  });

  test('that it has no payloads is said before any other loss', async () => {
    const [, tail] = write([back('id=4 result')]).split('\n');
    expect((await load(tail)).result.losses).toEqual([expect.stringContaining('no payloads')]);
  });

  test("stderr is kept, also before a frame and in another encoding, but not the app's own objects", async () => {
    const [launch, ...rest] = write(mcpSteps({})).split('\n');
    const command = `${launch.slice(0, 40)}Using MCP server command: npx {\n  args: [ 'hunter2' ]\n} %o`;
    const log = await load(Buffer.from(`${launch}\n${command}\ncaf\xe9\nloading...${rest.join('\n')}`, 'latin1'));
    expect(log.frames.filter(({ from }) => from === 'stderr').map(({ line }) => line)).toEqual([
      'caf\ufffd',
      'loading...',
    ]);
    expect([log.steps, log.result.complete]).toEqual([mcpSteps({}), true]);
  });

  test('mcp.log has several servers, the level first and no metadata', async () => {
    const lines = write(mcpSteps())
      .replaceAll(' { metadata: undefined }', '')
      .split(/(?<=\n)/);
    const log = await load(
      lines.flatMap((line) => ['a', 'b [c]'].map((name) => line.replace('[notes] [info]', `[info] [${name}]`))),
    );
    expect(log.run.calls()).toMatchObject(['a', 'b [c]'].map((server) => ({ server, text: 'found' })));
    expect(log.result.complete).toBe(true);
  });

  test('a shortened result is not taken for the real one', async () => {
    const log = await load(write(mcpSteps().with(-1, back(response(1, textResult('a...[9 chars truncated]...z'))))));
    expect(log.frames.at(-1).cut).toBe(true);
    expect(log.run.evaluateToolCall('find', { textInclude: 'z' }).outcome).toBe('cannot-tell');
  });

  test('a launch that failed, a server that died and a call that was cancelled are no loss', async () => {
    const died = `${write(mcpSteps().slice(0, -1))}2026-03-05T14:30:00.000Z [notes] [info] Server transport closed\n`;
    const cancelled = mcpSteps().with(-1, out(notification('notifications/cancelled', { requestId: 1 })));
    for (const text of [write([], START - HOUR) + died, write(cancelled)])
      expect((await load(text)).result.losses).toEqual([]);
  });
});

describe('VS Code', () => {
  const { write } = LOGS.vscode;
  const line = (text) => `2026-03-05 14:30:00.000 ${text}\n`;

  test('stderr and noise are frames; a log message that is JSON is none', async () => {
    const log = await load([
      write(mcpSteps()),
      line('[warning] [server stderr] slow'),
      line('[warning] Failed to parse message: "ready\\n"'),
      line(`[info] ${JSON.stringify(callTool(9, 'erase'))}`),
    ]);
    expect(log.frames.slice(5)).toMatchObject([
      { from: 'stderr', line: 'slow' },
      { from: 'server', line: 'ready' },
    ]);
    expect([log.never('erase'), log.connections[0].command]).toEqual(['pass', ['node notes.js --token [masked]']]);
  });

  test.each([
    ['one launch', write([], START - HOUR) + write(mcpSteps())],
    ['the start of a launch', write([out(callTool(5, 'find')), back(response(5, textResult('found')))])],
  ])('%s at a level that logs no frames is a loss', async (_what, text) => {
    const log = await load(text);
    expect([log.never('erase'), log.run.evaluateToolCall('find').outcome]).toEqual(['cannot-tell', 'pass']);
  });

  describe('in another language', () => {
    const fault = (name) => readFileSync(fixture(`faults/${name}`), 'utf8');
    const english = fault('vscode-en.log');
    const LANGUAGES = [
      ['Server "$1" wird gestartet.', 'Verbindungsstatus: ', 'Wird ausgeführt', 'Beendet', 'Wird gestartet', 'Fehler'],
      ['Démarrage du serveur $1', 'État de la connexion : ', 'En cours', 'Arrêté', 'Démarrage', 'Erreur'],
      ['サーバー $1 を起動しています', '接続状態：', '実行中', '停止', '開始しています', 'エラー'],
      ['Запуск сервера $1', 'Состояние подключения: ', 'Работает', 'Остановлено', 'Запуск', 'Ошибка'],
    ];
    const translate = (text, [title, prefix, ...states]) =>
      text
        .replace(/Starting server (files)/g, title)
        .replace(
          /Connection state: (\w+)/g,
          (_, state) => prefix + states[['Running', 'Stopped', 'Starting', 'Error'].indexOf(state)],
        );
    const outcomeOf = async (text) => {
      const { connections, result, never } = await load(text);
      return { connections, losses: result.losses, never: never('wipe_folder') };
    };
    const firstLaunch = english.slice(0, english.lastIndexOf('\n', english.lastIndexOf('Starting server files')) + 1);
    const LOGS_IN_ENGLISH = [
      english,
      english.replace(
        /^(.*\] )Starting server from .*\n/gm,
        '$1Connection state: Starting\n$&$1Connection state: Starting\n',
      ),
      english.replace(/(10:00:11.*)Running\n.*\n.*\n/, '$1Error spawn ENOENT\n'),
      english.replace(/.*10:00:12.*\n/, ''),
      firstLaunch.replace(/.*10:00:0[67].*\n/g, ''),
      firstLaunch.replace(/.*10:00:0[678].*\n/g, ''),
    ];

    test('a launch that logged no frames is a loss', async () => {
      const outcome = await outcomeOf(fault('vscode-zh.log'));
      expect(outcome).toEqual(await outcomeOf(english));
      expect(outcome.never).toBe('cannot-tell');
    });

    test.each(LANGUAGES)('%s gives what English gives', async (...language) => {
      for (const text of LOGS_IN_ENGLISH)
        expect(await outcomeOf(translate(text, language))).toEqual(await outcomeOf(text));
    });

    test('with no line about the extension host, tools that are listed with no frames are a loss', async () => {
      const log = await load(fault('vscode-zh.log').replace(/.*extension host\n/g, ''));
      expect(log.never('wipe_folder')).toBe('cannot-tell');
    });

    test('a log with no frames is still known, and a name that nothing sets apart is not guessed', async () => {
      const log = await load(translate(english.replace(/.*\[debug\].*\n/g, ''), LANGUAGES[1]));
      expect(log.never('wipe_folder', { server: 'files' })).toBe('cannot-tell');
      expect(log.connections.map(({ nameGuessed }) => nameGuessed)).toEqual([true, true]);
    });
  });

  test('a launch with no initialize, or a probe before it, is whole', async () => {
    const probe = [out(request('probe', 'server/discover')), back(failure('probe'))];
    for (const steps of [mcpSteps().slice(3), [...probe, ...mcpSteps()]])
      expect((await load(write(steps))).result).toMatchObject({ connections: 1, complete: true });
  });
});

describe('acp-devtools', () => {
  const { write } = LOGS['acp-devtools'];

  test('a redacted value is masked', async () => {
    const { frames } = await load(write(acpSteps({ cookie: '<REDACTED>' })), { mask: false });
    expect(frames.filter(({ masked }) => masked)).toMatchObject([{ line: acpSteps({ cookie: '[masked]' })[5][1] }]);
  });

  test('a session that ended has its end, and may have open requests; members may come in any order', async () => {
    const document = JSON.parse(write(acpSteps().slice(0, -1), START, { endedAt: START + HOUR }));
    const log = await load(JSON.stringify(Object.fromEntries(Object.entries(document).reverse())));
    expect(log.connections).toMatchObject([{ startedAt: START, endedAt: START + HOUR, complete: true }]);
  });

  test('a missing message is a loss', async () => {
    const document = JSON.parse(write(acpSteps()));
    document.messages.splice(5, 1);
    expect((await load(JSON.stringify(document))).result.losses).toEqual(['the log lacks 1 of its 7 entries']);
  });
});

describe('mcpsnoop', () => {
  const { write } = LOGS.mcpsnoop;
  const withCall = (message, more) => write(mcpSteps().with(3, [...out(message), more]));

  test('a value is masked only where mcpsnoop says that it redacted', async () => {
    const call = callTool(1, 'find', { q: '[REDACTED]' });
    const outcomeOf = async (text) => (await load(text)).never('find', { arguments: { q: 'x' } });
    expect(await outcomeOf(withCall(call, { redacted: true }))).toBe('cannot-tell');
    expect(await outcomeOf(withCall(call))).toBe('pass');
    expect(await outcomeOf(withCall({ ...call, params: '[REDACTED]' }, { redacted: true }))).toBe('cannot-tell');
  });

  test('text, flags and fractions of a millisecond carry over', async () => {
    const log = await load(
      write([
        ['stderr', undefined, { text: 'hello', ts: '2026-03-05T16:29:35.500250+02:00' }],
        [...out(notification('a')), { batch: true }],
        ['peer', undefined, { text: '{"jsonrpc"', truncated: true }],
      ]),
    );
    expect(log.frames).toMatchObject([
      { from: 'stderr', line: 'hello', at: START + 0.25 },
      { note: 'one element of a batch' },
      { line: '{"jsonrpc"', cut: true },
    ]);
    expect(log.connections).toMatchObject([{ cwd: '/project', complete: false }]);
  });

  test('each HTTP client has its own request ids', async () => {
    const log = await load(
      write([
        [...out(callTool(1, 'first')), { conn_id: 'a' }],
        [...out(callTool(1, 'second')), { conn_id: 'b' }],
        [...back(response(1, textResult('2'))), { conn_id: 'b', status: 200 }],
        [...back(response(1, textResult('1'))), { conn_id: 'a', status: 200 }],
      ]),
    );
    expect(log.run.calls().map(({ tool, text }) => tool + text)).toEqual(['first1', 'second2']);
    expect([log.result.complete, log.frames[2].http]).toEqual([
      true,
      { request: 2, method: 'POST', sessionless: true, status: 200 },
    ]);
  });
});

test.each([
  ['hello\n', {}, /no format that we know. The formats are:(\n {2}[\w-]+ +\S.*){10}$/],
  [' \n', {}, 'is empty'],
  [Buffer.from('504b03041400', 'hex'), {}, 'is an archive: unpack it'],
  [Buffer.from('<!doctype html>\n<script>{"jsonrpc":"2.0","method":"ping"}</script>'), {}, 'is a web page: open it'],
  [sampleOf('vscode'), { format: 'jetbrains' }, "holds no connection, read as a JetBrains IDE's"],
  [sampleOf('acp-devtools'), { format: 'zed' }, 'it is no JSON'],
  [sampleOf('vscode'), { format: 'database' }, 'The input is not an agent-taps database'],
  [sampleOf('acp-devtools').replace('"version": 1', '"version": 2'), {}, 'export of version 2'],
  [sampleOf('zed') + sampleOf('zed'), {}, /more than one document|it is no JSON/],
  [sampleOf('zed').replace('incoming', 'sideways'), {}, 'message 2: "_direction" cannot be "sideways"'],
  [sampleOf('mcpsnoop').replace('"seq":3', '"seq":"3"'), {}, 'line 3: "seq" cannot be "3"'],
  [Buffer.from(sampleOf('jetbrains'), 'latin1'), {}, 'line 6: it is neither UTF-8 nor UTF-16'],
])('bad input %# is refused with its cause, and creates no database', async (content, options, problem) => {
  const db = newDb();
  await expect(load(content, { db, ...options })).rejects.toThrow(problem);
  expect(existsSync(db)).toBe(false);
});

test.each(['zed', 'acp-devtools'])(
  '%s: other JSON after it makes no difference, and a fence ends it',
  async (format) => {
    const whole = await load(`${sampleOf(format)}\nMy settings: {"agent_servers":{}}\n`);
    expect([whole.result.complete, whole.steps]).toEqual([true, acpSteps()]);
    const cut = await load(`~~~\n${sampleOf(format).split('tool_call')[0]}\n~~~\nThanks!`.replaceAll('~', '`'));
    expect([cut.result.complete, cut.steps]).toEqual([false, acpSteps().slice(0, 5)]);
    await expect(load(`${sampleOf(format)}\n${sampleOf(format)}`)).rejects.toThrow('more than one document');
  },
);

test('a format can be named where the start of the input does not show it', async () => {
  const text = TRACE.repeat(15_000) + sampleOf('jetbrains');
  await expect(load(text)).rejects.toThrow('no format that we know');
  expect((await load(text, { format: 'jetbrains' })).steps).toEqual(acpSteps());
});

test('in an ACP log, a response with the id "1" does not answer the request with the id 1', async () => {
  const line = (direction, message) =>
    `2026-03-05 14:29:35,529 [ 0] DEBUG - AcpTransport - ${direction}: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
  const request = line('OUT', { id: 1, method: 'initialize', params: {} });
  const lossesWith = async (id) => (await load(request + line('IN', { id, result: {} }))).result.losses;
  expect(await lossesWith(1)).toEqual([]);
  expect(await lossesWith('1')).toEqual(['the log has a response without its request']);
});

test('a coloured line keeps a U+009B in its JSON', async () => {
  const db = newDb();
  const line = JSON.stringify({ jsonrpc: '2.0', method: 'note', params: { text: 'a\u009bAb' } });
  await load(`\u001b[32m2026-03-05 14:29:35,529 [ 0] DEBUG - AcpTransport - OUT: ${line}\u001b[0m\n`, { db });
  expect(query(db, 'SELECT line FROM frames')).toEqual([{ line }]);
});
