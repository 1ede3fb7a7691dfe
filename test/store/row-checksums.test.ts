import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { importRuns, openRecording, openRuns } from 'agent-taps';
import { expect, test } from 'vitest';
import { Conversation, outcomesOf, rulesOf } from '../support/conversations.js';
import { query } from '../support/database.js';
import { mcpTap, newDb, run, taps } from '../support/processes.js';
import { callTool, ndjson, request, Script } from '../support/recordings.js';

const NEVER_BOOKED = { tool: 'book', count: 0 };
const DAMAGED = { complete: false, connections: [{ loss: expect.stringContaining('database was damaged') }, {}] };

function booking() {
  const conversation = new Conversation().turn((c) => c.call('book', { city: 'Rome' }));
  conversation.lines.push({ type: 'observation', connection: '1', at: 1, from: 'model', line: '{"note":"noted"}' });
  return conversation;
}

/** Changes the file behind SQLite's back, at the last place that has these bytes within a table or index. */
function damage(db, object, from, to) {
  const file = readFileSync(db);
  const pages = query(db, 'SELECT pgoffset, pgsize FROM dbstat WHERE name = ?', object);
  const page = pages
    .map(({ pgoffset, pgsize }) => file.subarray(pgoffset, pgoffset + pgsize))
    .findLast((bytes) => bytes.includes(from));
  Buffer.from(to).copy(page, page.lastIndexOf(from));
  writeFileSync(db, file);
}

test.each([
  ['a frame', 'frames', '"name":"book","arguments"', '"name":"boot"'],
  ['an argument', 'frames', 'Rome', 'Rime'],
  ['a sender', 'frames', 'client', 'clienu'],
  ['an observation', 'observations', 'noted', 'voted'],
  ['a connection', 'connections', 'shipping', 'shopping'],
  // The start of an entry's header: its length, and the type that stands for the run's id 1. That turns into 0.
  ['the index of frames', 'frames_by_run', Buffer.of(4, 9), Buffer.of(4, 8)],
])('damage to %s makes the run incomplete, and accuses nobody', async (_what, object, from, to) => {
  const recorded = await booking().run();
  expect(recorded.summary().complete).toBe(true);
  damage(recorded.db, object, from, to);
  expect(recorded.summary()).toMatchObject(DAMAGED);
  expect(outcomesOf(recorded, NEVER_BOOKED)).toEqual([object === 'observations' ? 'fail' : 'cannot-tell']);
  expect(new Set(rulesOf(recorded))).toEqual(new Set(['incomplete-recording']));
});

test('damage shows across runs, in a read-only copy and after an import, and spares other runs', async () => {
  const { db } = await booking().run();
  const other = new Script('other');
  other.server().call(1, 'quote', {});
  await other.run(db);
  damage(db, 'frames', '"name":"book","arguments"', '"name":"boot"');
  expect(outcomesOf(openRecording(db).run('other'), NEVER_BOOKED)).toEqual(['pass']);
  openRuns({ db }).calls();
  expect(query(db, 'SELECT outcome FROM summaries WHERE run_id = 1')).toEqual([{ outcome: 'cannot-tell' }]);
  chmodSync(db, 0o400);
  expect(openRecording(db).run('test').summary()).toMatchObject(DAMAGED);
  const copy = newDb();
  await importRuns(db, { db: copy });
  expect(openRecording(copy).run('test').summary()).toMatchObject(DAMAGED);
});

test("of a tap's frames only the damaged batch is left out", async () => {
  const db = newDb();
  await run(
    mcpTap(db, ['sh', '-c', 'cat >/dev/null']),
    ndjson(...Array.from({ length: 400 }, (_, id) => callTool(id, `tool_${id}_`))),
  );
  const recorded = openRecording(db).run();
  expect(recorded.summary().complete).toBe(true);
  damage(db, 'frames', 'tool_200_', 'tool_999_');
  expect(outcomesOf(recorded, ...[0, 200, 999, 399].map((id) => ({ tool: `tool_${id}_` })))).toEqual([
    'pass',
    'cannot-tell',
    'cannot-tell',
    'pass',
  ]);
});

test('what SQL changes is no damage, and is summed again by the next writer', async () => {
  const recorded = await booking().run();
  query(recorded.db, "UPDATE frames SET line = replace(line, 'Rome', 'Oslo')");
  query(recorded.db, 'DELETE FROM observations');
  query(recorded.db, "INSERT INTO frames (run_id, connection_id, at, sender, line) VALUES (1, 1, 2e12, 'stderr', '')");
  expect(recorded.summary().complete).toBe(true);
  await new Conversation().run(recorded.db);
  expect(recorded.summary().complete).toBe(true);
  damage(recorded.db, 'frames', 'Oslo', 'Olso');
  expect(recorded.summary()).toMatchObject(DAMAGED);
});

test.each([false, true])('masking a stored frame neither looks like damage nor hides it: %s', async (isDamaged) => {
  const conversation = booking();
  conversation.mcp.stderr('opaque-value-1');
  const recorded = await conversation.run();
  if (isDamaged) damage(recorded.db, 'frames', 'Rome', 'Rime');
  const later = new Script('later', 1_800_000_000_000);
  later.server().client(request(1, '_x/login', { accessToken: 'opaque-value-1' }));
  await importRuns(Readable.from([later.text()]), { db: recorded.db, run: 'test' });
  expect(query(recorded.db, "SELECT 1 FROM frames WHERE line LIKE '%opaque%'")).toEqual([]);
  expect(recorded.summary().complete).toBe(!isDamaged);
});

test("a run that gets a pruned run's id does not get its checksums", async () => {
  const { db } = await booking().run();
  await taps(['prune', '--db', db, '--run', 'test', '--yes']);
  expect(query(db, 'SELECT * FROM checksums')).toEqual([]);
  expect((await new Conversation().run(db)).summary().complete).toBe(true);
});
