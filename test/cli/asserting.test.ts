import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readExpectations } from 'agent-taps';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { expectationFileSchema } from '../../dist/query/expect/schema.js';
import { RunView } from '../../dist/query/run-view.js';
import { snapshotOf } from '../../dist/query/snapshot-run.js';
import { read } from '../../dist/store/reader.js';
import { CAPTURES, runOfCapture } from '../support/captures.js';
import { Conversation, FAILED, runOfTurn } from '../support/conversations.js';
import { withClient } from '../support/mcp.js';
import {
  CLI,
  DEMO_SERVER,
  mcpTap,
  NODE,
  newDb,
  newFolder,
  parseLines,
  ROOT,
  run,
  start,
  taps,
  tapsJson,
} from '../support/processes.js';
import { textResult } from '../support/recordings.js';

const SCHEMA = JSON.parse(readFileSync(join(ROOT, 'schemas/expectations.schema.json'), 'utf8'));
const fitsSchema = new Ajv2020({ allowUnionTypes: true }).compile(SCHEMA);

function fileOf(content, name = 'expect.yaml') {
  const path = join(newFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** Each test case of a JUnit report, as another parser reads it. */
async function casesOf(xml) {
  const source = `import sys, json, xml.etree.ElementTree as tree
print(json.dumps([[case.get('name')] + [[part.tag, part.text] for part in case] for case in tree.parse(sys.stdin).iter('testcase')]))`;
  return JSON.parse((await run(['python3', '-c', source], xml)).stdout);
}

let db;
beforeAll(async () => {
  ({ db } = await runOfCapture('claude-agent-acp-0.101.0'));
});

describe('taps expect', () => {
  test.each([
    [
      [
        '--tool',
        'shipping_*',
        '--text-pattern',
        '^1\\d\\.00',
        '--max-duration',
        '1s',
        '--verdict',
        'confirmed',
        '--count',
        '1',
      ],
      0,
    ],
    [['--verdict', 'phantom', '--never'], 0],
    [['--tool', 'Read'], 3],
    [['--only-tools', 'shipping_quote,Read', '--evidence', 'any'], 1],
    [['--order', 'shipping_quote,shipping_quote', '--order-mode', 'exact', '--turn', '3'], 0],
    [['--answer-pattern', '^Done', '--count', '5'], 0],
    [['--max-cost', '0.002'], 1],
    [['--answer', 'Done.', '--tool', 'Read'], 2],
    [['--tool', 'rm', '--wait', '10ms'], 1],
  ])('%j exits %i', async (flags, code) => {
    expect((await taps(['expect', '--db', db, ...flags])).code).toBe(code);
  });

  test('reports a file as text, JSON and JUnit, in which recorded text stays text', async () => {
    const file = fileOf(
      'expect:\n  - stopReason: end_turn\n  - name: "<a> & \\e"\n    text: "]]> ]]>"\n    server: shipping\n  - tool: Read\n',
    );
    const junit = join(newFolder(), 'report.xml');
    const text = await taps(['expect', file, '--db', db, '--junit', junit]);
    expect(text).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^holds {2}every turn.*\nFAILS {2}<a> & \\u001b\n/),
    });
    expect(text.stdout).toMatch(/\n1 of 3 expectations held, 1 failed, 1 cannot be told\.\n$/);
    expect(await casesOf(readFileSync(junit))).toEqual([
      ['every turn to stop with end_turn'],
      ['<a> & \\u001b', ['failure', expect.stringContaining('expected "]]> ]]>"')]],
      ['at least 1 call of Read', ['error', expect.stringContaining('only the agent reported it')]],
    ]);
    const json = await taps(['expect', '-', '--db', db, '--json'], { input: readFileSync(file) });
    expect(parseLines(json.stdout).map(({ outcome }) => outcome)).toEqual(['pass', 'fail', 'cannot-tell']);
  });

  test('--wait waits for the database, the run and the call', async () => {
    const later = newDb();
    const waiting = start([
      NODE,
      CLI,
      'expect',
      '--db',
      later,
      '--run',
      'later',
      '--tool',
      'shipping_quote',
      '--wait',
      '100s',
    ]);
    const [command, ...args] = mcpTap(later, [NODE, DEMO_SERVER], ['--run', 'later']);
    await withClient({ command, args }, async (client) => {
      await client.callTool({ name: 'shipping_quote', arguments: { weight_kg: 1, zone: 'local' } });
      expect((await waiting.closed).code).toBe(0);
    });
  });
});

