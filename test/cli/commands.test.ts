import { importRuns } from 'agent-taps';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  CLI,
  fixture,
  mcpTap,
  NODE,
  newDb,
  onTerminal,
  parseLines,
  run,
  start,
  taps,
  tapsJson,
} from '../support/processes.js';
import { callTool, request, response, Script, textResult, update } from '../support/recordings.js';

const RUN = 'opencode-1.19.5.two-sessions';
let db;
beforeAll(async () => {
  db = newDb();
  await importRuns(fixture(`captures/${RUN}.ndjson`), { db });
});

const frames = (...flags) => tapsJson(['frames', '--db', db, ...flags]);

test('ls lists runs with their connections', async () => {
  expect(await tapsJson(['ls'], { env: { TAPS_DB: db } })).toMatchObject([
    {
      name: RUN,
      startedAt: 1798194399010.207,
      live: false,
      complete: true,
      connections: [
        { id: '1', protocol: 'acp', name: 'opencode', parent: null },
        { id: '2', protocol: 'mcp', name: 'shipping', parent: '1' },
        { id: '3', protocol: 'mcp', name: 'shipping', parent: '1' },
      ],
    },
  ]);
  expect((await taps(['ls', '--db', db])).stdout).toMatch(
    /^RUN +STARTED +STATE +PROBLEMS +CONNECTIONS\nopencode\S+ .* complete +1 failed call +opencode \(acp\), shipping/,
  );
});

test('a stray last word "help" is no success', async () => {
  expect((await taps(['expect', '--db', db, '--tool', 'nope', '--text-include', 'some', 'help'])).code).toBe(2);
  for (const args of [['expect', '--help'], ['-h'], ['help'], ['--version']]) {
    expect(await taps(args)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^taps|^\d/), stderr: '' });
  }
});

test('calls says when more calls may match than it shows', async () => {
  const script = new Script();
  script.agent();
  script.server('shipping', { parent: '1' }).call(1, 'outside', {});
  const { stderr } = await taps(['calls', '--db', (await script.run()).db, '--session', 's']);
  expect(stderr).toBe('taps: 1 more call may match, but the recording cannot tell\n');
});

test('calls names the run with its age, aligns its columns, and filters', async () => {
  const [heading, header, ...rows] = (await taps(['calls', '--db', db])).stdout.trimEnd().split('\n');
  expect(heading).toMatch(new RegExp(`^Run ${RUN}, started \\d`));
  expect(rows.map((row) => row.slice(header.indexOf('ARGUMENTS')))).toEqual([
    '{"weight_kg":2,"zone":"local"} → 9.00 USD',
    '{"weight_kg":2,"zone":"mars"} → Unknown zone: mars',
  ]);
  expect(await tapsJson(['calls', '--db', db, '--status', 'error'])).toMatchObject([
    { number: 2, wire: { connection: '3', requestId: 3 } },
  ]);
});

