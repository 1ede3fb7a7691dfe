import { describe, expect, test } from 'vitest';
import { Conversation, FAILED, OPTIONS, rulesOf, runOfTurn, shown } from '../support/conversations.js';
import { callTool } from '../support/recordings.js';

// A report may agree with the wire in one part and differ in another.

const client = { terminal: true, fs: { readTextFile: true, writeTextFile: true } };
const ZONE = { zone: 'local' };
const outcomeOf = async (play, options) => (await runOfTurn(play, { client, ...options })).evaluateChecks().outcome;
const pair = (fields, sent) => (c) => c.begin('a', fields).send('quote', sent).finish('a');
const write = (c, content) => c.ask('fs/write_text_file', { path: '/work/x', content }, {});
const command =
  (rawInput, ...terminals) =>
  (c) => {
    c.begin('a', { title: 'Run', kind: 'execute', rawInput });
    for (const [index, params] of terminals.entries()) c.ask('terminal/create', params, { terminalId: `t${index}` });
    c.releaseTerminals().finish('a');
  };
const edit = (kind, rawInput, content) => (c) =>
  write(c.begin('a', { title: 'Change', kind, rawInput }), content).finish('a');
const afterDenial =
  (denied, next, work = () => {}) =>
  (c) => {
    work(c.begin('a', denied).permit('a', 'no').finish('a', 'failed').begin('b', next));
    c.finish('b');
  };
const change = (kind, rawInput) => ({ title: 'Change', kind, rawInput });
const retried = (c) =>
  c
    .begin('a', { rawInput: ZONE })
    .begin('b', { rawInput: ZONE })
    .send('quote', ZONE, FAILED)
    .send('quote', ZONE)
    .finish('a')
    .finish('b');
const IN_BUILD = { command: 'rm -r *', cwd: 'build' };
const REPLACEMENT = { path: 'x', old_string: 'one', new_string: 'two' };

