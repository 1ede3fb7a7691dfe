import assert from 'node:assert/strict';
import { openRecording, TapsError } from 'agent-taps';
import Database from 'better-sqlite3';

/** @typedef {import('agent-taps').Run} Run */
/** @typedef {import('./traffic.mjs').EchoClient} EchoClient */

/** The bytes that one side's frames were cut from. @param {Run} run @param {'client' | 'server' | 'agent'} from */
export function streamOf(run, from) {
  return Buffer.concat(
    run
      .frames({ from })
      .flatMap(({ line, base64, unterminated }) => [
        base64 === undefined ? Buffer.from(line) : Buffer.from(base64, 'base64'),
        Buffer.from(unterminated ? '' : '\n'),
      ]),
  );
}

/** @param {Run} run */
export function requireEndedComplete(run) {
  const { live, connections } = run.summary();
  assert(!live, 'its connection has not ended');
  for (const { loss } of connections) assert(loss === null, `its connection is incomplete: ${loss}`);
}

/** @param {Run} run @param {EchoClient} client */
export function requireAllRecorded(run, { sent }) {
  requireEndedComplete(run);
  for (const from of /** @type {const} */ (['client', 'server']))
    assert(streamOf(run, from).equals(sent), `the ${from}'s frames are not what it sent`);
}

/** @param {string} db */
export function requireIntegrity(db) {
  const connection = new Database(db, { fileMustExist: true });
  try {
    assert.equal(connection.pragma('integrity_check', { simple: true }), 'ok');
    assert.deepEqual(connection.pragma('foreign_key_check'), []);
  } finally {
    connection.close();
  }
}

/**
 * After a fault a recording may lack calls, but it may not hide that: "exactly as many calls as were made" never fails,
 * "fewer" never passes, and no call is there twice.
 * @param {string} db @param {string} name @param {number} made
 * @returns {'whole' | 'incomplete' | 'refused'}
 */
export function requireHonesty(db, name, made) {
  try {
    const run = openRecording(db).run(name);
    const ids = run.calls().map((call) => call.wire?.requestId);
    assert.equal(new Set(ids).size, ids.length, 'a call was recorded twice');
    const [exactly, fewer] = run.evaluate([
      { tool: 'ping', count: made },
      { tool: 'ping', max: made - 1 },
    ]);
    assert(exactly?.outcome !== 'fail' && fewer?.outcome !== 'pass', `${made - ids.length} calls were lost in silence`);
    return exactly?.outcome === 'pass' ? 'whole' : 'incomplete';
  } catch (error) {
    if (error instanceof TapsError) return 'refused';
    throw error;
  }
}
