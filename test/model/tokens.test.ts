import { describe, expect, test } from 'vitest';
import { spansOfRun } from '../../dist/formats/export/otlp/spans.js';
import { readUsage } from '../../dist/model/tokens.js';
import { headlineOf } from '../../dist/viewer/run/headlines.js';
import { runOfCapture } from '../support/captures.js';
import { Conversation, outcomesOf } from '../support/conversations.js';
import { runOfFault } from '../support/fault-files.js';
import { taps, tapsJson } from '../support/processes.js';
import { request, response, update } from '../support/recordings.js';

const usage = (totalTokens) => ({ usage: { inputTokens: totalTokens, outputTokens: 0, totalTokens } });
const useTool = (c) => c.call('quote');
const budgets = (run, ...limits) => outcomesOf(run, ...limits.map((maxTokens) => ({ maxTokens })));
const marksOf = (run) =>
  run
    .sessions()
    .flatMap(({ turns }) => turns)
    .map(({ tokens }) =>
      [tokens.total, tokens.mayBePartial && 'partial', tokens.mayBeCumulative && 'cumulative']
        .filter(Boolean)
        .join(' '),
    );

describe('cached tokens', () => {
  test.each([
    ['apart', { cachedReadTokens: 60, totalTokens: 165 }, 160, 165],
    ['included', { cachedReadTokens: 60, totalTokens: 105 }, 100, 105],
    ['included, with thoughts apart', { cachedReadTokens: 60, thoughtTokens: 70, totalTokens: 175 }, 100, 175],
    ['apart, with thoughts apart', { cachedReadTokens: 60, thoughtTokens: 70, totalTokens: 235 }, 160, 235],
    ['apart, with thoughts included', { cachedReadTokens: 60, thoughtTokens: 3, totalTokens: 165 }, 160, 165],
    ['read included, written apart', { cachedReadTokens: 60, cachedWriteTokens: 500, totalTokens: 605 }, 600, 605],
    ['too many to be included, and left out of the total', { cachedReadTokens: 900, totalTokens: 105 }, 1000, 1005],
    ['too many to be included, with no total', { cachedReadTokens: 900 }, 1000, 1005],
    ['none, with thoughts left out of the total', { thoughtTokens: 9000, totalTokens: 105 }, 100, 9105],
    ['null', { cachedReadTokens: null, totalTokens: 0 }, 100, 105],
  ])('%s', (_, fields, input, total) => {
    const tokens = readUsage({ inputTokens: 100, outputTokens: 5, ...fields });
    expect(tokens).toMatchObject({ input, total, mayBePartial: false });
  });

  test('with no total to settle it, the count may be partial', () => {
    const tokens = readUsage({ inputTokens: 100, outputTokens: 5, cachedReadTokens: 60 });
    expect(tokens).toMatchObject({ total: 105, mayBePartial: true });
  });

  test('are part of the input, and named, in stats, show and OTLP', async () => {
    const run = await runOfFault('cached-tokens.ndjson');
    const words = '10000 tokens (9995 in, including 9000 read from cache and 985 written to cache; 5 out)';
    for (const command of ['stats', 'show']) expect((await taps([command, '--db', run.db])).stdout).toContain(words);
    const { tokens } = (await tapsJson(['stats', '--db', run.db])).at(-1);
    expect(tokens).toMatchObject({ input: 9995, cachedRead: 9000, cachedWrite: 985, total: 10000 });
    expect(spansOfRun(run)[0].attributes).toMatchObject({
      'gen_ai.usage.input_tokens': 9995,
      'gen_ai.usage.cache_read.input_tokens': 9000,
      'gen_ai.usage.cache_creation.input_tokens': 985,
    });
    expect(budgets(run, 10000, 9999)).toEqual(['pass', 'fail']);
  });
});

