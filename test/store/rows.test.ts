import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Framer } from '../../src/store/framer.js';
import { JournalPaths } from '../../src/store/journal-format.js';
import { checkedRun, withChecksums } from '../../src/store/row-checksums.js';
import { addConnection, ConnectionWriter } from '../../src/store/rows.js';
import { MIGRATIONS } from '../../src/store/schema.js';
import { connect } from '../../src/store/sqlite.js';

const CONNECTION = { run: 'r', protocol: 'mcp', name: 'n', command: null, cwd: null, mask: true, startedAt: 0 };

const query = (db, sql) => db.prepare(sql).pluck().get();

/** Each is a line as it is sent, and its row. */
const plain = (text) => [Buffer.from(text), { line: text, masked: 0 }];
const SECRET = [Buffer.from('{"env":{"A":"b"}}'), { line: '{"env":{"A":"[masked]"}}', masked: 1 }];
const BINARY = [Buffer.from([0x61, 0xff]), { line: Buffer.from([0x61, 0xff]), masked: 0 }];

test('frames that are inserted in batches keep their order, time and sender among those that are not, and each is summed once', () => {
  const line = fc.oneof(
    { weight: 400, arbitrary: fc.nat().map((number) => plain(`${number} é\r`)) },
    { weight: 2, arbitrary: fc.constantFrom(plain(''), plain('\ufeff日本'), SECRET, BINARY) },
  );
  const chunks = fc.array(
    fc.tuple(fc.constantFrom('client', 'server'), fc.array(line, { maxLength: 300, size: 'max' })),
  );
  const property = fc.property(chunks, (sent) => {
    const db = connect('');
    db.exec(`BEGIN; ${MIGRATIONS.join('')}`);
    const write = () => {
      const writer = new ConnectionWriter(db, addConnection(db, CONNECTION));
      for (const [at, [from, lines]] of sent.entries()) {
        const bytes = Buffer.concat(lines.flatMap(([text]) => [text, Buffer.from('\n')]));
        const framer = new Framer(from, writer, new JournalPaths('unused', 'unused'), null);
        for (const piece of [bytes.subarray(0, 7), bytes.subarray(7)]) framer.push(piece, at);
      }
      writer.flush();
    };
    withChecksums(db, write, 1);
    expect(checkedRun(db, { id: 1 })).toEqual({ id: 1 });
    expect(query(db, "SELECT total(last_id - first_id + 1) FROM checksums WHERE of_table = 'frames'")).toBe(
      query(db, 'SELECT count(*) FROM frames'),
    );
    expect(db.prepare('SELECT at, sender, line, masked FROM frames ORDER BY id').all()).toEqual(
      sent.flatMap(([sender, lines], at) => lines.map(([, row]) => ({ at, sender, ...row }))),
    );
    db.close();
  });
  fc.assert(property, { seed: 3, numRuns: 60 });
});