describe('an expectation file', () => {
  test.each([
    ['expect:\n  - tool: a\n    cuont: 1\n', 'line 3, column 5: unknown option "cuont"'],
    [
      '{\n\t"expect": [\n\t\t{"order": ["a", {\n\t\t\t"staus": "error"}]}\n\t]\n}',
      'line 4, column 4: unknown option "staus"',
    ],
    ['expect:\r\n  - tool: a\r\n    status: ok\r\n', 'line 3, column 5: status must be one of'],
    ['expect:\n  - tool: a\n    text: 9.00\n', 'line 3, column 5: text must be a string'],
    ['expect:\n  - tool: a\n    count:\n', 'line 3, column 5: count must be a whole number'],
    [
      'expect:\n  - tool: a\n    arguments:\n      kg: { $approx: 1, $within: 2 }\n',
      'line 4, column 25: unknown option "$within"',
    ],
    ['expect:\n  - tool: a\nexpects: []\n', 'line 3, column 1: unknown key "expects"'],
    ['expect: []\n', 'line 1, column 1: expect must be a list with at least one'],
    ['', 'line 1, column 1: it must hold a list'],
  ])('%j is refused with its line, as the published schema refuses it', async (content, problem) => {
    await expect(readExpectations(fileOf(content))).rejects.toThrow(problem);
    // The schema does not look into arguments, where any key may be the tool's own.
    expect(fitsSchema(parse(content))).toBe(content.includes('$within'));
  });

  test.each([
    ['expect:\n  - tool: a\n    tool: b\n', 'line 3, column 5: Map keys must be unique'],
    ['expect:\n  - tool: "a\n', 'line 3'],
    ['expect:\n  - tool: *_quote\n', '_quote'],
    ['expect:\n  - tool: a\n---\nexpect:\n  - tool: b\n', 'a second document'],
    [Buffer.from('expect:\n  - tool: é\n', 'latin1'), 'neither UTF-8 nor UTF-16'],
    [Buffer.from('expect:\n  - tool: a\n', 'utf16le'), 'nor UTF-16 with a byte order mark'],
  ])('%j is refused for its syntax', async (content, problem) => {
    await expect(readExpectations(fileOf(content))).rejects.toThrow(problem);
  });

  test('reads alike with a BOM or in UTF-16, and keeps large integers', async () => {
    const content = '\ufeff- tool: é\n  arguments: { n: 9007199254740993, m: 2 }\n';
    for (const encoding of ['utf8', 'utf16le'])
      expect(await readExpectations(fileOf(Buffer.from(content, encoding)))).toEqual([
        { tool: 'é', arguments: { n: 9007199254740993n, m: 2 } },
      ]);
  });

  test('has a published schema that is made from the rules', () => {
    expect(SCHEMA).toEqual(expectationFileSchema());
  });
});

