import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { exportRun, importRuns, openRecording } from 'agent-taps';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compareMasked } from '../../src/model/masks.js';
import { includesUnmasked, isEqualUnmasked } from '../../src/query/unmasking.js';
import { MaskKey } from '../../src/store/masking/key.js';
import { CAPTURES, runOfCapture } from '../support/captures.js';
import { Conversation, outcomesOf, runOfTurn, shown, verdictsOf } from '../support/conversations.js';
import { folderWith, playTurns } from '../support/disk.js';
import { runOfFault } from '../support/fault-files.js';
import { newDb, newFolder, taps } from '../support/processes.js';
import { Script, textResult } from '../support/recordings.js';

const token = (letter) => `ghp_${`${letter}1`.repeat(18)}`;
const dsn = (password) => `postgres://app:${password}@db/app`;
const TOKEN = token('a');

async function copyOf(run, options = {}) {
  const [db, stream] = [newDb(), new PassThrough()];
  await Promise.all([importRuns(stream, { db }), exportRun(run, stream, options)]);
  return openRecording(db).run();
}
const checked = (run, options = {}) => {
  const { outcome, findings } = run.evaluateChecks(options);
  return [outcome, ...findings.map(({ rule }) => rule)];
};

test('an edit that writes another secret than it reports is contradicted, in the database and in an export', async () => {
  const cases = [
    [TOKEN, TOKEN, 'confirmed'],
    [TOKEN, token('b'), 'contradicted'],
    [TOKEN, 'none', 'contradicted'],
    [dsn('first1'), dsn('first1'), 'confirmed'],
    [dsn('first1'), dsn('second2'), 'contradicted'],
  ];
  const names = cases.flatMap((_, index) => [`${index}-part`, `${index}-whole`]);
  const steps = cases.flatMap(([said, written], index) =>
    [
      [`${index}-part`, 'old', ''],
      [`${index}-whole`, null, '\n'],
    ].map(([edit, from, end]) => ({
      edit,
      from: from && `use ${from}`,
      to: `use ${said}${end}`,
      write: { [edit]: `use ${written}\n` },
    })),
  );
  const files = Object.fromEntries(names.filter((name) => name.endsWith('part')).map((name) => [name, 'use old\n']));
  const run = await playTurns(folderWith(files), [steps]);
  for (const one of [run, await copyOf(run)])
    expect(one.changes().map(({ verdict }) => verdict)).toEqual(cases.flatMap(([, , verdict]) => [verdict, verdict]));
});