describe('_meta.usage', () => {
  const count = (c, total) => c.say('', { _meta: usage(total) });
  const twoRequests = (c) => count(useTool(count(c, 10)).say('Done.'), 30);
  const qwen = () => new Conversation({ agentName: 'qwen-code' });

  test("Qwen Code's counts are summed, and their empty chunks are no messages", async () => {
    const run = await qwen().turn(twoRequests).turn(twoRequests).run();
    expect(marksOf(run)).toEqual(['40', '40']);
    expect(budgets(run, 80, 79)).toEqual(['pass', 'fail']);
    const texts = run.sessions()[0].entries.flatMap(({ role, text }) => (role === 'agent' ? text : []));
    expect(texts).toEqual(['Done.', 'Done.']);
  });

  test('a turn that is cancelled, or still open, has a partial sum', async () => {
    const c = qwen().turn(twoRequests, { stopReason: 'cancelled' });
    c.acp.client(request(1, 'session/prompt', { sessionId: 's', prompt: [] }));
    const run = await count(c, 5).run();
    expect(marksOf(run)).toEqual(['40 partial', '5 partial']);
    expect(budgets(run, 45, 44)).toEqual(['cannot-tell', 'fail']);
  });

  test('replayed history is not counted, and a count at the end outranks those of updates', async () => {
    const c = qwen();
    c.acp.client(request(1, 'session/load', { sessionId: 's', mcpServers: [] }));
    count(c, 1000).acp.peer(response(1, {}));
    c.turn((one) => count(one, 7), usage(9));
    expect(marksOf(await c.run())).toEqual(['9']);
  });

  test("an unknown agent's may be running totals", async () => {
    const run = await new Conversation().turn(twoRequests).run();
    expect(marksOf(run)).toEqual(['40 partial cumulative']);
    expect(budgets(run, 99, 30, 29)).toEqual(['cannot-tell', 'cannot-tell', 'fail']);
  });

  test.each([1, 2])("at a turn's end in v%i, it is read as `usage` is", async (version) => {
    const run = await new Conversation({ version }).turn(undefined, { _meta: usage(9) }).run();
    expect(marksOf(run)).toEqual(['9']);
  });
});

describe('counts that may be partial or cumulative', () => {
  test.each([
    ['claude-agent-acp-0.101.0', 'pass'],
    ['codex-acp-2.13.0', 'pass'],
    ['gemini-cli-0.72.0', 'pass'],
    ['opencode-1.19.5', 'cannot-tell'],
  ])('a generous budget on %s: %s', async (name, outcome) => {
    expect(budgets(await runOfCapture(name), 1e6, 20)).toEqual([outcome, 'fail']);
  });

  test('are marked wherever they are shown', async () => {
    const run = await new Conversation().turn(undefined, usage(10)).turn(useTool, usage(20)).run();
    const doubt = 'may be partial or cumulative';
    expect((await taps(['show', '--db', run.db])).stdout).toContain(`20 tokens (20 in, 0 out; ${doubt})`);
    const { stdout } = await taps(['stats', '--db', run.db]);
    for (const total of [20, 30]) expect(stdout).toContain(`${total} (${doubt})`);
    expect(headlineOf({ kind: 'turn', turn: run.sessions()[0].turns[1] }).summary).toBe(`20 tokens (${doubt})`);
    const marks = spansOfRun(run).map(({ attributes }) => Object.keys(attributes).filter((key) => /may_be/.test(key)));
    expect(marks.slice(0, 2)).toEqual([
      [],
      ['agent_taps.tokens.may_be_partial', 'agent_taps.tokens.may_be_cumulative'],
    ]);
    expect(run.evaluate({ maxTokens: 99 })[0].reasons).toEqual([`the token count of turn 2 of session s ${doubt}`]);
  });

  test('the counts of v2 cover their turn', async () => {
    const run = await new Conversation({ version: 2 }).turn(useTool, usage(10)).turn(useTool, usage(20)).run();
    expect(marksOf(run)).toEqual(['10', '20']);
    expect(budgets(run, 30, 29)).toEqual(['pass', 'fail']);
  });

  test.each([
    [[10, 20, 5], undefined, ['10', '20', '5']],
    [[10, 20, 20], undefined, ['10', '20 cumulative', '20 cumulative']],
    [[10, 10], useTool, ['10 partial', '10 partial']],
  ])('an unknown agent of v1 counts %j', async (totals, play, marks) => {
    const c = new Conversation();
    for (const total of totals) c.turn(play, usage(total));
    expect(marksOf(await c.run())).toEqual(marks);
  });

  test("an input far above the context is more than the last request's", async () => {
    const play = (c) => useTool(c).tell('usage_update', { used: 100, size: 1000 });
    const c = new Conversation().turn(play, usage(190)).turn(play, usage(110));
    expect(marksOf(await c.run())).toEqual(['190 partial', '110 partial']);
    expect(marksOf(await c.turn(play, usage(300)).run())).toEqual(['190', '110', '300']);
  });

  test('the first count of a loaded session may include its past', async () => {
    const c = new Conversation();
    c.acp.client(request(1, 'session/load', { sessionId: 'old', mcpServers: [] })).peer(response(1, {}));
    const run = await c.turn(undefined, usage(500), 'old').turn(undefined, usage(520), 'old').run();
    expect(budgets(run, 2000, 20, 19)).toEqual(['cannot-tell', 'cannot-tell', 'fail']);
  });

  test.each([1, 2])('a subagent that gave no count keeps a budget from passing in v%i', async (version) => {
    const delegate = (c) => {
      c.tell('subagent_update', { sessionId: 'kid' });
      for (const state of version === 2 ? ['running', 'idle'] : [])
        c.acp.peer(update('kid', { sessionUpdate: 'state_update', state }));
    };
    const run = await new Conversation({ version, agentName: 'gemini-cli' }).turn(delegate, usage(10)).run();
    expect(budgets(run, 99, 9)).toEqual(['cannot-tell', 'fail']);
  });
});

