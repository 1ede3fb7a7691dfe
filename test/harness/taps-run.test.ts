import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitWords } from '../../src/os/programs.js';
import { blocksOf, commandsOf, userShell } from '../support/docs.js';
import { DEMO_AGENT, DEMO_SERVER, NODE, newDb, newFolder, parseLines, ROOT, run, taps } from '../support/processes.js';
import { request, Script } from '../support/recordings.js';
import { SCRIPTED, steps } from '../support/scripted-agent.js';

const PAGE = 'docs/running-agents.md';

/** Options for `taps` in a folder of its own that holds these files. */
function folderWith(files) {
  const cwd = newFolder();
  for (const [name, value] of Object.entries(files)) writeFileSync(join(cwd, name), JSON.stringify(value));
  return { cwd, env: { TAPS_DB: newDb() } };
}

test('the commands and the test of the page work', async () => {
  const shell = userShell();
  mkdirSync(join(shell.cwd, 'node_modules'));
  symlinkSync(ROOT, join(shell.cwd, 'node_modules/agent-taps'));
  const [expectations, scenario] = blocksOf(PAGE, 'yaml');
  writeFileSync(join(shell.cwd, 'shipping.yaml'), expectations);
  writeFileSync(join(shell.cwd, 'scenario.yaml'), scenario);
  const results = [];
  for (const block of commandsOf('docs/running-agents.md')) results.push(await run(['sh', '-ec', block], '', shell));
  const alone = { code: 0, stderr: '', stdout: expect.stringMatching(/Answer: Shipping costs 9\.00 USD\..*\nHolds/s) };
  expect(results).toMatchObject([
    alone,
    alone,
    { code: 0, stdout: expect.stringMatching(/demo +mine\n.*2\/2 100% +2\/2 100%/) },
  ]);
  expect(results[2].stderr).toMatch(/^(\[\d\/4\] pass {2}(demo|mine) #\d, .*, run \S+\n){4}$/);
  expect(readFileSync(join(shell.cwd, 'report.xml'), 'utf8').match(/<testcase /g)).toHaveLength(4);

  writeFileSync(join(shell.cwd, 'gemini'), `#!/bin/sh\nexec node "${DEMO_AGENT}"`, { mode: 0o755 });
  symlinkSync(DEMO_SERVER, join(shell.cwd, 'server.js'));
  const runner =
    'const test = (_name, _options, body) => body(), expect = (text) => ({ toContain: () => console.log(text) });';
  const source = blocksOf(PAGE, 'js')[0].replace(/import .*'vitest';/, runner);
  expect(await run([NODE, '--input-type=module'], source, shell)).toMatchObject({
    code: 0,
    stdout: 'Shipping costs 9.00 USD.\n',
  });
});

test('an agent that only claims the call does not pass', async () => {
  const options = folderWith({ 'e.json': { expect: [{ tool: 'shipping_quote' }] } });
  // The demo agent, with its call cut out.
  const claim = '({ content: [{ type: "text", text: "9.00 USD" }] })';
  const source = readFileSync(DEMO_AGENT, 'utf8').replace(/await shipping\.callTool\(.*\)/, claim);
  const liar = [
    '--workspace',
    join(ROOT, 'dist/demo'),
    '--',
    NODE,
    '--input-type=module',
    '-e',
    source.replaceAll("from '.", `from '${ROOT}/dist/demo/.`),
  ];
  const args = ['run', '--mcp', `shipping=node "${DEMO_SERVER}"`, '--prompt', '2 kg', '--expect', 'e.json', ...liar];
  expect(await taps(args, options)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Shipping costs 9\.00 USD.*found 0/s),
  });
});

test('a server that was never started leaves no verdict, and an earlier run is no evidence', async () => {
  const options = folderWith({ 'e.json': { expect: [{ tool: 'shipping_quote', count: 0 }] } });
  const args = [
    'run',
    '--run',
    'mine',
    '--mcp',
    'shipping=true',
    '--prompt',
    'hi',
    '--expect',
    'e.json',
    '--',
    NODE,
    SCRIPTED,
  ];
  expect(await taps(args, options)).toMatchObject({ code: 3 });
  expect(await taps(args, options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already has sessions or calls'),
  });
});

test('an earlier read of a resource is no evidence either', async () => {
  const earlier = new Script('mine');
  earlier.server().client(request(1, 'resources/read', { uri: 'a:b' }));
  const { db } = await earlier.run();
  const args = ['run', '--db', db, '--run', 'mine', '--agent', 'demo', '--prompt', 'hi', '--expect', 'e.json'];
  const options = folderWith({ 'e.json': { expect: [{ resource: 'a:b' }] } });
  expect(await taps(args, options)).toMatchObject({ code: 2, stderr: expect.stringContaining('already has') });
});

test('flags reach the agent', async () => {
  const flags = [
    '--env',
    'PASSED',
    '--env',
    'SET=a=b',
    '--mode',
    'plan',
    '--config-option',
    'fast=false',
    '--auth-method',
    'key',
  ];
  const prompts = [
    '--prompt',
    steps(['permission', { kind: 'edit' }], ['permission', {}]),
    '--prompt',
    steps(['state']),
  ];
  const args = [
    'run',
    ...flags,
    ...prompts,
    '--allow',
    'builtin:edit',
    '--mcp',
    "a=KEY='x y' true 'b c'",
    '--json',
    '--',
    NODE,
    SCRIPTED,
  ];
  const { code, stdout } = await taps(args, { env: { TAPS_DB: newDb(), PASSED: 'yes' } });
  const [judged, rate] = parseLines(stdout);
  expect([code, judged.turns[0].answer]).toEqual([0, 'allow_once reject_once ']);
  expect(rate).toMatchObject({ type: 'rate', agent: 'scripted-agent', expectation: 'every turn ends', passRate: 1 });
  const { env, requests, cwd } = JSON.parse(judged.turns[1].answer);
  expect(env).toMatchObject({ PASSED: 'yes', SET: 'a=b' });
  expect(requests.slice(1, 5).map(({ params }) => params)).toMatchObject([
    { methodId: 'key' },
    { mcpServers: [{ name: 'a', args: expect.arrayContaining(['b c']), env: [{ name: 'KEY', value: 'x y' }] }] },
    { modeId: 'plan' },
    { configId: 'fast', value: false },
  ]);
  expect(existsSync(cwd)).toBe(false);
});