describe('the join', () => {
  test.each([
    ['a token', 'key', token('a'), token('b')],
    ['the password of a URL', 'dsn', dsn('one'), dsn('two')],
    ['a named value', 'password', 'hunter2', 'hunter3'],
    ['a token, as a plain word', 't', TOKEN, 'none'],
    ['a plain word, as a token', 't', 'none', TOKEN],
    ['the host of a secret URL', 'secret', dsn('one'), dsn('one').replace('@db', '@other')],
    ['a short named value', 'password', 'a', 'b'],
    ['a value within a text', 'text', 'A_TOKEN=one1\nB=2', 'A_TOKEN=two2\nB=2'],
    ['the text between equal secrets', 'text', `${TOKEN} one ${TOKEN}`, `${TOKEN} two ${TOKEN}`],
  ])('tells a lie about %s from the truth, in the database and in an export', async (_, key, value, other) => {
    const run = await runOfTurn((c) => {
      c.call('quote', { [key]: value });
      c.begin('lie', { title: 'mcp__shipping__book', rawInput: { [key]: other } }).send('book', { [key]: value });
      c.finish('lie');
    });
    for (const one of [run, await copyOf(run)]) {
      expect(verdictsOf(one)).toEqual(['confirmed', 'contradicted']);
      expect(one.evaluateChecks().checked.undecided).toBe(0);
    }
  });

  test.each([`${TOKEN.slice(0, 30)}…`, `${TOKEN.slice(0, 10)}...`, '***', '[REDACTED]', 'ghp_a1***'])(
    'does not accuse a report of %s',
    async (key) => {
      const run = await runOfTurn((c) =>
        c
          .begin('a', { rawInput: { token: key } })
          .send('quote', { token: TOKEN })
          .finish('a'),
      );
      for (const one of [run, await copyOf(run)]) expect(verdictsOf(one)).toEqual(['confirmed']);
    },
  );

  test('still finds a misreported result, and arguments that break their schema', async () => {
    const c = new Conversation();
    c.mcp.client({ jsonrpc: '2.0', id: 'l2', method: 'tools/list' });
    const properties = { key: { type: 'string', pattern: '^ghp_' }, kg: { type: 'number' }, note: {} };
    c.mcp.peer({
      jsonrpc: '2.0',
      id: 'l2',
      result: { tools: [{ name: 'quote', inputSchema: { type: 'object', properties } }] },
    });
    c.turn(() => {
      c.call('quote', { key: TOKEN, kg: 1 }).call('quote', { kg: 'one', note: TOKEN });
      c.begin('a', { rawInput: {} }).send('quote', {}, textResult(`9.00 USD for ${TOKEN}`));
      c.finishWith('a', { content: shown(`900.00 USD for ${TOKEN}`) });
    });
    expect(checked(await c.run())).toEqual(['pass', 'tool-schema-mismatch', 'misreported-result']);
  });

  test('knows a server by its command, though that has secrets', async () => {
    const command = ['srv', '--token', 'opaque-one', '--config', 'password=opaque-two'];
    const script = new Script();
    script.agent([{ name: 'shop', command: 'mcp-tap', args: ['--', ...command], env: [] }]);
    script.server('srv', { parent: '1', nameGuessed: true, command }).call(1, 'quote');
    const run = await script.run();
    for (const one of [run, await copyOf(run)]) expect(one.calls()).toMatchObject([{ server: 'shop' }]);
  });

  test.each([
    ['curl -H "Accept: text/plain" -u me:pw https://host', undefined, 'pass'],
    [`deploy --token ${TOKEN}`, undefined, 'pass'],
    [`deploy --token ${TOKEN}`, `deploy --token ${token('b')}`, 'cannot-tell'],
    ['deploy --token abc staging', 'deploy --token abc production', 'cannot-tell'],
  ])('holds a report of %s against what the editor ran, %s', async (command, other, outcome) => {
    const play = (c) =>
      c
        .begin('a', { kind: 'execute', title: command, rawInput: { command } })
        .ask('terminal/create', { command: 'sh', args: ['-c', other ?? command] }, { terminalId: 't' })
        .finishWith('a', { content: [{ type: 'terminal', terminalId: 't' }] })
        .releaseTerminals();
    const run = await runOfTurn(play, { client: { terminal: true } });
    for (const one of [run, await copyOf(run)]) expect(checked(one)).toEqual([outcome]);
  });

  test.each(CAPTURES)('an export of %s has the same calls and findings', async (name) => {
    const run = await runOfCapture(name);
    const copy = await copyOf(run);
    expect([verdictsOf(copy), checked(copy)]).toEqual([verdictsOf(run), checked(run)]);
  });
});

describe('an assertion', () => {
  const login = () =>
    runOfTurn((c) => c.call('quote', { key: TOKEN, dsn: dsn('pw'), n: 1 }, textResult(`Hello ${TOKEN}, bye`)));

  test('has the outcome that it would have with no mask, or else cannot tell', async () => {
    const cases = [
      [{ arguments: { key: TOKEN, dsn: dsn('pw'), n: 1 } }, 'pass'],
      [{ argumentsInclude: { key: token('b') } }, 'fail'],
      [{ argumentsInclude: { dsn: dsn('other') } }, 'fail'],
      [{ argumentsInclude: { key: TOKEN }, never: true }, 'fail'],
      [{ argumentsInclude: { key: token('b') }, never: true }, 'pass'],
      [{ argumentsInclude: { key: expect.any(String) } }, 'pass'],
      [{ arguments: expect.objectContaining({ n: 1 }) }, 'pass'],
      [{ where: (call) => call.arguments.n === 1 }, 'pass'],
      [{ where: (call) => call.arguments.key.startsWith('ghp_'), never: true }, 'cannot-tell'],
      [{ text: `Hello ${TOKEN}, bye` }, 'pass'],
      [{ textInclude: 'Hello' }, 'pass'],
      [{ textInclude: TOKEN }, 'pass'],
      [{ textInclude: `o ${TOKEN},` }, 'pass'],
      [{ textInclude: 'not found' }, 'fail'],
      [{ textInclude: 'ghp_', never: true }, 'cannot-tell'],
      [{ textInclude: 'Hello ghp_', never: true }, 'cannot-tell'],
      [{ text: /^Hello .+, bye$/ }, 'pass'],
      [{ text: new RegExp(`${TOKEN}, bye$`) }, 'pass'],
      [{ text: /^[^_]*$/ }, 'cannot-tell'],
      [{ text: /ghp_\w+/, never: true }, 'cannot-tell'],
    ];
    const outcomes = outcomesOf(await login(), ...cases.map(([fields]) => ({ tool: 'quote', ...fields })));
    expect(outcomes).toEqual(cases.map(([, outcome]) => outcome));
  });

  test('cannot try passwords on a database without its key', async () => {
    const db = newDb();
    copyFileSync((await login()).db, db);
    const guesses = ['pw', 'other'].map((password) => ({ argumentsInclude: { dsn: dsn(password) } }));
    const outcomes = outcomesOf(openRecording(db).run(), ...guesses, { argumentsInclude: { key: TOKEN } });
    expect(outcomes).toEqual(['cannot-tell', 'cannot-tell', 'pass']);
  });

  test('matches a command that has a token', async () => {
    const command = `curl -H "Authorization: Bearer ${TOKEN}" https://host`;
    const run = await runOfTurn((c) =>
      c.begin('a', { kind: 'execute', title: command, rawInput: { command } }).finish('a'),
    );
    const expectations = [command, `*${TOKEN}*`, 'curl *'].map((terminal) => ({ terminal, evidence: 'any' }));
    expect(outcomesOf(run, ...expectations, { terminal: 'git *', never: true, evidence: 'any' })).toEqual(
      Array(4).fill('pass'),
    );
  });

  test('never answers otherwise than the unmasked text would', () => {
    const [key, otherKey] = [new MaskKey(), new MaskKey()];
    const secrets = [token('a'), token('b'), 'pw 1', 'pw'];
    const part = fc.constantFrom(...secrets, 'a', ' ', ', ', 'pw', '1', 'ghp_');
    const parts = fc.array(fc.tuple(part, fc.constantFrom(key, key, otherKey)), { maxLength: 4 });
    const plain = (some) => some.map(([text]) => `<${text}>`).join('');
    const masked = (some) =>
      some.map(([text, own]) => `<${secrets.includes(text) ? own.maskOf(text) : text}>`).join('');
    const property = fc.property(parts, parts, fc.nat(60), fc.nat(60), (one, other, start, length) => {
      const isEqual = plain(one) === plain(other);
      expect([isEqual, undefined]).toContain(isEqualUnmasked(masked(one), plain(other), key));
      expect([true, undefined]).toContain(isEqualUnmasked(masked(one), plain(one), key));
      expect([isEqual ? 'equal' : 'different', 'unknown']).toContain(compareMasked(masked(one), masked(other)));
      const needle = plain(other).slice(start, start + length + 1) || 'x';
      expect([plain(one).includes(needle), undefined]).toContain(includesUnmasked(masked(one), needle, key));
    });
    fc.assert(property, { seed: 14, numRuns: 2000 });
  });
});

