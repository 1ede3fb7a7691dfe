import { expect, test } from 'vitest';
import { outcomesOf } from '../support/conversations.js';
import { editorOn, folderWith } from '../support/disk.js';

test('a write that the editor refused is held against an unknown agent only if the disk does not show it', async () => {
  const editor = await editorOn({ refusesWrites: true });
  const session = await editor.open(folderWith());
  const refused = (name, write) => [{ edit: name, to: 'new', byEditor: true, write }];
  await editor.turn(session, refused('a', { a: 'new' }));
  expect(editor.run().evaluateChecks()).toMatchObject({ outcome: 'cannot-tell', findings: [] });
  expect(outcomesOf(editor.run(), { fileWritten: 'a', never: true })).toEqual(['fail']);

  await editor.turn(session, refused('b', { other: 'new' }));
  await editor.turn(session, refused('c', { c: 'something else' }));
  const errors = editor
    .run()
    .evaluateChecks()
    .findings.filter(({ level }) => level === 'error');
  expect(errors.map(({ call, rule }) => [call, rule])).toEqual([
    [2, 'contradicted-call'],
    [3, 'contradicted-edit'],
  ]);
});
