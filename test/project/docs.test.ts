import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importRuns } from 'agent-taps';
import { beforeAll, expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/store/schema.js';
import { blocksOf, textOf } from '../support/docs.js';
import { CLI, DEMO_SERVER, mcpTap, NODE, newDb, newFolder, ROOT, run, taps } from '../support/processes.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
/** The commands of these pages run on the demo. Those of each other page run in the tests of its feature. */
const DEMO_PAGES = [
  'README.md',
  ...['assertions', 'checks', 'cli', 'expectations'].map((name) => `docs/${name}.md`),
].filter((page) => PAGES.includes(page));

const home = newFolder();
const db = join(home, '.agent-taps/recordings.db');
const options = { cwd: home, env: { HOME: home, PATH: `${home}:${process.env.PATH}` } };

beforeAll(async () => {
  symlinkSync(CLI, join(home, 'taps'));
  await taps(['demo', '--run', 'demo'], options);
  // The example queries must cope with lines that are no JSON, or no text.
  await run(mcpTap(db, ['sh', '-c', "printf 'noise\\n\\377\\n' >&2"], ['--run', 'demo']));
});

test.each(
  DEMO_PAGES.flatMap((page) =>
    blocksOf(page, 'sh')
      .filter((block) => block.startsWith('taps '))
      .map((block) => [page, block]),
  ),
)('the commands in %s work on the demo: %s', async (_page, block) => {
  expect(await run(['sh', '-ec', block], '', options)).toMatchObject({ code: 0, stderr: '' });
});

test('the documented schema is the real one, and the example queries work in sqlite3 and Python', async () => {
  const [schema, ...queries] = blocksOf('docs/database.md', 'sql');
  expect(schema.trim()).toBe(MIGRATIONS.join('').trim());
  const results = [];
  for (const query of queries) results.push(await run(['sqlite3', db], query));
  results.push(await run(['python3', '-'], blocksOf('docs/database.md', 'python')[0], options));
  expect(results).toMatchObject(
    [/^demo\|\d{4}-/, /^tools\/call\|1$/m, /^shipping_quote\|9\.00 USD\|[\d.]+\n$/, /^server .*9\.00 USD/].map(
      (output) => ({
        stdout: expect.stringMatching(output),
        stderr: '',
      }),
    ),
  );
});

test('the example of the interchange format imports', async () => {
  const file = join(newFolder(), 'example.ndjson');
  writeFileSync(file, blocksOf('docs/interchange.md', 'json')[0]);
  expect(await importRuns(file, { db: newDb() })).toMatchObject([
    { name: 'example', connections: 1, frames: 1, complete: true },
  ]);
});

test("the README's test works", async () => {
  const client = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
    import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
    async function useMyClient(command, args) {
      const client = new Client({ name: 'mine', version: '1' });
      await client.connect(new StdioClientTransport({ command, args }));
      await client.callTool({ name: 'shipping_quote', arguments: { weight_kg: 2, zone: 'local' } });
      await client.close();
    }`;
  const example = blocksOf('README.md', 'js')[0].replace('server.js', DEMO_SERVER);
  const source = `${client}\n${example}\nconsole.log(call.result.structuredContent);`;
  expect(await run([NODE, '--input-type=module'], source, { cwd: ROOT })).toMatchObject({
    stdout: "{ amount: 9, currency: 'USD' }\n",
    stderr: '',
  });
});

test('links between pages lead somewhere', () => {
  const targets = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(targets).toEqual(expect.arrayContaining(PAGES.slice(1)));
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
});
