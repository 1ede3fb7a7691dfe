// The journal of a killed tap is damaged before anyone has ingested it.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireHonesty, requireIntegrity } from '../support/evidence.mjs';
import { tapCommand } from '../support/processes.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

const SECTOR_BYTES = 512;

/** Each gives a file's new content, or nothing to delete it. @type {Record<string, (bytes: Buffer, random: import('../support/random.mjs').Random) => Buffer | undefined>} */
const FAULTS = {
  deleted: () => undefined,
  'cut short': (bytes, random) => bytes.subarray(0, random.integer(0, bytes.length - 1)),
  'zeroed in part': (bytes, random) => overwrite(bytes, Buffer.alloc(SECTOR_BYTES), random),
  'overwritten in part': (bytes, random) => overwrite(bytes, random.bytes(SECTOR_BYTES), random),
  'followed by rubbish': (bytes, random) => Buffer.concat([bytes, random.bytes(random.integer(1, SECTOR_BYTES))]),
};

/** @param {Buffer} bytes @param {Buffer} patch @param {import('../support/random.mjs').Random} random */
function overwrite(bytes, patch, random) {
  patch.copy(bytes, random.integer(0, bytes.length - 1));
  return bytes;
}

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const original = join(folder, 'original.db');
  // With something else in the database's place, all stays in the journal.
  writeFileSync(original, 'in the way');
  const client = new EchoClient(tapCommand('mcp', original, 'run', 'cat'));
  while (client.calls < 60) await client.chatFor(20);
  await client.kill();

  const outcomes = new Tally();
  const rounds = quick ? 20 : 1000;
  for (let round = 0; round < rounds; round++) {
    const db = join(folder, 'copy', 'test.db');
    cpSync(`${original}.journal`, `${db}.journal`, { recursive: true });
    const files = readdirSync(`${db}.journal`).map((name) => join(`${db}.journal`, name));
    const wanted = random.oneIn(5) ? '.head' : '.segment';
    const file = random.pick(files.filter((path) => path.endsWith(wanted) && readFileSync(path).length > 0));
    const [name, fault] = random.pick(Object.entries(FAULTS));
    const damaged = fault(readFileSync(file), random);
    if (damaged) writeFileSync(file, damaged);
    else rmSync(file);

    await during(`round ${round}, a ${wanted} file ${name}`, () => {
      const outcome = requireHonesty(db, 'run', client.calls);
      if (outcome !== 'refused') requireIntegrity(db);
      outcomes.add(outcome);
    });
    rmSync(join(folder, 'copy'), { recursive: true });
  }
  rmSync(original);
  assert.equal(requireHonesty(original, 'run', client.calls), 'whole', 'the undamaged journal is not whole');
  return [`${rounds} damaged journals; recordings: ${outcomes}`];
}
