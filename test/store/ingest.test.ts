import { expect, test } from 'vitest';
import { ownIdentity } from '../../src/os/process-identity.js';
import { openDatabase } from '../../src/store/database.js';
import { ingest } from '../../src/store/ingest.js';
import { RecordKind } from '../../src/store/journal-format.js';
import { JournalWriter } from '../../src/store/journal-writer.js';
import { newDb } from '../support/processes.js';

function setUp() {
  const path = newDb();
  const journalOf = (key, protocol) => {
    const head = {
      run: 'r',
      protocol,
      name: key,
      parent: null,
      command: [],
      cwd: null,
      at: 1,
      process: ownIdentity(),
    };
    const writer = new JournalWriter(path, key, head);
    return (line) => writer.append(RecordKind.chunk, 1, 2, Buffer.from(`${line}\n`));
  };
  const [agent, server] = [journalOf('1-agent', 'acp'), journalOf('2-server', 'mcp')];
  const database = openDatabase(path, () => true);
  const lines = () => database.db.prepare('SELECT line FROM frames ORDER BY line').pluck().all();
  return { agent, server, lines, run: (options) => ingest(database, { timeoutMs: 1000, ...options }) };
}

test('a turn that ends in the middle of an ingest is not stored without its call', () => {
  const { agent, server, lines, run } = setUp();
  agent('1 prompt');
  let asked = 0;
  const wants = () => {
    // The server's journal is done, and the agent's comes next.
    if (++asked === 2) {
      server('2 call');
      agent('3 end of turn');
    }
    return true;
  };
  expect([run({ wants }), asked, lines()]).toEqual([[], 2, ['1 prompt']]);
  expect([run(), lines()]).toEqual([[], ['1 prompt', '2 call', '3 end of turn']]);
});

test("an agent's journal waits while that of its server has to", () => {
  const { agent, server, lines, run } = setUp();
  server('call');
  agent('end of turn');
  let asked = 0;
  expect([run({ shouldStop: () => ++asked === 1 }), lines()]).toMatchObject([[{ run: 'r', isTransient: true }], []]);
});
