import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { presetNamed } from '../../src/harness/presets.js';
import { findTools } from '../../src/harness/scripted/find-tool.js';
import { ScriptedModel } from '../../src/harness/scripted/scripted-model.js';
import { quote, TOOL } from '../support/model-agent.js';
import { newFolder } from '../support/processes.js';

const OFFERED = `mcp__shipping__${TOOL}`;

/** A model in its first turn. `ask` adds messages to the conversation, and returns what the model answers. */
async function begin(script, agent, names = [OFFERED], workspace = newFolder()) {
  const servers = () => [{ names: ['shipping'], tools: [TOOL] }];
  const model = new ScriptedModel(script, { setUp: presetNamed(agent)?.scripted, workspace, servers });
  const url = await model.listen();
  onTestFinished(() => model.close());
  model.beginTurn('Go');
  const post = (path, body) => fetch(url + path, { method: 'POST', body: JSON.stringify(body) });
  const ask = async (messages, tools = names) => {
    const body = { messages, tools: tools.map((name) => ({ function: { name } })) };
    return (await (await post('/v1/chat/completions', body)).json()).choices[0].message;
  };
  return { model, post, ask };
}

const user = (content) => ({ role: 'user', content });
const answered = (message, content) => [message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content }];
const callOf = ({ tool_calls: [{ function: called }] }) => [called.name, JSON.parse(called.arguments)];

test('side requests and repeated ones never advance the script', async () => {
  const { model, ask } = await begin([quote(1), quote(2), { say: 'Both.' }], 'qwen');
  const sideReplies = [
    await ask([user('Go')], []),
    await ask([user('Name this chat')]),
    await ask([user('Managed memory has: Go')]),
  ];
  expect(sideReplies).toMatchObject(Array(3).fill({ content: '{}' }));
  const first = await ask([user('Go')]);
  expect(await ask([user('Go')])).toEqual(first);

  const history = [user('Go'), ...answered(first, 'seven')];
  expect(await ask([...history, user('[SUGGESTION MODE: guess')])).toMatchObject({ content: '{}' });
  const second = await ask(history);
  expect([first, second, await ask(history)].map(callOf)).toEqual(
    [1, 2, 2].map((weight_kg) => [OFFERED, { weight_kg }]),
  );
  expect(() => model.endTurn(false)).toThrow(/ended turn 1 before the answer.*\n.*told the model: seven/);
});

test('steps may be left only where the turn was stopped, and an agent that never asks is told of the address', async () => {
  const { model } = await begin([quote(1), { say: 'a' }, quote(2)]);
  expect(() => model.endTurn(true)).not.toThrow();
  model.beginTurn('Go');
  expect(() => model.endTurn(false)).toThrow(/turn 2, and it never asked the scripted model.*TAPS_MODEL_URL/);
});

test('an agent that never gives a result is not asked for ever', async () => {
  const { model, ask } = await begin([quote(1)]);
  for (let count = 0; count < 7; count++) await ask([user('Go')]);
  expect(model.failed.reason.message).toContain('step 1 of the script: the agent keeps asking');
});

test.each([
  [undefined, 'the agent has no preset'],
  ['kimi', 'never offered the tool Bash'],
])('a built-in step that the agent cannot take says why: %s', async (agent, cause) => {
  const { model, ask } = await begin([{ shell: 'ls' }], agent);
  await ask([user('Go')]);
  expect(model.failed.reason.message).toContain(cause);
});

test('a tool that the agent takes back is not said to have never been offered', async () => {
  const { model, ask } = await begin([quote(1), quote(2)]);
  await ask([user('Go'), ...answered(await ask([user('Go')]), 'died')], ['bash']);
  expect(model.failed.reason.message).toContain('step 2 of the script: the agent no longer offers the tool');
});

test('a tool is searched for first, and a file read first, where the agent needs that', async () => {
  const workspace = newFolder();
  const path = join(workspace, 'a.txt');
  writeFileSync(path, 'old');
  const script = [
    { call: TOOL, arguments: { in: `\${TAPS_WORKSPACE}` } },
    { edit: 'a.txt', old: 'old', new: 'new' },
  ];
  const { ask } = await begin(script, 'qwen', ['tool_search', 'tool_call', 'read_file', 'edit'], workspace);
  const history = [user('Go')];
  for (const result of [`<function>{"name":"${OFFERED}"}</function>`, 'nine', 'old', 'edited'])
    history.push(...answered(await ask(history), result));
  expect(history.filter(({ tool_calls }) => tool_calls).map(callOf)).toMatchObject([
    ['tool_search', { query: TOOL }],
    ['tool_call', { name: OFFERED, arguments: { in: workspace } }],
    ['read_file', { file_path: path }],
    ['edit', { file_path: path, old_string: 'old', new_string: 'new' }],
  ]);
});

