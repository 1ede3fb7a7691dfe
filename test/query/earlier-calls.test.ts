import { expect, test } from 'vitest';
import { Conversation, given, outcomesOf } from '../support/conversations.js';
import { request, response } from '../support/recordings.js';

const RULE = { every: 'book', after: 'quote' };

/** Opens session `t`, as a new one or as a fork of `s`. */
function open(c, method = 'session/new') {
  const source = method === 'session/fork' && { sessionId: 's' };
  c.acp
    .client(request('t', method, { ...source, cwd: '/work', mcpServers: [given('shipping')] }))
    .peer(response('t', { sessionId: 't' }));
  return c;
}

function turnWith(c, session, ...tools) {
  const play = () => {
    for (const tool of tools) {
      const id = `call-${c.nextId()}`;
      c.begin(id, { title: `mcp__shipping__${tool}`, rawInput: {} }, session).send(tool);
      c.finish(id, 'completed', session);
    }
  };
  return c.turn(play, {}, session);
}

test('a call of another session is not the one that had to come first, unless the step names that session', async () => {
  const run = await turnWith(turnWith(open(new Conversation()), 's', 'quote'), 't', 'book').run();
  const named = { every: 'book', after: { tool: 'quote', session: 's' } };
  expect(outcomesOf(run, RULE, { ...RULE, evidence: 'reported' }, named)).toEqual(['fail', 'fail', 'pass']);
  expect(run.evaluate(RULE)[0].message).toContain('too early within its session');
});

test('each session has its own earlier call, in any of its turns', async () => {
  const c = turnWith(turnWith(open(new Conversation()), 's', 'quote'), 't', 'quote', 'book');
  expect(outcomesOf(await turnWith(c, 's', 'book').run(), RULE)).toEqual(['pass']);
});

test('an earlier call that may be of any session proves nothing', async () => {
  const c = open(new Conversation()).send('quote');
  expect(outcomesOf(await turnWith(c, 't', 'book').run(), RULE)).toEqual(['cannot-tell']);
});

test('a fork knows the calls that its source had made by then', async () => {
  const before = open(turnWith(new Conversation(), 's', 'quote'), 'session/fork');
  const later = turnWith(open(new Conversation(), 'session/fork'), 's', 'quote');
  expect(outcomesOf(await turnWith(before, 't', 'book').run(), RULE)).toEqual(['pass']);
  expect(outcomesOf(await turnWith(later, 't', 'book').run(), RULE)).toEqual(['cannot-tell']);
});
