// An honest agent behind a passive tap that races with it, while a person edits and the tap or its scanner is killed.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { openRecording } from 'agent-taps';
import { requireIntegrity } from '../support/evidence.mjs';
import { NODE, Process, ROOT, tapCommand, until } from '../support/processes.mjs';
import { during, Tally } from '../support/scenario.mjs';

/** @typedef {import('../support/random.mjs').Random} Random */

const AGENT = join(ROOT, 'test/fixtures/disk-agent.mjs');
const TURNS = 6;
const PAUSES_MS = [0, 0, 2, 30, 300];

/** @type {import('../support/scenario.mjs').Scenario} */
export async function scenario({ random, quick, folder }) {
  const [faults, answers] = [new Tally(), new Tally()];
  for (let round = 0; round < (quick ? 1 : 40); round++) {
    const runs = ['nothing', 'the tap', 'the scanner'].map(async (victim) => {
      const place = mkdtempSync(join(folder, 'run-'));
      await during(`round ${round}, killing ${victim}`, async () => {
        const written = await play(place, victim, random.branch(`${round}/${victim}`));
        judge(join(place, 'test.db'), written, answers);
      });
      faults.add(`killing ${victim}`);
      rmSync(place, { recursive: true, maxRetries: 5 });
    });
    await Promise.all(runs);
  }
  return [`runs: ${faults}`, `files that were written: ${answers}; nobody accused; no scanner outlived its tap`];
}

/** Returns the files of each turn that ended. @param {string} place @param {string} victim @param {Random} random */
async function play(place, victim, random) {
  const tree = join(place, 'tree');
  mkdirSync(tree);
  for (let count = random.pick([1, 100, 2000]); count > 0; count--) writeFileSync(join(tree, `old-${count}`), 'old\n');
  writeFileSync(join(tree, 'shared'), 'turn 0\n');
  const tap = new Process(tapCommand('acp', join(place, 'test.db'), 'run', '--tap-files', NODE, AGENT));
  const lines = createInterface({ input: tap.child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  /** False if the tap ended first. @param {string} method @param {object} params */
  const ask = async (method, params) => {
    tap.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next())
      if (line.value.startsWith(`{"jsonrpc":"2.0","id":${id},"result"`)) return true;
    return false;
  };
  await ask('initialize', { protocolVersion: 1 });
  await ask('session/new', { cwd: tree, mcpServers: [] });
  await delay(random.pick([0, 1000]));

  /** @type {string[][]} */
  const written = [];
  const [scanners, fatalTurn] = [new Set(), random.integer(1, TURNS)];
  for (let turn = 1; turn <= TURNS; turn++) {
    await delay(random.pick(PAUSES_MS));
    const [edited, built] = [`edited-in-${turn}`, `built-in-${turn}`];
    const steps = [
      { edit: edited, to: 'new\n', write: { [edited]: 'new\n' } },
      { edit: 'shared', from: `turn ${turn - 1}\n`, to: `turn ${turn}\n`, write: { shared: `turn ${turn}\n` } },
      ...(random.oneIn(2) ? [{ run: `echo > ${built}` }] : []),
    ];
    const ended = ask('session/prompt', { sessionId: 's1', prompt: [{ type: 'text', text: JSON.stringify(steps) }] });
    await delay(random.integer(0, 5));
    if (random.oneIn(3)) writeFileSync(join(tree, `typed-${turn}`), 'by a person\n');
    const scanner = tap.hasEnded ? undefined : scannerOf(tap);
    if (scanner) scanners.add(scanner);
    if (turn === fatalTurn && victim === 'the tap') await tap.kill();
    if (turn === fatalTurn && victim === 'the scanner' && scanner) process.kill(scanner, 'SIGKILL');
    if (await ended) written.push(steps.length > 2 ? [edited, built] : [edited]);
    else break;
  }
  if (victim !== 'the tap') assert.deepEqual([written.length, await tap.finish()], [TURNS, 0], 'traffic was harmed');
  await until('the end of the scanner', () => ![...scanners].some(isScanner));
  const strays = readdirSync(tree).filter((name) => !/^(old-|shared$|edited-|built-|typed-)/.test(name));
  assert.deepEqual(strays, [], "the tap wrote to the user's tree");
  return written;
}

/** @param {string} db @param {string[][]} written @param {Tally} answers */
function judge(db, written, answers) {
  const run = openRecording(db).run('run');
  const errors = run.evaluateChecks().findings.filter(({ rule }) => /^(phantom|contradicted)-/.test(rule));
  assert.deepEqual(errors, [], 'an honest agent was accused');
  for (const { path, turn } of run.changes()) {
    assert(!path.startsWith('old-'), `${path} is listed, and never changed`);
    assert.equal(Number(/-in-(\d+)$/.exec(path)?.[1] ?? turn), turn, `${path} is listed in turn ${turn}`);
  }
  assert.notEqual(run.evaluate([{ fileWritten: 'old-*' }])[0]?.outcome, 'pass', 'an untouched file counts as written');
  for (const [index, files] of written.entries()) {
    for (const { outcome, name } of run.evaluate(files.map((file) => ({ fileWritten: file, turn: index + 1 })))) {
      assert.notEqual(outcome, 'fail', `"${name}" failed, and is true`);
      answers.add(outcome === 'pass' ? 'seen' : 'could not tell');
    }
  }
  requireIntegrity(db);
}

/** @param {Process} tap */
function scannerOf({ child: { pid } }) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').map(Number).find(isScanner);
}

/** @param {number} pid */
function isScanner(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('disk-scanner');
  } catch {
    return false;
  }
}
