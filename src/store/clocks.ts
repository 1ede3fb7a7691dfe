// When the wall clock is set back, each tap goes on from the setting that it knew. They agree only if that is the same one.
import { existsSync, readFileSync } from 'node:fs';
import { CLOCKS_DISAGREE } from '../model/clocks.js';
import { type ClockSetting, jumpBetween } from '../os/steady-clock.js';
import { asObject } from '../text/json-shapes.js';
import { parseIfPossible } from '../text/json-walk.js';
import type { Journal } from './journal-reader.js';
import { type Database, kept } from './sqlite.js';

type Row = ClockSetting & { boot: string; ahead: number };

/** With no id of the boot, steady times may be of different boots, and only their arrival gives an order. */
const SELECT_CLOCKS = "SELECT * FROM clocks WHERE run_id = ? ORDER BY boot, iif(boot = '', rowid, since)";

/** Stores what a journal says of its tap's clock, and marks the run if its taps may disagree. */
export function noteClock(db: Database, run: number, { head, paths }: Journal): void {
  const lines = existsSync(paths.clock) ? readFileSync(paths.clock, 'utf8').split('\n') : [];
  const insert = kept(db, 'INSERT OR IGNORE INTO clocks VALUES (?, ?, ?, ?, ?)');
  for (const { since, origin, ahead } of [head?.clock, ...lines.map(parseIfPossible)].map(asObject))
    if (typeof since === 'number' && typeof origin === 'number')
      insert.run(run, since, origin, head?.process.boot ?? '', Number(ahead === true));
  const isShared = kept(db, 'SELECT 1 FROM connections WHERE run_id = ? LIMIT 1 OFFSET 1').get(run);
  if (isShared && mayDisagree(kept(db, SELECT_CLOCKS).all(run) as Row[])) markOutOfOrder(db, run);
}

/** Marks a run as out of order if it gets times from the wall clock, outside any tap, after that clock was set back. */
export function noteWallClockTimes(db: Database, run: number): void {
  if (kept(db, 'SELECT 1 FROM clocks WHERE run_id = ? AND ahead').get(run)) markOutOfOrder(db, run);
}

function mayDisagree(rows: Row[]): boolean {
  let highest: Row | undefined;
  let settings = 0;
  for (const row of rows) {
    if (row.boot !== highest?.boot || row.since < highest.since) [highest, settings] = [row, 0];
    if (row.ahead ? settings > 1 : jumpBetween(highest, row) < 0) return true;
    if (!row.ahead) settings++;
    if (row.origin > highest.origin) highest = row;
  }
  return false;
}

function markOutOfOrder(db: Database, run: number): void {
  kept(db, 'UPDATE connections SET loss = @loss WHERE run_id = @run AND loss IS NOT @loss').run({
    loss: CLOCKS_DISAGREE,
    run,
  });
}
