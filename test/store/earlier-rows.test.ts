import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { importRuns, openRecording } from 'agent-taps';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/database.js';
import { ingest } from '../../src/store/ingest.js';
import { WatchedDatabase } from '../../src/store/reader.js';
import { bytesIn, journalFiles, query } from '../support/database.js';
import { brief, editorOn, folderWith } from '../support/disk.js';
import { journalOf, pretendKilled } from '../support/journals.js';
import { plainMasks } from '../support/masks.js';
import { mcpTap, newDb, run } from '../support/processes.js';
import { ndjson, request, Script, update } from '../support/recordings.js';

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

function refreshWatched(db) {
  const watched = new WatchedDatabase(db);
  watched.refresh();
  watched.close();
}

describe.each([
  ['frames', 'x\n'.repeat(25_000)],
  ['bytes', `${'x'.repeat(500_000)}\n`.repeat(20)],
])('a credential that was used very many %s before it was named', (_unit, filler) => {
  const uses = (db) => query(db, "SELECT 1 FROM frames WHERE line LIKE '%opaque%'").length;

  /** Ingests as a tap's worker does. The credential is named by the last line, which has yet to be ingested. */
  function longRun(lastLine = ndjson(login())) {
    const db = newDb();
    const journal = journalOf(db);
    const database = openDatabase(db, () => true);
    onTestFinished(() => void database.db.close());
    const poll = (options?) => ingest(database, { timeoutMs: 1000, isPolling: true, ...options });
    journal.chunk(`use ${SECRET}\n${filler}`);
    poll();
    journal.chunk(lastLine);
    return { db, journal, poll };
  }

  test.each([
    ['exits', (journal) => journal.exit(7), 7],
    ['is killed', pretendKilled, null],
  ])('is masked when its tap %s, even if that ends its line', (_how, end, exitCode) => {
    const { db, journal, poll } = longRun(JSON.stringify(login()));
    end(journal);
    expect([uses(db), poll(), uses(db), journalFiles(db)]).toEqual([1, [], 0, []]);
    expect(query(db, 'SELECT count(*) AS count FROM frames')).toEqual([{ count: filler.split('\n').length + 1 }]);
    expect(openRecording(db).run().summary().connections).toMatchObject([{ complete: true, live: false, exitCode }]);
  });

  test('is masked by the next ingest, if the last was stopped in its search', () => {
    const { db, journal, poll } = longRun();
    journal.exit(0);
    let asked = 0;
    expect([poll({ shouldStop: () => ++asked > 1 }), uses(db)]).toMatchObject([[{ isTransient: true }], 1]);
    expect([poll(), uses(db), journalFiles(db)]).toEqual([[], 0, []]);
  });

  test.each([
    ['a command', (db) => openRecording(db).run().summary()],
    ['taps mcp', refreshWatched],
  ])('is masked when %s reads the live run, and costs its tap no search', (_who, read) => {
    const { db, poll } = longRun();
    expect([poll(), uses(db)]).toEqual([[], 1]);
    read(db);
    expect([uses(db), openRecording(db).run().summary()]).toMatchObject([0, { complete: true, live: true }]);
  });
});

test('an import masks a credential in frames and observations, however far back they are', async () => {
  const script = new Script();
  const server = script.server().stderr(SECRET);
  const observe = (told) =>
    script.lines.push({ type: 'observation', connection: '1', at: 1, from: 'model', line: JSON.stringify({ told }) });
  observe(SECRET);
  for (const long of Array(3).fill('x'.repeat(2_200_000))) {
    server.stderr(long);
    observe(long);
  }
  const recorded = await script.run();
  expect(isStored(recorded.db)).toBe(true);
  const later = new Script('later');
  later.server('b').client(login());
  await importRuns(Readable.from([ndjson(...later.lines)]), { db: recorded.db, run: recorded.name });
  expect([recorded.summary().connections.length, isStored(recorded.db)]).toEqual([2, false]);
});

test.each([0, 10_000])(
  'a credential that was streamed in pieces is masked when it is named %i frames later',
  async (gap) => {
    const db = newDb();
    const [agent, server] = [journalOf(db, 'r', 'acp'), journalOf(db)];
    const chunk = (text) => update('s', { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    agent.chunk(ndjson(...['use opaque-', 'val', 'ue-1 now'].map(chunk)), 1);
    agent.exit(0);
    const recorded = openRecording(db).run('r');
    const said = () =>
      recorded.frames({ from: 'agent' }).map(({ line }) => JSON.parse(plainMasks(line)).params.update.content.text);
    expect(said().join('')).toBe(`use ${SECRET} now`);
    server.chunk('x\n'.repeat(gap) + ndjson(login()));
    server.exit(0);
    expect([said(), recorded.summary().complete]).toEqual([['use [masked]', '', ' now'], true]);
  },
);