describe('what leaves the database', () => {
  const SECRETS = ['hunter2-Xq7', 'abc', 'longSecret0123456789abcdefghij', 'my"quoted\\one'];
  const leaksIn = (text) =>
    SECRETS.filter(
      (one) =>
        text.includes(one === 'abc' ? '"abc"' : one.slice(0, 9).replace('"', '\\"')) ||
        text.includes(one.slice(-9).padStart(9, '"')),
    );
  const secretRun = () =>
    runOfTurn((c) => {
      const args = {
        note: `${'x'.repeat(100)} ${SECRETS[2]}`,
        password: SECRETS[0],
        pin: SECRETS[1],
        secret: SECRETS[3],
      };
      c.call('quote', args, textResult(`API_KEY=${SECRETS[2]}`))
        .send('book', args)
        .say(`It is ${SECRETS[0]}`);
    });

  test('has no secret in a message, a JSON report, a JUnit file or a snapshot', async () => {
    const { db } = await secretRun();
    const junit = join(newFolder(), 'report.xml');
    const wrong = JSON.stringify({ note: `${'x'.repeat(100)} ${SECRETS[2]}!`, password: 'x', pin: 'y', secret: 'z' });
    for (const args of [
      ['expect', '--tool', 'quote', '--args', wrong],
      ['expect', '--tool', 'quote', '--json'],
      ['expect', '--answer', 'other'],
      ['check'],
      ['check', '--json'],
    ]) {
      const { stdout, stderr } = await taps([...args, '--db', db, '--junit', junit]);
      expect(stdout).toContain('[masked');
      expect(leaksIn(stdout + stderr + readFileSync(junit, 'utf8'))).toEqual([]);
    }
    const snapshot = (await taps(['snapshot', '--db', db])).stdout;
    expect(leaksIn(snapshot)).toEqual([]);
    expect((await taps(['expect', '-', '--db', db], { input: snapshot })).code).toBe(0);
    expect(leaksIn((await taps(['calls', '--db', db, '--json'])).stdout)).toEqual(SECRETS);
  });

  test.each([
    { tool: 'book', argumentsInclude: { password: SECRETS[0] } },
    { tool: 'book', name: `books with ${SECRETS[0]}` },
    { tool: 'book', after: { tool: 'quote', argumentsInclude: { password: SECRETS[0] } } },
    { tool: 'book', text: SECRETS[0], never: true },
    { tool: 'book', argumentsInclude: { note: SECRETS[0] }, max: 0 },
    { tool: 'book', argumentsInclude: { note: SECRETS[0] }, max: 5 },
    { tool: 'wipe', never: true },
  ])('has no secret in the message of an expectation that holds: %j', async (expectation) => {
    const run = await secretRun();
    const { code, stdout } = await taps(['expect', '-', '--db', run.db], {
      input: JSON.stringify([expectation, expectation]),
    });
    expect([code, leaksIn(stdout)]).toEqual([0, []]);
    expect(stdout).toContain(`holds  ${run.evaluate(expectation)[0].name}\n`);
  });

  test.each([['interchange'], ['html'], ['otlp', '--payloads']])(
    'has no value of a dotenv file in the format %s',
    async (...format) => {
      const { db } = await runOfFault('bad-claude.ndjson');
      const { stdout, stderr } = await taps(['export', '--db', db, '--format', ...format]);
      expect(stdout).toContain('DB_PASSWORD=[masked:');
      expect(stdout).not.toMatch(/hunter2|9f8e7d6c|dummy-aws/);
      expect(stderr).toMatch(/masked 3 named values in \d+ places.*cannot know a secret in free prose/);
    },
  );

  test("has no named value in the base64 of a terminal's output", async () => {
    const c = new Conversation({ version: 2 }).turn((c) => {
      for (const text of ['DB_PASS', 'WORD=hun', 'ter2\nagain hunter2\n'])
        c.tell('terminal_output_chunk', { terminalId: 't', data: Buffer.from(text).toString('base64') });
    });
    const [{ entries }] = (await copyOf(await c.run())).sessions();
    expect(entries.find(({ kind }) => kind === 'terminal').output).toMatch(
      /^DB_PASSWORD=(\[masked:\S+\])\nagain \1\n$/,
    );
  });

  test('has no number that is to be redacted', async () => {
    const copy = await copyOf(await runOfTurn((c) => c.call('quote', { n: 48151623, m: 1 })), { redact: ['48151623'] });
    expect(copy.calls()).toMatchObject([
      { verdict: 'confirmed', arguments: { n: expect.stringContaining('[masked'), m: 1 } },
    ]);
  });

  test('has none of the texts to redact, also in pieces', async () => {
    const run = await runOfTurn((c) =>
      c.say('Use blue ').say('moon, "é\\" or x1 on port 3000, in the old mill Qz8#part'),
    );
    const input = '\ufeff# mine\r\nexport PLACE = "the old mill" # a comment\r\nPORT=3000\r\nPIN=x1\r\nH=Qz8#part\r\n';
    const flags = ['--redact', 'blue moon', '--redact', '"é\\"'.normalize('NFD'), '--redact-from', '-'];
    const db = newDb();
    await importRuns(Readable.from([(await taps(['export', '--db', run.db, ...flags], { input })).bytes]), { db });
    const [{ turns }] = openRecording(db).run().sessions();
    expect(turns[0].answer.replace(/\[masked:.*?\]/g, '§')).toBe('Use §, § or § on port 3000, in § §');
    const refused = await taps(['export', '--db', run.db, '--redact-from', '-'], { input: 'just a secret\n' });
    expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('is no dotenv file') });
  });
});

