import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { importRuns, openRecording, runAgent } from 'agent-taps';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { readScenarioFile } from '../../src/harness/scenario/scenario.js';
import { Conversation } from '../support/conversations.js';
import { blocksOf } from '../support/docs.js';
import { BARE_SERVER, MODEL_AGENT, quote, runWithModel, TOOL } from '../support/model-agent.js';
import { newDb, newFolder, parseLines, ROOT, taps } from '../support/processes.js';
import { failureOf } from '../support/scripted-agent.js';

const stderrOf = (run, name) => {
  const { id } = run.summary().connections.find(({ protocol }) => protocol === name);
  return run.frames({ connection: id, from: 'stderr' })[0].line;
};

test('an agent follows the script, and the recording has what it told its model', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const run = await runWithModel(
    [[quote(1), quote(2)], { say: 'Both.' }, { call: TOOL, arguments: { weight_kg: 3, token } }],
    {
      prompt: ['Go', 'Go'],
    },
  );
  expect(run.turns.map(({ answer }) => answer)).toEqual(['Both.', 'Done.']);
  expect(run.calls().map(({ turn, told }) => [turn, told])).toEqual([
    [1, '7.00 USD'],
    [1, '9.00 USD'],
    [2, '11.00 USD'],
  ]);
  const outcomes = run.evaluate([
    { told: '9.00 USD', count: 1 },
    { toldInclude: '.00', count: 3 },
    { toldInclude: 'EUR' },
  ]);
  expect(outcomes.map(({ outcome }) => outcome)).toEqual(['pass', 'pass', 'fail']);
  const schema = { type: 'object', properties: { weight_kg: { type: 'number' } } };
  expect(run.offeredTools()).toEqual([{ name: `mcp__shipping__${TOOL}`, description: 'Quote a parcel.', schema }]);

  // An export of the session keeps all of that, and not the credential.
  const [file, db] = [join(newFolder(), 'run.ndjson'), newDb()];
  expect(await taps(['export', file, '--db', run.db, '--session', run.sessionId])).toMatchObject({ code: 0 });
  await importRuns(file, { db });
  expect(openRecording(db).run().calls()).toMatchObject(run.calls().map(({ told }) => ({ told })));
  expect(readFileSync(file, 'utf8')).not.toContain(token);
});

test('without a scripted model, an expectation on told is cannot tell', async () => {
  const run = await new Conversation().turn((one) => one.call('quote', {})).run();
  const results = run.evaluate([
    { tool: 'quote', toldInclude: 'a' },
    { toldInclude: 'a', never: true },
  ]);
  expect(results).toMatchObject(
    Array(2).fill({ outcome: 'cannot-tell', message: expect.stringContaining('no scripted model') }),
  );
});

test("a preset gets a throw-away home and a dummy key, and none of the user's; its server keeps the real home", async () => {
  vi.stubEnv('KIMI_API_KEY', 'the-key-of-the-user');
  vi.stubEnv('XDG_CONFIG_HOME', newFolder());
  onTestFinished(() => vi.unstubAllEnvs());
  const command = join(newFolder(), 'kimi');
  writeFileSync(command, `#!/bin/sh\nexec '${MODEL_AGENT.command}' '${MODEL_AGENT.args[0]}' "$TAPS_MODEL_URL"`, {
    mode: 0o755,
  });
  const env = { KIMI_MODEL_API_KEY: `\${KIMI_API_KEY}`, KIMI_MODEL_BASE_URL: 'elsewhere' };
  const run = await runWithModel([quote(2)], { agent: 'kimi', command, args: [], env, mask: false });

  const given = JSON.parse(stderrOf(run, 'acp'));
  expect(given).toMatchObject({
    KIMI_MODEL_API_KEY: 'agent-taps-dummy-key',
    KIMI_MODEL_BASE_URL: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/v1$/),
    HOME: expect.stringContaining('agent-taps-home-'),
  });
  expect([given.KIMI_API_KEY, given.XDG_CONFIG_HOME, existsSync(given.HOME)]).toEqual([undefined, undefined, false]);
  expect(stderrOf(run, 'mcp')).toBe(process.env.HOME);
});

