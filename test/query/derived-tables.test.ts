import { Readable } from 'node:stream';
import { importRuns } from 'agent-taps';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkRun } from '../../dist/query/check/check.js';
import { RunDerivation } from '../../dist/query/derived/run-derivation.js';
import { DerivedTables } from '../../dist/query/derived/tables.js';
import { RunView } from '../../dist/query/run-view.js';
import { openDatabase } from '../../dist/store/database.js';
import { selectRows } from '../../dist/store/derived/queries.js';
import { selectRevision } from '../../dist/store/derived/revisions.js';
import { TABLE_NAMES } from '../../dist/store/derived/schema.js';
import { pruneRuns } from '../../dist/store/prune.js';
import { selectRuns } from '../../dist/store/queries.js';
import { Reader } from '../../dist/store/reader.js';
import { addConnection, ConnectionWriter, setParent } from '../../dist/store/rows.js';
import { recordsOf } from '../support/captures.js';
import { Conversation, FAILED } from '../support/conversations.js';
import { newDb, parseLines } from '../support/processes.js';

const SECRET = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;

/** It lies, breaks the protocol, streams a secret in pieces, and has a fault injected. */
function unruly() {
  const c = new Conversation().turn((one) => {
    one
      .call('quote', { kg: 1 })
      .begin('phantom', { rawInput: { kg: 2 } })
      .finish('phantom');
    one.mcp.peer('Listening').peer('Listening');
    one.say(SECRET.slice(0, 15)).say(SECRET.slice(15)).send('book', {}, FAILED);
    const line = JSON.stringify({ server: 'shipping', tool: 'book', requestId: one.nextId() - 1, fault: 'error' });
    one.lines.push({ type: 'observation', connection: '1', at: one.at++, from: 'faults', line });
    one.tell('usage_update', { used: 1, size: 2, cost: { amount: 1, currency: 'USD' } });
  });
  return parseLines(
    c
      .say('Too late')
      .turn((one) => one.begin('left open'))
      .text(),
  );
}

const RECORDINGS = [
  unruly(),
  unruly(),
  ...['gemini-cli-0.72.0', 'claude-agent-acp-0.101.0.acp-v2', 'opencode-1.19.5.two-sessions', 'builtin/codex'].map(
    recordsOf,
  ),
];

/** Writes a recording as ingest does, a few records at a time. */
class Taps {
  #ids = new Map();
  #held = [];
  at = 0;

  constructor(
    private db,
    private records,
  ) {}