describe('taps snapshot', () => {
  test.each(CAPTURES)('of %s holds on that run, has each call, and has no id', async (name) => {
    const recorded = await runOfCapture(name);
    const { expectations } = read(recorded.db, (reader) => snapshotOf(RunView.open(reader, name), undefined));
    const covered = recorded.assert(expectations).flatMap(({ calls }) => calls.map(({ number }) => number));
    expect(covered).toEqual(expect.arrayContaining(recorded.calls({ evidence: 'wire' }).map(({ number }) => number)));
    expect(fitsSchema({ expect: expectations })).toBe(true);
    // A finding may name the method that opens a session, or a capability.
    const text = JSON.stringify(expectations).replace(/session\/new|session\.configOptions|for session \*/g, '');
    expect(text).not.toMatch(/session|toolCallId|requestId|\d{6}/);
  });

  test('holds on a run that differs in ids and times, and fails on one that did something else', async () => {
    const runOf = (id, at, kg) =>
      runOfTurn((c) => {
        c.call(
          'quote',
          { kg, ref: id, filter: { $any: 1 }, note: 'a\u001b[2J\u202e\nb' },
          textResult(`Order ${id} (paid) at ${at}`, { structuredContent: { at: Date.parse(at) } }),
        );
        c.call('book', {}, FAILED);
      });
    const first = await runOf(crypto.randomUUID(), '2026-01-01T10:00:00Z', 2);
    const [same, other] = await Promise.all(
      [2, 3].map((kg) => runOf(crypto.randomUUID(), '2026-02-02T11:11:11.5Z', kg)),
    );
    for (const name of ['good.yaml', 'good.json']) {
      const file = join(newFolder(), name);
      expect((await taps(['snapshot', file, '--db', first.db])).code).toBe(0);
      expect(readFileSync(file, 'utf8')).not.toMatch(/[^\n -~]/);
      const expectations = await readExpectations(file);
      expect(expectations).toContainEqual({ order: ['quote', 'book'] });
      same.assert(expectations);
      expect(() => other.assert(expectations)).toThrow('arguments.kg');
    }
  });

  test('leaves open only the arguments that are too long to edit', async () => {
    const recorded = await runOfTurn((c) => c.call('quote', { kg: 2, note: 'x'.repeat(10_001) }));
    const { expectations } = read(recorded.db, (reader) => snapshotOf(RunView.open(reader, 'test'), undefined));
    expect(expectations[0]).toEqual({
      tool: 'quote',
      server: 'shipping',
      arguments: { kg: 2, note: { $any: true } },
      status: 'success',
      text: 'ok',
      count: 1,
    });
  });

  test('keeps a file that exists, and says what it left out of a recording with gaps', async () => {
    const file = fileOf('mine');
    const { db: gappy } = await runOfTurn((c) => c.call('quote'), { servers: ['shipping', 'billing'] });
    expect(await taps(['snapshot', file, '--db', gappy])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect(readFileSync(file, 'utf8')).toBe('mine');
    expect((await taps(['snapshot', file, '--db', gappy, '--force'])).stderr).toContain('given server billing');
    expect((await taps(['expect', file, '--db', gappy])).code).toBe(0);
  });
});

test('taps check exits by its findings, in each reporter, and always says what it checked', async () => {
  const { db: faulty } = await runOfTurn((c) => c.begin('a').finish('a'));
  const check = (...flags) => taps(['check', '--db', faulty, ...flags]);
  expect(await check()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^Found 1 error.*phantom-call, call 1, frame 11.*Checked 12 frames.*--around 11\n$/s),
  });
  const json = await check('--json', '--rule', 'phantom-call=warning');
  expect([json.code, parseLines(json.stdout), json.stderr]).toMatchObject([
    0,
    [{ rule: 'phantom-call', level: 'warning', frame: 11 }],
    expect.stringContaining('Checked'),
  ]);
  expect((await casesOf((await check('--reporter', 'junit')).stdout))[0]).toEqual([
    'phantom-call',
    ['failure', expect.stringContaining('frame 11')],
  ]);
  expect(await check('--rule', 'phantom=off')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('the rules are'),
  });
});

test('taps show prints the conversation, with hidden calls in their turn and recorded text as text', async () => {
  const c = new Conversation().turn((one) => {
    one
      .begin('a', { rawInput: { kg: 1 } })
      .permit('a', 'yes')
      .send('quote', { kg: 2 })
      .finish('a')
      .send('book');
    one.tell('plan', { entries: [{ content: 'Ship', status: 'completed' }] }).say('Done\u001b[2J\nTurn 2');
  });
  const shown = await c.turn().run();
  const { stdout } = await taps(['show', '--db', shown.db, '--turn', '1']);
  expect(
    stdout
      .replace(/[\d:.]{12}/, 'TIME')
      .split('\n')
      .slice(2),
  ).toEqual([
    'Session s, in /work',
    '',
    'Turn 1, TIME',
    '  user        go',
    '  call 1      quote on shipping, success, contradicted, 1.0 ms',
    '              arguments.kg: reported 1, on the wire 2',
    '              {"kg":2}',
    '              → ok',
    '  permission  allowed: mcp__shipping__quote',
    '  call 2      book on shipping, success, unreported, 1.0 ms',
    '              {}',
    '              → ok',
    '  plan        [x] Ship',
    '  agent       Done\\u001b[2J',
    '              Turn 2',
    '  stop        end_turn, 11 ms',
    '',
  ]);
  expect(await tapsJson(['show', '--db', shown.db])).toEqual(shown.sessions());
});

test('--evidence is the default for the expectations of a file', async () => {
  const fields = { kind: 'execute', title: 'Run', rawInput: { command: 'npm test' } };
  const { db } = await runOfTurn((c) => c.begin('a', fields).finish('a'));
  const codeOf = async (expectation, ...flags) => {
    const input = JSON.stringify([expectation, { stopReason: 'end_turn' }]);
    return (await taps(['expect', '-', '--db', db, ...flags], { input })).code;
  };
  expect(await codeOf({ terminal: 'npm test' })).toBe(3);
  expect(await codeOf({ terminal: 'npm test' }, '--evidence', 'any')).toBe(0);
  expect(await codeOf({ terminal: 'npm test', evidence: 'wire' }, '--evidence', 'any')).toBe(3);
});