test('a tool that was never offered fails the run at once, with the names that were', async () => {
  const error = await failureOf(runWithModel([quote(1), { call: 'quote' }]));
  expect([error.code, error.message]).toEqual([
    'SCRIPT_FAILED',
    `Cannot take step 2 of the script: the agent never offered the tool quote to its model.
  It offered: mcp__shipping__shipping_quote.
  The server shipping listed: shipping_quote.`,
  ]);
  expect(error.run.calls()).toMatchObject([{ told: '7.00 USD' }]);
});

test('a missing agent is answered with its install command', async () => {
  const { code, message } = await failureOf(
    runAgent({ agent: 'qwen', prompt: 'Go', model: [quote(1)], env: { PATH: '' } }),
  );
  expect([code, message]).toEqual([
    'COMMAND_NOT_FOUND',
    expect.stringContaining('npm install -g @qwen-code/qwen-code'),
  ]);
});

test.each([
  [{ agent: 'cluade' }, 'agent must be one of claude, codex'],
  [{ command: undefined }, 'command is missing; or give an agent'],
  [{ model: [] }, 'at least one step'],
  [{ model: [{ run: 'ls' }] }, 'a step needs one of call, shell, read'],
  [{ model: [{ write: 'a' }] }, 'content is missing'],
  [{ model: [{ call: 'a', args: {} }] }, 'unknown option "args"'],
  [{ model: [{ call: 'a', arguments: { f: Date } }] }, 'must be an object of JSON values'],
  [{ model: [[quote(1), { say: 'a' }]] }, 'cannot be one of parallel steps'],
  [{ model: [{ delegate: [{ say: 'a' }, quote(1)] }] }, 'a subagent has one turn'],
  [{ model: [{ say: 'a' }, { say: 'b' }] }, 'the script has 2 turns for 1 prompt'],
  [{ faults: [{ tool: 'a', fault: 'slow' }] }, 'must be error, hang, crash, garbage'],
  [{ faults: [{ tool: 'a', fault: { oversize: '1GB' } }] }, /oversize/],
  [{ faults: [{ tool: 'a', server: 'b', fault: 'hang' }] }, 'needs the server b in mcpServers'],
  [{ cancelAfter: 'soon' }, /cancelAfter must be/],
])('bad options are refused: %j', async (options, problem) => {
  await expect(runWithModel([quote(1)], options)).rejects.toThrow(problem);
});

test("the manual's scenarios are valid, the first is the example, and a bad step names its line", () => {
  const file = join(newFolder(), 'scenario.yaml');
  const [first, faults] = blocksOf('docs/scripted-model.md', 'yaml');
  const example = parse(readFileSync(join(ROOT, 'examples/scripted-model/scenario.yaml'), 'utf8'));
  expect(example).toMatchObject(parse(first));
  writeFileSync(file, first + faults);
  expect(readScenarioFile(file)).toMatchObject({
    faults: [{ times: 1 }, { fault: { delay: 5000 } }],
    cancelAfter: 2000,
  });
  writeFileSync(file, 'agents: { demo: {} }\nprompts: [a]\nmodel:\n  - shell: ls\n  - edit: a\n    olt: b');
  expect(() => readScenarioFile(file)).toThrow(/line 6.*unknown option "olt"/);
});

