import { describe, expect, test } from 'vitest';
import { diffRuns, diffSideOf } from '../../dist/query/diff/diff.js';
import { RunView } from '../../dist/query/run-view.js';
import { snapshotOf } from '../../dist/query/snapshot-run.js';
import { read } from '../../dist/store/reader.js';
import { Conversation, text } from '../support/conversations.js';
import { newDb, parseLines, taps } from '../support/processes.js';
import { request, response } from '../support/recordings.js';

const QUOTE = {
  name: 'quote',
  description: 'A price',
  inputSchema: { $schema: 'x', type: 'object', properties: { kg: {}, zone: {} } },
};
const BOOK = { name: 'book', inputSchema: { type: 'object' } };
const RENAMED = { ...QUOTE, inputSchema: { ...QUOTE.inputSchema, properties: { kg: {}, area: {} } } };
const invalid = (c) => c.tell('agent_message_chunk', { content: 'plain' });
const relative = (path) => (c) =>
  c.tell('tool_call', { toolCallId: 'r', title: 'Read', status: 'failed', rawInput: { id: 1 }, locations: [{ path }] });

function record({ tools = [QUOTE, BOOK], play = (c) => c, loss = undefined }, name = 'test', db = newDb()) {
  const c = Object.assign(new Conversation(), { name });
  for (const line of c.lines) if (line.run) line.run = name;
  c.mcp.client(request('l2', 'tools/list')).peer(response('l2', { tools }));
  c.turn(() => play(c.call('quote', { kg: 2 })));
  if (loss) c.acp.end({ loss });
  return c.run(db);
}
const snapshot = (run) => read(run.db, (reader) => snapshotOf(RunView.open(reader, run.name), undefined)).expectations;

describe('a snapshot and a diff agree', () => {
  test.each([
    ['on the same run', {}, {}, undefined],
    ['on a renamed optional argument', {}, { tools: [RENAMED, BOOK] }, 'inputSchema.properties.zone'],
    ['on a new description', {}, { tools: [{ ...QUOTE, description: 'Other' }, BOOK] }, 'description'],
    ['on a first hint', {}, { tools: [QUOTE, { ...BOOK, annotations: { readOnlyHint: true } }] }, 'annotations'],
    ['on an added tool', {}, { tools: [QUOTE, BOOK, { ...BOOK, name: 'wipe' }] }, 'tool wipe, added'],
    ['on a dropped tool', { tools: [QUOTE, { ...BOOK, name: 'wipe' }] }, {}, 'tool wipe, dropped'],
    ['on a new invalid update', {}, { play: invalid }, 'New: invalid-message'],
    [
      'on another fault of a known rule',
      { play: invalid },
      { play: (c) => c.tell('plan', { content: text('') }) },
      'entries',
    ],
    ['on a known fault with another value', { play: relative('a') }, { play: relative('b/c') }, undefined],
    ['on a fault that was mended', { play: invalid }, {}, undefined],
  ])('%s', async (_, before, after, words) => {
    const [first, second] = [await record(before), await record(after)];
    const unmet = second.evaluate(snapshot(first)).filter(({ outcome }) => outcome !== 'pass');
    expect(unmet).toMatchObject(words ? [{ outcome: 'fail', message: expect.stringContaining(words) }] : []);
    expect(diffRuns(diffSideOf(first), diffSideOf(second)).outcome).toBe(words ? 'fail' : 'pass');
  });
});

test('taps diff prints a new finding once, with its count, unless findings are ignored', async () => {
  const { db } = await record({}, 'good');
  const bad = await record({ play: (c) => invalid(invalid(c)) }, 'bad', db);
  const diff = (...flags) => taps(['diff', 'good', 'bad', '--db', db, ...flags]);
  expect(await diff()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^1 difference.*\+ added +finding invalid-message, frame \d+ \(2 times\)/s),
  });
  expect(parseLines((await diff('--json')).stdout)).toMatchObject([
    { type: 'finding', certain: true, finding: { rule: 'invalid-message', count: 2 } },
  ]);
  expect(diffRuns(diffSideOf(await record({})), diffSideOf(bad), { ignore: ['findings'] }).outcome).toBe('pass');
});

test('a finding may not be new if the first run lost frames', async () => {
  const sides = [await record({ loss: 'cut' }), await record({ play: invalid })].map(diffSideOf);
  expect(diffRuns(...sides)).toMatchObject({ outcome: 'cannot-tell', changes: [{ type: 'finding', certain: false }] });
});

test('the expectations can be loosened, and do not hold without evidence', async () => {
  const [faulty, lossy] = [await record({ play: invalid, tools: [RENAMED, BOOK] }), await record({ loss: 'cut' })];
  const loose = [
    { onlyFindings: ['invalid-message'] },
    { toolDefinitions: { quote: { description: 'A price' }, book: {} } },
  ];
  const outcomesOn = (run, expectations) => run.evaluate(expectations).map(({ outcome }) => outcome);
  expect(outcomesOn(faulty, loose)).toEqual(['pass', 'pass']);
  expect(outcomesOn(lossy, loose)).toEqual(['cannot-tell', 'cannot-tell']);
  expect(outcomesOn(faulty, { toolDefinitions: {}, server: 'shiping' })).toEqual(['cannot-tell']);
  expect(() => faulty.evaluate({ onlyFindings: ['invalid'] })).toThrow('starts with no rule');
});

test('a snapshot leaves out the field of a definition that holds a secret', async () => {
  const token = `ghp_${'a1'.repeat(18)}`;
  const expectations = snapshot(await record({ tools: [{ ...QUOTE, description: `Uses ${token}` }] }));
  expect(expectations.find((one) => one.toolDefinitions).toolDefinitions.quote).toEqual({
    inputSchema: QUOTE.inputSchema,
    outputSchema: null,
    annotations: null,
    title: null,
    execution: null,
    icons: null,
    _meta: null,
  });
});
