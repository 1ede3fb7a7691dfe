import { readFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exportRun, importRuns, openRecording } from 'agent-taps';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskOutgoing, plainMasks } from '../support/masks.js';
import { newDb, parseLines, taps } from '../support/processes.js';
import { request, response, Script, textResult, update } from '../support/recordings.js';

// Put together here, so that no scanner takes this file for a leak.
const body = (length) => 'aB3dE6gH9j'.repeat(10).slice(0, length);
const GITHUB = `ghp_${body(36)}`;
const TOKENS = [
  GITHUB,
  `github_pat_${body(22)}_${body(59)}`,
  `sk-${body(48)}`,
  `sk-ant-api03-${body(80)}`,
  `sk_live_${body(24)}`,
  `glpat-${body(20)}`,
  `xoxb-1234567890-${body(24)}`,
  `AIza${body(35)}`,
  `AKIA${body(16).toUpperCase()}`,
  `npm_${body(36)}`,
  `hf_${body(34)}`,
  `pypi-AgE${body(60)}`,
  `ya29.${body(40)}`,
  `SG.${body(22)}.${body(43)}`,
  `dckr_pat_${body(27)}`,
  `ATATT3${body(60)}`,
  `AGE-SECRET-KEY-1${body(58).toUpperCase()}`,
  `eyJ${body(17)}.eyJ${body(40)}.${body(43)}`,
];
const marker = (side) => `-----${side} RSA PRIVATE KEY-----`;
const KEY_LINES = [marker('BEGIN'), body(64), body(64), 'Zz==', marker('END')];

async function exported(run, options = {}) {
  const output = new PassThrough();
  const [result] = await Promise.all([text(output), exportRun(run, output, options)]);
  return result;
}
const framesOf = (file) => parseLines(plainMasks(file)).filter(({ type }) => type === 'frame');

test.each(TOKENS)('%s is masked wherever it stands', (token) => {
  const places = ['§', 'key=§;', 'a\n§\tb', '\x1b[1;31m§\x1b[0m', 'q=a%20§', 'é§é', '"§"', 'C:\\§'];
  const forms = [(one) => JSON.stringify(one), (one) => JSON.stringify({ text: JSON.stringify({ [one]: 1 }) })];
  for (const place of places) {
    for (const form of forms)
      expect(maskOutgoing(form(place.replace('§', token)))).toBe(form(place.replace('§', '[masked]')));
  }
});

test.each([
  [`"\\u0067hp_${body(35)}\\u0041\\n"`, '"[masked]\\n"'],
  [`"Authorization: Bearer ${body(20)}\\/x\\u002B="`, '"Authorization: Bearer [masked]"'],
  [`{"Authorization":"Basic ${body(20)}"}`, '{"Authorization":"Basic [masked]"}'],
  ['"postgres:\\/\\/me:hunter2@db/x?a=1&token=abc"', '"postgres:\\/\\/me:[masked]@db/x?a=1&token=[masked]"'],
  [JSON.stringify(`key:\n${KEY_LINES.join('\n')}\nend`), '"key:\\n[masked]\\nend"'],
  [JSON.stringify(KEY_LINES.map((line, index) => ` ${index}→${line}`).join('\n')), '" 0→[masked]"'],
  [
    JSON.stringify([`${KEY_LINES.slice(0, 3).join('\n')}\n(cut)`, marker('END')]),
    `["[masked]\\n(cut)","${marker('END')}"]`,
  ],
])('%s is masked', (line, masked) => {
  expect(maskOutgoing(line)).toBe(masked);
});

test.each([
  'task-management-and-scheduling-service-v2 sk-learn-is-a-library-for-machine-learning',
  'Bearer authentication/authorization, Bearer YOUR_ACCESS_TOKEN_HERE',
  'npm_config_global_prefix_directory_setting hf_hub_download ASIAPACIFICHEADQUARTERS',
  '{"url":"https://example.com:8080","mail":"me@example.com","commit":"3f786850e387550fdab836ed7e6dc881de23001b"}',
  `if (pem.startsWith('${marker('BEGIN')}')) return parsePrivateKeyFromPemEncodedText(pem);`,
])('%s is left alone', (line) => {
  expect(maskOutgoing(line)).toBe(line);
});

