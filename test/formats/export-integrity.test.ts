import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exportRun, importRuns, openRecording } from 'agent-taps';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withIntegrity } from '../../dist/formats/integrity.js';
import { newDb } from '../support/processes.js';
import { ndjson, request, Script } from '../support/recordings.js';

async function exportOf(name, at?) {
  const script = new Script(name, at);
  script.server('shop').call(1, 'quote', { note: 'é😀\u2028' }).stderr('');
  const http = { status: 200, headers: { b: '1', a: '2' } };
  script.server('admin').call(1, 'erase', {}).client(request(2, 'ping'), { http });
  const output = new PassThrough();
  const [exported] = await Promise.all([text(output), exportRun(await script.run(), output)]);
  return exported.split(/(?<=\n)/);
}

const LINES = await exportOf('test');
const OTHER = await exportOf('other', 1_800_000_000_000.125);

/** `refused`, or for each run whether it is complete and how many calls of `erase` it has. */
async function outcomeOf(content) {
  const db = newDb();
  try {
    const runs = await importRuns(Readable.from([Buffer.from(content)]), { db });
    const callsIn = (name) => openRecording(db).run(name).calls({ tool: 'erase' }).length;
    return runs.map(({ name, complete }) => ({ complete, calls: callsIn(name) }));
  } catch (error) {
    expect(error.name).toBe('TapsError');
    return 'refused';
  }
}

const WHOLE = { complete: true, calls: 1 };
const eachLine = (change) => ndjson(...LINES.map((line) => change(JSON.parse(line))));
const reversedKeys = (value) =>
  value?.constructor === Object
    ? Object.fromEntries(
        Object.entries(value)
          .map(([key, member]) => [key, reversedKeys(member)])
          .reverse(),
      )
    : value;

test.each([
  ['CRLF and a BOM', `\ufeff${LINES.join('').replaceAll('\n', '\r\n')}`],
  ['another order of keys', eachLine(reversedKeys)],
  ['other escapes and spaces', LINES.join('').replace('é', '\\u00e9').replaceAll('"seq":', '"seq" : ')],
  ['another spelling of numbers', LINES.join('').replaceAll(/"at":\d+/g, '$&.0')],
  ['fields of a later version', eachLine((line) => ({ ...line, later: 1 }))],
])('an export with %s is whole', async (_what, content) => {
  expect(await outcomeOf(content)).toEqual([WHOLE]);
});

test('each of several joined exports is judged by itself', async () => {
  expect(await outcomeOf([...LINES, ...OTHER].join(''))).toEqual([WHOLE, WHOLE]);
  expect(await outcomeOf([...LINES.toSpliced(2, 1), ...OTHER].join(''))).toMatchObject([{ complete: false }, WHOLE]);
  expect(await outcomeOf([...LINES, OTHER[0]].join(''))).toMatchObject([{ complete: false }]);
});

test('an export that lost a whole connection is incomplete', async () => {
  const rest = LINES.filter((line) => !/"(connection|id)":"2"/.test(line));
  expect(await outcomeOf(rest.join(''))).toEqual([{ complete: false, calls: 0 }]);
});

test('a line that is doubled makes an export incomplete, and its call counts once', async () => {
  for (const [index, line] of LINES.entries())
    expect(await outcomeOf(LINES.toSpliced(index, 0, line).join('')), line).toEqual([{ complete: false, calls: 1 }]);
});

test('an export with lines lost or moved, or a bit flipped, is incomplete or refused', async () => {
  const whole = LINES.join('');
  const flipped = fc.nat(8 * Buffer.byteLength(whole.trim()) - 1).map((bit) => {
    const bytes = Buffer.from(whole);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    return bytes;
  });
  const lost = fc.subarray(LINES, { minLength: LINES.length - 3, maxLength: LINES.length - 1 });
  const moved = fc
    .tuple(fc.nat(LINES.length - 1), fc.nat(LINES.length - 1))
    .filter(([from, to]) => from !== to)
    .map(([from, to]) => LINES.toSpliced(from, 1).toSpliced(to, 0, LINES[from]));
  // A renamed key whose value was null, or another case of a letter in an escape, changes no value.
  const valuesOf = (content) => {
    try {
      const lines = String(content).trim().split('\n');
      return JSON.stringify(lines.map((line) => JSON.parse(line, (_key, value) => value ?? undefined)));
    } catch {
      return undefined;
    }
  };
  const damaged = fc
    .oneof(
      flipped,
      fc.oneof(lost, moved).map((lines) => lines.join('')),
    )
    .filter((content) => valuesOf(content) !== valuesOf(whole));
  const property = fc.asyncProperty(damaged, async (content) => {
    const outcome = await outcomeOf(content);
    expect(outcome === 'refused' || outcome.every(({ complete }) => !complete)).toBe(true);
  });
  await fc.assert(property, { seed: 14, numRuns: 100 });
});

test('an edited export is taken at its word once it says that it has format 1', async () => {
  const edited = LINES.join('').replace('quote', 'price');
  expect(await outcomeOf(edited)).toMatchObject([{ complete: false }]);
  expect(await outcomeOf(edited.replace('"format":2', '"format":1'))).toEqual([WHOLE]);
});

test('the checksum covers the fields of format 2, in their released order', () => {
  const common = { type: 'frame', connection: '1', at: 1 };
  const lines = [
    { type: 'recording', format: 2 },
    { type: 'connection', id: '1', run: 'r', protocol: 'mcp', name: 'n', parent: '2', at: 1, nameGuessed: true },
    {
      type: 'connection',
      id: '2',
      at: 1,
      nameGuessed: true,
      command: ['c'],
      cwd: '/',
      url: 'u',
      mask: false,
      timed: false,
    },
    { ...common, from: 'client', line: 'l', base64: 'bA==', sent: 's', sentBase64: 'cw==', masked: true },
    { ...common, masked: true, cut: true, unterminated: true, http: { status: 200 }, note: 'n' },
    { ...common, type: 'end', exitCode: 1, signal: 'SIGINT', loss: 'lost' },
  ];
  expect([...withIntegrity(lines)].at(-1).checksum).toBe('92765639');
});

test.each([
  ['call', 'cannot-tell'],
  ['arguments', 'cannot-tell'],
  ['Alice', 'fail'],
])('with %s redacted, a broken ban gives %s', async (word, outcome) => {
  const script = new Script();
  script.server().call(1, 'erase', { all: true, by: 'Alice' });
  const output = new PassThrough();
  const [exported] = await Promise.all([text(output), exportRun(await script.run(), output, { redact: [word] })]);
  const db = newDb();
  const [{ complete }] = await importRuns(Readable.from([exported]), { db });
  const [result] = openRecording(db)
    .run()
    .evaluate({ argumentsInclude: { all: true }, never: true });
  expect([result.outcome, complete]).toEqual([outcome, outcome === 'fail']);
});

test('a line that is no JSON is redacted too', async () => {
  const script = new Script();
  script.server().peer('Hello, Alice');
  const output = new PassThrough();
  const [exported] = await Promise.all([text(output), exportRun(await script.run(), output, { redact: ['Alice'] })]);
  expect(exported).toContain('"line":"Hello, [masked');
});
