// The measures of questions to many runs. Times are of the processor, which other work on the machine disturbs least.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { writeRun } from './made-up-run.mjs';
import { addRuns } from './many-runs.mjs';
import { ENVIRONMENT } from './processes.mjs';
import { inNewFolder, takeTurns } from './samples.mjs';
import { atMost, rowOf } from './table.mjs';

/** @typedef {import('./table.mjs').Row} Row */

const TAPS = [process.execPath, join(import.meta.dirname, '../dist/cli/main.js')];
const QUESTIONS = ['ls', 'calls --all --status error', 'check --all', 'stats --all'];
const POLICY = {
  expect: [{ tool: 'delete_*', never: true }, { terminal: 'rm -rf *', never: true, evidence: 'any' }, { maxCost: 100 }],
};

/** The first is in no run. The words of the second are in every long run, and never in this order. */
const ABSENT = { 'a rare text': 'ECONNRESET zebra', 'common words': 'the agent the agent the agent the' };

/** @type {Record<string, (settings: { quick: boolean }) => Promise<Row[]>>} */
export const acrossMeasures = {
  'runs-200': ({ quick }) => measure(quick ? { runs: 4, turns: 1 } : { runs: 200, turns: 44 }, quick ? 1 : 7),
  'runs-2000': ({ quick }) => measure(quick ? { runs: 12, turns: 1 } : { runs: 2000, turns: 44 }, quick ? 1 : 3),
};

/** @param {{ runs: number, turns: number }} shape @param {number} rounds */
function measure(shape, rounds) {
  return inNewFolder(async (folder) => {
    const [few, many] = [await record(folder, 'few', { ...shape, runs: 3 }), await record(folder, 'many', shape)];
    const taps = (/** @type {string} */ db, /** @type {string[]} */ words) => [...TAPS, ...words, '--db', db];
    const compare = async (
      /** @type {string} */ title,
      /** @type {number} */ ratio,
      /** @type {string[][]} */ ...commands
    ) => {
      const median = await takeTurns(commands, rounds, async (command) => timed(command, folder));
      const [baseline = 0, value = 0] = commands.map((command) => median(command, 'ms'));
      return rowOf(`${title}, ${shape.runs} runs (ms)`, atMost(ratio), baseline, value);
    };
    timed(taps(few, ['ls']), folder);
    const folding = timed(taps(many, ['ls']), folder).ms;

    const rows = [];
    for (const question of QUESTIONS)
      rows.push(await compare(question, 2, ...[few, many].map((db) => taps(db, question.split(' ')))));
    writeFileSync(join(folder, 'policy.json'), JSON.stringify(POLICY));
    for (const time of ['a new policy', 'the policy again']) {
      const { ms } = timed(taps(many, ['expect', join(folder, 'policy.json'), '--all']), folder);
      rows.push(rowOf(`${time}, ${shape.runs} runs (ms)`, atMost(0.1), folding, ms));
    }
    for (const [title, text] of Object.entries(ABSENT)) {
      const grep = ['sh', '-c', 'grep -ci "$0" "$1"; [ $? -le 1 ]', text, many];
      rows.push(await compare(`ls --grep, ${title}`, 3, grep, taps(many, ['ls', '--grep', text])));
    }
    const { frames, derived } = megabytesOf(many);
    rows.push(rowOf(`the tables, ${shape.runs} runs (MB)`, atMost(0.15), frames, derived));
    for (const [title, run] of Object.entries({ 'an idle run': 'idle-1', 'a long run': 'agent-0' })) {
      const written = [few, many].map((db) => timed(taps(db, ['prune', '--run', run]), folder).written);
      rows.push(rowOf(`prune ${title}, ${shape.runs} runs (kB written)`, atMost(2), written[0] ?? 0, written[1] ?? 0));
    }
    return rows;
  });
}

/** An import makes the database. @param {string} folder @param {string} name @param {Parameters<typeof addRuns>[1]} shape */
async function record(folder, name, shape) {
  const [file, db] = [join(folder, `${name}.ndjson`), join(folder, `${name}.db`)];
  await writeRun(file, { calls: 1, callsPerTurn: 1 });
  timed([...TAPS, 'import', file, '--db', db], folder);
  addRuns(db, shape);
  return db;
}

/** @param {string} path */
function megabytesOf(path) {
  const db = new Database(path);
  const sql = `SELECT total(pgsize) / 1e6 FROM dbstat JOIN sqlite_master USING (name)
    WHERE aggregate = TRUE AND tbl_name IN (SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE ?)`;
  const [frames, derived] = ['CREATE TABLE frames %', '%-- derived by%'].map((like) =>
    Number(db.prepare(sql).pluck().get(like)),
  );
  db.close();
  return { frames: frames ?? 0, derived: derived ?? 0 };
}

/**
 * What a command takes of the processor, and on Linux how much it writes. It must hold or be unable to tell.
 * @param {string[]} command @param {string} home
 */
function timed(command, home) {
  const script = '"$@" > output; status=$?; times; cat /proc/$$/io 2> /dev/null; exit $status';
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script, 'bash', ...command], {
    cwd: home,
    env: { ...ENVIRONMENT, HOME: home },
    encoding: 'utf8',
  });
  if (status !== 0 && status !== 3) throw new Error(`${command.join(' ')} ended with ${status}\n${stderr}`);
  const times = [...stdout.matchAll(/(\d+)m(\d+)[.,](\d+)s/g)];
  const ms = times.reduce(
    (sum, [, minutes, seconds, fraction]) => sum + Number(minutes) * 60_000 + Number(`${seconds}.${fraction}`) * 1000,
    0,
  );
  return { ms, written: Number(/^wchar: (\d+)/m.exec(stdout)?.[1]) / 1000 };
}
