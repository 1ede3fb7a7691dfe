import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from 'agent-taps';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { CLI, NODE, newFolder, parseLines, ROOT, taps } from '../support/processes.js';
import { isInstalled } from '../support/programs.js';
import { AGENTS, pathWith } from './agents.mjs';
import { scriptOf, startOffline } from './offline.js';
import { TOOL } from './plan.mjs';

const EXAMPLE = join(ROOT, 'examples/scripted-model');
const REPEATS = process.env.TAPS_TEST_REPEATS ?? '1';
if (!/^[1-9]\d*$/.test(REPEATS)) throw new Error(`TAPS_TEST_REPEATS must be a whole number above 0, not "${REPEATS}".`);
const EXAMPLE_RUNS = ['shipping.test.mjs', ...(isInstalled('pytest') ? ['test_shipping.py'] : [])].flatMap((file) =>
  Array.from({ length: Number(REPEATS) }, (_, index) => [file, index + 1]),
);

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => path !== 'new');
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

describe.each(AGENTS)('%s', (agent) => {
  const offline = (command, folder, env = {}) =>
    startOffline(command, { cwd: ROOT, env: { PATH: pathWith(agent, folder), NO_COLOR: '1', ...env } }).closed;
  const tapsRun = (file, folder, ...flags) =>
    offline([NODE, CLI, 'run', file, '--agent', agent, '--db', join(folder, 'test.db'), ...flags], folder);

  test("passes the example's scenario", { timeout: 120_000 * Number(REPEATS) }, async () => {
    const { code, stdout, stderr } = await tapsRun(join(EXAMPLE, 'scenario.yaml'), newFolder(), '--repeat', REPEATS);
    expect([code, stdout], stderr).toEqual([0, expect.stringContaining(`${REPEATS}/${REPEATS} 100%`)]);
  });

  test('fails it with the cause, when the tool is renamed', async () => {
    const folder = newFolder();
    cpSync(join(EXAMPLE, 'scenario.yaml'), join(folder, 'scenario.yaml'));
    const source = readFileSync(join(EXAMPLE, 'server.mjs'), 'utf8');
    writeFileSync(join(folder, 'server.mjs'), source.replace(TOOL, `new_${TOOL}`));
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const { code, stdout } = await tapsRun(join(folder, 'scenario.yaml'), folder, '--json');
    const message = expect.stringMatching(
      /step 1 .*never offered the tool shipping_quote .*\n.*offered: .*_new_shipping_quote/,
    );
    expect([code, parseLines(stdout)[0].error]).toMatchObject([1, { code: 'SCRIPT_FAILED', message }]);
  });

  test.each(EXAMPLE_RUNS)('passes the example %s by the command that it gives, run %i', async (file) => {
    const folder = newFolder();
    const [, command] = /^(?:\/\/|#) ([^,\n]+)/.exec(readFileSync(join(EXAMPLE, file), 'utf8'));
    // The agent's Node may be another than the one that has the addon of SQLite.
    writeFileSync(join(folder, 'taps'), `#!/bin/sh\nexec '${NODE}' '${CLI}' "$@"\n`, { mode: 0o755 });
    const line = command.replace('npx vitest', `'${NODE}' node_modules/vitest/vitest.mjs`);
    const env = { AGENTS: agent, PYTHONDONTWRITEBYTECODE: '1', PYTEST_ADDOPTS: '-p no:cacheprovider' };
    const { code, stdout, stderr } = await offline(['sh', '-c', `PATH="$0:$PATH" ${line}`, folder], folder, env);
    expect([code, stdout + stderr]).toEqual([0, expect.stringContaining('1 passed')]);
  });

  test('takes every kind of step, does nothing that is denied, and can be repeated by another', {
    timeout: 300_000,
  }, async () => {
    const folder = newFolder();
    const workspace = join(folder, 'workspace');
    mkdirSync(workspace);
    writeFileSync(join(workspace, 'price.js'), '// Prices\nconst RATE = 2; // each kg\n');
    writeFileSync(join(workspace, 'old.txt'), 'old\n');
    cpSync(workspace, join(folder, 'again'), { recursive: true });
    const { code, stderr } = await offline(scriptOf('steps.mjs', agent, folder), folder);
    expect(code, stderr).toBe(0);

    expect(filesIn(workspace)).toEqual({
      'price.js': '// Prices\nconst RATE = 3; // each kg\n',
      'old.txt': 'new\n',
      "new/it's.txt": 'a\n\nEOF\n$HOME\n',
      'shell.txt': 'built\n',
      'subagent.txt': 'by a subagent\n',
    });
    const run = openRecording(join(folder, 'test.db')).run();
    for (const weight_kg of [1, 2, 9, 3, 4])
      run.assertToolCall(TOOL, { argumentsInclude: { weight_kg }, toldInclude: `${5 + 2 * weight_kg}.00`, count: 1 });
    expect(run.calls({ status: 'denied' }).map(({ turn }) => turn)).toEqual([3, 4, 5]);
    expect(run.offeredTools()).toContainEqual(
      expect.objectContaining({
        name: expect.stringContaining(TOOL),
        schema: expect.objectContaining({ type: 'object' }),
      }),
    );

    const [scenario, again] = [join(folder, 'scenario.yaml'), join(folder, 'again')];
    await taps(['snapshot', '--db', run.db, '--scenario', scenario, '--allow-side-effects']);
    writeFileSync(
      scenario,
      stringify({ ...parse(readFileSync(scenario, 'utf8')), agents: { gemini: null }, workspace: again }),
    );
    const env = { PATH: pathWith('gemini', newFolder()) };
    const repeated = await offline([NODE, CLI, 'run', scenario, '--db', join(folder, 'again.db')], newFolder(), env);
    expect(repeated.code, repeated.stdout + repeated.stderr).toBe(0);
    // Not every agent reports what its subagent does.
    expect({ ...filesIn(again), 'subagent.txt': '' }).toEqual({ ...filesIn(workspace), 'subagent.txt': '' });
  });
});
