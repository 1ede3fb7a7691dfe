import { readFileSync } from 'node:fs';
import { TapsError } from 'agent-taps';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { newDb } from '../support/processes.js';
import { callTool, response, Script, textResult } from '../support/recordings.js';
import { back, FORMATS, LOGS, load, mcpSteps, out, sampleOf } from './logs.js';

const SETTINGS = { seed: 20_261, numRuns: Number(process.env.FUZZ_RUNS ?? 10) };

const piecesOf = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );

/** Text that one of the formats gives a meaning to. */
const TRAPS = [...FORMATS.map(sampleOf), ' { metadata: undefined }', '\u2028', '\\', '"', '[REDACTED]', '\ufffd'];
const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom(...TRAPS));
const payload = fc.record({ text, value: fc.jsonValue({ maxDepth: 3 }) });

const SAVED = {
  plain: (content) => Buffer.from(content),
  windows: (content) => Buffer.from(`\ufeff${content.replaceAll('\n', '\r\n')}`),
  utf16: (content) => Buffer.from(`\ufeff${content}`, 'utf16le'),
};

/** The import, or undefined if it was refused in words. */
async function attempt(content, options) {
  try {
    return await load(content, options);
  } catch (error) {
    if (!(error instanceof TapsError) || !error.message.startsWith('The input')) throw error;
    return undefined;
  }
}

const damage = fc.record({
  place: fc.nat(),
  length: fc.oneof(fc.integer({ min: 0, max: 3 }), fc.integer({ min: 0, max: 300 })),
  bytes: fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.constantFrom('\n', '"', '{', ']', '['.repeat(5000), '\r').map((junk) => Buffer.from(junk)),
  ),
});

function damaged(content, { place, length, bytes }) {
  const whole = Buffer.from(content);
  const at = place % whole.length;
  return Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + length)]);
}

describe.each(FORMATS)('%s', (format) => {
  const { write, steps } = LOGS[format];

  test('any payload comes through exactly, however the file is saved and arrives', () =>
    fc.assert(
      fc.asyncProperty(payload, fc.constantFrom(...Object.values(SAVED)), fc.nat(200), async (value, save, size) => {
        const log = await load(piecesOf(save(write(steps(value))), size + 1), { mask: false });
        expect([log.result.format, log.steps, log.result.losses]).toEqual([format, steps(value), []]);
      }),
      SETTINGS,
    ));

  test('a log that is cut anywhere is refused, incomplete, or whole up to an idle moment; the rest then joins it', () => {
    const whole = Buffer.from(write(steps()));
    return fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: whole.length - 1 }), async (length) => {
        const log = await attempt(whole.subarray(0, length));
        if (!log) return;
        if (log.result.complete) {
          const unread = whole.subarray(length).toString();
          expect(whole[length - 1] === 10 || /^( ?\{ metadata: undefined \})?\n/.test(unread), unread).toBe(true);
          expect(log.steps).toEqual(steps().slice(0, log.steps.length));
          expect(JSON.parse(log.steps.at(-1)[1])).not.toMatchObject({
            id: expect.anything(),
            method: expect.anything(),
          });
        }
        const grown = await load(whole, { db: log.db });
        expect([grown.steps, grown.result.complete]).toEqual([steps(), true]);
        if (log.steps.length > 0) expect(grown.result.name).toBe(format);
      }),
      SETTINGS,
    );
  });

  test('damage is refused or marked, or leaves the request and its response in place', () => {
    const all = [
      ...steps(),
      out(callTool(77, 'erase', { padding: 'y'.repeat(400) })),
      back(response(77, textResult('gone'))),
    ];
    // Long lines keep one stretch of damage from taking a line without a trace.
    const content = write([
      ...all.slice(0, -1),
      back({ ...response(77, textResult('gone')), padding: 'x'.repeat(400) }),
    ]);
    return fc.assert(
      fc.asyncProperty(damage, async (how) => {
        const log = await attempt(damaged(content, how));
        if (!log?.result.complete) return;
        const [request, answer] = log.steps.slice(-2).map(([, line]) => line);
        expect([request, answer]).toEqual([expect.stringMatching(/erase|yyy/), expect.stringMatching(/gone|xxx/)]);
      }),
      SETTINGS,
    );
  });
});

test.each(['interchange', 'database'])('%s: damage is refused or marked, or leaves every frame', async (format) => {
  const script = new Script();
  const server = script.server();
  for (const [from, line] of mcpSteps({ padding: 'x'.repeat(300) })) server[from](line, { later: 'y'.repeat(300) });
  const db = newDb();
  await script.run(db);
  const content = format === 'database' ? readFileSync(db) : script.text();
  await fc.assert(
    fc.asyncProperty(damage, async (how) => {
      // In a database, bytes are overwritten. In an export, a longer stretch can turn two lines into one valid line.
      const length = format === 'database' ? how.bytes.length : how.length % 30;
      const log = await attempt(damaged(content, { ...how, length }));
      if (log?.result.complete) expect(log.frames).toHaveLength(5);
    }),
    SETTINGS,
  );
});