describe('frames', () => {
  test('filters by sender, connection, method and text', async () => {
    expect(await frames('--method', 'tools/call', '--connection', 'shipping')).toMatchObject(
      Array(2)
        .fill([
          { connection: '3', from: 'client', method: 'tools/call', at: expect.any(Number) },
          { connection: '3', from: 'server', method: null, answers: 'tools/call' },
        ])
        .flat(),
    );
    expect(await frames('--from', 'stderr', '--connection', '2')).toMatchObject([
      { line: 'shipping server ready', kind: 'text' },
    ]);
    expect((await frames('--grep', 'UNKNOWN ZONE')).map(({ from }) => from)).toEqual(['server', 'agent']);
  });

  test("selects a session's messages and calls", async () => {
    const [first, second] = await tapsJson(['calls', '--db', db]);
    const selected = await frames('--session', second.session);
    expect(selected.filter(({ kind }) => kind === 'request').map(({ method }) => method)).toEqual([
      'session/new',
      'session/prompt',
      'session/request_permission',
      'tools/call',
    ]);
    expect(JSON.stringify(selected)).not.toMatch(new RegExp(`${first.session}|9\\.00`));
  });

  test('shows what is around a frame, as a failure suggests', async () => {
    expect((await frames('--around', '10', '--context', '1')).map(({ number }) => number)).toEqual([9, 10, 11]);
    const { stdout } = await taps(['expect', '--db', db, '--tool', 'shipping_quote', '--text', '19.00 USD']);
    const suggested = await taps(/See it: taps (.*)/.exec(stdout)[1].split(' '));
    expect(suggested.stdout).toMatch(/^ +> \d+ .* tools\/call .*"zone":"local"/m);
  });

  test('--raw gives the exact bytes of one direction', async () => {
    const own = newDb();
    const input = Buffer.from('\xff\x1b[1m\r\n\nno end', 'latin1');
    await run(mcpTap(own, ['sh', '-c', 'cat; echo other >&2']), input);
    expect((await taps(['frames', '--db', own, '--raw', '--from', 'server'])).bytes).toEqual(input);
  });

  test('--follow says that it waits for a connection that is not there yet', async () => {
    const own = newDb();
    const record = (name) => start(mcpTap(own, ['cat'], ['--run', 'both', '--name', name])).finish(`from ${name}\n`);
    await record('early');
    const follower = start([NODE, CLI, 'frames', '--db', own, '--follow', '--connection', 'late']);
    expect(await follower.sees('\n', 'stderr')).toContain('has no connection late; it has 1 (early). Waiting for it.');
    await record('late');
    expect(await follower.sees('from late')).not.toContain('from early');
  });

  test('--follow prints new frames, also of a connection that joins later', async () => {
    const own = newDb();
    const tapped = start(mcpTap(own, ['cat'], ['--run', 'live']));
    await tapped.echo('before\n');
    const follower = start([NODE, CLI, 'frames', '--db', own, '--follow', '--from', 'server', '--json']);
    await follower.sees('before');
    await tapped.echo('during\n');
    await follower.sees('during');
    await run(mcpTap(own, ['echo', 'elsewhere']));
    await run(mcpTap(own, ['echo', 'joined'], ['--run', 'live']));
    await follower.sees('joined');
    follower.child.kill('SIGINT');
    const { code, stdout } = await follower.closed;
    expect([code, parseLines(stdout).map(({ number, line }) => `${number} ${line}`)]).toEqual([
      0,
      ['2 before', '4 during', '5 joined'],
    ]);
  });

  test('ends quietly when its reader leaves', async () => {
    const own = newDb();
    await run(mcpTap(own, ['seq', '20000']));
    const { stdout, stderr } = await run([
      'bash',
      '-c',
      '"$@" | head -n 1; echo $PIPESTATUS',
      '-',
      NODE,
      CLI,
      'frames',
      '--json',
      '--db',
      own,
    ]);
    expect([stdout.split('\n')[1], stderr]).toEqual(['0', '']);
  });
});

describe('expect', () => {
  const QUOTE = ['--tool', 'shipping_quote'];
  test.each([
    [
      [
        ...QUOTE,
        '--server',
        'shipping',
        '--args',
        '{"weight_kg":2,"zone":"local"}',
        '--status',
        'success',
        '--text',
        '9.00 USD',
        '--count',
        '1',
      ],
      0,
      'Holds',
    ],
    [[...QUOTE, '--args-include', '{"weight_kg":2}', '--min', '2', '--max', '2', '--evidence', 'wire'], 0, 'found 2'],
    [[...QUOTE, '--result-include', '{"isError":true}', '--text-include', 'mars', '--turn', '1'], 0, 'found 1'],
    [[...QUOTE, '--text', '9.00'], 1, 'expected "9.00"'],
    [[...QUOTE, '--text', ''], 1, 'expected ""'],
    [[...QUOTE, '--text', '-9 USD'], 1, 'expected "-9 USD"'],
    [[...QUOTE, '--text', '"9.00 USD"'], 1, 'expected "\\"9.00 USD\\""'],
    [[...QUOTE, '--text="9.00 USD"'], 1, 'expected "\\"9.00 USD\\""'],
    [[...QUOTE, '--count', '0'], 1, 'Matched: call 2'],
    [
      [...QUOTE, '--server', 'billing', '--count', '0'],
      3,
      'no server named billing was recorded; the run has shipping',
    ],
  ])('%j exits %i', async (flags, code, text) => {
    expect(await taps(['expect', '--db', db, ...flags])).toMatchObject({
      code,
      stdout: expect.stringContaining(text),
      stderr: '',
    });
  });

  test('prints its judgement as JSON', async () => {
    const { code, stdout } = await taps(['expect', '--db', db, ...QUOTE, '--count', '3', '--json']);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { outcome: 'fail', run: RUN, calls: [{ number: 1 }, { number: 2 }], reasons: [] },
    ]);
  });

  test('takes its run from TAPS_RUN, and refuses to guess between overlapping ones', async () => {
    const shared = newDb();
    for (const run of [RUN, 'other']) await importRuns(fixture(`captures/${RUN}.ndjson`), { db: shared, run });
    expect(await taps(['expect', '--db', shared, ...QUOTE])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Name the run'),
    });
    expect((await taps(['expect', '--db', shared, ...QUOTE], { env: { TAPS_RUN: RUN } })).code).toBe(0);
  });
});