test('JSON stays valid, and loses only its tokens', () => {
  const noise = [
    '\\',
    '"',
    '\n',
    'n',
    'u',
    '://',
    '@',
    ':',
    '?token=',
    'Bearer ',
    'é',
    '\ud83d',
    body(30),
    ...KEY_LINES,
  ];
  const word = fc.oneof(fc.constantFrom(...noise), fc.constantFrom(...TOKENS.map((token) => ` ${token} `)));
  const string = fc.array(word).map((words) => words.join(''));
  fc.assert(
    fc.property(fc.array(string), (strings) => {
      const masked = maskOutgoing(JSON.stringify(strings));
      expect(JSON.parse(masked)).toHaveLength(strings.length);
      expect(TOKENS.filter((token) => masked.includes(token))).toEqual([]);
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test('very long words and many near misses come to an end', () => {
  expect(maskOutgoing(`ghp_${'a'.repeat(20_000_000)}`)).toBe('[masked]');
  for (const unit of ['sk-', 'eyJ-', '://', marker('BEGIN'), '\\']) {
    const line = unit.repeat(1_000_000 / unit.length);
    expect(maskOutgoing(line) === line).toBe(true);
  }
});

test('an export masks every part of a run and flags the frames, unless told not to', async () => {
  const script = new Script();
  const bytes = Buffer.from(`\xff ${GITHUB} \xfe`, 'latin1');
  const server = script.server('shipping', { command: ['serve', GITHUB], cwd: `/${GITHUB}`, mask: false });
  server
    .call(1, 'login', { key: GITHUB }, textResult(`Welcome, ${GITHUB}`))
    .stderr(`using ${GITHUB}`)
    .stderr(bytes.toString(), { base64: bytes.toString('base64') })
    .client(request(2, 'ping'), { sent: JSON.stringify(request(2, 'ping', { key: GITHUB })) })
    .peer(response(2, {}), { http: { path: `/${GITHUB}` }, note: GITHUB })
    .stderr('plain')
    .end({ loss: `no ${GITHUB}` });
  const run = await script.run();

  const { stdout } = await taps(['export', '--db', run.db]);
  expect(stdout).not.toContain(body(10));
  const frames = framesOf(stdout);
  expect(frames.map(({ masked }) => masked)).toEqual([...Array(6).fill(true), undefined]);
  expect(plainMasks(Buffer.from(frames[3].base64, 'base64').toString('latin1'))).toBe('\xff [masked] \xfe');
  const [, ...unmasked] = parseLines((await taps(['export', '--db', run.db, '--no-mask'])).stdout);
  expect(unmasked.map(({ seq: _seq, checksum: _checksum, ...line }) => line)).toEqual(
    parseLines(script.text()).slice(1),
  );
});

test('in a copy, a token can still be asserted on, and a password cannot be tried', async () => {
  const script = new Script();
  script.server().call(1, 'login', { key: GITHUB, password: 'hunter2', user: 'me' });
  const db = newDb();
  await importRuns(Readable.from([await exported(await script.run())]), { db });
  const outcomeOf = (argumentsInclude, more = {}) =>
    openRecording(db)
      .run()
      .evaluateToolCall('login', { argumentsInclude, ...more }).outcome;
  expect([outcomeOf({ key: GITHUB }), outcomeOf({ key: `${GITHUB}x` })]).toEqual(['pass', 'fail']);
  for (const password of ['hunter2', 'hunter3'])
    expect([outcomeOf({ password }), outcomeOf({ password }, { count: 0 })]).toEqual(['cannot-tell', 'cannot-tell']);
  expect(outcomeOf({ user: 'me' })).toBe('pass');
});

test('a token that is streamed in chunks, and a key on many lines of stderr, are masked', async () => {
  const script = new Script();
  const agent = script.agent();
  const say = (session, words) =>
    agent.peer(update(session, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: words } }));
  // So long that the text is searched in two goes.
  const long = 'It is\n'.repeat(40_000);
  say('s', `${long}gh`);
  say('other', ' unrelated ');
  say('s', GITHUB.slice(2, 12));
  say('s', GITHUB.slice(12));
  agent.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
  say('s', 'Next');
  for (const line of ['before', ...KEY_LINES, 'after']) agent.stderr(line);

  const frames = framesOf(await exported(await script.run())).slice(4);
  const shown = ({ from, line }) => (from === 'stderr' ? line : JSON.parse(line).params.update?.content.text);
  expect(frames.map(shown)).toEqual([
    ...[`${long}[masked]`, ' unrelated ', '', '', undefined, 'Next'],
    ...['before', ...Array(5).fill('[masked]'), 'after'],
  ]);
  expect(frames.filter(({ masked }) => masked)).toHaveLength(8);
});

test("what was recorded with --no-mask gets the taps' masks", async () => {
  const script = new Script();
  script
    .connection('acp', 'agent', { mask: false, command: ['agent', '--api-key', 'hunter2'] })
    .client(request(1, 'session/new', { mcpServers: [{ name: 'n', env: [{ name: 'A', value: 'hunter2' }] }] }));
  const run = await script.run();
  const secretsKept = async (options) => (await exported(run, options)).split('hunter2').length - 1;
  expect([await secretsKept({}), await secretsKept({ mask: false })]).toEqual([0, 2]);
});

test('a file named .html is a page', async () => {
  const script = new Script();
  script.server().stderr('hello');
  const { db } = await script.run();
  await taps(['export', '--db', db, `${db}.html`]);
  expect(readFileSync(`${db}.html`, 'utf8')).toMatch(/^<!doctype html>/i);
});

test("a token is masked in each chunk of a tool's output, also between another call's", async () => {
  const script = new Script();
  const agent = script.agent([], 2);
  const pieces = { one: `key ${GITHUB.slice(0, 10)}`, other: 'fine', ONE: `${GITHUB.slice(10)} end` };
  for (const [id, text] of Object.entries(pieces)) {
    const content = { type: 'content', content: { type: 'text', text } };
    agent.peer(update('s', { sessionUpdate: 'tool_call_content_chunk', toolCallId: id.toLowerCase(), content }));
  }
  const chunks = framesOf(await exported(await script.run())).slice(-3);
  const texts = chunks.map(({ line }) => JSON.parse(line).params.update.content.content.text);
  expect(texts).toEqual(['key [masked]', 'fine', ' end']);
});

test.each(['terminal_output', 'terminal_output_delta'])(
  'a key that a command prints is masked in each %s',
  async (name) => {
    const script = new Script();
    const agent = script.agent();
    for (const line of [...KEY_LINES, 'done']) {
      const _meta = { [name]: { data: `${line}\n`, terminal_id: 't' } };
      agent.peer(update('s', { sessionUpdate: 'tool_call_update', toolCallId: 't', _meta }));
    }
    const chunks = framesOf(await exported(await script.run())).slice(4);
    const output = chunks.map(({ line }) => JSON.parse(line).params.update._meta[name].data).join('');
    expect(output).toBe('[masked]\ndone\n');
  },
);
