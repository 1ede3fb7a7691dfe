import { openRecording } from 'agent-taps';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { mcpTap, newDb, start } from '../support/processes.js';
import { callTool, ndjson } from '../support/recordings.js';

test('reading one run never scans a table that grows with other runs', async () => {
  const db = newDb();
  await start(mcpTap(db, ['cat'], ['--run', 'one'])).echo(ndjson(callTool(1, 'quote')));

  const prepare = vi.spyOn(Database.prototype, 'prepare');
  for (const run of [openRecording(db).run(), openRecording(db).run('one')]) {
    run.assertToolCall('quote');
    run.frames({ around: 1 });
  }
  const statements = new Set(prepare.mock.calls.map(([sql]) => sql));
  prepare.mockRestore();

  const connection = new Database(db);
  connection.pragma('foreign_keys = OFF');
  const steps = [...statements].flatMap((sql) =>
    connection
      .prepare(`EXPLAIN QUERY PLAN ${sql.replace(/\?|@\w+/g, '1')}`)
      .all()
      .map(({ detail }) => detail),
  );
  connection.close();
  expect(steps).toContain('SEARCH frames USING INDEX frames_by_run (run_id=?)');
  // The newest run is the first entry of its index, and cursors exist only for live connections.
  const harmless = /^SCAN (runs USING INDEX runs_by_start|journal_cursors|sqlite_master|pragma_)/;
  expect(steps.filter((step) => step.startsWith('SCAN') && !harmless.test(step))).toEqual([]);
});
