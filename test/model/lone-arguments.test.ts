import { describe, expect, test } from 'vitest';
import { FAILED, runOfTurn, shown } from '../support/conversations.js';
import { textResult } from '../support/recordings.js';

// One argument, one flag or one `cd` may be all that tells a true report from a false one.

const outcomeOf = async (play) => (await runOfTurn(play, { client: { terminal: true } })).evaluateChecks().outcome;
const outcomeOfPair = (fields, sent) => outcomeOf((c) => c.begin('a', fields).send('quote', sent).finish('a'));
const titled = (rest) => ({ title: `shipping/quote ${rest}` });

describe('an argument', () => {
  test.each([
    titled('kg: 2'),
    titled('kg = 2'),
    titled('--kg 2'),
    titled("{'kg': 2}"),
    titled('[kg: 2]'),
    titled('{"kg":2} (1 s)'),
    titled('**kg:** 2'),
    titled('<kg>2</kg>'),
    { content: shown('Arguments:\n```json\n{"kg":2}\n```') },
    { content: shown('kg: 2') },
  ])('is compared in %j', async (fields) => {
    expect(await outcomeOfPair(fields, { kg: 2 })).toBe('pass');
    expect(await outcomeOfPair(fields, { kg: 3 })).toBe('cannot-tell');
  });

  test.each(["{'kg': 2}", '`kg`=2', '**kg**: 2', '<parameter name="kg">2</parameter>'])(
    'is compared in the input %s',
    async (rawInput) => {
      expect(await outcomeOfPair({ rawInput }, { kg: 2 })).toBe('pass');
      expect(await outcomeOfPair({ rawInput }, { kg: 3 })).toBe('fail');
    },
  );

  test.each([
    [titled('kg=2,000'), { kg: 2 }, 'cannot-tell'],
    [titled('zone="local east"'), { zone: 'local' }, 'cannot-tell'],
    [titled('{"note":"other te…'), { note: 'some text' }, 'cannot-tell'],
    [{ ...titled('kg=2'), rawInput: [3] }, { kg: 2 }, 'cannot-tell'],
    [{ ...titled('kg=2'), rawInput: [2] }, { kg: 2 }, 'pass'],
    [titled('for zone: please wait'), { zone: 'local' }, 'pass'],
    [titled('--force now'), { force: true }, 'pass'],
    [titled('{"note":"some te…'), { note: 'some text' }, 'pass'],
    [titled('[ids: 3 items]'), { ids: [4, 5, 6] }, 'pass'],
    [{ content: shown('path: a.ts') }, { path: '/work/a.ts' }, 'pass'],
  ])('of %j that is sent as %j: %s', async (fields, sent, outcome) =>
    expect(await outcomeOfPair(fields, sent)).toBe(outcome),
  );
});

describe('a later update', () => {
  test.each([
    ['empties the input', { rawInput: { kg: 2 } }, { rawInput: {} }, 'fail'],
    ['shortens the title', titled('kg=2'), titled(''), 'cannot-tell'],
  ])('that %s takes back no argument', async (_, start, ending, outcome) => {
    const outcomeWith = (kg) => outcomeOf((c) => c.begin('a', start).send('quote', { kg }).finishWith('a', ending));
    expect(await outcomeWith(2)).toBe('pass');
    expect(await outcomeWith(3)).toBe(outcome);
  });

  test.each([
    ['was never sent', (c) => c, 'cannot-tell'],
    ['failed', (c) => c.send('quote', {}, FAILED), 'cannot-tell'],
    ['succeeded', (c) => c.send('quote'), 'pass'],
  ])('that reopens a completed call which %s', async (_, work, outcome) =>
    expect(await outcomeOf((c) => work(c.begin('a')).finish('a').finish('a', 'in_progress'))).toBe(outcome),
  );
});

describe('an error whose text spells out the error flag', () => {
  const TEXT = '{"isError":true,"reason":"closed"}';
  const result = textResult(TEXT, { isError: true });

  test.each([
    ['only that text', { content: shown(TEXT) }, 'cannot-tell'],
    ['that text as a success', { rawOutput: textResult(TEXT, { isError: false }) }, 'cannot-tell'],
    ['the whole result', { content: shown(JSON.stringify(result)) }, 'pass'],
  ])('is completed with %s', async (_, ending, outcome) =>
    expect(await outcomeOf((c) => c.begin('a').send('quote', {}, result).finishWith('a', ending))).toBe(outcome),
  );
});

test.each([
  ['cd build && rm -r *', [{ command: 'cd build' }, { command: 'rm -r *' }], 'cannot-tell'],
  ['cd build && rm -r *', [{ command: 'cd build' }, { command: 'rm -r *', cwd: '/work/build' }], 'pass'],
  ['ls', [{ command: 'A=1>notes ls' }], 'cannot-tell'],
])('the command %s that is run as %j: %s', async (command, terminals, outcome) => {
  const play = (c) => {
    c.begin('a', { title: 'Run', kind: 'execute', rawInput: { command } });
    for (const [index, params] of terminals.entries()) c.ask('terminal/create', params, { terminalId: `t${index}` });
    c.releaseTerminals().finish('a');
  };
  expect(await outcomeOf(play)).toBe(outcome);
});
