import { dirname } from 'node:path';
import { openRecording } from 'agent-taps';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskCommand } from '../../src/store/masking/command-lines.js';
import { withPlainMasks as maskLine } from '../../src/store/masking/masker.js';
import { bytesIn, streamOf } from '../support/database.js';
import { withMasks, withSecrets } from '../support/masks.js';
import { acpTap, newDb, run } from '../support/processes.js';
import { callTool, ndjson, request, response, textResult } from '../support/recordings.js';

test.each([
  '{"params":{"mcpServers":[{"name":"a","env":[{"name":"PLAIN","value":"«1»"},{"value":"«two»","name":"B"}]}]}}',
  '{ "params" : { "headers" : [ { "name":"Authorization", "value" : "«Bearer a\\"b\\\\»" } ] }, "n": 1.0, "id": 9007199254740993 }\r',
  '{"method":"providers/set","params":{"headers":{"X-Key":"«k»","name":"«n»"},"baseUrl":"https://me:«pw»@host/v1"}}',
  '{"result":{"authMethods":[{"type":"terminal","env":{"A":"«é😀»"},"args":["--login"]}]}}',
  '{"params":{"env":["A=«b=c»"],"e\\u006ev":{"K":"«escaped key»"}}}',
  '{"params":{"url":"https:\\/\\/host\\/mcp?team=7&api_key=«k\\u00e9y»&access_token=«t»#top"}}',
  '{"params":{"uri":"postgres://app:«p@ss»@db/shop"}}',
  '{"params":{"url":"https://«aVeryLongTokenInPlaceOfAUser»@host/x"}}',
  '{"params":{"command":"srv","args":["--token","«t»","--api-key=«k»","--port","80","-e","A=«b»","--header","X-Id: «7»"]}}',
  '{"params":{"command":"curl -u me:«pw» -H \'Cookie: «a=b; c»\' --password=\\"«two words»\\" https://host"}}',
  '{"params":{"command":"sh","args":["-c","GITHUB_TOKEN=«abc» srv --secret «s» --verbose"]}}',
  '{"params":{"args":["--config","{\\"apiKey\\":\\"«k»\\",\\"zone\\":\\"eu\\"}","«sk-abcdefghijklmnopqrstuvwx»"]}}',
  '{"params":{"_meta":{"proxyConfig":{"proxies":[{"proxy":{"headers":{"proxy_key":"«p»"}}}]},"api-key":"«g»","progressToken":"t"}}}',
  '{"params":{"_meta":{"proxy_key":"«p»"}}}',
  '{"params":{"_meta":{"example.com/apiKey":"«a»","x-api-key":"«b»","proxyUrl":"http://me:«c»@proxy"}}}',
  '{"params":{"_meta":{"accessToken":"«a»"}}}',
  '{"result":{"contents":[{"uri":"postgres://app:«pw»@db","text":"postgres://app:«anywhere»@db"}]}}',
  '{"params":{"args":["--secretKey","«a»","--db-pwd=«b»","Server=x;Pwd=«c»","--api-keys","«d»","--headers","X-API-Key","«e»"]}}',
  '[{"params":{"env":{"A":"«in a batch»"}}}]',
  '{"params":{"env":[{"name":"A","value":"«cut off in the mid»',
  'debug: got {"env":{"A":"«in a log line»"}} at noon',
])('masks %s', (text) => {
  expect(maskLine(withSecrets(text))).toBe(withMasks(text));
  expect(maskLine(withMasks(text))).toBe(withMasks(text));
});

test('masks a number as a string, which keeps the line JSON', () => {
  expect(maskLine('{"env":{"PIN":1234,"UNSET":null}}')).toBe('{"env":{"PIN":"[masked]","UNSET":null}}');
});

test.each([
  callTool(1, 'deploy', { env: { STAGE: 'production' }, url: 'https://host/?token=mine', command: 'x --token y' }),
  response(1, textResult('{"env":{"A":"b"}}', { structuredContent: { headers: { a: 'b' } } })),
  response(1, { tools: [{ name: 'run', inputSchema: { properties: { env: { type: 'object' } } } }] }),
  response(1, { authMethods: [{ id: 'key', _meta: { 'api-key': { provider: 'google' } } }] }),
  request(1, 'session/new', {
    mcpServers: [{ args: ['--max-tokens', '9', '--no-auth', 'dir', '--token-file', 'f'], env: [] }],
  }),
  request(1, 'terminal/create', { command: 'git clone ssh://git@host/repo && docker run -u 1000:1000 img' }),
  request(1, 'terminal/create', { command: 'git commit -m "Support Bearer authentication" && grep -e foo=bar' }),
  request(1, 'session/new', { args: ['run', '-u', 'node:node', '-e', 'GITHUB_TOKEN', 'ghcr.io/image'] }),
  request(1, 'resources/read', { uri: 'file:///home/me/sk-learn-tutorial-notebooks/a.py' }),
])('leaves evidence alone: %j', (message) => {
  expect(maskLine(JSON.stringify(message))).toBe(JSON.stringify(message));
});

