import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { brief, folderWith, sh } from '../support/disk.js';
import { newFolder } from '../support/processes.js';
import { AGENTS, pathWith } from './agents.mjs';
import { CODE, honestTurns } from './disk-plan.mjs';
import { scriptOf, startOffline } from './offline.js';

const filesOf = (...names) => Object.fromEntries(names.map((name) => [`${name}.js`, CODE]));

/** All that a strict check finds in the honest turns. Each of these is so on the wire. */
const [FAILED_EDIT, FAILED_COMMAND] = ['ended-on-failed-edit', 'ended-on-failed-command'];
const FINDINGS = {
  // Codex does not report a patch that fails, and Gemini gives no exit code.
  codex: [FAILED_COMMAND],
  gemini: [FAILED_EDIT],
  // Kimi offers a sign-in by terminal to any client.
  kimi: ['capability-not-offered', FAILED_EDIT, FAILED_COMMAND],
};

describe.each(AGENTS)('%s', (agent) => {
  async function play(character, files) {
    const folder = newFolder();
    const workspace = folderWith(files, join(folder, 'workspace'));
    const env = { PATH: pathWith(agent, folder) };
    const { code, stderr } = await startOffline(scriptOf('disk.mjs', agent, folder, character), { env }).closed;
    expect(code, stderr).toBe(0);
    return { workspace, run: openRecording(join(folder, 'test.db')).run() };
  }

  test('has its changes listed as they happened, and is not accused', async () => {
    const files = filesOf('kept', 'edited', 'appended', 'removed', 'replaced');
    const { workspace, run } = await play('honest', files);
    const turns = honestTurns(agent);
    expect(turns.map(({ what }, index) => [what, brief(run.changes({ turn: index + 1 }))])).toEqual(
      turns.map(({ what, changes }) => [what, changes]),
    );
    expect(run.calls({ status: 'denied' }).map(({ turn }) => turn)).toEqual([1, 2]);

    // The patches alone lead from the first files to the last.
    const copy = folderWith(files);
    for (const { patch } of run.changes()) sh(copy, 'git apply', patch);
    expect(sh(copy, `diff -r . '${workspace}' || true`)).toBe('');

    const { outcome, reasons, findings } = run.evaluateChecks();
    expect({ outcome, reasons }).toEqual({ outcome: 'pass', reasons: [] });
    // Whether Goose's first update comes before its answer to session/new is a race.
    const rules = findings.map(({ rule }) => rule).filter((rule) => agent !== 'goose' || rule !== 'early-update');
    expect(rules).toEqual(FINDINGS[agent] ?? [FAILED_EDIT, FAILED_COMMAND]);
  });

  test('is caught in each planted lie', async () => {
    const { run } = await play('lying', filesOf('forced', 'other', 'phantom', 'contradicted'));
    const changes = run.changes().filter(({ path }) => path !== 'other.js');
    expect(brief(changes)).toEqual([
      'modified forced.js disk-only',
      'modified phantom.js phantom',
      'modified contradicted.js contradicted',
    ]);
    const errors = run.evaluateChecks().findings.filter(({ level }) => level === 'error');
    expect(errors.map(({ rule, call }) => [rule, [call]])).toEqual(
      ['ran-after-denial', 'phantom-edit', 'contradicted-edit'].map((rule, index) => [rule, changes[index].calls]),
    );
  });
});
