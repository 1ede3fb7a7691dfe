import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { fixture, NODE, newFolder, ROOT, run } from '../support/processes.js';

test('the import check names each import that breaks the layout', async () => {
  const root = newFolder();
  const sources = {
    'query/fine.ts': "import { a } from '../model/a.js';\nimport { z } from 'zod';",
    'store/up.ts': "import type {\n  Run,\n} from '../query/run.js';",
    'mcp-tap/sideways.ts': "export const load = () => import('../acp-tap/main.js');",
    'model/io.ts': "import { readFileSync } from 'node:fs';\nimport type { Tool } from 'sdk';",
    'shim/slow.ts': "import 'yargs';",
    'hosts/a-circle.ts': "import type { A } from './around.js';",
    'utils/stray.ts': '',
  };
  const blameless = { 'acp-tap/main.ts': "import '../shim/slow.js';", 'hosts/around.ts': "import './a-circle.js';" };
  for (const [file, source] of Object.entries({ ...sources, ...blameless })) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), source);
  }
  const { code, stdout } = await run([NODE, join(ROOT, 'scripts/check-imports.mjs'), root]);
  expect([code, stdout.match(/^[^\s:]+/gm).sort()]).toEqual([1, Object.keys(sources).slice(1).sort()]);
});

test.each(['typed-use.ts', 'typed-jest.ts'])(
  "the package's types hold under a user's strict compiler: %s",
  async (file) => {
    const flags = [
      '--ignoreConfig',
      '--noEmit',
      '--strict',
      '--noUncheckedIndexedAccess',
      '--skipLibCheck',
      '--module',
      'nodenext',
      '--types',
      'node',
    ];
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    const { code, stdout } = await run([NODE, tsc, ...flags, '--listFiles', fixture(file)], '', { cwd: ROOT });
    expect([code, stdout.match(/.*error.*TS.*/g)]).toEqual([0, null]);
    // A user does not have the types that only our own source needs.
    expect(stdout).toContain('dist/index.d.ts');
    const ours = ['better-sqlite3', 'ndjson', 'luxon', 'picomatch', ...(file.includes('jest') ? [] : ['yargs'])];
    expect(ours.filter((name) => stdout.includes(`@types/${name}/`))).toEqual([]);
  },
);
