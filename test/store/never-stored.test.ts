import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { withPlainMasks } from '../../src/store/masking/masker.js';
import { Conversation } from '../support/conversations.js';
import { bytesIn } from '../support/database.js';
import { runOfFault } from '../support/fault-files.js';
import { plainMasks, withMasks, withSecrets } from '../support/masks.js';
import { acpTap, mcpTap, NODE, newDb, run, script, start, until } from '../support/processes.js';
import { callTool, ndjson, request, response, textResult, update } from '../support/recordings.js';

const TOKEN = `ghp_${'aB3dE6'.repeat(6)}`;
const KEY = ['BEGIN', 'END'].map((side) => `-----${side} PRIVATE KEY-----`);
const KEY_LINES = [KEY[0], ...['aB3d', 'eF4g', 'hI5j'].map((part) => part.repeat(16)), 'Zz9==', KEY[1]];
const linesIn = (db, filter = {}) =>
  openRecording(db)
    .run()
    .frames(filter)
    .map(({ line }) => plainMasks(line));

test.each([
  JSON.stringify(callTool(1, 'login', { key: `«${TOKEN}»`, note: `MY_«${TOKEN}»` })),
  JSON.stringify(response(1, textResult(`key:\n«${KEY_LINES.join('\n')}»\nDB_PASSWORD=stays`))),
  `{ token: '«${TOKEN}»' } is no JSON`,
  'postgres://u:«FAKE#pw3»@h/db mysql://u:«a/b?c»@db.example:3306/x redis://:«p@ss/w»@cache',
  'https://me:«a/b#c»@example.com/x amqp://u:«123/456»@mq/vhost',
  'postgres://app:«p@ss.w/S»@db.example/app postgres://me@corp.com:«ab#S»@db/app https://bob:«123/S»@git.example.com/x',
  'UID=sa;PWD={«se;cret»}; jdbc:oracle:thin:scott/«tiger»@db:1521:x',
  `Server=db;Password="«S;x»" host=db user=a password='«S x»' Password=«S»;Server=db`,
  '{"method":"_x/login","params":{"auth":{"type":"api","key":"«a»"}}}',
  '{"result":{"tokens":{"access":"«b»","count":3}}}',
  'connect(host=h, user=u, password=db_password, port=5) http://web:8080/users/a@b.example',
  'user:«FAKEpw2»@tcp(h:3306)/db root:«p@:/w»@unix(/tmp/s)/db',
  'host=db password=«abc» Server=x;Pwd=«def»; jdbc:mysql://h/db?user=a&password=«ghi»',
  '{"method":"_vendor/login","params":{"auth":{"refreshToken":"«r»","apiKey":"«k»"},"pageToken":"p","max_tokens":3}}',
  '{"params":{"mcpServers":[{"url":"https://host/s/«Zm9vYmFy12345678abcdZZ==»/mcp"},{"args":["https://host/model-context-protocol-v2?«0f8fad5b-d9cb-469f-a165-70867728950e»"]}]}}',
  '{"params":{"uri":"https://host/documents/0f8fad5b-d9cb-469f-a165-70867728950e"}}',
  '{"params":{"args":["app:«pw»@db.example:5432/shop","img:tag@sha256:1234"]}}',
])('masks %s', (line) => {
  expect(withPlainMasks(withSecrets(line))).toBe(withMasks(line));
});

test('a large result with one token loses nothing else', () => {
  const line = (token) =>
    JSON.stringify(response(1, { content: [...Array(150_000).fill({ type: 'text', data: 'a' }), token] }));
  expect(withPlainMasks(line(TOKEN)) === line('[masked]')).toBe(true);
});

test("a token in the answer to an extension's method is not stored", async () => {
  const stored = await runOfFault('token-in-extension.ndjson');
  expect(stored.frames({ grep: 'accessToken' })).not.toEqual([]);
  expect(bytesIn(dirname(stored.db)).includes('made-up')).toBe(false);
});

test("the credentials of a tap's command and environment are masked where its child repeats them", async () => {
  const db = newDb();
  const env = { MY_API_KEY: 'opaque-one', DATABASE_URL: 'postgres://app:opaque-two@db/x', COMMIT: '0a1b2c3d4e5f6a7b' };
  const say = 'echo "$1 $MY_API_KEY opaque-two $COMMIT" >&2; echo "{\\"result\\":\\"$1\\"}"';
  const { stderr } = await run(
    mcpTap(db, ['sh', '-c', say.replace('opaque-two', 'opaque""-two'), '--api-key', 'opaque-3']),
    '',
    { env },
  );
  expect(stderr).toBe('opaque-3 opaque-one opaque-two 0a1b2c3d4e5f6a7b\n');
  expect(linesIn(db).sort()).toEqual(['[masked] [masked] [masked] 0a1b2c3d4e5f6a7b', '{"result":"[masked]"}']);
  expect(bytesIn(dirname(db)).includes('opaque-')).toBe(false);
  expect(statSync(`${db}-key`).mode & 0o777).toBe(0o600);
});

