import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as library from 'agent-taps';
import { matchers } from 'agent-taps/matchers';
import { expect, test } from 'vitest';
import { Conversation, FAILED } from '../support/conversations.js';
import { userShell } from '../support/docs.js';
import { withClient } from '../support/mcp.js';
import {
  ACP_TAP,
  CLI,
  DEMO_SERVER,
  fixture,
  MCP_TAP,
  NODE,
  newDb,
  parseLines,
  ROOT,
  run,
  taps,
} from '../support/processes.js';

// What programs may rely on. Nothing here may go or change its name; what is added is added to interface.json.
const PINNED = JSON.parse(readFileSync(join(ROOT, 'test/project/interface.json'), 'utf8'));

const sorted = (names) => [...new Set(names)].sort().join(' ');
const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
const membersOf = (object) => [
  ...Object.keys(object),
  ...Object.getOwnPropertyNames(Object.getPrototypeOf(object)).filter((name) => !(name in {})),
];

/** These hold a user's or a protocol's own keys. */
const OPAQUE =
  /^(arguments|result|error|params|meta|content|rawInput|rawOutput|value|options|first|second|before|after)$/;

function fieldsOf(value, path = '') {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, path));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => [
    path + key,
    ...(OPAQUE.test(key) ? [] : fieldsOf(member, `${path}${key}.`)),
  ]);
}

function namesDeclaredIn(file) {
  const text = readFileSync(file, 'utf8');
  const listed = captured(text, /export (?:type )?\{([^}]*)\}/g).flatMap((list) =>
    list.split(',').map((item) => item.trim().split(' ').at(-1)),
  );
  const passedOn = captured(text, /export \* from '(.*)\.js'/g).flatMap((path) =>
    namesDeclaredIn(join(dirname(file), `${path}.d.ts`)),
  );
  return [...listed, ...passedOn, ...captured(text, /export (?:declare \w+|interface|type) (\w+)/g)].filter(Boolean);
}

function conversation(name, kg) {
  const c = new Conversation();
  c.name = name;
  for (const line of c.lines) if (line.run) line.run = name;
  return c.turn(
    (one) => {
      one.call('quote', { kg }).begin('a').permit('a', 'yes').send('quote', {}, FAILED).finish('a').say('Done.');
      one
        .tell('usage_update', { used: 1, size: 2, cost: { amount: 1, currency: 'USD' } })
        .tell('plan', { entries: [] });
      one
        .ask('fs/read_text_file', { path: '/a' }, { content: '' })
        .ask('terminal/create', { command: 'ls' }, { terminalId: 't' });
    },
    { usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 } },
  );
}

test('the exports', async () => {
  const recorded = await conversation('a', 1).run();
  const tap = library.tapServer('node');
  const { bin, exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect({
    package: sorted([...Object.keys(bin), ...Object.keys(exports)]),
    values: sorted(Object.keys(library)),
    types: sorted(namesDeclaredIn(join(ROOT, 'dist/index.d.ts')).filter((name) => !(name in library))),
    matchers: sorted([...Object.keys(matchers), ...namesDeclaredIn(join(ROOT, 'dist/matchers.d.ts'))]),
    errorCodes: sorted(captured(readFileSync(join(ROOT, 'dist/text/errors.d.ts'), 'utf8'), /'([A-Z_]+)'/g)),
    Recording: sorted(membersOf(library.openRecording(recorded.db))),
    Run: sorted(membersOf(recorded)),
    Runs: sorted(membersOf(library.openRuns({ db: recorded.db }))),
    Overview: sorted(fieldsOf(library.openRuns({ db: recorded.db }).stats())),
    Tap: sorted(membersOf(tap)),
    Exchange: sorted(fieldsOf(recorded.exchanges())),
    CheckResult: sorted(fieldsOf(recorded.evaluateChecks())),
    rules: sorted(recorded.evaluateChecks().checked.rules),
  }).toEqual(PINNED.exports);
});

test('the commands and their flags', async () => {
  const { stdout } = await taps(['completion', 'fish']);
  const flags = {};
  for (const [, name, flag] of stdout.matchAll(/__taps_in ([^']+)' -l (\S+)/g))
    flags[`taps ${name}`] = `${flags[`taps ${name}`] ?? ''} ${flag}`.trim();
  for (const [name, script] of [
    ['acp-tap', ACP_TAP],
    ['mcp-tap', MCP_TAP],
  ])
    flags[name] = captured((await run([NODE, script, '--help'])).stdout, /^ {2}--(\S+)/gm).join(' ');
  expect(flags).toEqual(PINNED.flags);
});

test('the fields of JSON lines', async () => {
  const shell = userShell();
  const db = newDb();
  for (const [name, kg] of [
    ['a', 1],
    ['b', 2],
  ])
    await conversation(name, kg).run(db);
  const config = join(shell.cwd, 'mcp.json');
  writeFileSync(config, JSON.stringify({ mcpServers: { shipping: { command: NODE, args: [DEMO_SERVER] } } }));
  const env = { ...shell.env, TAPS_DB: db, TAPS_RUN: 'a', TAPS_SYSTEM_ROOT: shell.cwd };
  const commands = [
    ...[
      'frames',
      'calls',
      'show',
      'check',
      'stats',
      'ls --grep quote',
      'expect --tool quote',
      'diff a b',
      'prune --run b --dry-run',
    ].map((line) => line.split(' ')),
    ['import', fixture('format-1/export.ndjson'), '--db', newDb()],
    ['run', '--agent', 'demo', '--prompt', 'Quote 2 kg', '--db', newDb()],
    ['wrap', '--config', config, '--all', '--dry-run'],
    ['doctor', '--config', config],
  ];
  const fields = await Promise.all(
    commands.map(async (words) => [
      words[0],
      sorted(fieldsOf(parseLines((await taps([...words, '--json'], { ...shell, env })).stdout))),
    ]),
  );
  expect(Object.fromEntries(fields)).toEqual(PINNED.json);
});

test("the keys of expectation and scenario files, and the bridge's tools", async () => {
  const keysIn = (schema) =>
    typeof schema === 'object' && schema !== null
      ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(keysIn)]
      : [];
  const schemaOf = (name) => JSON.parse(readFileSync(join(ROOT, `schemas/${name}.schema.json`), 'utf8'));
  const { tools } = await withClient({ command: NODE, args: [CLI, 'bridge', '--db', newDb()] }, (client) =>
    client.listTools(),
  );
  expect({
    expectations: sorted(keysIn(schemaOf('expectations'))),
    scenario: sorted(keysIn({ ...schemaOf('scenario'), $defs: {} })),
    ...Object.fromEntries(tools.map(({ name, inputSchema }) => [name, sorted(keysIn(inputSchema))])),
  }).toEqual(PINNED.keys);
});
