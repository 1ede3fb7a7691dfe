import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { linesOf } from '../support/database.js';
import { CLI, copyPackage, MCP_TAP, mcpTap, NODE, newDb, newFolder, ROOT, run, start } from '../support/processes.js';

const NEVER_BUILT = "throw new Error('Could not locate the bindings file. Tried:')";
const WRONG_ABI = "throw new Error('The module was compiled against\\nNODE_MODULE_VERSION 115')";
const CRASHES = "process.kill(process.pid, 'SIGSEGV')";

/** A copy of the package with a stand-in for the addon, in a folder whose name needs quotes. */
function installWith(version, source) {
  const install = join(newFolder(), "it's $here");
  const addon = join(install, 'dist/node_modules/better-sqlite3');
  copyPackage(install);
  symlinkSync(join(ROOT, 'node_modules'), join(install, 'node_modules'));
  mkdirSync(addon, { recursive: true });
  writeFileSync(join(addon, 'package.json'), JSON.stringify({ version }));
  writeFileSync(join(addon, 'index.js'), source);
  return { install, addon, within: (path) => join(install, path.slice(ROOT.length)) };
}

/** What npm is told, a line for each call, when the command in a message is pasted into a shell. */
async function npmCallsOf(message) {
  const command = /meanwhile is kept\): (.*)/.exec(message)[1];
  const npm = `npm() { printf '%s|' "$@" "\${PATH%%:*}"; echo; }`;
  const { stdout } = await run(['bash', '-c', `${npm}; PATH=/old; ${command}`]);
  return stdout.trim().split('\n');
}

describe('an addon that does not fit gets a message with a command', () => {
  const install = (version) => (dist) =>
    `install|--no-save|--ignore-scripts|--prefix|${dist}|better-sqlite3@${version}|/old|`;
  const build = (dist) => `run|install|--prefix|${dist}/node_modules/better-sqlite3|${dirname(NODE)}|`;
  test.each([
    ['13.2.0', 9, CRASHES, 'version 13.2.0 needs Node 22.14, 23.6 or later', [install(12), build]],
    ['12.11.1', 9, NEVER_BUILT, 'it was never built', [build]],
    ['12.11.1', 9, WRONG_ABI, 'it was built for another version of Node', [build]],
    ['12.11.1', 10, WRONG_ABI, 'it was built for another version of Node', [install(13)]],
    ['13.2.0', 10, "throw new Error('invalid ELF header')", 'invalid ELF header', [install(13)]],
  ])('version %s with Node-API %i: %s', async (version, napi, source, problem, calls) => {
    const { install, within } = installWith(version, source);
    const preload = join(install, 'napi.cjs');
    writeFileSync(preload, `Object.defineProperty(process.versions, 'napi', { value: '${napi}' });`);
    const db = newDb();
    await run(mcpTap(db, ['true']));
    const { code, stderr } = await run([NODE, '--require', preload, within(CLI), 'ls', '--db', db]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`under Node ${process.versions.node}: ${problem}`)]);
    expect(await npmCallsOf(stderr)).toEqual(calls.map((call) => call(join(install, 'dist'))));
  });
});

test('a Node that is too old to load the program gets a message with a command', async () => {
  const preload = join(newFolder(), 'old.cjs');
  writeFileSync(preload, 'delete process.getBuiltinModule;');
  const { code, stderr } = await run([NODE, '--require', preload, CLI, 'doctor']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^taps: Node \S+ is too old\. .*nvm install \d+\n$/)]);
});

describe.each([
  ['throws', NEVER_BUILT],
  ['crashes', CRASHES],
])('a tap whose addon %s says once on stderr that its journal is unmasked', (_how, source) => {
  const WARNING = /^mcp-tap: the journal in \S+test\.db\.journal stays unmasked: .*better-sqlite3.*\n$/;
  const tapOf = (db, ...command) => [NODE, installWith('12.0.0', source).within(MCP_TAP), '--db', db, '--', ...command];

  test.each([
    ['ends at once', 'echo traffic'],
    ['closes its stderr first', 'exec 2>&-; echo traffic'],
  ])('if its child %s', async (_what, shell) => {
    const db = newDb();
    const ended = await run(tapOf(db, 'sh', '-c', shell));
    expect(ended).toMatchObject({ code: 0, stdout: 'traffic\n', stderr: expect.stringMatching(WARNING) });
    expect(linesOf(db)).toEqual(['traffic']);
  });

  test('while it runs, and not again at its end', async () => {
    const tapped = start(tapOf(newDb(), 'cat'));
    await tapped.sees('unmasked', 'stderr');
    const ended = await tapped.finish('traffic\n');
    expect(ended).toMatchObject({ code: 0, stdout: 'traffic\n', stderr: expect.stringMatching(WARNING) });
  });
});
