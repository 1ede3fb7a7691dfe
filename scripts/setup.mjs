// Makes a checkout ready to run: installs if the lockfile or Node has changed, then builds. It needs no package itself.
import { execSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

const STAMP_FILE = 'node_modules/.agent-taps-setup';
const stamp = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

/** @param {string} command */
const run = (command) => execSync(command, { stdio: 'inherit' });

/** In a process of its own, since an addon for another Node can crash it. */
const sqliteLoads = () =>
  spawnSync(process.execPath, ['-e', "new (require('better-sqlite3'))(':memory:')"]).status === 0;

// With no stamp, the user has installed by hand.
const lockfileChanged = existsSync(STAMP_FILE) && readFileSync(STAMP_FILE, 'utf8') !== stamp;

if (lockfileChanged || !existsSync('node_modules/esbuild') || !sqliteLoads()) {
  run('npm ci --include=dev --ignore-scripts');
  // The lockfile holds version 12, for Node 20. From Node 22 on users get 13, which comes prebuilt.
  if (Number.parseInt(process.versions.node, 10) >= 22)
    run('npm install --include=dev --ignore-scripts --no-save better-sqlite3@13');
  if (!sqliteLoads()) run('npm rebuild better-sqlite3');
}
writeFileSync(STAMP_FILE, stamp);
await import('./build.mjs');
