import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { exportHtml } from '../../dist/viewer/offline.js';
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
