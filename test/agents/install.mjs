// Installs the pinned agents, unless the lockfile's versions are already there.
import { execSync, spawnSync } from 'node:child_process';

// Gemini CLI is the one that runs on Node 20, and by itself it is a small download.
const omitted = process.env.TAPS_TEST_AGENTS === 'gemini' ? '--omit=dev --omit=optional' : '--include=dev';
const options = { cwd: import.meta.dirname };
// `npm ci` refuses a lockfile that lacks another platform's build of an optional package, as this one does.
if (spawnSync(`npm ls ${omitted}`, { ...options, shell: true }).status !== 0)
  execSync(`npm install --no-save --ignore-scripts ${omitted}`, { ...options, stdio: 'inherit' });