test('masks a command line', () => {
  const words = [
    'srv',
    '--password',
    '«two words»',
    'redis://:«pw»@host',
    '--auth',
    '--verbose',
    'DB_PASSWORD=«x»',
    'MODE=fast',
    `«xoxb-${'1'.repeat(10)}»`,
    'X-Api-Key',
    '«plain»',
  ];
  expect(maskCommand(words.map(withSecrets))).toEqual(words.map(withMasks));
});

test('any value is masked, and nothing else changes, wherever the line is cut', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.jsonValue(), fc.nat(), (text, payload, place) => {
    const line = (value) => JSON.stringify({ arguments: payload, env: [{ name: text, value }], content: payload });
    const whole = line(`SECRET${text}`);
    expect(maskLine(whole)).toBe(line('[masked]'));
    expect(maskLine(whole.slice(0, place % whole.length))).not.toContain('SECRET');
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test('copes with deep nesting and long runs of one character', () => {
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  expect(maskLine(`{"a":${deep},"env":{"A":"b"}}`)).toBe(`{"a":${deep},"env":{"A":"[masked]"}}`);
  for (const piece of ['a', '\\\\', '://', "' ", '?a', '-', 'Bearer ']) {
    const line = `{"command":"${piece.repeat(100_000)}"}`;
    expect(maskLine(line) === line).toBe(true);
  }
});

test('a command line in the place of the program is masked in the record of its failure', async () => {
  const db = newDb();
  expect((await run(acpTap(db, ['srv --token hunter2']))).code).toBe(127);
  expect(openRecording(db).run().frames()).toMatchObject([
    { line: 'acp-tap: srv --token [masked]: command not found' },
  ]);
  expect(bytesIn(dirname(db)).includes('hunter')).toBe(false);
});

test('a tap forwards credentials, and stores them only under --no-mask', async () => {
  const secret = ndjson(
    request(1, 'session/new', { mcpServers: [{ name: 'RAW', env: [{ name: 'A', value: 'hunter2' }] }] }),
  );
  const input = Buffer.from(`${secret}plain\n${secret.replace('RAW', '\xff')}${secret.slice(0, -9)}`, 'latin1');
  const command = ['sh', '-c', 'cat', '--token', 'hunter2'];

  const db = newDb();
  expect((await run(acpTap(db, command), input)).bytes).toEqual(input);
  const frames = openRecording(db).run().frames({ from: 'client' });
  expect(frames.map((frame) => frame.masked)).toEqual([true, false, true, true]);
  expect(streamOf(frames).toString('latin1')).toBe(input.toString('latin1').replace(/hunter2?/g, '[masked]'));
  expect(bytesIn(dirname(db)).includes('hunter')).toBe(false);

  const unmasked = newDb();
  await run(acpTap(unmasked, command, ['--no-mask']), input);
  expect(streamOf(openRecording(unmasked).run().frames({ from: 'client' }))).toEqual(input);
  expect(openRecording(unmasked).runs()[0].connections[0].command).toEqual(command);
});

test('what is too long to search is masked unread, except the content of a data URL', () => {
  const mebibyte = 'a'.repeat(1024 * 1024);
  const masked = (params) => JSON.parse(maskLine(JSON.stringify(params)));
  expect(masked({ url: `https://host/${mebibyte}`, id: 1 })).toEqual({ url: '[masked]', id: 1 });
  expect(masked({ uri: `data:image/png;base64,${mebibyte}` }).uri).toHaveLength(22 + mebibyte.length);
  const { args } = masked({ args: Array(3).fill(mebibyte.slice(9)) });
  expect(args.map(({ length }) => length)).toEqual([mebibyte.length - 9, mebibyte.length - 9, '[masked]'.length]);
});

test('after 100,000 secrets, the rest of a line is masked', () => {
  const line = maskLine(`{"env":{"A":[${'1,'.repeat(100_002)}1]},"headers":{"B":"SECRET"}}`);
  expect(line).toBe(`{"env":{"A":[${'"[masked]",'.repeat(100_000)}"[masked]"[masked]`);
});