test('a subagent follows a script of its own', async () => {
  const { model, ask } = await begin([{ delegate: [quote(9), { say: 'Inner.' }] }], 'kimi', ['Agent', OFFERED]);
  const delegation = await ask([user('Go')]);
  const task = user(callOf(delegation)[1].prompt);
  expect(await ask([task, ...answered(await ask([task]), 'a')])).toMatchObject({ content: 'Inner.' });
  expect(await ask([user('Go'), ...answered(delegation, 'Inner.')])).toMatchObject({ content: 'Done.' });
  model.endTurn(false);
});

const ID = 'call_1_scripted';
test.each([
  [
    '/v1/messages',
    { tools: [{ name: OFFERED, input_schema: { a: 1 } }], messages: [user('Go')] },
    { messages: [user([{ type: 'tool_result', tool_use_id: ID, content: [{ text: 'nine' }, { type: 'image' }] }])] },
    { content: [{ type: 'tool_use', id: ID, name: OFFERED, input: { weight_kg: 2 } }] },
  ],
  [
    '/v1/responses',
    {
      tools: [{ type: 'namespace', name: 'mcp__shipping', tools: [{ name: TOOL, parameters: { a: 1 } }] }],
      input: 'Go',
    },
    { input: [{ type: 'function_call_output', call_id: ID, output: 'nine\n[image]' }] },
    { output: [{ call_id: ID, name: TOOL, namespace: 'mcp__shipping', arguments: '{"weight_kg":2}' }] },
  ],
  [
    '/v1beta/models/m:generateContent',
    {
      tools: [{ functionDeclarations: [{ name: OFFERED, parametersJsonSchema: { a: 1 } }] }],
      contents: [{ role: 'user', parts: [{ text: 'Go' }] }],
    },
    { contents: [{ role: 'user', parts: [{ functionResponse: { id: ID, response: { error: 'nine\n[image]' } } }] }] },
    { candidates: [{ content: { parts: [{ functionCall: { id: ID, name: OFFERED, args: { weight_kg: 2 } } }] } }] },
  ],
])('the model speaks the API at %s, whole and as a stream', async (path, opening, withResult, call) => {
  const { model, post } = await begin([quote(2)]);
  expect(await (await post(path, opening)).json()).toMatchObject(call);
  expect(await (await post(path, { ...opening, ...withResult, stream: true })).text()).toMatch(/^data: .*"Done\."/m);
  expect(model.notes().map(({ note }) => note)).toMatchObject([{ schema: { a: 1 } }, { told: 'nine\n[image]' }]);
  expect([(await post(path, [])).status, (await post('/other', {})).status]).toEqual([400, 404]);
});

const LONG = `get_${'very_long_'.repeat(6)}name`;
test.each([
  [{ call: 'quote' }, ['a_quote', 'mcp__a__shipping_quote'], ['a_quote']],
  [{ call: 'quote' }, ['mcp__a__shipping_quote'], []],
  [{ call: 'quote' }, ['a__quote', 'b__quote'], ['a__quote', 'b__quote']],
  [{ call: 'quote', server: 'b' }, ['a__quote', 'b__quote', 'quote'], ['b__quote']],
  [{ call: 'read' }, ['read', 'a_read'], ['a_read']],
  [{ call: 'grep' }, ['grep'], ['grep']],
  [{ call: 'get.it' }, ['mcp_a_get_it'], ['mcp_a_get_it']],
  [{ call: 'get-it' }, ['mcp_a_get_it', 'mcp_a_get-it'], ['mcp_a_get-it']],
  [{ call: LONG }, [`mcp_a_${LONG.slice(0, 24)}...${LONG.slice(-30)}`], [expect.any(String)]],
  [{ call: LONG }, [`mcp__a__${LONG.slice(0, 43)}_0123456789ab`], [expect.any(String)]],
  [{ call: LONG }, [`mcp__a__${LONG.slice(0, 48)}_1y7kwk6`], [expect.any(String)]],
  [{ call: LONG }, [`mcp__a__${LONG}_v2`], []],
  [{ call: LONG }, [`mcp__a__${LONG}_history`], []],
  [{ call: 'files.list' }, ['mcp__a__files_list_1y7kwk6'], ['mcp__a__files_list_1y7kwk6']],
  [{ call: 'files_list' }, ['mcp__a__files_list_history'], []],
])('%j among %j', (step, names, meant) => {
  const found = findTools(
    step,
    names.map((name) => ({ name })),
    ['a', 'b'],
  );
  expect(found.map(({ tool }) => tool.name)).toEqual(meant);
});
