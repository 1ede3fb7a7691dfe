import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTooComplex, walkJson } from '../../src/text/json-walk.js';

const SETTINGS = { seed: 8, numRuns: 300 };
const PIECES = ['{', '}', '[', ']', '"', '\\', ',', ':', ' ', '1', 'a', '"k"', '\\"', '\\u00', '\u2028'];

function spansOf(text) {
  const spans = [];
  walkJson(text, [], {
    enter: (path, key) => [...path, key],
    leave: (path, span) => spans.push({ path, ...span }),
  });
  return spans;
}

const membersOf = (value) => (typeof value === 'object' && value !== null ? Object.values(value) : []);
const countOf = (value) => membersOf(value).reduce((sum, member) => sum + countOf(member), 1);
const depthOf = (value) =>
  typeof value === 'object' && value !== null ? 1 + Math.max(0, ...membersOf(value).map(depthOf)) : 0;

test('each value is visited once, at the text that JSON.parse reads it from', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(2), (generated, indent) => {
    const text = JSON.stringify(generated, null, indent);
    const value = JSON.parse(text);
    const spans = spansOf(text);
    expect(spans).toHaveLength(countOf(value));
    for (const { path, start, end } of spans)
      expect(JSON.stringify(JSON.parse(text.slice(start, end)))).toBe(
        JSON.stringify(path.reduce((parent, key) => parent[key], value)),
      );
  });
  fc.assert(property, SETTINGS);
});

test('in any text, the spans lie within it and no two leaves overlap', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(...PIECES), size: 'medium' }), (text) => {
    let position = 0;
    for (const { kind, start, end } of spansOf(text)) {
      const least = kind === 'string' || kind === 'scalar' ? position : 0;
      expect(least <= start && start < end && end <= text.length).toBe(true);
      position = end;
    }
  });
  fc.assert(property, SETTINGS);
});

test('a text is too complex beyond 500 levels, whatever brackets its strings hold', () => {
  const trap = fc.string({ unit: fc.constantFrom(...PIECES) });
  const property = fc.property(fc.jsonValue(), trap, fc.integer({ min: 494, max: 501 }), (value, text, levels) => {
    const inner = [text, value];
    const nested = '['.repeat(levels) + JSON.stringify(inner) + ']'.repeat(levels);
    expect(isTooComplex(nested)).toBe(levels + depthOf(inner) > 500);
  });
  fc.assert(property, SETTINGS);
});

test('a text is too complex beyond two million values', () => {
  const list = (count) => `[${'0,'.repeat(count - 1)}0]`;
  expect([list(2_000_000), list(2_000_001), `"${list(2_000_001)}"`].map(isTooComplex)).toEqual([false, true, false]);
});
