// SIGKILL at random moments: of taps as they start, carry traffic and exit, and of readers as they ingest.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { requireEndedComplete, requireIntegrity } from '../support/evidence.mjs';
import { during, Tally } from '../support/scenario.mjs';
import { killHttpTap, killReader, killStdioTap } from '../support/victims.mjs';

const TAPS_AT_ONCE = 6;
const ROUNDS_PER_DATABASE = 5;
const KINDS = { stdio: 'stdio taps', http: 'HTTP taps', reader: 'readers in mid-ingest' };

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const kills = new Tally();
  const isEnough = () => Object.values(KINDS).reduce((sum, kind) => sum + kills.of(kind), 0) >= (quick ? 10 : 1000);
  let [round, frames] = [0, 0];
  while (!isEnough()) {
    const place = mkdtempSync(join(folder, 'database-'));
    const db = join(place, 'test.db');
    const victims = [];
    do victims.push(...(await playRound(db, ++round, random.branch(round), kills)));
    while (round % ROUNDS_PER_DATABASE !== 0 && !isEnough());
    frames += await checkDatabase(db, victims);
    rmSync(place, { recursive: true });
  }
  return [`killed ${kills}`, `${frames.toLocaleString('en')} frames, none lost or doubled; no orphan; databases sound`];
}

/** @param {string} db @param {number} round @param {import('../support/random.mjs').Random} random @param {Tally} kills */
async function playRound(db, round, random, kills) {
  const victims = await Promise.all(
    Array.from({ length: TAPS_AT_ONCE }, async (_, index) => {
      const name = `tap-${round}-${index}`;
      const isHttp = index === 0 && round % 2 === 1;
      const victim = await during(name, () => (isHttp ? killHttpTap : killStdioTap)(db, name, random.branch(index)));
      if (victim.killed) kills.add(isHttp ? KINDS.http : KINDS.stdio);
      return victim;
    }),
  );
  if (victims.some(({ delivered }) => delivered)) {
    const caught = await Promise.all(['first', 'second'].map((name) => killReader(db, random.branch(name))));
    kills.add(KINDS.reader, caught.filter(Boolean).length);
  }
  return victims;
}

/** Returns the number of frames. @param {string} db @param {import('../support/victims.mjs').Victim[]} victims */
async function checkDatabase(db, victims) {
  const recording = openRecording(db);
  const names = new Set(recording.runs().map(({ name }) => name));
  let frames = 0;
  for (const { name, delivered, check } of victims) {
    if (!delivered && !names.has(name)) continue;
    await during(name, () => {
      const run = recording.run(name);
      requireEndedComplete(run);
      check(run);
      frames += run.frames().length;
    });
  }
  requireIntegrity(db);
  // A tap that was killed as it made its files leaves empty ones, which go after a minute.
  const journal = `${db}.journal`;
  const left = existsSync(journal) ? readdirSync(journal).filter((file) => statSync(join(journal, file)).size > 0) : [];
  assert.deepEqual(left, [], 'unmasked journal files were left');
  return frames;
}
