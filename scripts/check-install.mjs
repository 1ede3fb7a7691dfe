// Runs the demo in each way that a user can come by the package. It takes the last commit, not the working tree.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const scratch = mkdtempSync(join(tmpdir(), 'agent-taps-install-'));
const clone = join(scratch, 'clone');
const env = { ...process.env, TAPS_DB: join(scratch, 'demo.db'), TAPS_RUN: '' };

/** @param {string} cwd @param {string} program @param {string[]} args */
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

/** @param {string} way @param {string} folder @param {string} output */
function requirePass(way, folder, output) {
  if (!output.includes('Holds: expected 1 call of shipping_quote'))
    throw new Error(`The demo did not pass ${way}:\n${output}`);
  const { version } = JSON.parse(readFileSync(join(folder, 'node_modules/better-sqlite3/package.json'), 'utf8'));
  console.log(`The demo passes ${way} (Node ${process.versions.node}, better-sqlite3 ${version}).`);
}

/** @param {string} way @param {string} source */
function installAndRun(way, source) {
  const folder = join(scratch, way.replaceAll(' ', '-'));
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  run(folder, 'npm', 'install', source);
  for (const bin of ['acp-tap', 'mcp-tap']) run(folder, join(folder, 'node_modules/.bin', bin), '--', 'true');
  if (!existsSync(join(folder, 'node_modules/agent-taps/dist/index.d.ts'))) throw new Error(`No types ${way}`);
  run(
    folder,
    process.execPath,
    '--input-type=module',
    '-e',
    "(await import('agent-taps')).openRecording().run().summary()",
  );
  requirePass(way, folder, run(folder, join(folder, 'node_modules/.bin/taps'), 'demo'));
}

/** The lockfile holds the last Vitest for Node 20, and users get the newest. @param {string} folder */
function checkTypes(folder) {
  run(folder, 'npm', 'install', 'vitest@latest', 'typescript', '@types/node');
  copyFileSync(join(clone, 'test/fixtures/typed-use.ts'), join(folder, 'use.mts'));
  const flags = '--noEmit --strict --noUncheckedIndexedAccess --skipLibCheck --module nodenext --types node'.split(' ');
  execFileSync(join(folder, 'node_modules/.bin/tsc'), [...flags, 'use.mts'], { cwd: folder, stdio: 'inherit' });
  console.log('The types hold with the newest Vitest.');
}

try {
  run(scratch, 'git', 'clone', '--quiet', join(import.meta.dirname, '..'), clone);
  // First, since a guide packs a clone in which nothing is installed.
  const tarball = run(clone, 'npm', 'pack', '--silent', '--pack-destination', scratch).trim();
  requirePass('in a fresh clone', clone, run(clone, 'npm', 'start'));
  installAndRun('from the tarball', join(scratch, tarball));
  checkTypes(join(scratch, 'from-the-tarball'));
  installAndRun('from a git URL', `git+${pathToFileURL(clone)}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