test('a run that breaks exits 1 with its code and the way to its frames', async () => {
  const args = ['run', '--prompt', steps(['crash', 'no memory']), '--', NODE, SCRIPTED];
  expect(await taps(args, folderWith({}))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^taps: AGENT_CRASHED: The agent exited with code 3.*no memory\n$/s),
    stdout: expect.stringContaining('See it: taps frames --db'),
  });
});

test('a server that fails quietly is named, with its last words', async () => {
  const broken = "broken=sh -c 'echo no config >&2; exit 7'";
  const args = ['run', '--mcp', broken, '--prompt', steps(['awaitServer']), '--', NODE, SCRIPTED, '--hasty'];
  const { stdout } = await taps(args, folderWith({}));
  expect(stdout).toContain('The server broken exited with code 7, and got no call.\n    no config\n');
});

test('a scenario holds each agent to the pass rate, and a miss names its run', async () => {
  const scenario = (marker) => ({
    agents: { flaky: { command: NODE, args: [SCRIPTED] }, broken: { command: NODE, args: [SCRIPTED, '--auth'] } },
    prompts: [steps(['once', marker, 'wrong', 'right'])],
    expect: [{ answer: 'right' }],
    repeat: 2,
  });
  const [first, second] = [newFolder(), newFolder()].map((folder) => scenario(join(folder, 'seen')));
  const options = folderWith({ 'first.json': first, 'second.json': second });

  const { code, stdout, stderr } = await taps(['run', 'first.json', '--run', 'ci', '--junit', 'out/r.xml'], options);
  const [, missed] = /fail {2}flaky #1, .*run (ci-flaky-1-\w+)/.exec(stderr);
  expect(code).toBe(1);
  expect(stdout).toContain(`In run ${missed}:`);
  expect(stdout.match(/AUTH_REQUIRED/g)).toHaveLength(1);
  expect(stdout).toMatch(
    /every turn ends +2\/2 100% +0\/2 0%\n.* 1\/2 50% +0\/2 0%\n\nBelow the pass rate of 100%: flaky, broken\n$/,
  );
  const report = readFileSync(join(options.cwd, 'out/r.xml'), 'utf8');
  expect(report.match(/<failure/g)).toHaveLength(3);
  expect(report).toContain(missed);

  const lenient = await taps(['run', 'second.json', '--agent', 'flaky', '--pass-rate', '0.5', '--json'], options);
  const lines = parseLines(lenient.stdout);
  expect([lenient.code, ...lines.map(({ outcome }) => outcome)]).toEqual([0, 'fail', 'pass', 'pass', 'pass']);
  expect(lines[3]).toMatchObject({ runs: 2, passed: 1, passRate: 0.5, missedRuns: [lines[0].run] });
});

test.each([
  [['--prompt', 'x'], 'Name a scenario file, or an agent.'],
  [['--agent', 'demo'], 'Give a --prompt'],
  [['--agent', 'demo', '--mcp', 'node server.js'], '--mcp takes NAME=COMMAND'],
  [['--agent', 'demo', '--header', 'a=B: c'], 'no HTTP server'],
  [['--agent', 'demo', '--pass-rate', '80'], 'takes a share above 0'],
  [['s.yaml', '--mode', 'plan'], '--mode cannot go with a scenario file'],
])('%j is bad usage', async (args, message) => {
  expect(await taps(['run', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('a command line is split as a shell would split it', () => {
  expect(splitWords(` a 'b "c' "d \\"e"f g\\ h '' C:\\x `)).toEqual(['a', 'b "c', 'd "ef', 'g h', '', 'C:\\x']);
  expect(() => splitWords("a 'b")).toThrow('never closed');
});

test.each([
  ['ends well', []],
  ['crashes', [['crash', 'boom']]],
])('the turns that are printed hold no credential of the launch, when the agent %s', async (_how, more) => {
  const flags = ['--env', 'SHOP_KEY=red-panda-8899', '--prompt', steps(['say', 'It is red-panda-8899.'], ...more)];
  const { stdout } = await taps(['run', '--json', ...flags, '--', NODE, SCRIPTED], folderWith({}));
  expect(parseLines(stdout)[0].turns[0].answer).toMatch(/^It is \[masked:.*\]\.$/);
  expect(stdout).not.toContain('red-panda');
});

test('nor do they hold a secret that only the run shows to be one', async () => {
  const agent = join(newFolder(), 'agent.mjs');
  const reveal = `update({ sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Read', rawOutput: 'DB_PASSWORD=red-panda-1' }),
    update({ sessionUpdate: 'session_info_update', _meta: { apiKey: 'red-panda-2' } })`;
  writeFileSync(agent, readFileSync(SCRIPTED, 'utf8').replace('const STEPS = {', `$& reveal: () => (${reveal}),`));
  const prompt = steps(['reveal'], ['say', 'Use red-panda-1 or red-panda-2.']);
  const { stdout } = await taps(['run', '--json', '--prompt', prompt, '--', NODE, agent], folderWith({}));
  expect(parseLines(stdout)[0].turns[0].answer).toMatch(/^Use \[masked:\S+\] or \[masked:\S+\]\.$/);
});
