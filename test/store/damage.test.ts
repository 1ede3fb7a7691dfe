import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ownIdentity } from '../../src/os/process-identity.js';
import { openDatabase } from '../../src/store/database.js';
import { ingest } from '../../src/store/ingest.js';
import { RecordKind } from '../../src/store/journal-format.js';
import { JournalWriter } from '../../src/store/journal-writer.js';
import { journalFiles } from '../support/database.js';
import { pretendKilled } from '../support/journals.js';
import { newDb } from '../support/processes.js';

const HEAD = { run: 'r', protocol: 'mcp', name: 'n', parent: null, command: [], cwd: null, at: 1 };
const PAGE = 4096;
const HEADER = 20;

/** Gives what an ingest makes of a journal. Each list of `segments` holds the lengths of one segment's lines. */
function outcomeOf({ segments, ending }, damage = (_files) => {}) {
  const path = newDb();
  const writer = new JournalWriter(path, '1-key', { ...HEAD, process: ownIdentity() });
  const written = [];
  for (const lengths of segments) {
    writer.seal();
    for (const length of lengths) {
      written.push(String(written.length).padEnd(length - 1, 'x'));
      writer.append(RecordKind.chunk, 0, 1 + written.length, Buffer.from(`${written.at(-1)}\n`));
    }
  }
  if (ending === 'exit') writer.append(RecordKind.exit, 0, 100, Buffer.from('0'));
  writer.close();
  if (ending !== 'live') pretendKilled(writer);
  damage(writer.paths);

  const database = openDatabase(path, () => true);
  try {
    database.db.pragma('synchronous = OFF');
    const backlogs = ingest(database, { timeoutMs: 1000 });
    const losses = database.db.prepare('SELECT loss FROM connections').pluck().all();
    const lines = database.db.prepare('SELECT line FROM frames ORDER BY id').pluck().all();
    // Damage may cost lines, and never makes one up.
    expect(written).toEqual(expect.arrayContaining(lines));
    if (backlogs.some(({ lost }) => lost) || losses.some((loss) => loss !== null)) return 'incomplete';
    return lines.join() === written.join() ? 'whole' : 'lost in silence';
  } finally {
    database.db.close();
    rmSync(dirname(path), { recursive: true });
  }
}

const flip = (file, bit) => {
  const bytes = readFileSync(file);
  bytes[(bit >> 3) % bytes.length] ^= 1 << (bit & 7);
  writeFileSync(file, bytes);
};

/** Some lengths put the end of a record, or its end mark, right at the end of a page. */
const length = fc.oneof(fc.integer({ min: 4, max: 60 }), fc.constantFrom(PAGE - HEADER - 1, PAGE - HEADER, 9000));
const journals = fc.record({
  segments: fc.array(fc.array(length, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 3 }),
  ending: fc.constantFrom('exit', 'kill', 'live'),
});

/** Each is given the file, the lengths of its lines, and a number that picks the place. */
const SEGMENT_FAULTS = {
  'a bit flipped anywhere': (file, _lengths, pick) => flip(file, pick),
  'a bit flipped in a header': (file, _lengths, pick) => flip(file, pick % (8 * HEADER)),
  'a bit flipped in its last bytes': (file, _lengths, pick) => flip(file, 8 * statSync(file).size - 1 - (pick % 160)),
  'nothing left in it': (file) => truncateSync(file),
  'its file deleted': (file) => rmSync(file),
  'a cut anywhere': (file, _lengths, pick) => truncateSync(file, pick % statSync(file).size),
  'a cut where a page ends': (file, _lengths, pick) =>
    truncateSync(file, PAGE * Math.floor((pick % statSync(file).size) / PAGE)),
  'a cut where a record ends': (file, lengths, pick) =>
    truncateSync(
      file,
      lengths.slice(0, 1 + (pick % lengths.length)).reduce((sum, one) => sum + HEADER + one, 0),
    ),
  'its first record taken out': (file, [first]) => writeFileSync(file, readFileSync(file).subarray(HEADER + first)),
};