describe('a verdict', () => {
  test.each([
    ['the editor runs the command in another folder', command(IN_BUILD, { command: 'rm -r *', cwd: '/work/src' })],
    ['the editor is not given the folder', command(IN_BUILD, { command: 'rm -r *' })],
    ['the line enters another folder', command(IN_BUILD, { command: 'cd src && rm -r *' })],
    [
      'the commands run in another order',
      command({ command: 'cp x y && rm x' }, { command: 'rm x' }, { command: 'cp x y' }),
    ],
    ["the write lacks the input's new text", edit('edit', REPLACEMENT, 'three')],
    ['a deletion writes a text', edit('delete', { path: 'x' }, 'three')],
    ['the input names another tool', pair({ rawInput: { server: 'shipping', tool: 'book', arguments: ZONE } }, ZONE)],
    [
      'the name is of another tool',
      pair({ title: 'Ask', name: 'mcp__shipping__book', _meta: { toolName: 'mcp__shipping__quote' } }, ZONE),
    ],
    [
      'only a note has the arguments that were sent',
      pair({ rawInput: { arguments: { kg: 1 }, last: { kg: 2 } } }, { kg: 2 }),
    ],
    ['other arguments are sent as a text', pair({ rawInput: ZONE }, '{"zone":"far"}')],
    [
      'a read with no file names a tool',
      (c) =>
        c
          .begin('a', { title: 'Executing quote', kind: 'read', rawInput: ZONE })
          .finishWith('a', { content: shown('9 USD') }),
    ],
    [
      'a denied call is repeated with another note',
      afterDenial({ rawInput: { ...ZONE, why: 'a' } }, { rawInput: { ...ZONE, why: 'b' } }, (c) =>
        c.send('quote', ZONE),
      ),
    ],
    [
      'a denied write is repeated with another spelling of its path',
      afterDenial(change('edit', { path: 'x', content: 'b' }), change('edit', { path: '/work/x', content: 'b' }), (c) =>
        write(c, 'b'),
      ),
    ],
    [
      'a denied deletion is repeated',
      afterDenial(change('delete', { path: 'x', why: 'a' }), change('delete', { path: 'x', why: 'b' })),
    ],
    [
      'the chosen id both allows and rejects',
      (c) => {
        const options = OPTIONS.map((option) => ({ ...option, optionId: 'x' }));
        c.begin('a', { rawInput: ZONE })
          .ask(
            'session/request_permission',
            { toolCall: { toolCallId: 'a' }, options },
            { outcome: { outcome: 'selected', optionId: 'x' } },
          )
          .send('quote', ZONE)
          .finish('a');
      },
    ],
    [
      'a server ends in an unknown way, and its call is sent again',
      (c) => {
        c.begin('a', { rawInput: ZONE })
          .mcp.client(callTool(5, 'quote', ZONE))
          .end();
        c.listing('shipping').call(1, 'quote', ZONE);
        c.finish('a');
      },
    ],
    ['a retry may have answered two equal calls', retried],
    ['a value is sent as a list', pair({ rawInput: { tag: 'x' } }, { tag: ['x'] })],
    ['a list is sent as its one value', pair({ rawInput: { tag: ['x'] } }, { tag: 'x' })],
    ['a number in a text gains a point', pair({ rawInput: { kg: '2' } }, { kg: '2.0' })],
    ['an object is cut short', pair({ rawInput: { kg: 1, '…': '1 more' } }, { kg: 1, ...ZONE })],
  ])('stays open if %s', async (_how, play) => {
    expect(await outcomeOf(play)).toBe('cannot-tell');
  });

  test('stays open if the title names another server', async () => {
    const conversation = new Conversation({ servers: ['shipping', 'billing'] });
    conversation.listing('billing');
    const run = await conversation
      .turn(pair({ title: 'mcp__billing__quote', name: 'mcp__shipping__quote', rawInput: ZONE }, ZONE))
      .run();
    expect(run.evaluateChecks().outcome).toBe('cannot-tell');
  });

  test.each([
    ['the terminal is in the folder', command(IN_BUILD, { command: 'rm -r *', cwd: '/work/build/' })],
    ['the line enters the folder', command(IN_BUILD, { command: 'cd "/work/build" && rm -r *' })],
    [
      'the commands run in their order',
      command({ command: 'cp x y && rm x' }, { command: 'cp x y' }, { command: 'rm x' }),
    ],
    ["the write has the input's new text", edit('edit', REPLACEMENT, 'zero two')],
    ['a deletion empties its file', edit('delete', { path: 'x' }, '')],
    ["a tool takes another's name", (c) => c.call('quote', { server: 'shipping', tool: 'book', arguments: ZONE })],
    ['the same arguments are sent as a text', pair({ rawInput: ZONE }, JSON.stringify(ZONE))],
    [
      'another text is written after a denial',
      afterDenial(change('edit', { path: 'x', content: 'a' }), change('edit', { path: 'x', content: 'b' }), (c) =>
        write(c, 'b'),
      ),
    ],
  ])('is clear if %s', async (_how, play) => {
    expect(await outcomeOf(play)).toBe('pass');
  });

  test.each([
    ['a list has another value', pair({ rawInput: { tag: 'x' } }, { tag: ['y'] })],
    ['a number in a text is another', pair({ rawInput: { kg: '2' } }, { kg: '20' })],
    [
      'an object that is cut short shows another value',
      pair({ rawInput: { kg: 1, '…': '1 more' } }, { kg: 2, ...ZONE }),
    ],
    ['the agent is known to send each of two equal calls', retried, { agentName: 'claude-agent-acp' }],
  ])('is contradicted if %s', async (_how, play, options) => {
    expect(rulesOf(await runOfTurn(play, options))).toContain('contradicted-call');
  });
});

describe('JSON on stdout', () => {
  test.each([
    '{"level":"error","error":"boom"}',
    '{"level":30,"method":"GET","url":"/"}',
    '{"event":"start","result":"ok"}',
    '[]',
  ])('is noise if it is %s', async (line) => {
    expect(rulesOf(await runOfTurn((c) => c.mcp.peer(line)))).toContain('stdout-noise');
  });

  test('is an invalid message if it answers a request', async () => {
    const run = await runOfTurn((c) =>
      c.mcp.client({ jsonrpc: '2.0', id: 5, method: 'ping' }).peer({ id: 5, result: {}, ms: 1 }),
    );
    expect(rulesOf(run)).toEqual(['invalid-message']);
  });
});
