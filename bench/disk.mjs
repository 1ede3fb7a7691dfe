// The measures of the disk witness, against git on the same tree.
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { peakMemory, start } from './processes.mjs';
import { inNewFolder, takeTurns } from './samples.mjs';
import { atMost } from './table.mjs';
import { FILES_TAP } from './wrappers.mjs';

const FILES_PER_FOLDER = 20;
/** By then the scanner has left. */
const IDLE_MS = 3000;

/** @type {Record<string, (settings: { quick: boolean }) => Promise<import('./table.mjs').Row[]>>} */
export const diskMeasures = {
  disk: ({ quick }) =>
    inNewFolder(async (tree) => {
      const edited = writeTree(tree, quick ? 40 : 50_000);
      const median = await takeTurns(['git', 'tap'], quick ? 1 : 5, (name, folder) =>
        name === 'git' ? timeGit(tree, edited, folder) : timeTap(tree, edited, folder, quick ? 0 : IDLE_MS),
      );
      /** @param {string} title @param {number} ratio @param {number} baseline @param {string} figure */
      const rowOf = (title, ratio, baseline, figure) => {
        const figures = [{ column: FILES_TAP.name, value: median('tap', figure), judged: true }];
        return { title, target: atMost(ratio), baseline, figures };
      };
      return [
        rowOf('first scan, to `git add -A` (ms)', 3, median('git', 'first'), 'first'),
        rowOf('later scan, to `git status` (ms)', 3, median('git', 'later'), 'later'),
        rowOf('the same after a pause (ms)', 3, median('git', 'later'), 'afterPause'),
        rowOf('peak memory while scanning (MiB)', 1, 200, 'peak'),
      ];
    }),
};

/** Returns one of the files, each of which has about 2 kB of its own. @param {string} tree @param {number} count */
function writeTree(tree, count) {
  let file = '';
  for (let number = 0; number < count; number++) {
    const index = Math.floor(number / FILES_PER_FOLDER);
    const folder = join(tree, `package-${index % 50}`, 'src', `module-${index}`);
    file = join(folder, `file-${number}.js`);
    if (number % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(file, Array.from({ length: 70 }, (_, line) => `const value${line} = ${number * line};\n`).join(''));
  }
  return file;
}

/** @param {string} tree @param {string} edited @param {string} folder */
async function timeGit(tree, edited, folder) {
  const git = async (/** @type {string[]} */ ...args) => {
    const started = performance.now();
    const { child, ended } = start(['git', '--git-dir', join(folder, 'git'), '--work-tree', tree, ...args], folder);
    child.stdout.resume();
    await ended;
    return performance.now() - started;
  };
  await git('init');
  const first = await git('add', '-A');
  await git('-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'gc.auto=0', 'commit', '-m', 'all');
  // The first status may still have to bring the index up to date.
  await git('status');
  appendFileSync(edited, '// edited\n');
  return { first, later: await git('status') };
}

/** Each time is from a request until its scan is recorded. @param {string} tree @param {string} edited @param {string} folder @param {number} pauseMs */
async function timeTap(tree, edited, folder, pauseMs) {
  const db = join(folder, 'bench.db');
  const agent = [process.execPath, join(import.meta.dirname, 'idle-agent.cjs')];
  // The agent is kept out of the memory, which counts the tap and its children.
  const { child, ended } = start([...FILES_TAP.command(db), 'sh', '-c', '"$@"; :', '-', ...agent], folder);
  const peak = peakMemory(child);
  const ask = (/** @type {string} */ method, /** @type {object} */ params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
    return once(child.stdout, 'data');
  };
  const timeScan = async (/** @type {string} */ method, /** @type {object} */ params) => {
    const sent = Date.now();
    await ask(method, params);
    return (await firstScanAfter(db, sent)) - sent;
  };
  const timeTurn = async (/** @type {number} */ pause) => {
    await sleep(pause);
    appendFileSync(edited, '// edited\n');
    return timeScan('session/prompt', { sessionId: 's', prompt: [] });
  };
  await ask('initialize', { protocolVersion: 1 });
  const first = await timeScan('session/new', { cwd: tree, mcpServers: [] });
  const [later, afterPause] = [await timeTurn(pauseMs / 6), await timeTurn(pauseMs)];
  child.stdin.end();
  await ended;
  return { first, later, afterPause, peak: await peak };
}

/** When the first scan that began after a time was recorded. @param {string} path @param {number} time @returns {Promise<number>} */
async function firstScanAfter(path, time) {
  const sql = `SELECT at, line ->> 'refusal' AS refusal FROM observations
    WHERE line ->> 'type' = 'scan' AND line ->> 'after' >= ? ORDER BY id`;
  for (;;) {
    await sleep(100);
    if (!existsSync(`${path}-wal`)) continue;
    const db = new Database(path, { readonly: true });
    const scan = /** @type {{ at: number, refusal: string | null } | undefined} */ (db.prepare(sql).get(time));
    db.close();
    if (scan?.refusal) throw new Error(`The tree was not scanned: ${scan.refusal}`);
    if (scan) return scan.at;
  }
}
