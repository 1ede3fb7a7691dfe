import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readScenarioFile } from '../../src/harness/scenario/scenario.js';
import { runOfTurn } from '../support/conversations.js';
import { fixture, newFolder, taps } from '../support/processes.js';
import { request, response } from '../support/recordings.js';

const WORKSPACE = `\${TAPS_WORKSPACE}`;
const ALLOW = '--allow-side-effects';

async function scenarioOf(...source) {
  const file = join(newFolder(), 'scenario.yaml');
  const { code, stderr } = await taps(['snapshot', ...source, '--scenario', file]);
  expect(code, stderr).toBe(0);
  readScenarioFile(file);
  return { ...parse(readFileSync(file, 'utf8')), stderr };
}

test.each(['claude', 'codex', 'gemini'])('the scenario of a run of %s repeats its own tools', async (agent) => {
  const { model, stderr } = await scenarioOf('--file', fixture(`captures/builtin/${agent}.ndjson`), ALLOW);
  expect(model.slice(0, 8)).toMatchObject([
    { call: 'shipping_quote' },
    { say: 'Done.' },
    { read: 'price.js' },
    { edit: 'price.js', old: expect.stringContaining('RATE = 2'), new: expect.stringContaining('RATE = 3') },
    { write: 'CHANGES.md', content: '# Changes\n\nRate is 3.\n' },
    { shell: 'echo built >> build.log && echo build-ok' },
    { shell: 'sh test.sh' },
    { say: 'All tests pass.' },
  ]);
  expect(JSON.stringify(model)).not.toContain('denied.txt');
  expect(stderr).toMatch(/will really run \d commands.*set copyFrom/s);
});

test("a scenario keeps to its own workspace, and never names the recorded one's files", async () => {
  const outside = [
    'rm -rf /home/me/other',
    'rm -rf /',
    'rm -rf /*',
    'cp a "/etc/a b"',
    'echo x >/opt/x',
    'git --git-dir=/srv/r push',
    'cd .. && make',
    'rm /work/../x',
    'rm /work-old/x',
    'del C:\\Users\\me\\x',
  ];
  const within = ['sed s/a/b/ src/a.js 2>/dev/null', 'git diff main..HEAD -- **/*.js', 'echo https://example.com/a'];
  const run = await runOfTurn(
    (turn) => {
      const did = (kind, rawInput) => {
        const id = `call-${turn.nextId()}`;
        turn.begin(id, { title: 'Tool', kind, rawInput }).finish(id);
      };
      for (const command of [...outside, ...within, 'cd /work && cat /work/a']) did('execute', { command });
      did('execute', { command: ['ls', 'a b'], cwd: '/work/sub' });
      did('execute', { command: 'ls', cwd: '/elsewhere' });
      did('edit', { path: '/home/me/.bashrc', content: 'x' });
      did('read', { path: '/etc/passwd' });
      did('delete', { path: '/work/old file' });
    },
    { servers: [] },
  );
  const { model, expect: expectations, stderr } = await scenarioOf('--db', run.db, ALLOW);
  expect(model.map(({ shell }) => shell)).toEqual([
    ...within,
    `cd ${WORKSPACE} && cat ${WORKSPACE}/a`,
    "cd sub && ls 'a b'",
    "rm -- 'old file'",
    undefined,
  ]);
  expect([expectations, stderr]).toEqual([undefined, expect.stringContaining(`Left out ${outside.length + 3} calls`)]);
});

const ran = (turn, command) =>
  turn.begin(command, { title: 'Run', kind: 'execute', rawInput: { command } }).finish(command);

test('commands and destructive tools are repeated only if that is allowed, and other tools that may write are named', async () => {
  const commands = ['curl -X DELETE https://example.test/a', 'git push', 'make'];
  const annotationsOf = {
    quote: { readOnlyHint: true, destructiveHint: true },
    book: {},
    wipe: { destructiveHint: true },
  };
  const run = await runOfTurn((turn) => {
    const tools = Object.entries(annotationsOf).map(([name, annotations]) => ({ name, annotations }));
    turn.mcp.client(request('again', 'tools/list')).peer(response('again', { tools }));
    for (const { name } of tools) turn.call(name);
    for (const command of commands) ran(turn, command);
  });
  const stepsOf = ({ model }) => model.flatMap(({ call, shell }) => call ?? shell ?? []);

  const [safe, whole] = await Promise.all([scenarioOf('--db', run.db), scenarioOf('--db', run.db, ALLOW)]);
  expect([stepsOf(safe), safe.expect.map(({ tool }) => tool)]).toEqual([
    ['quote', 'book'],
    ['quote', 'book'],
  ]);
  expect(safe.stderr).toMatch(/Left out 4 calls .*--allow-side-effects.*\n.*really call book, which/);
  expect(stepsOf(whole)).toEqual(['quote', 'book', 'wipe', ...commands]);
  expect(whole.stderr).toMatch(/really run 3 commands.*\n.*really call book, wipe, which/);
});

test('a run of nothing but commands gives no scenario by default, and the flag needs one', async () => {
  const { db } = await runOfTurn((turn) => ran(turn, 'git push'), { servers: [] });
  const file = join(newFolder(), 'scenario.yaml');
  expect(
    await Promise.all([
      taps(['snapshot', '--db', db, '--scenario', file]),
      taps(['snapshot', '--db', db, file, ALLOW]),
    ]),
  ).toMatchObject([
    { code: 3, stderr: expect.stringContaining(`which need ${ALLOW}`) },
    { code: 2, stderr: expect.stringContaining('needs --scenario') },
  ]);
  expect(existsSync(file)).toBe(false);
});
