import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ownIdentity } from '../../src/os/process-identity.js';
import { openDatabase } from '../../src/store/database.js';
import { ingest } from '../../src/store/ingest.js';
import { RecordKind } from '../../src/store/journal-format.js';
import { JournalWriter } from '../../src/store/journal-writer.js';
import { selectConnections, selectFrames, selectRun } from '../../src/store/queries.js';
import { journalFiles, streamOf } from '../support/database.js';
import { pretendKilled } from '../support/journals.js';
import { newDb } from '../support/processes.js';

const SETTINGS = { seed: 9, numRuns: 40 };
const SENDERS = ['client', 'server', 'stderr'];

/** Line breaks, NUL, and the halves of a character of two bytes. */
const bytes = fc
  .array(fc.oneof(fc.constantFrom(0x0a, 0x0d, 0, 0xc3, 0xa9, 0x61), fc.nat(255)), { minLength: 1, maxLength: 30 })
  .map((list) => Buffer.from(list));
const chunk = fc.record({ stream: fc.nat(2), bytes });

/** Gives the connection and frames of a journal that `write` fills, after its tap was killed. */
function recordingOf(write) {
  const path = newDb();
  const head = { run: 'r', protocol: 'mcp', name: 'n', parent: null, command: [], cwd: null, at: 1 };
  const writer = new JournalWriter(path, '1-key', { ...head, process: ownIdentity() });
  const database = openDatabase(path, () => true);
  const { db } = database;
  db.pragma('synchronous = OFF');
  const ingestNow = () => ingest(database, { timeoutMs: 1000 });
  let at = 1;
  const append = ({ stream, bytes }) => writer.append(RecordKind.chunk, stream, ++at, bytes);
  try {
    write({ writer, append, ingestNow, db });
    writer.close();
    pretendKilled(writer);
    expect([ingestNow(), journalFiles(path)]).toEqual([[], []]);
    const run = selectRun(db, 'r');
    return { connection: selectConnections(db, run)[0], frames: [...selectFrames(db, run)] };
  } finally {
    db.close();
    rmSync(dirname(path), { recursive: true });
  }
}

const streamsOf = (frames) => SENDERS.map((sender) => streamOf(frames.filter(({ from }) => from === sender)));
const sentIn = (chunks) =>
  SENDERS.map((_, index) => Buffer.concat(chunks.filter(({ stream }) => stream === index).map(({ bytes }) => bytes)));

test('the frames are the lines of each stream, however chunks, segments and failed ingests fall', () => {
  const steps = fc.array(fc.oneof(chunk, chunk, fc.constantFrom('seal', 'ingest', 'fail')), { size: 'medium' });
  const property = fc.property(steps, (steps) => {
    const { connection, frames } = recordingOf(({ writer, append, ingestNow, db }) => {
      ingestNow();
      for (const step of steps) {
        if (step === 'seal') writer.seal();
        else if (step === 'ingest') ingestNow();
        else if (step === 'fail') {
          // The cursor is written last: rows and unfinished lines have been by then.
          db.exec("CREATE TEMP TRIGGER crash BEFORE INSERT ON journal_cursors BEGIN SELECT raise(ABORT, 'crash'); END");
          ingestNow();
          db.exec('DROP TRIGGER crash');
        } else append(step);
      }
    });
    expect(connection).toMatchObject({ live: false, loss: null });
    expect(streamsOf(frames)).toEqual(sentIn(steps.filter(({ bytes }) => bytes)));
    expect(frames.filter(({ line }) => line.includes('\n'))).toEqual([]);
  });
  fc.assert(property, SETTINGS);
});

test('a segment with any bytes changed is still ingested to its end, and what came before them is kept', () => {
  const property = fc.property(fc.array(chunk, { minLength: 1 }), fc.nat(), bytes, (chunks, place, damage) => {
    let before;
    const { connection, frames } = recordingOf(({ writer, append }) => {
      const path = writer.paths.segment(0);
      const ends = chunks.map((one) => {
        append(one);
        // The last byte is the end mark.
        return readFileSync(path).length - 1;
      });
      const content = readFileSync(path);
      damage.copy(content, place % content.length);
      writeFileSync(path, content);
      before = sentIn(chunks.filter((_, index) => ends[index] <= place % content.length));
    });
    expect(connection.live).toBe(false);
    for (const [index, sender] of SENDERS.entries()) {
      const lines = frames.filter(({ from }) => from === sender).map(({ line }) => line);
      expect(lines).toEqual(expect.arrayContaining(before[index].toString().split('\n').slice(0, -1)));
    }
    for (const { at } of frames) expect(new Date(at).getTime()).toBeGreaterThanOrEqual(0);
  });
  fc.assert(property, SETTINGS);
});
