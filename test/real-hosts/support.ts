import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { openRecording } from 'agent-taps';
import { expect, onTestFinished, vi } from 'vitest';
import { presetNamed } from '../../dist/harness/presets.js';
import { ScriptedModel } from '../../dist/harness/scripted/scripted-model.js';
import { isolated } from '../hosts/support.js';
import { CLI, DEMO_SERVER, NODE, newFolder, parseLines, ROOT, run } from '../support/processes.js';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Real hosts run only where loopback is all there is: use npm run test:hosts.');

export const PROMPT = 'Quote 2 kg and note the price';
export const SHIPPING = { command: NODE, args: [DEMO_SERVER] };

/** For a condition that costs a process or a read of the recording. Zed draws in software, which on a busy machine takes minutes. */
export const eventually = (check) => vi.waitFor(check, { timeout: 240_000, interval: 500 });

/** A throw-away home with a project in it. Both have a space in their names. */
export function newUser() {
  const home = join(newFolder(), 'my home');
  const cwd = join(home, 'my shop');
  const write = (path, text, options) => {
    const file = join(home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, options);
    return file;
  };
  write('my shop/price.txt', 'The price is unknown.\n');
  const options = (env) => ({ cwd, env: isolated(home, { PATH: `${dirname(NODE)}:/usr/bin:/bin`, ...env }) });
  const db = join(home, '.agent-taps/recordings.db');
  return {
    ...{ home, cwd, db, write, options },
    taps: (...args) => run([NODE, CLI, ...args], '', options()),
    /** The newest run in which an agent of this name took part. */
    runOf(agent) {
      const runs = openRecording(db)
        .runs()
        .map(({ name }) => openRecording(db).run(name));
      const found = runs.find((it) => it.summary().connections.some(({ name }) => name === agent));
      return found ?? expect.fail(`There is no run of ${agent}.`);
    },
  };
}

/** Gemini CLI, with a model that answers `PROMPT` with an MCP call and an edit. */
export async function scriptedGemini({ cwd, write }) {
  const script = [
    { call: 'shipping_quote', arguments: { weight_kg: 2, zone: 'local' } },
    { edit: 'price.txt', old: 'unknown', new: '9.00 USD' },
    { say: 'I noted the price.' },
  ];
  const setUp = presetNamed('gemini').scripted;
  const servers = () => [{ names: ['shipping'], tools: ['shipping_quote'] }];
  const model = new ScriptedModel(script, { setUp, workspace: cwd, servers });
  const url = await model.listen();
  onTestFinished(() => model.close());
  model.beginTurn(PROMPT);
  for (const [path, text] of Object.entries(setUp.files(url))) write(path, text);
  return { command: NODE, args: [join(ROOT, 'test/agents/node_modules/.bin/gemini'), '--acp'], env: setUp.env(url) };
}

/** The recording shows the turn of `scriptedGemini` as it happened, and accuses nobody. */
export async function expectScriptedTurn(user, agent) {
  const recorded = user.runOf(agent);
  const json = async (command) => parseLines((await user.taps(command, '--run', recorded.name, '--json')).stdout);
  const { stdout: shown } = await user.taps('show', '--full', '--run', recorded.name);
  expect(readFileSync(join(user.cwd, 'price.txt'), 'utf8'), shown).toBe('The price is 9.00 USD.\n');
  expect(recorded.calls({ tool: 'shipping_quote' })).toMatchObject([{ status: 'success', verdict: 'confirmed' }]);
  expect(await json('changes')).toMatchObject([{ path: 'price.txt', change: 'modified', verdict: 'confirmed' }]);
  const checked = await user.taps('check', '--run', recorded.name);
  expect(checked.code, checked.stdout).toBe(0);
  expect(recorded.evaluateChecks().findings).toEqual([]);
}

/** Each live process as its id and command line. `offline.sh` keeps those of the rest of the machine out. */
export function processes() {
  const table = execFileSync('ps', ['axww', '-o', 'stat=,pid=,args='], { encoding: 'utf8' });
  return [...table.matchAll(/^[^Z\s]\S* +(\d+ (?!ps axww).*)$/gm)].map(([, line]) => line);
}
