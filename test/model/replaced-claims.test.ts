import { describe, expect, test } from 'vitest';
import { Conversation, FAILED, OPTIONS, shown } from '../support/conversations.js';

// A later update may replace what a report or a question had shown.

const client = { fs: { readTextFile: true, writeTextFile: true } };
const [LOCAL, WORLD] = [{ zone: 'local' }, { zone: 'world' }];
const outcomeOf = async (play, options = {}) =>
  (await new Conversation({ client, ...options }).turn(play).run()).evaluateChecks().outcome;
const diff = (oldText, newText) => ({ type: 'diff', path: '/work/x', oldText, newText });
const edit = (...content) => ({ title: 'Edit', kind: 'edit', content });
const read = (c, content) => c.ask('fs/read_text_file', { path: '/work/x' }, { content });
const write = (c, content) => c.ask('fs/write_text_file', { path: '/work/x', content }, {});

describe('an id that ACP v2 uses again in its turn', () => {
  const unsent = (c, rawInput) => c.begin('a', { rawInput }).finish('a');
  const sent = (c, rawInput, result?) => c.begin('a', { rawInput }).send('quote', rawInput, result).finish('a');
  test.each([
    ['hides no phantom', (c) => sent(unsent(c, WORLD), LOCAL)],
    ['hides no phantom of an equal call', (c) => unsent(sent(c, LOCAL), LOCAL)],
    [
      'hides no phantom behind a failure',
      (c) => unsent(c, LOCAL).begin('a', { rawInput: WORLD }).finish('a', 'failed'),
    ],
    ['hides no error', (c) => sent(sent(c, LOCAL, FAILED), LOCAL)],
    ['accuses nobody', (c) => sent(sent(c, LOCAL), WORLD)],
  ])('%s', async (_what, play) => {
    expect(await outcomeOf(play, { version: 2 })).toBe('cannot-tell');
  });
});

test.each([
  [LOCAL, 'cannot-tell'],
  [WORLD, 'pass'],
  [{}, 'pass'],
])(
  'an input that was %j when its call completed, and then is the one that was sent, gives %s',
  async (first, outcome) => {
    const play = (c) =>
      c
        .begin('a', { rawInput: first })
        .send('quote', WORLD)
        .finish('a')
        .finishWith('a', { rawInput: { ...WORLD, note: 'Done' } });
    expect(await outcomeOf(play)).toBe(outcome);
  },
);

describe('a call is held to what its question showed', () => {
  const askInV2 = (c, params) =>
    c.ask(
      'session/request_permission',
      { ...params, options: OPTIONS },
      { outcome: { outcome: 'selected', optionId: 'yes' } },
    );
  const title = 'mcp__shipping__quote';
  test.each([
    ['in its title', (c) => c.begin('a').permit('a', 'yes', { title: 'quote(zone: local)' })],
    ['in its content', (c) => c.begin('a').permit('a', 'yes', { content: shown('{"zone":"local"}') })],
    ['under an id of its own', (c) => c.begin('a').permit('p', 'yes', { title, rawInput: LOCAL })],
  ])('%s', async (where, ask) => {
    const play = (args) => (c) =>
      ask(c)
        .send('quote', args)
        .finishWith('a', { title, content: shown('ok'), ...(where.startsWith('in its') && { rawInput: args }) });
    expect([await outcomeOf(play(LOCAL)), await outcomeOf(play(WORLD))]).toEqual(['pass', 'cannot-tell']);
  });

  test.each([
    ['ls', 'cannot-tell'],
    ['rm x', 'pass'],
    ["bash -lc 'make && rm x'", 'pass'],
  ])('as the command %s, which gives %s', async (command, outcome) => {
    const play = (c) => {
      c.begin('a', { title: 'Run', kind: 'execute', rawInput: { command: 'make && rm x' } });
      askInV2(c, { title: 'Run?', subject: { type: 'command', command, cwd: '/work', toolCallId: 'a' } }).finish('a');
    };
    expect(await outcomeOf(play, { version: 2 })).toBe(outcome);
  });

  test.each([
    [
      'as a diff under an id of its own',
      (c) => c.permit('p', 'yes', edit(diff(null, 'one'))).begin('a', edit(diff(null, 'two'))),
    ],
    [
      'as a read',
      (c) =>
        c
          .begin('a', { title: 'File', kind: 'read' })
          .permit('a', 'yes')
          .tell('tool_call_update', { toolCallId: 'a', ...edit(diff(null, 'two')) }),
    ],
  ])('%s', async (_how, ask) => {
    expect(await outcomeOf((c) => write(ask(c), 'two').finish('a'))).toBe('cannot-tell');
  });
});

describe('a write is held to the text that was read', () => {
  test.each([
    ['a diff with no old text', [diff(null, 'new\n')], 'one\nkept\nnew\n', 'more\nnew\n'],
    ['a whole new text', [diff('', 'new\n')], 'new\n', 'new\nmore\n'],
    ['hunks of both kinds', [diff('one', 'two'), diff(null, 'new\n')], 'two\nkept\nnew\n', 'two\nmore\nnew\n'],
    ['an old text that is not quite there', [diff(' one', 'two')], 'two\nkept\n', 'two\n'],
  ])('with %s', async (_what, diffs, honest, other) => {
    const play = (content) => (c) => write(read(c.begin('a', edit(...diffs)), 'one\nkept\n'), content).finish('a');
    expect([await outcomeOf(play(honest)), await outcomeOf(play(other))]).toEqual(['pass', 'cannot-tell']);
  });

  test('just before its report, unless another call came between', async () => {
    const play = (content, between?) => (c) => {
      read(c, 'one\nkept\n');
      if (between) c.begin('b', between).finish('b');
      write(c.begin('a', edit(diff('one', 'two'))), content).finish('a');
    };
    expect(await outcomeOf(play('two\nkept\n'))).toBe('pass');
    expect(await outcomeOf(play('two\nmore\n'))).toBe('cannot-tell');
    expect(await outcomeOf(play('two\nmore\n', { title: 'Run', kind: 'execute', rawInput: { command: 'make' } }))).toBe(
      'pass',
    );
  });
});
