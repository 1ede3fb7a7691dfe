import { dirname } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, test } from 'vitest';
import { bytesIn, query } from '../support/database.js';
import { brief, editorOn, folderWith } from '../support/disk.js';
import { plainMasks } from '../support/masks.js';
import { mcpTap, newDb, run } from '../support/processes.js';
import { request, Script } from '../support/recordings.js';

const SECRET = 'opaque-value-1';
const login = (accessToken = SECRET) => request(1, '_x/login', { accessToken });
const isStored = (db) => bytesIn(dirname(db)).includes('opaque');

test('a credential in an earlier patch is masked as in its report, and no verdict changes', async () => {
  const editor = await editorOn();
  const folder = folderWith({ 'a.txt': 'old\n', 'b.txt': 'old\n' });
  const session = await editor.open(folder);
  const edit = (path, to, written = to) => ({ edit: path, from: 'old\n', to, write: { [path]: written } });
  await editor.turn(session, [edit('a.txt', `use ${SECRET}\n`), edit('b.txt', `use ${SECRET}\n`, 'none of that\n')]);
  const verdicts = brief(editor.run().changes());
  expect([...verdicts, isStored(editor.db)]).toEqual(['modified a.txt confirmed', 'modified b.txt contradicted', true]);
  const mcpServers = [{ name: 'x', command: 'x', args: [], env: [{ name: 'API_KEY', value: SECRET }] }];
  await editor.open(folder, { mcpServers });
  await editor.tap.finish();
  expect(brief(editor.run().changes())).toEqual(verdicts);
  expect([editor.run().summary().complete, isStored(editor.db)]).toEqual([true, false]);
});

test.each([SECRET, 'opaque"value\\1'])('%s is masked in each place where it was stored before', async (secret) => {
  const script = new Script();
  const http = { path: `/${secret}`, headers: { 'content-type': 'text/plain' } };
  const bytes = Buffer.concat([Buffer.of(0xff), Buffer.from(` ${SECRET}`)]);
  const server = script.server('a', {
    command: ['serve', secret],
    url: `https://a.example/${encodeURIComponent(secret)}`,
  });
  server.client({ text: secret }, { http });
  if (secret === SECRET) server.stderr(bytes.toString(), { base64: bytes.toString('base64'), note: secret });
  const line = JSON.stringify({ told: secret });
  script.lines.push({ type: 'observation', connection: '1', at: 1, from: 'model', line });
  script.server('b').client(login(secret)).client({}, { http });
  const recorded = await script.run();
  expect([recorded.summary().complete, isStored(recorded.db)]).toEqual([true, false]);
  const stored = (sql) => query(recorded.db, sql).map(({ text }) => JSON.parse(plainMasks(text)));
  expect(stored('SELECT command AS text FROM connections WHERE id = 1')).toEqual([['serve', '[masked]']]);
  expect(stored('SELECT http AS text FROM frames WHERE http NOT NULL')).toEqual(
    Array(2).fill({ ...http, path: '/[masked]' }),
  );
});

test("a credential from a later tap's environment is masked in what its run has stored", async () => {
  const db = newDb();
  await run(mcpTap(db, ['sh', '-c', 'cat', SECRET], ['--run', 'r', '--name', 'a']), `${SECRET}\n`);
  await run(mcpTap(db, ['cat'], ['--run', 'r']), 'no line end', { env: { MY_API_KEY: SECRET } });
  expect([openRecording(db).run().summary().complete, isStored(db)]).toEqual([true, false]);
});
