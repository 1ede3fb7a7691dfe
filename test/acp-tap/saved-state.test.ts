import { closeSync, openSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadState, saveState } from '../../src/acp-tap/disk/saved-state.js';
import { newDb } from '../support/processes.js';

const optional = (values) => fc.option(values, { nil: undefined });
const time = fc.double({ min: 0, max: 2 ** 42, noNaN: true });
const { entry } = fc.letrec((tie) => ({
  entry: fc.record({
    name: fc.string({ unit: 'binary' }).filter((name) => !name.includes('\0')),
    kind: fc.constantFrom('file', 'link', 'folder', 'other'),
    inode: fc.maxSafeNat(),
    size: fc.maxSafeNat(),
    mtime: time,
    ctime: time,
    isExecutable: fc.boolean(),
    isFresh: fc.boolean(),
    noticedAfter: time,
    hash: optional(fc.base64String({ minLength: 24, maxLength: 24 })),
    offset: optional(fc.nat()),
    noPatch: optional(fc.constantFrom('ignored', 'binary', 'quota')),
    children: fc.oneof({ maxDepth: 3 }, fc.constant(undefined), fc.array(tie('entry'), { maxLength: 4 })),
  }),
}));

test('a scanner gets back what the one before it saved, also over a longer state', () => {
  const fd = openSync(newDb(), 'w+');
  expect(loadState(fd)).toEqual({ sessions: new Map(), folders: new Map() });
  const comesBack = fc.property(fc.array(entry, { maxLength: 2 }), (trees) => {
    const folders = new Map(
      trees.map((tree, at) => [`/${at}`, { root: '/r', tree, after: at, head: 'h', unwatched: '[]' }]),
    );
    const state = { sessions: new Map([['s', [...folders.keys()]]]), folders };
    expect(saveState(fd, state)).toBe(true);
    expect(loadState(fd)).toEqual(state);
  });
  fc.assert(comesBack, { seed: 1, numRuns: 100 });
  closeSync(fd);
});
