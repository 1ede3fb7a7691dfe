import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { bytesOfBase64 } from '../../dist/text/text.js';
import { exportHtml } from '../../dist/viewer/offline.js';
import { browserTest, openPage } from '../support/browser.js';
import { runOfFault } from '../support/fault-files.js';
import { newFolder } from '../support/processes.js';
import { Script, textResult } from '../support/recordings.js';

test('the offline file keeps only the start of a huge frame, and says so', async () => {
  const script = new Script();
  script.server().call(1, 'quote', {}, textResult('x '.repeat(4_500_000)));
  const output = new PassThrough();
  const [html] = await Promise.all([text(output), exportHtml(await script.run(), output)]);
  const frames = [...html.matchAll(/data-frames>(.*?)<\/script>/g)].flatMap(([, json]) => JSON.parse(json));
  expect(frames).toMatchObject([{ cut: false }, { cut: true, note: 'too long for this file' }]);
  expect(frames[1].line).toHaveLength(65_536);
});

browserTest("the offline file opens on a run in which the agent reports a terminal's output", async () => {
  const file = join(newFolder(), 'run.html');
  await exportHtml(await runOfFault('bad-claude.ndjson'), createWriteStream(file));
  const page = await openPage(`${pathToFileURL(file)}#view=conversation`);
  await page.locator('.card.is-terminal pre').first().waitFor();
});

test.each(['', 'aGk=', 'aGk', 'aGkhI', 'a G\nk!=', '-_8=', 'aGk=aGk='])(
  'the base64 %j is read as Node reads it',
  (base64) => {
    expect([...bytesOfBase64(base64)]).toEqual([...Buffer.from(base64, 'base64')]);
  },
);
