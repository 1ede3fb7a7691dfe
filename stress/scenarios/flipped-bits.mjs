// One bit of a database is flipped, within the rows of a run or an index that leads to them.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { openRecording, TapsError } from 'agent-taps';
import Database from 'better-sqlite3';
import { tapCommand } from '../support/processes.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { EchoClient } from '../support/traffic.mjs';

const SELECT_PAGES = `SELECT pgoffset, pgsize FROM dbstat JOIN sqlite_master USING (name)
  WHERE tbl_name IN ('connections', 'frames', 'checksums')`;

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const db = join(folder, 'test.db');
  for (const run of ['before', 'run', 'after']) {
    const client = new EchoClient(tapCommand('mcp', db, run, 'cat'));
    while (client.calls < (run === 'run' ? 70 : 2)) await client.trip(0);
    await client.requireUnharmed();
  }
  const whole = contentOf(db);
  const original = readFileSync(db);
  const places = placesIn(db).filter((place) => original.subarray(place, place + 8).some(Boolean));

  const outcomes = new Tally();
  const rounds = quick ? 200 : 10_000;
  for (let round = 0; round < rounds; round++) {
    const [bytes, place, bit] = [Buffer.from(original), random.pick(places), random.integer(0, 7)];
    bytes.writeUInt8(bytes.readUInt8(place) ^ (1 << bit), place);
    writeFileSync(db, bytes);
    await during(`bit ${bit} of byte ${place}`, () => outcomes.add(outcomeOf(db, whole)));
  }
  return [`${rounds} flipped bits; recordings: ${outcomes}`];
}

/** @param {string} db */
function placesIn(db) {
  const open = new Database(db);
  const pages = /** @type {[number, number][]} */ (open.prepare(SELECT_PAGES).raw().all());
  open.close();
  return pages.flatMap(([start, length]) => Array.from({ length }, (_, index) => start + index));
}

/** @param {string} db */
function contentOf(db) {
  const run = openRecording(db).run('run');
  return { summary: run.summary(), frames: run.frames() };
}

/** @param {string} db @param {ReturnType<typeof contentOf>} whole */
function outcomeOf(db, whole) {
  try {
    const content = contentOf(db);
    if (!content.summary.complete) return 'incomplete';
    assert(isDeepStrictEqual(content, whole), 'a changed run reads as complete');
    return 'whole';
  } catch (error) {
    if (error instanceof TapsError) return 'refused';
    throw error;
  }
}