test.each([
  [['expect'], 'Say what to expect'],
  [['expect', '--tool', 'a', '--arguments', '{}'], 'Unknown argument: arguments'],
  [['expect', '--tool', 'a', '--text', '9.00', 'USD'], 'Unknown argument: USD'],
  [['expect', '--tool', 'a', '--count', '0', '--', '--server', 'x'], 'Unknown argument'],
  [['expect', '--tool', 'a', '--args', '{zone:1}'], '--args is no JSON'],
  [['expect', '--tool', 'a', '--args', '[]'], '--args takes a JSON object'],
  [['expect', '--tool', 'a', '--count', ''], '--count takes a whole number'],
  [['expect', '--tool', 'a', '--count'], '--count needs a value'],
  [['expect', '--tool', 'a', '--text', 'x', '--text', 'y'], '--text was given more than once'],
  [['expect', '--tool', '', '--count', '0'], '--tool cannot be empty'],
  [['expect', '--tool', '--count=0'], '--tool needs a value before --count=0'],
  [['expect', '--tool', 'a', '--status', 'ok'], '--status takes success, error'],
  [['calls', '--run', 'typo'], `has no run typo. The newest: ${RUN}.`],
  [['frames', '--connection', 'typo', '--json'], 'has no connection typo; it has 1 (opencode)'],
  [['frames', '--around', '999', '--json'], 'has no frame 999'],
  [['frames', '--raw'], 'add --from'],
  [['frames', '--raw', '--from', 'server'], 'one of 2 (shipping), 3 (shipping)'],
  [['nonsense'], 'nonsense'],
  [[], 'Name a command'],
])('bad usage exits 2: %j', async (args, problem) => {
  const result = await taps(args, { env: { TAPS_DB: db } });
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(problem) });
  expect(result.stderr).toMatch(/^taps: .*\n(See: taps .*--help\n)?$/);
});

describe('recorded text never reaches a terminal as escape codes', () => {
  const EVIL = '\u001b]0;x\u0007\u001b[5m\u009b2J\r\u202e\u007f';
  const COMMANDS = [
    ['ls'],
    ['calls'],
    ['calls', '--json'],
    ['calls', '--run', 'other'],
    ['calls', '--session', 'other'],
    ['frames', '--full'],
    ['frames', '--json'],
    ['frames', '--raw', '--from', 'stderr'],
    ['export'],
    ['expect', '--tool', 'other', '--args', '{}', '--text', 'x', '--server', 'x'],
  ];
  let evilDb;
  beforeAll(async () => {
    const script = new Script(EVIL);
    script.agent([{ name: EVIL, command: EVIL }]).peer(update(EVIL, {}));
    const server = script
      .server(EVIL)
      .client(callTool(1, EVIL, { [EVIL]: EVIL }))
      .peer(response(1, textResult(EVIL)));
    server.client(request(2, EVIL)).stderr(EVIL).end({ loss: EVIL, signal: EVIL });
    evilDb = (await script.run()).db;
  });

  test.each(COMMANDS.map((args) => [args]))('%j', async (args) => {
    const { stdout } = await start(onTerminal([NODE, CLI, ...args, '--db', evilDb]), { env: { TERM: 'xterm' } }).closed;
    expect(stdout).toContain('\\u001b]0;x');
    const withoutOurs = stdout.replaceAll('\u001b', 'ESC').replace(/ESC\[(?:1|2|22|3\d)m|\r\n/g, '');
    expect(withoutOurs).not.toMatch(/ESC|[\p{Cc}\u202e]/u);
  });

  test('while our own colours appear only on a terminal', async () => {
    const command = [NODE, CLI, 'calls', '--db', db];
    expect((await start(onTerminal(command), { env: { TERM: 'xterm' } }).closed).stdout).toContain('\u001b[32msuccess');
    expect((await start(onTerminal(command), { env: { TERM: 'xterm', NO_COLOR: '1' } }).closed).stdout).not.toContain(
      '\u001b',
    );
    expect((await run(command)).stdout).not.toContain('\u001b');
  });
});