describe('a journal', () => {
  const settings = { seed: 14, numRuns: 30 };

  test('is whole if nothing happened to it', () => {
    fc.assert(
      fc.property(journals, (journal) => outcomeOf(journal) === 'whole'),
      settings,
    );
  });

  test.each(Object.entries(SEGMENT_FAULTS))('is incomplete if a segment has %s', (_name, fault) => {
    const property = fc.property(journals, fc.nat(), fc.nat(), (journal, which, pick) => {
      const number = which % journal.segments.length;
      const outcome = outcomeOf(journal, (paths) => fault(paths.segment(number), journal.segments[number], pick));
      expect(outcome).toBe('incomplete');
    });
    fc.assert(property, settings);
  });

  test.each(['head', 'progress'])('is incomplete if its %s has a bit flipped, is cut or is deleted', (name) => {
    const faults = fc.constantFrom('a bit flipped anywhere', 'a cut anywhere', 'its file deleted');
    const property = fc.property(journals, faults, fc.nat(), (journal, fault, pick) => {
      expect(outcomeOf(journal, (paths) => SEGMENT_FAULTS[fault](paths[name], [], pick))).toBe('incomplete');
    });
    fc.assert(property, settings);
  });

  test('is incomplete if two segments change places', () => {
    const swap = (paths) => {
      const [first, second] = [0, 1].map((number) => readFileSync(paths.segment(number)));
      writeFileSync(paths.segment(0), second);
      writeFileSync(paths.segment(1), first);
    };
    expect(outcomeOf({ segments: [[9], [9], [9]], ending: 'exit' }, swap)).toBe('incomplete');
  });

  test("is incomplete with another journal's segment in the place of its own", () => {
    const other = new JournalWriter(newDb(), '2-key', { ...HEAD, process: ownIdentity() });
    other.append(RecordKind.chunk, 0, 2, Buffer.from('stranger\n'));
    other.close();
    const replace = (paths) => renameSync(other.paths.segment(0), paths.segment(0));
    expect(outcomeOf({ segments: [[9]], ending: 'kill' }, replace)).toBe('incomplete');
  });
});

describe('under a live tap', () => {
  function setUp() {
    const path = newDb();
    const writer = new JournalWriter(path, '1-key', { ...HEAD, process: ownIdentity() });
    const send = (text) => writer.append(RecordKind.chunk, 0, 2, Buffer.from(text));
    const read = () => {
      const database = openDatabase(path, () => true);
      ingest(database, { timeoutMs: 1000 });
      const [loss, lines] = ['loss FROM connections', 'line FROM frames'].map((what) =>
        database.db.prepare(`SELECT ${what}`).pluck().all(),
      );
      database.db.close();
      return { loss: loss[0], lines };
    };
    return { path, writer, send, read };
  }

  test('a bit flipped in the start of an unfinished line is a loss', () => {
    const { path, send, read } = setUp();
    send('start');
    expect(read()).toEqual({ loss: null, lines: [] });
    flip(
      journalFiles(path).find((file) => file.endsWith('.part')),
      3,
    );
    send(' end\n');
    expect(read()).toEqual({ loss: 'part of its journal was deleted or damaged', lines: [' end'] });
  });

  test('a journal that only looked like a copy is whole once its tap has exited', () => {
    const { writer, send, read } = setUp();
    const { intact, folder } = writer.paths;
    cpSync(intact, `${folder}/twin`);
    renameSync(`${folder}/twin`, intact);
    send('line\n');
    expect(read().loss).toContain('still running when this copy was made');
    writer.append(RecordKind.exit, 0, 3, Buffer.from('0'));
    writer.close();
    expect(read()).toEqual({ loss: null, lines: ['line'] });
    expect(readdirSync(dirname(folder))).toEqual(['test.db']);
  });
});