test.each([
  ['ends well', []],
  ['fails', [{ call: 'missing' }]],
])("a server's credential is not stored with what the model was told, in a run that %s", async (_how, more) => {
  const server = join(newFolder(), 'server.mjs');
  writeFileSync(
    server,
    readFileSync(BARE_SERVER.args[0], 'utf8').replace(' USD', () => ` USD for \${process.env.SHOP_KEY}`),
  );
  const db = newDb();
  const mcpServers = { shipping: { ...BARE_SERVER, args: [server], env: { SHOP_KEY: 'red-panda-8899' } } };
  await runWithModel([quote(2), ...more], { mcpServers, db }).catch((error) =>
    expect(error.code).toBe('SCRIPT_FAILED'),
  );
  const [{ text, told }] = openRecording(db).run().calls();
  expect([text, told]).toEqual([expect.stringMatching(/^9.00 USD for \[masked:/), text]);
  expect(readFileSync(db, 'latin1')).not.toContain('red-panda');
});

test('a credential that first comes in the turn in which the agent dies is masked in what the model was told', async () => {
  const [agent, server] = ['agent.mjs', 'server.mjs'].map((name) => join(newFolder(), name));
  const edited = (file, from, to) => readFileSync(file, 'utf8').replace(from, () => to);
  const login =
    "send(process.stdout, { method: '_x/login', params: { apiKey: 'red-panda-8899' } }); messages.push({ role: 'user'";
  const withLogin = edited(MODEL_AGENT.args[0], "messages.push({ role: 'user'", login);
  writeFileSync(agent, withLogin.replace("return { stopReason: 'end_turn' }", 'process.exit(1)'));
  writeFileSync(server, edited(BARE_SERVER.args[0], ' USD', ' USD for red-panda-8899'));
  const db = newDb();
  const options = { args: [agent, MODEL_AGENT.args[1]], mcpServers: { shipping: { ...BARE_SERVER, args: [server] } } };
  await expect(runWithModel([quote(2)], { ...options, db })).rejects.toMatchObject({ code: 'AGENT_CRASHED' });
  const [{ text, told }] = openRecording(db).run().calls();
  expect([text, told]).toEqual([expect.stringMatching(/^9.00 USD for \[masked:/), text]);
  expect(existsSync(`${db}.journal`)).toBe(false);
});

test('taps run takes a model, show says what it was told, and a snapshot repeats the run', async () => {
  const cwd = newFolder();
  const options = { cwd, env: { TAPS_DB: join(cwd, 'test.db') } };
  const write = (name, value) => writeFileSync(join(cwd, name), JSON.stringify(value));
  const faults = [{ tool: TOOL, fault: { oversize: '2kB' }, times: 1 }];
  write('first.json', {
    agents: { mine: MODEL_AGENT },
    mcpServers: { shipping: BARE_SERVER },
    prompts: ['Go'],
    faults,
  });
  write('steps.json', [quote(9), [quote(1), quote(2)], { say: 'Quoted.' }]);
  expect(await taps(['run', 'first.json', '--model', 'steps.json'], options)).toMatchObject({ code: 0 });

  const [show, snapshot] = await Promise.all([
    taps(['show'], options),
    taps(['snapshot', '--scenario', 'again.yaml'], options),
  ]);
  expect(show.stdout).toMatch(
    /injected oversize.*offered to the model with the schema.*told the model \(1000 characters, for 2010\): 23/s,
  );
  expect(show.stdout.match(/told the model/g)).toHaveLength(1);
  expect(snapshot.stderr).toContain('Left out 1 call');
  const again = parse(readFileSync(join(cwd, 'again.yaml'), 'utf8'));
  expect(again).toMatchObject({ mcpServers: { shipping: { ...BARE_SERVER, cwd } }, prompts: ['Go'] });
  expect(again.model.flat()).toMatchObject([quote(1), quote(2), { say: 'Quoted.' }]);

  write('again.json', { ...again, agents: { mine: MODEL_AGENT }, checks: 'strict' });
  const { code, stdout } = await taps(['run', 'again.json', '--json'], options);
  const { results } = parseLines(stdout)[0];
  expect([code, results.length, results.at(-1).name], stdout).toEqual([0, 3, 'the checks pass']);
});