test.each([
  [{ DB_PASSWORD: 'x7Q!' }, []],
  [{}, ['--password=x7Q!']],
])("a short credential of a tap's own is masked where its child repeats it: %j %j", async (env, words) => {
  const db = newDb();
  await run(mcpTap(db, ['sh', '-c', 'printf "no x%sQ!\\n" 7 >&2', ...words]), '', { env });
  expect(linesIn(db)).toEqual(['no [masked]']);
});

test('a credential is remembered from one ingest to the next, though it is not on disk meanwhile', async () => {
  const db = newDb();
  const tap = start(acpTap(db, ['cat']));
  const env = Object.entries({ GH: 'opaqueValue123', NODE_ENV: 'production', APP: 'shop-app-2024' });
  const server = { name: 'gh', env: env.map(([name, value]) => ({ name, value })) };
  tap.child.stdin.write(ndjson(request(1, 'session/new', { cwd: '/work/shop-app-2024', mcpServers: [server] })));
  await until(() => expect(linesIn(db)).toHaveLength(2));
  await until(() => expect(bytesIn(dirname(db)).includes('opaqueValue123')).toBe(false));
  await tap.finish('opaqueValue123 in production, /work/shop-app-2024\n');
  expect(linesIn(db).at(-1)).toBe('[masked] in production, /work/shop-app-2024');
});

test('a credential is also masked where it was stored before a message showed it to be one', async () => {
  const db = newDb();
  const tap = start(acpTap(db, ['cat']));
  tap.child.stdin.write('signed in with red-panda-8899\n');
  await until(() => expect(linesIn(db)).toHaveLength(2));
  await tap.finish(`again red-panda-8899\n${ndjson(request(1, '_x/login', { apiKey: 'red-panda-8899' }))}`);
  expect(linesIn(db, { from: 'agent' }).slice(0, 2)).toEqual(['signed in with [masked]', 'again [masked]']);
  expect(bytesIn(dirname(db)).includes('red-panda')).toBe(false);
});

test('what an agent was given for a server is masked on the stderr of that server', async () => {
  const db = newDb();
  const agent = script(`require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const [{ command, args, env: [{ name, value }] }] = JSON.parse(line).params.mcpServers;
    require('child_process').spawnSync(command, args, { env: { ...process.env, [name]: value } });
  })`);
  const server = { name: 'gh', command: NODE, args: ['-e', 'console.error(process.env.GH)'] };
  const mcpServers = [{ ...server, env: [{ name: 'GH', value: 'opaqueValue123' }] }];
  await run(acpTap(db, agent, ['--tap-mcp']), ndjson(request(1, 'session/new', { cwd: '/', mcpServers })));
  expect(linesIn(db, { from: 'stderr' })).toEqual(['[masked]']);
  expect(bytesIn(dirname(db)).includes('opaqueValue123')).toBe(false);
});

test.each([2, 10, 30])('a token whose first %i characters were stored before the rest came is masked', async (cut) => {
  const db = newDb();
  const tap = start(acpTap(db, ['cat']));
  const chunk = (text) => update('s', { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  tap.child.stdin.write(ndjson(chunk(`It is ${TOKEN.slice(0, cut)}`)));
  await until(() => expect(linesIn(db)).toHaveLength(2));
  await tap.finish(
    ndjson(
      ...TOKEN.slice(cut)
        .match(/.{1,3}/g)
        .map(chunk),
      chunk(', I think.'),
    ),
  );
  const said = linesIn(db, { from: 'agent' }).map((line) => JSON.parse(line).params.update.content.text);
  expect(said.join('')).toMatch(/^It is (\[masked\]){1,2}, I think\.$/);
});

test.each([1, 2, 3, 4, 5])(
  'a private key on stderr is masked, also if ingest comes after %i of its lines',
  async (cut) => {
    const db = newDb();
    const tap = start(mcpTap(db, ['sh', '-c', 'cat >&2']));
    tap.child.stdin.write(`${KEY_LINES.slice(0, cut).join('\n')}\n`);
    await until(() => expect(linesIn(db, { from: 'stderr' })).toHaveLength(cut));
    await tap.finish(`${KEY_LINES.slice(cut).join('\n')}\nafter\n`);
    expect(linesIn(db, { from: 'stderr' })).toEqual([...KEY_LINES.map(() => '[masked]'), 'after']);
  },
);

test("a token in the base64 of a terminal's output is not stored, whole or in chunks", async () => {
  const c = new Conversation({ version: 2 }).turn((c) => {
    for (const text of [`one ${TOKEN}\ntwo ${TOKEN.slice(0, 9)}`, `${TOKEN.slice(9)}\n`])
      c.tell('terminal_output_chunk', { terminalId: 't', data: Buffer.from(text).toString('base64') });
  });
  const [{ entries }] = (await c.run()).sessions();
  expect(plainMasks(entries.find(({ kind }) => kind === 'terminal').output)).toBe('one [masked]\ntwo [masked]\n');
});