describe('an export of one session', () => {
  test.each(['s1', 's2'])('has the findings of a check of %s, and proves no absence', async (session) => {
    const run = await runOfFault('two-sessions.ndjson');
    const copy = await copyOf(run, { session });
    expect(checked(copy)).toEqual(checked(run, { session }));
    expect(checked(copy)).toHaveLength(session === 's2' ? 4 : 1);
    expect(outcomesOf(copy, { tool: 'wipe', never: true })).toEqual(['cannot-tell']);
  });

  test('does not accuse where a report of another session was the doubt', async () => {
    const c = new Conversation();
    c.acp.client({ jsonrpc: '2.0', id: 'n2', method: 'session/new', params: { cwd: '/work', mcpServers: [] } });
    c.acp.peer({ jsonrpc: '2.0', id: 'n2', result: { sessionId: 't' } });
    c.turn(() =>
      c.turn(
        () =>
          c.begin('a', { title: 'Working' }, 't').send('quote', { n: 1 }).send('book').finish('a', 'completed', 't'),
        {},
        't',
      ),
    );
    const run = await c.run();
    expect(checked(run, { session: 's' })[0]).toBe('cannot-tell');
    expect(checked(await copyOf(run, { session: 's' }))[0]).toBe('cannot-tell');
  });
});

test('a redacted key may be the one that is looked for', async () => {
  const run = await runOfTurn((c) => c.call('book', { force: true, kg: 2 }));
  const outcomes = outcomesOf(
    await copyOf(run, { redact: ['force'] }),
    { argumentsInclude: { force: true }, never: true },
    { arguments: { force: true, kg: 2 }, never: true },
    { argumentsInclude: { force: true, kg: 3 }, never: true },
  );
  expect(outcomes).toEqual(['cannot-tell', 'cannot-tell', 'pass']);
});
