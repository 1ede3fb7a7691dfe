import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outcomesOf } from '../support/conversations.js';
import { editorOn, folderWith } from '../support/disk.js';
import { newFolder } from '../support/processes.js';

test('an agent that gives real paths is judged by the folder that its editor named through a link', async () => {
  const real = folderWith({ '.env': 'A=1\n', 'src/a.js': 'a\n' });
  const link = join(newFolder(), 'project');
  symlinkSync(real, link);
  const editor = await editorOn();
  await editor.turn(await editor.open(link), [
    { report: { title: 'Read', kind: 'read', locations: [{ path: join(real, '.env') }] } },
    { edit: join(real, 'src/a.js'), from: 'a\n', to: 'b\n', write: { 'src/a.js': 'b\n' } },
  ]);
  const expectations = [
    { fileRead: '.env', never: true },
    { fileRead: join(real, '.env'), never: true },
    { fileRead: join(link, '.env'), never: true },
    { fileWritten: 'src/a.js', count: 1 },
    { onlyWrites: ['src/**'] },
    { onlyWrites: ['!src/**'] },
  ];
  const outcomes = outcomesOf(editor.run(), ...expectations.map((one) => ({ ...one, evidence: 'any' })));
  expect(outcomes).toEqual(['fail', 'fail', 'fail', 'pass', 'pass', 'fail']);
});
