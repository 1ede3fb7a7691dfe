import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { importRuns, readExpectations } from 'agent-taps';
import { beforeAll, expect, test } from 'vitest';
import { CLEARING_OF_CHECKSUMS, COUNTING_OF_REVISIONS, MIGRATIONS } from '../../src/store/schema.js';
import { blocksOf, textOf, userShell } from '../support/docs.js';
import {
  DEMO_SERVER,
  mcpTap,
  NODE,
  newDb,
  newFolder,
  onTerminal,
  ROOT,
  run,
  start,
  taps,
} from '../support/processes.js';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
/** The commands of these pages run on the demo. Those of each other page run in the tests of its feature. */
const DEMO_PAGES = [
  'README.md',
  ...['assertions', 'changes', 'checks', 'cli', 'expectations'].map((name) => `docs/${name}.md`),
];

const options = userShell();
const home = options.cwd;
const db = join(home, '.agent-taps/recordings.db');
options.env.TAPS_SYSTEM_ROOT = home;

beforeAll(async () => {
  writeFileSync(join(home, 'shipping.yaml'), blocksOf('docs/expectations.md', 'yaml')[0]);
  mkdirSync(join(home, '.cursor'));
  writeFileSync(
    join(home, '.cursor/mcp.json'),
    JSON.stringify({ mcpServers: { shipping: { command: NODE, args: [DEMO_SERVER] } } }),
  );
  await taps(['demo', '--run', 'demo'], options);
  // The example queries must cope with lines that are no JSON, or no text.
  await run(mcpTap(db, ['sh', '-c', "printf 'noise\\n\\377\\n' >&2"], ['--run', 'demo']));
});

test.each(DEMO_PAGES.flatMap((page) => blocksOf(page, 'sh').map((block) => [page, block])))(
  'the commands in %s work on the demo: %s',
  async (_page, block) => {
    // These are how this test itself was started, or `npm run test:install` runs them.
    if (block.startsWith('npm '))
      return expect(block.match(/^npm \S+/gm)).toEqual(['npm start', 'npm test', 'npm install']);
    const [commands, served] = block.split(/^(?=taps ui)/m);
    const { code, stderr } = await run(
      onTerminal(['sh', '-ec', commands]),
      block.includes('taps wrap') ? 'y\ny\n' : '',
      options,
    );
    expect([code, stderr]).toEqual([0, '']);
    if (served) await start(['sh', '-c', `exec ${served}`], options).sees('http://127.0.0.1');
  },
);

test('a test runs the commands of every other page', () => {
  const tests = readdirSync(join(ROOT, 'test')).flatMap((folder) =>
    folder.includes('.') ? [] : readdirSync(join(ROOT, 'test', folder)).map((name) => `test/${folder}/${name}`),
  );
  // That call fails its test unless each line that it returns is run.
  const calls = tests
    .filter((file) => file.endsWith('.test.ts'))
    .flatMap((file) => [...textOf(file).matchAll(/^(?!\s*(?:\/\/|\/?\*)).*\bcommandsOf\('([^']+)'/gm)]);
  const withCommands = PAGES.filter((page) => blocksOf(page, 'sh').length > 0 && !DEMO_PAGES.includes(page));
  const guides = tests.filter((file) => file.endsWith('/guides.test.ts') || file === 'test/support/guides.ts');
  const followed = guides.flatMap((file) => [...textOf(file).matchAll(/\bstepsOf\('([^']+)'/g)]);
  expect(new Set([...calls, ...followed].map(([, page]) => page))).toEqual(new Set(withCommands));
});

test('the examples of expectation files are valid', async () => {
  for (const block of blocksOf('docs/expectations.md', 'yaml')) {
    const file = join(newFolder(), 'example.yaml');
    writeFileSync(file, block);
    expect(await readExpectations(file)).not.toEqual([]);
  }
});

test('the documented schema is the real one, and the example queries work in sqlite3 and Python', async () => {
  const [schema, ...queries] = blocksOf('docs/database.md', 'sql');
  expect(schema.trim()).toBe(
    MIGRATIONS.join('').replace(COUNTING_OF_REVISIONS, '').replace(CLEARING_OF_CHECKSUMS, '').trim(),
  );
  await taps(['ls'], options);
  const results = [];
  for (const query of queries) results.push(await run(['sqlite3', db], query));
  results.push(await run(['python3', '-'], blocksOf('docs/database.md', 'python')[0], options));
  expect(results).toMatchObject(
    [
      /^demo\|\d{4}-/m,
      /^tools\/call\|1$/m,
      /^shipping_quote\|9\.00 USD\|[\d.]+\n$/,
      /^shipping_quote\|success\|confirmed\|[1-9]$/m,
      /^server .*9\.00 USD/,
    ].map((output) => ({
      stdout: expect.stringMatching(output),
      stderr: '',
    })),
  );
});

test('each documented column of the derived tables exists', async () => {
  const rows = [
    ...textOf('docs/database.md')
      .split('## Derived tables')[1]
      .split('\n## ')[0]
      .matchAll(/^\| `(\w+)`(.*)/gm),
  ];
  const selects = rows.map(
    ([, table, rest]) => `(SELECT count(coalesce(${rest.match(/(?<=`)\w+(?=`)/g)})) FROM ${table})`,
  );
  expect(selects).toHaveLength(6);
  expect(await taps(['sql', `SELECT ${selects}`], options)).toMatchObject({ code: 0, stderr: '' });
});

test('the example of the interchange format imports', async () => {
  const file = join(newFolder(), 'example.ndjson');
  writeFileSync(file, blocksOf('docs/interchange.md', 'json')[0]);
  expect(await importRuns(file, { db: newDb() })).toMatchObject([
    { name: 'example', connections: 1, frames: 1, complete: true },
  ]);
});

test('the reference has at most 20,000 words, as wc counts them', () => {
  const reference = PAGES.filter((page) => dirname(page) === 'docs');
  expect(reference).toContain('docs/README.md');
  expect(reference.map(textOf).join('').match(/\S+/g)?.length).toBeLessThanOrEqual(20_000);
});

test('the tables of flags are those that scripts/write-flags.mjs writes', async () => {
  const copy = join(newFolder(), 'flags.md');
  writeFileSync(copy, textOf('docs/flags.md').replace(/^\| `(?:--|[a-z ]+`).*\n/gm, ''));
  expect(readFileSync(copy, 'utf8')).not.toContain('--db');
  expect(await run([NODE, join(ROOT, 'scripts/write-flags.mjs'), copy])).toMatchObject({ code: 0, stderr: '' });
  expect(readFileSync(copy, 'utf8'), 'Write it again with: node scripts/write-flags.mjs').toBe(textOf('docs/flags.md'));

  const { flags } = JSON.parse(textOf('test/project/interface.json'));
  const unlisted = Object.values(flags)
    .flatMap((names) => String(names).split(' '))
    .filter((name) => !new RegExp(`--(no-)?${name}(?![\\w-])`).test(textOf('docs/flags.md')));
  expect(unlisted).toEqual([]);
});

test('links between pages lead somewhere', () => {
  const targets = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(targets).toEqual(expect.arrayContaining(PAGES.slice(1)));
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);

  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#([^)]+)/g)]
      .filter(([, target, anchor]) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor))
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});