test('a budget stays open if a call follows the count, or a higher count stands beside it', async () => {
  const late = new Conversation({ version: 2 }).turn(undefined, usage(10)).call('quote');
  const twofold = new Conversation().turn(undefined, { ...usage(10), _meta: usage(5000) });
  for (const c of [late, twofold]) expect(budgets(await c.run(), 100, 5)).toEqual(['cannot-tell', 'fail']);
});

describe('a figure of zero', () => {
  const speak = (c) => c.say('Done');
  const think = (c) => c.tell('agent_thought_chunk', { content: { type: 'text', text: 'Hm' } });
  const plan = (c) => c.tell('plan', { entries: [{ content: 'Look', priority: 'high', status: 'pending' }] });

  test.each([
    ['output, with no total,', speak, { usage: { inputTokens: 50, outputTokens: 0 } }],
    ['output and the total', speak, { usage: { inputTokens: 50, outputTokens: 0, totalTokens: 0 } }],
    ['tokens beside a plan that was cancelled', (c) => plan(c).cancel(), { ...usage(0), stopReason: 'cancelled' }],
    ['tokens beside thoughts that were cancelled', (c) => think(c).cancel(), { ...usage(0), stopReason: 'cancelled' }],
    ['tokens in a turn that ran out of them', () => {}, { ...usage(0), stopReason: 'max_tokens' }],
  ])('for %s meets no budget', async (_, play, ending) => {
    expect(budgets(await new Conversation().turn(play, ending).run(), 100)).toEqual(['cannot-tell']);
  });

  test('for output meets a budget if the total has it', async () => {
    const ending = { usage: { inputTokens: 50, outputTokens: 0, totalTokens: 60 } };
    expect(budgets(await new Conversation().turn(speak, ending).run(), 60, 59)).toEqual(['pass', 'fail']);
  });

  test.each([
    ['called a tool', useTool, 'cannot-tell'],
    ['only answered a slash command', speak, 'pass'],
  ])('for the cost of a turn that %s', async (_, play, outcome) => {
    const price = (c) => c.tell('usage_update', { used: 10, size: 100, cost: { amount: 1, currency: 'USD' } });
    const conversation = new Conversation().turn(price).turn((c) => price(play(c)));
    expect(outcomesOf(await conversation.run(), { maxCost: 1 })).toEqual([outcome]);
  });
});

test('a total that is no number meets no budget', async () => {
  const ending = { usage: { inputTokens: 9, outputTokens: 1, totalTokens: '901' } };
  expect(budgets(await new Conversation().turn(undefined, ending).run(), 100)).toEqual(['cannot-tell']);
});