  /** With `holdsBack`, the servers' journals are ingested later than the agent's. */
  write(count, holdsBack) {
    const isLate = ({ type, connection }) => holdsBack && type !== 'connection' && connection !== this.records[1].id;
    const next = [...this.#held, ...this.records.splice(2, count)];
    this.#held = next.filter(isLate);
    this.db.transaction(() => {
      for (const record of [...(this.#ids.size > 0 ? [] : [this.records[1]]), ...next])
        if (!isLate(record)) this.#add(record);
    })();
  }

  kill(index, loss) {
    const open = this.db.prepare('SELECT id FROM connections WHERE ended_at IS NULL').pluck().all();
    if (open.length === 0) return;
    const writer = new ConnectionWriter(this.db, open[index % open.length]);
    if (loss) writer.markLoss('the disk was full');
    writer.end(this.at, null, null);
  }

  #add({ type, connection, at, from, line, ...record }) {
    if (type === 'connection') {
      const id = addConnection(this.db, {
        ...record,
        run: 'live',
        label: record.id,
        mask: true,
        startedAt: at,
        command: record.command ?? null,
      });
      if (record.parent) setParent(this.db, id, this.#ids.get(record.parent));
      this.#ids.set(record.id, id);
    }
    if (!this.#ids.has(connection)) return;
    this.at = Math.max(this.at, at);
    const writer = new ConnectionWriter(this.db, this.#ids.get(connection));
    if (type === 'frame') writer.addText(at, from, line);
    if (type === 'observation') writer.addObservation(at, from, line);
    if (type === 'end') writer.end(at, record.exitCode ?? 0, null);
    writer.flush();
  }
}

const writing = fc.record({ write: fc.integer({ min: 1, max: 25 }), holdsBack: fc.constantFrom(false, false, true) });
const steps = fc.array(
  fc.record({
    change: fc.oneof(
      { weight: 12, arbitrary: writing },
      fc.record({ kill: fc.nat(3), loss: fc.boolean() }),
      fc.record({ wait: fc.constant(10_000) }),
      fc.record({ importInto: fc.constantFrom('live', 'other') }),
      fc.record({ prune: fc.constant('other') }),
    ),
    reader: fc.constantFrom(0, 0, 1),
    /** More is recorded, and the other reader refreshes, while this one is at work. */
    meanwhile: fc.option(writing, { freq: 2 }),
    isCutShort: fc.boolean(),
  }),
  { minLength: 8, maxLength: 14 },
);

function expectFresh({ reader }, asOf) {
  for (const run of selectRuns(reader.db)) {
    const view = new RunView(reader, run, asOf);
    const revision = selectRevision(reader.db, run.id);
    const fresh = new RunDerivation(view, revision);
    fresh.read(reader.db, view, () => false);
    const stored = Object.fromEntries(
      TABLE_NAMES.map((table) => [
        table,
        (selectRows(reader.db, table, [run]).get(run.id) ?? []).map(({ runId: _, ...row }) => row),
      ]),
    );
    const asText = (rows) => ({ ...rows, text_filters: rows.text_filters.map(({ bits }) => bits.toString('hex')) });
    expect(asText(stored)).toEqual(asText(fresh.rows(view, revision)));
    const { outcome, findings } = checkRun(view);
    expect(stored).toMatchObject({ summaries: [{ outcome }], findings });
  }
}

test('the tables equal a fresh fold, with late frames, kills, imports, prunes and other readers', async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(RECORDINGS.length - 1), steps, async (recording, planned) => {
      const path = newDb();
      const { db } = openDatabase(path, () => true);
      const taps = new Taps(db, [...RECORDINGS[recording]]);
      const readers = [0, 1].map(() => new DerivedTables(new Reader(path)));
      let asOf = 0;
      const refresh = (tables, options) => {
        asOf = Math.max(asOf, taps.at);
        return tables.refresh({ asOf, ...options });
      };
      taps.write(1, false);
      for (const [index, { change, reader, meanwhile, isCutShort }] of planned.entries()) {
        if (change.write) taps.write(change.write, change.holdsBack);
        if (change.kill !== undefined) taps.kill(change.kill, change.loss);
        if (change.wait) asOf += change.wait;
        if (change.prune && selectRuns(db).length > 1)
          await pruneRuns(path, { runs: [change.prune] }, async () => true);
        if (change.importInto) {
          const other = new Conversation({ agentName: `other-${index}` }).turn((one) => one.call('book', { index }));
          await importRuns(Readable.from([other.text()]), { db: path, run: change.importInto }).catch((error) =>
            expect(error.code).toBe('USAGE'),
          );
        }
        const onProgress = (done) => {
          if (done > 0 || !meanwhile) return;
          taps.write(meanwhile.write, meanwhile.holdsBack);
          refresh(readers[1 - reader]);
        };
        if (meanwhile || isCutShort) refresh(readers[reader], { onProgress, ...(isCutShort && { timeLimitMs: 0 }) });
        expect(refresh(readers[reader])).toBe(0);
        expectFresh(readers[reader], asOf);
      }
      for (const { reader } of readers) reader.close();
      db.close();
    }),
    { seed: 18, numRuns: Number(process.env.TAPS_TEST_CASES ?? 12), endOnFailure: true },
  );
});
