import { expect, test } from 'vitest';
import { startCollector } from '../support/collector.js';
import { commandsOf, userShell } from '../support/docs.js';
import { run } from '../support/processes.js';

test.each([
  ['forensics', () => commandsOf('docs/forensics.md')],
  ['many runs', () => commandsOf('docs/across-runs.md')],
  ['export', () => commandsOf('docs/export.md')],
])('the commands for %s work, one after the other', async (_page, blocks) => {
  const { cwd, env } = userShell();
  const { url } = await startCollector();
  for (const block of blocks()) {
    const result = await run(['sh', '-ec', block], '', { cwd, env: { ...env, COLLECTOR_URL: url } });
    // Each export says what it has masked, and nothing else is said on stderr.
    const exports = block.match(/taps export /g) ?? [];
    const stderr = expect.stringMatching(new RegExp(`^(taps: found nothing to mask, .*\\n){${exports.length}}$`));
    expect(result, block).toMatchObject({ code: 0, stderr, stdout: expect.stringMatching(/\S/) });
  }
});
